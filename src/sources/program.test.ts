import { expect, test } from "vitest";
import { runProgram } from "./program.ts";

const never = new AbortController().signal;
const limits = { env: {}, timeoutMs: 60_000, maxBytes: 2 ** 20 };
const node = (script, options = {}, signal = never) =>
  runProgram(process.execPath, ["-e", script], { ...limits, ...options }, signal);
const FOR_EVER = "setInterval(() => {}, 1000)";

test("a program gets its arguments as they are, no input, and only the given environment", async () => {
  const script = `console.log(JSON.stringify([process.argv[1], fs.readFileSync(0, "utf8"), process.env.A, process.env.PATH]));
    console.error("oops"); process.exitCode = 3`;
  const options = { ...limits, env: { A: "b" } };
  const { code, stdout, stderr } = await runProgram(process.execPath, ["-e", script, "$A; *"], options, never);
  expect([code, JSON.parse(stdout.toString()), stderr]).toEqual([3, ["$A; *", "", "b", null], "oops\n"]);
});

test("an absent program is named, and a bad directory is not taken for one", async () => {
  await expect(runProgram("no-such-program", [], limits, never)).rejects.toThrow("no-such-program is not installed");
  await expect(node("", { cwd: "/no/such/directory" })).rejects.toMatchObject({ reason: "start" });
});

test("each limit ends the program", async () => {
  await expect(node(FOR_EVER, { timeoutMs: 50 })).rejects.toThrow("longer than the limit of 0.05 s");
  await expect(node(`console.log("x".repeat(2 ** 21)); ${FOR_EVER}`)).rejects.toThrow("more than the limit of 1 MiB");
});

test.runIf(process.platform === "linux")("so does the limit on memory", async () => {
  const greedy = node(`globalThis.kept = Buffer.alloc(2 ** 27, 1); ${FOR_EVER}`, { maxMemoryBytes: 2 ** 26 });
  await expect(greedy).rejects.toThrow("more than the limit of 64 MiB of memory");
});

test.runIf(process.platform === "linux")("the memory of its children counts too", async () => {
  const child = `globalThis.kept = Buffer.alloc(2 ** 27, 1); ${FOR_EVER}`;
  const parent = node(`child_process.spawn(process.execPath, ["-e", "${child}"])`, { maxMemoryBytes: 2 ** 26 });
  await expect(parent).rejects.toThrow("more than the limit of 64 MiB of memory");
});

test("an abort gives its own reason", async () => {
  const controller = new AbortController();
  const running = node(FOR_EVER, {}, controller.signal);
  controller.abort(new Error("enough"));
  await expect(running).rejects.toThrow("enough");
});

test("a child that holds the output open ends with its parent", async () => {
  const script = `child_process.spawn(process.execPath, ["-e", "${FOR_EVER}"], {stdio: "inherit"}).unref()`;
  expect((await node(script)).code).toBe(0);
});
