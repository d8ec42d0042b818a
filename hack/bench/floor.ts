// The least that any comparison must do: parse the files, and list the four kinds, or get each of a few objects.
// With --helm, the deployed revision of each release is parsed in place of the files, and the metadata of every other
// object is listed too: only that shows an unfinished revision, or an object of another deployer.
// Usage: floor KUBECONFIG DIRECTORY [PATH...], or floor KUBECONFIG --helm COLLECTION...
import { readdirSync, readFileSync } from "node:fs";
import { Agent, get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { loadAll } from "js-yaml";
import { type Json, listAt, textAt } from "../../src/json/value.ts";

const COLLECTIONS = ["/apis/apps/v1/deployments", "/api/v1/services", "/api/v1/configmaps", "/api/v1/serviceaccounts"];
const SECRETS = "/api/v1/secrets";
const METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

const [kubeconfig = "", directory = "", ...paths] = process.argv.slice(2);
const config = JSON.parse(readFileSync(kubeconfig, "utf8")) as Json;
const [cluster] = listAt(config, "clusters");
const ca = Buffer.from(textAt(cluster, "cluster", "certificate-authority-data") ?? "", "base64");
const agent = new Agent({ keepAlive: true, maxSockets: 8, ca });
const authorization = `Bearer ${textAt(listAt(config, "users")[0], "user", "token")}`;

async function read(path: string, accept = "application/json"): Promise<Json> {
  const headers = { authorization, accept };
  const body = await new Promise<string>((resolve, reject) => {
    get(`${textAt(cluster, "cluster", "server")}${path}`, { agent, headers }, (response) => {
      if (response.statusCode === 200) resolve(text(response));
      else reject(new Error(`GET ${path} was answered with ${response.statusCode}`));
    }).on("error", reject);
  });
  return JSON.parse(body) as Json;
}

interface ListOptions {
  selector?: string;
  accept?: string;
  each?: (item: Json) => void;
}

async function list(collection: string, { selector = "", accept, each }: ListOptions = {}): Promise<void> {
  let token = "";
  do {
    const page = await read(
      `${collection}?limit=500&labelSelector=${encodeURIComponent(selector)}&continue=${encodeURIComponent(token)}`,
      accept,
    );
    if (each) listAt(page, "items").forEach(each);
    token = textAt(page, "metadata", "continue") ?? "";
  } while (token);
}

function parseRelease(secret: Json): void {
  const packed = Buffer.from(atob(textAt(secret, "data", "release") ?? ""), "base64");
  loadAll(textAt(JSON.parse(gunzipSync(packed).toString()) as Json, "manifest") ?? "");
}

const reads: Promise<unknown>[] = [];
const listDeclaredKinds = () => COLLECTIONS.map((collection) => list(collection));
if (directory === "--helm") {
  const others = paths.filter((path) => path !== SECRETS && !COLLECTIONS.includes(path));
  reads.push(
    list(SECRETS, { selector: "owner=helm,status=deployed", each: parseRelease }),
    list(SECRETS, { selector: "status!=deployed", accept: METADATA }),
    ...listDeclaredKinds(),
    ...others.map((collection) => list(collection, { accept: METADATA })),
  );
} else {
  for (const file of readdirSync(directory)) loadAll(readFileSync(join(directory, file), "utf8"));
  reads.push(...(paths.length > 0 ? paths.map((path) => read(path)) : listDeclaredKinds()));
}
void Promise.all(reads).finally(() => agent.destroy());
