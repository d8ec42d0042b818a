import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";

const encode = (text: string) => Buffer.from(text).toString("base64");
const decode = (value: string) => JSON.parse(Buffer.from(value, "base64").toString());

/** A private control plane's etcd, through its JSON gateway. Only custom resources are stored there as JSON. */
export function etcdAt(url: string) {
  async function call(method: string, body: object) {
    const response = await fetch(`${url}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return response.json();
  }
  return {
    async compact() {
      const { header } = await call("range", { key: encode("/") });
      await call("compaction", { revision: header.revision, physical: true });
    },
    put: (key: string, value: string) => call("put", { key: encode(key), value: encode(value) }),
    /** Changes a stored object, as another API server would. */
    async edit(key: string, change: (object) => void) {
      const object = decode((await call("range", { key: encode(key) })).kvs[0].value);
      change(object);
      await call("put", { key: encode(key), value: encode(JSON.stringify(object)) });
    },
    /** Resolves once every later write under the folder will reach `stored`. Returns the way to stop. */
    async watch(folder: string, stored: (object, revision: string) => void) {
      // "0" follows "/".
      const range = { key: encode(`${folder}/`), range_end: encode(`${folder}0`) };
      const watch = request(`${url}/v3/watch`, { method: "POST", agent: false });
      const [response] = await once(watch.end(JSON.stringify({ create_request: range })), "response");
      const lines = createInterface(response).on("error", () => {});
      lines.on("line", (line) => {
        const puts = (JSON.parse(line).result?.events ?? []).filter(({ type }) => type !== "DELETE");
        for (const { kv } of puts) stored(decode(kv.value), kv.mod_revision);
      });
      await once(lines, "line");
      return () => void watch.destroy();
    },
  };
}
