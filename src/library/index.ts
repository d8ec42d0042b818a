export { type Failure, KubeError } from "../kube/errors.ts";
export * from "./pure.ts";
export { type ScanOptions, scan } from "./scan.ts";
export type { KubeConfigLike, Transport, TransportRequest } from "./transport.ts";
