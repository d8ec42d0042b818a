import { vi } from "vitest";
import { kubectl } from "./kubectl.ts";

/** `kubectl wait` fails at once on a CRD so new that its conditions are null, so it is tried again. */
export async function untilEstablished(names: string[], env?: NodeJS.ProcessEnv) {
  const args = ["wait", "--for=condition=Established", ...names.map((name) => `crd/${name}`)];
  await vi.waitFor(() => kubectl(args, { env }), { timeout: 60_000 });
}
