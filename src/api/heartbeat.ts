import { z } from "zod";

export const heartbeatRefSchema = z
  .object({
    namespace: z.string().describe("The operator's home namespace."),
    name: z.string().describe("The name of the Lease."),
  })
  .describe("The Lease that the operator renews while it works. Once that has expired, this report is stale.");

export type HeartbeatRef = z.infer<typeof heartbeatRefSchema>;

/** On the heartbeat's Lease: the namespaces, separated by commas, whose policies the operator cannot watch now. */
export const UNWATCHED_NAMESPACES = "kubedrift.dev/unwatched-namespaces";
