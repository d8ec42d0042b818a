/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function toRfc3339(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}
