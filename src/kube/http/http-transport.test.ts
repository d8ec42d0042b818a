import { getEventListeners, once } from "node:events";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { connectWith, failureOf, never, scripted, scriptedServer } from "../../../test/support/scripted-server.ts";
import { toUnobserved } from "../errors.ts";

const get = (transport, path = "/api/v1/pods", signal = never) => transport.request({ path }, signal);
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));

test("sends a request under the server's path prefix and keeps int64 exact both ways", async () => {
  const { url, calls } = await scriptedServer(async ({ request, response }) =>
    response.writeHead(201, { "content-encoding": "gzip" }).end(gzipSync(Buffer.concat(await request.toArray()))),
  );
  const { transport } = await connectWith({ server: `${url}/k8s/clusters/c-1/` });
  const body = { big: 9007199254740993n, text: "é☃" };
  const query = { labelSelector: "a=b&c", empty: "", unset: undefined };
  expect(await transport.request({ method: "POST", path: "/api/v1/pods", query, body }, never)).toEqual(body);
  expect(calls[0].request.url).toBe("/k8s/clusters/c-1/api/v1/pods?labelSelector=a%3Db%26c");
  expect(calls[0].request.headers).toMatchObject({
    "user-agent": expect.stringMatching(/^kubedrift\/\d+\.\d+/),
    "accept-encoding": "gzip",
    "content-type": "application/json",
  });
});

test("reuses one connection, and leaves at most one listener on a shared signal", async () => {
  const { transport, sockets } = await scripted(({ json }) => json({}));
  const { signal } = new AbortController();
  for (let i = 0; i < 20; i++) await get(transport, "/api", signal);
  expect(sockets).toHaveLength(1);
  expect(getEventListeners(signal, "abort")).toHaveLength(1);
});

test("keeps 8 requests in flight, and a watch is not one of them", async () => {
  let holding = true;
  const { transport, calls, sockets } = await scripted(({ path, json, response }) => {
    if (path === "/watch") response.write("1\n");
    else if (!holding) json({});
  });
  const all = times(40, () => get(transport));
  await expect.poll(() => calls.length).toBe(8);
  expect(await transport.stream({ path: "/watch" }, never)[Symbol.asyncIterator]().next()).toMatchObject({ value: 1 });
  expect(calls).toHaveLength(9);
  holding = false;
  for (const call of calls.slice(0, 8)) call.json({});
  await all;
  expect(sockets).toHaveLength(9);
});

describe("deadlines", () => {
  test("cover the body", async () => {
    const { transport } = await scripted(({ response }) => response.write('{"a":'), {}, { requestTimeoutMs: 200 });
    expect(await failureOf(get(transport))).toMatchObject({ failure: "timeout" });
  });

  test("start when a request is sent, and a hung group spoils no other", async () => {
    const script = ({ path, json }) => path.startsWith("/api/") && json("fine");
    const { transport, calls } = await scripted(script, {}, { requestTimeoutMs: 500 });
    const hung = times(1000, (i) => failureOf(get(transport, `/apis/metrics.k8s.io/v1/pods/${i}`)));
    expect(await get(transport)).toBe("fine");
    expect(new Set((await hung).map((error) => error.failure))).toEqual(new Set(["timeout"]));
    expect(calls.length).toBeLessThan(20);
  });
});

describe("retries", () => {
  test.each([
    ["429", ({ status }) => status(429, "TooManyRequests", {}, { "retry-after": "0" })],
    ["503", ({ response }) => response.writeHead(503).end("upstream down")],
    ["a reset", ({ request }) => request.socket.destroy()],
    ["a cut body", ({ response }) => response.write('{"a":', () => response.destroy())],
  ])("a read gets past %s", async (_, fault) => {
    const { transport } = await scripted((call) => (call.number <= 2 ? fault(call) : call.json("fine")));
    expect(await get(transport)).toBe("fine");
  });

  test("are bounded, also over a thousand requests, and the next request tries again", async () => {
    let broken = true;
    const { transport, calls } = await scripted(({ status, json }) =>
      broken ? status(500, "InternalError", {}, { "retry-after": "0" }) : json("fine"),
    );
    expect(await failureOf(get(transport))).toMatchObject({ failure: "server", code: 500, reason: "InternalError" });
    expect(calls).toHaveLength(11);
    await times(1000, () => failureOf(get(transport)));
    expect(calls.length).toBeLessThan(200);
    broken = false;
    expect(await times(20, () => get(transport))).toEqual(Array(20).fill("fine"));
  });

  test("are few after a server error that does not ask for one", async () => {
    const { transport, calls } = await scripted(({ status }) => status(500, "InternalError"));
    await failureOf(get(transport));
    expect(calls).toHaveLength(4);
  });

  test("wait out Retry-After, unless it is too long", async () => {
    const arrived = [];
    const { transport } = await scripted(({ number, status }) => {
      arrived.push(performance.now());
      status(429, "TooManyRequests", {}, { "retry-after": number === 1 ? "1" : "3600" });
    });
    expect(await failureOf(get(transport))).toMatchObject({ failure: "throttled", retryAfterMs: 3_600_000 });
    expect(arrived).toHaveLength(2);
    expect(arrived[1] - arrived[0]).toBeGreaterThan(950);
  });

  test("never repeat a write that may have happened", async () => {
    const { transport, calls } = await scripted(({ number, status, request }) =>
      number === 1 ? status(500, "InternalError") : request.socket.destroy(),
    );
    const post = () => failureOf(transport.request({ method: "POST", path: "/api/v1/pods", body: {} }, never));
    expect([(await post()).failure, (await post()).failure]).toEqual(["server", "reset"]);
    expect(calls).toHaveLength(2);
  });
});

