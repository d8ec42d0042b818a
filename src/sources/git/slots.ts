import { ProcessSlots } from "../process-slots.ts";
import type { Remote } from "./remote.ts";
import { GitTimeout } from "./run.ts";

/** A slot is one git command, which is up to three processes. */
const slots = new ProcessSlots({ total: 12, perNamespace: 6, perHost: 4, perNamespaceAndHost: 3 });

/** The commands that are running, and whether another one for the same server has ended in time meanwhile. */
const running = new Set<{ host: string; hostAnswered: boolean }>();

/**
 * Runs git for this remote once a slot is free. When it times out and the server has answered nobody meanwhile, those
 * who wait for the server fail too, and do not each sit out the same deadline in turn.
 */
export function withGitSlot<T>(
  { destination }: Remote,
  namespace: string | undefined,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const host = `${destination.host}:${destination.port}`;
  return slots.run({ namespace, host }, signal, async () => {
    const command = { host, hostAnswered: false };
    running.add(command);
    try {
      const result = await work();
      for (const other of running) if (other.host === host) other.hostAnswered = true;
      return result;
    } catch (error) {
      if (error instanceof GitTimeout && !command.hostAnswered) slots.failWaiting(host, error);
      throw error;
    } finally {
      running.delete(command);
    }
  });
}
