// The least that any comparison must do: parse the files, and list the four kinds, or get each of a few objects.
// With --helm, the deployed revision of each release is parsed in place of the files.
// Usage: floor KUBECONFIG DIRECTORY [PATH...], or floor KUBECONFIG --helm
import { readdirSync, readFileSync } from "node:fs";
import { Agent, get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { loadAll } from "js-yaml";
import { type Json, listAt, textAt } from "../../src/json/value.ts";

const COLLECTIONS = ["/apis/apps/v1/deployments", "/api/v1/services", "/api/v1/configmaps", "/api/v1/serviceaccounts"];

const [kubeconfig = "", directory = "", ...paths] = process.argv.slice(2);
const config = JSON.parse(readFileSync(kubeconfig, "utf8")) as Json;
const [cluster] = listAt(config, "clusters");
const ca = Buffer.from(textAt(cluster, "cluster", "certificate-authority-data") ?? "", "base64");
const agent = new Agent({ keepAlive: true, ca });
const headers = { authorization: `Bearer ${textAt(listAt(config, "users")[0], "user", "token")}` };

async function read(path: string): Promise<Json> {
  const body = await new Promise<string>((resolve, reject) => {
    get(`${textAt(cluster, "cluster", "server")}${path}`, { agent, headers }, (response) => {
      if (response.statusCode === 200) resolve(text(response));
      else reject(new Error(`GET ${path} was answered with ${response.statusCode}`));
    }).on("error", reject);
  });
  return JSON.parse(body) as Json;
}

async function list(collection: string, selector = "", each?: (item: Json) => void): Promise<void> {
  let token = "";
  do {
    const page = await read(
      `${collection}?limit=500&labelSelector=${encodeURIComponent(selector)}&continue=${encodeURIComponent(token)}`,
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
if (directory === "--helm") reads.push(list("/api/v1/secrets", "owner=helm,status=deployed", parseRelease));
else for (const file of readdirSync(directory)) loadAll(readFileSync(join(directory, file), "utf8"));
reads.push(...(paths.length > 0 ? paths.map(read) : COLLECTIONS.map((collection) => list(collection))));
void Promise.all(reads).finally(() => agent.destroy());
