// Loaded into an operator with --require. It logs what only the process itself can measure.
const v8 = require("node:v8");

// CPU time of the main thread between two turns of the event loop, which a busy machine does not inflate.
const cpuMs = ({ user, system } = process.threadCpuUsage()) => (user + system) / 1000;
let last = cpuMs();
setInterval(() => {
  const blockedMs = Math.round(cpuMs() - last);
  if (blockedMs >= 20) console.error(JSON.stringify({ blockedMs }));
  last = cpuMs();
}, 1).unref();

process.on("SIGUSR2", () => {
  v8.writeHeapSnapshot(process.env.HEAP_SNAPSHOT);
  console.error(JSON.stringify({ heapUsed: process.memoryUsage().heapUsed }));
});
