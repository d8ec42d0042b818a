import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback until the test ends. `requests` has each one, with its body read. */
export async function httpServer(answer: (request, response) => unknown, tls?: object) {
  const requests = [];
  const serve = async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming).catch(() => "") };
    requests.push(request);
    await answer(request, response);
  };
  const listener = (incoming, response) => void serve(incoming, response);
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `${tls ? "https" : "http"}://${host}`, requests };
}
