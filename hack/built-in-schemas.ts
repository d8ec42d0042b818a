// Writes the fallback for when a server's schemas cannot be read: those of the built-in kinds, without descriptions.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson, stringifyJson } from "../src/json/text.ts";
import { entriesOf, type Json, objectAt, textAt } from "../src/json/value.ts";
import { trimSchemas } from "../src/schema/trim.ts";
import { clusterEnv } from "./cluster/cluster.ts";
import { output } from "./cluster/process.ts";
import { startCluster } from "./cluster/start.ts";

const cluster = await startCluster();
try {
  const read = async (path: string) =>
    parseJson(await output("kubectl", ["get", "--raw", path], { env: clusterEnv(cluster) }));
  const schemas = new Map<string, Json>();
  for (const path of Object.keys(objectAt(await read("/openapi/v3"), "paths"))) {
    const document = await read(`/openapi/v3/${path}`);
    for (const [name, schema] of entriesOf(trimSchemas(objectAt(document, "components", "schemas"))))
      schemas.set(name, schema);
  }
  const lines = [...schemas.keys()].sort().map((name) => `${stringifyJson(name)}:${stringifyJson(schemas.get(name))}`);
  const version = textAt(await read("/version"), "gitVersion")?.match(/\d+\.\d+/)?.[0];
  const file = join(import.meta.dirname, "../src/schema/built-in.generated.json");
  writeFileSync(file, `{"version":"${version}","schemas":{\n${lines.join(",\n")}\n}}\n`);
} finally {
  await cluster.stop();
}
