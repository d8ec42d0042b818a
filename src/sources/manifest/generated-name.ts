import type { KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";

/** What reports call an object that has only `generateName`: `migrate-*`. */
export function namePattern(generateName: string): string {
  return `${generateName}*`;
}

/** Whether the manifest had only `generateName`, so that the server chooses the name. */
export function hasGeneratedName({ metadata }: KubeObject): boolean {
  const prefix = textAt(metadata, "generateName");
  return prefix !== undefined && metadata.name === namePattern(prefix);
}
