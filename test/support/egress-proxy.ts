import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/**
 * A CONNECT proxy until the test ends. It takes every host for 127.0.0.1, but refuses those in `denied`.
 * `targets` has the HOST:PORT of each request that had the right `login`.
 */
export async function egressProxy({ login, tls, denied = [] } = {}) {
  const targets = [];
  const sockets = [];
  const server = tls ? createTlsServer(tls) : createServer();
  server.on("connect", ({ url, headers }, client) => {
    sockets.push(client.on("error", () => {}));
    const refuse = (status) => client.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) return refuse(407);
    targets.push(url);
    const { hostname, port } = new URL(`tcp://${url}`);
    if (denied.includes(hostname)) return refuse(403);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    return pipeline(client, connect(Number(port), "127.0.0.1"), client, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const urlWith = (credentials) => {
    const user = credentials ? `${credentials.split(":").map(encodeURIComponent).join(":")}@` : "";
    return `${tls ? `https://${user}localhost` : `http://${user}127.0.0.1`}:${server.address().port}`;
  };
  return { url: urlWith(login), urlWith, targets };
}
