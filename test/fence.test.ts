import { expect, test } from "vitest";
import { certificate } from "./support/git-server.ts";
import { connectWith, never, scripted, scriptedServer } from "./support/scripted-server.ts";
import { KubeError } from "../src/kube/errors.ts";
import { fenced } from "../src/runtime/fence.ts";
import { Lease } from "../src/runtime/lease.ts";

const write = { method: "PUT", path: "/write", body: {} };

function fence(open) {
  let closed = false;
  const transport = fenced(open, () => {
    if (closed) throw new KubeError("closed", "deposed");
  });
  return { transport, close: () => (closed = true) };
}

test("a full queue delays no Lease, and a write that waited in it is checked when its turn comes", async () => {
  const server = await scripted(({ path, json, status }) => {
    if (path.endsWith("/leases/lock")) json({ metadata: { name: "lock" } });
    else if (path !== "/slow") status(500, "Unexpected");
  });
  const { transport, close } = fence(server.transport);
  // Reads and writes have a queue each.
  const slow = ["GET", "PUT"].flatMap((method) =>
    Array.from({ length: 8 }, () => transport.request({ method, path: "/slow" }, never)),
  );
  const written = transport.request(write, never).catch(String);
  await expect.poll(() => server.calls.length).toBe(16);
  const lease = new Lease(server.transport, { namespace: "ops", name: "lock", identity: "me", durationMs: 1000 });
  expect(await lease.claim(never)).toBe(true);
  close();
  for (const call of server.calls.slice(0, 16)) call.json({});
  await Promise.all(slow);
  expect(await written).toContain("deposed");
  expect(server.calls.map(({ path }) => path)).not.toContain("/write");
});

test("a throttled write is checked again before its retry", async () => {
  const server = await scripted(({ status }) => {
    close();
    status(429, "TooManyRequests");
  });
  const { transport, close } = fence(server.transport);
  await expect(transport.request(write, never)).rejects.toThrow("deposed");
  expect(server.calls).toHaveLength(1);
});

test("a write that waited for a TLS handshake is checked again after it", async () => {
  const identity = await certificate();
  const { server, url, calls } = await scriptedServer(({ json }) => json({}), identity);
  const authority = Buffer.from(identity.cert).toString("base64");
  const connection = await connectWith({
    server: url,
    "certificate-authority-data": authority,
    "tls-server-name": "localhost",
  });
  const { transport, close } = fence(connection.transport);
  server.on("connection", close);
  await expect(transport.request(write, never)).rejects.toThrow("deposed");
  await transport.request({ path: "/read" }, never);
  expect(calls.map(({ path }) => path)).toEqual(["/read"]);
});
