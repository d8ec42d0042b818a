import { connect } from "node:net";
import { scriptedServer } from "./scripted-server.ts";

/** A proxy that records each CONNECT and, whatever host it names, tunnels it to that port on loopback. */
export async function connectProxy(tls?: object) {
  const { server, url } = await scriptedServer(() => {}, tls);
  const tunnels: string[] = [];
  server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    const port = Number(request.url.split(":").at(-1));
    const upstream = connect(port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.on("error", () => {}).on("close", () => upstream.destroy());
    socket.pipe(upstream.on("error", () => socket.destroy())).pipe(socket);
  });
  return { url, tunnels };
}
