const MAX_YOUNG_BYTES = 32 * 2 ** 20;
const POLL_MS = 50;
const LARGE_HEAP_BYTES = 128 * 2 ** 20;
const LARGE_HEAP_POLL_MS = 2000;

/** Loaded on first use, which a small comparison never reaches. Only the command's CommonJS bundle has `require`. */
const v8 = () => require("node:v8") as typeof import("node:v8");

/**
 * V8 sizes the heap for speed: after one busy moment, Node 24 keeps 128 MB for new objects alone, and lets old garbage
 * grow to several times what is alive. A process that mostly waits, under a memory limit, is better off collecting sooner.
 */
export function keepHeapSmall(): void {
  growYoungHeapBy(1);
  // The garbage that is allowed is a share of what is alive, so a large heap gets a smaller share.
  const limitGarbage = () => {
    const isLarge = v8().getHeapStatistics().used_heap_size > LARGE_HEAP_BYTES;
    v8().setFlagsFromString(`--heap-growing-percent=${isLarge ? 10 : 50}`);
  };
  limitGarbage();
  setInterval(limitGarbage, LARGE_HEAP_POLL_MS).unref();
}

/**
 * Node 24 lets the young generation grow to four times what Node 20 does, which adds 100 MB to a large comparison and
 * saves it no time. Its limit cannot be set once Node runs, but its growth can be stopped. Returns the undo.
 */
export function boundYoungHeap(): () => void {
  let undo = () => {};
  const timer = setInterval(() => {
    if (process.memoryUsage.rss() < 3 * MAX_YOUNG_BYTES) return;
    const young = v8()
      .getHeapSpaceStatistics()
      .find(({ space_name }) => space_name === "new_space");
    if ((young?.space_size ?? 0) < MAX_YOUNG_BYTES) return;
    clearInterval(timer);
    growYoungHeapBy(1);
    undo = () => growYoungHeapBy(2);
  }, POLL_MS).unref();
  return () => undo();
}

function growYoungHeapBy(factor: number): void {
  v8().setFlagsFromString(`--semi-space-growth-factor=${factor}`);
}
