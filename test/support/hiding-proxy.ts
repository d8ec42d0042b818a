import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { request as send } from "node:https";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { kubeconfigText } from "../../hack/cluster/kubeconfig.ts";
import { tempFile } from "./files.ts";

/**
 * A kubeconfig for a proxy that never lets its client see a failure. It retries each request until the API server
 * answers it, and ends a broken watch politely, at the time that the client asked for.
 */
export async function hidingProxy(kubeconfig: string) {
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
  const { server: upstream, "certificate-authority-data": authority } = clusters[0].cluster;
  const ca = Buffer.from(authority, "base64");
  async function forward(request, response) {
    const seconds = Number(new URL(request.url, upstream).searchParams.get("timeoutSeconds"));
    const body = await buffer(request);
    const headers = {
      ...request.headers,
      host: new URL(upstream).host,
      authorization: `Bearer ${users[0].user.token}`,
    };
    if (seconds) {
      response.writeHead(200, { "content-type": "application/json" }).flushHeaders();
      setTimeout(() => response.end(), seconds * 1000).unref();
    }
    while (!response.destroyed && !response.writableEnded) {
      const sent = send(upstream, { method: request.method, path: request.url, headers, ca }).on("error", () => {});
      const [answer] = await once(sent.end(body), "response").catch(() => []);
      if (answer && (seconds ? answer.statusCode === 200 : answer.statusCode < 429)) {
        answer.on("error", () => {});
        if (!seconds) return void answer.pipe(response.writeHead(answer.statusCode, answer.headers));
        response.on("close", () => sent.destroy());
        return void answer.on("data", (chunk) => response.writableEnded || response.write(chunk));
      }
      sent.destroy();
      await sleep(200);
    }
  }
  const server = createServer((request, response) => void forward(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return tempFile("kubeconfig", kubeconfigText({ server: `http://127.0.0.1:${server.address().port}` }, {}));
}
