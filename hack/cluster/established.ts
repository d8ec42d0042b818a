import { setTimeout as sleep } from "node:timers/promises";
import { output } from "./process.ts";

const TIMEOUT_MS = 90_000;

/**
 * Waits for the named CRDs, or else for all. `kubectl wait` fails at once on a CRD so new that its conditions are
 * null, so it is tried again.
 */
export async function untilEstablished(names: string[] = [], env?: NodeJS.ProcessEnv): Promise<void> {
  const args = ["wait", "--for=condition=Established", "crd", ...(names.length > 0 ? names : ["--all"])];
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      await output("kubectl", args, { env });
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
