import { expect, test, vi } from "vitest";
import { EventRecorder } from "./event-recorder.ts";

const policy = (name) => ({ apiVersion: "v1", kind: "DriftPolicy", metadata: { name, namespace: "shop" } });
const input = { type: "Normal", reason: "Corrected", message: "x".repeat(5000) };

test("one policy's Events are bounded in rate and size, and a refusal stops no other", async () => {
  let now = 0;
  const request = vi.fn(async ({ body }) => body).mockRejectedValueOnce(new Error("refused"));
  const log = { warn: vi.fn() };
  const recorder = new EventRecorder({ request }, { now: () => now }, log, new AbortController().signal);
  for (let count = 0; count < 150; count++) recorder.record(policy("loud"), input);
  now = 5000;
  for (const name of ["loud", "loud", "quiet"]) recorder.record(policy(name), input);

  const sent = () => request.mock.calls.map(([{ body }]) => body);
  await expect.poll(() => sent().at(-1)?.involvedObject.name).toBe("quiet");
  expect(sent()).toHaveLength(102);
  expect(sent()[0].message).toHaveLength(1024);
  expect(log.warn).toHaveBeenCalledTimes(1);
});
