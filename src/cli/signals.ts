const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** Aborts on SIGTERM or SIGINT, and removes its listeners, so a second signal ends the process at once. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  const stop = () => {
    for (const signal of SIGNALS) process.off(signal, stop);
    stopping.abort();
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return stopping.signal;
}