describe("failures", () => {
  test("an unreachable server fails a thousand requests with a few attempts", async () => {
    const { transport, server, url } = await scripted(() => {});
    await once(server.close(), "close");
    const errors = await times(1000, () => failureOf(get(transport)));
    expect(new Set(errors).size).toBeLessThanOrEqual(8);
    expect(toUnobserved(errors[999])).toMatchObject({ reason: "read-failed" });
    expect(errors[999].message).toContain(`${url} is unreachable (ECONNREFUSED)`);
  });

  test.each([
    [401, "unauthorized", "no-credentials"],
    [403, "forbidden", "no-credentials"],
    [404, "not-found", "read-failed"],
    [409, "conflict", "read-failed"],
    [410, "gone", "read-failed"],
    [422, "invalid", "read-failed"],
  ])("%i is %s, and a token that the server echoes is not repeated", async (code, failure, reason) => {
    const script = ({ status, request }) =>
      status(code, "Why", { message: `\x1b[2J ${request.headers.authorization}` });
    const { transport } = await scripted(script, { token: "hunter2-hunter2" });
    const error = await failureOf(get(transport));
    expect(error).toMatchObject({ failure, code });
    expect(toUnobserved(error).reason).toBe(reason);
    expect(error.message).not.toContain("hunter2");
    expect(error.message).not.toContain("\x1b");
  });

  test("a body that is not JSON is not quoted", async () => {
    const { transport } = await scripted(({ response }) => response.end('{"password": hunter2'));
    const error = await failureOf(get(transport));
    expect(error.failure).toBe("malformed");
    expect(error.message).not.toContain("hunter2");
  });

  test("a redirect is not followed", async () => {
    const { transport, calls } = await scripted(({ json }) => json({}, 302, { location: "/elsewhere" }));
    expect((await failureOf(get(transport))).failure).toBe("redirect");
    expect(calls).toHaveLength(1);
  });

  test("abort and close end requests in flight and in the queue", async () => {
    const { transport, calls, sockets } = await scripted(() => {});
    const others = times(8, () => failureOf(get(transport)));
    const controller = new AbortController();
    const queued = failureOf(get(transport, "/queued", controller.signal));
    await expect.poll(() => calls.length).toBe(8);
    controller.abort("stop");
    expect(await queued).toBe("stop");
    transport.close();
    expect((await others).map((error) => error.failure)).toEqual(Array(8).fill("closed"));
    await expect.poll(() => sockets.every((socket) => socket.destroyed)).toBe(true);
    expect((await failureOf(get(transport))).failure).toBe("closed");
    expect(calls).toHaveLength(8);
  });
});

describe("a stream", () => {
  test("joins lines that arrive in pieces, and hangs up when the reader leaves", async () => {
    const bytes = Buffer.from('"first"\n{"a":"☃"}\n');
    const { transport, calls, sockets } = await scripted(({ response }) => response.write(bytes.subarray(0, 15)));
    const values = [];
    for await (const value of transport.stream({ path: "/watch" }, never)) {
      if (values.push(value) === 2) break;
      calls[0].response.write(bytes.subarray(15));
    }
    expect(values).toEqual(["first", { a: "☃" }]);
    await expect.poll(() => sockets[0].destroyed).toBe(true);
  });

  test("tells a broken connection from an end, and an abort from both", async () => {
    const { transport, calls } = await scripted(({ response }) => response.flushHeaders());
    const read = (opened, signal = never) => Array.fromAsync(transport.stream({ path: "/watch", opened }, signal));
    expect(await read(() => calls[0].response.end("1\n"))).toEqual([1]);
    expect((await failureOf(read(() => calls[1].response.destroy()))).failure).toBe("reset");
    const controller = new AbortController();
    expect(await failureOf(read(() => controller.abort("stop"), controller.signal))).toBe("stop");
  });
});
