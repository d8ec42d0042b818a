import type { Json } from "../json/value.ts";
import { failedWith } from "./errors.ts";
import type { Transport } from "./transport.ts";

/** Rejects unless an API server answers and takes the credential. */
export async function checkConnection(transport: Transport, signal: AbortSignal): Promise<void> {
  try {
    await transport.request({ path: "/version" }, signal);
  } catch (error) {
    if (!failedWith(error, "forbidden", "not-found", "server", "throttled")) throw error;
  }
}

/**
 * Does what `greet` does, at no request's cost when all is well: `session` is aborted with the cause
 * if requests fail before any has succeeded, and the fault is not with what they asked for.
 * The first request passes through `showing`.
 */
export function watchFirstContact(
  transport: Transport,
  session: AbortController,
  showing: (first: Promise<Json>) => Promise<Json>,
): Transport {
  let asked = false;
  let answered = false;
  let greeting: Promise<void> | undefined;
  const examine = async (error: unknown) => {
    if (failedWith(error, "timeout", "unreachable", "tls", "credentials", "unauthorized")) session.abort(error);
    else
      await (greeting ??= checkConnection(transport, session.signal).catch((cause: unknown) => session.abort(cause)));
  };
  return {
    async request(request, signal) {
      try {
        const sent = transport.request(request, signal);
        const shown = asked ? sent : showing(sent);
        asked = true;
        const answer = await shown;
        answered = true;
        return answer;
      } catch (error) {
        if (!answered && !signal.aborted) await examine(error);
        throw error;
      }
    },
    stream: (request, signal) => transport.stream(request, signal),
    close: () => transport.close(),
  };
}
