import { REDACTED } from "../../api/names.ts";
import type { KubeObject } from "../../api/object.ts";
import type { MaskEntry } from "../../api/policy.ts";
import type { Finding } from "../../api/report.ts";
import { textAt } from "../../json/value.ts";
import { marksAt, quotesAny, type Substitution } from "./substitution.ts";

const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "namespace"], ["metadata", "name"]];

export interface NameMask {
  finding: (finding: Finding) => Finding;
  message: (text: string) => string;
  /** The policy's `spec.mask`, for what is shown of an object outside its findings. */
  entries?: readonly MaskEntry[];
}

/**
 * Hides the names that came from a Secret, in any finding or message, since an orphan can share a declared object's
 * namespace.
 */
export function nameMask(declarations: Iterable<{ object: KubeObject; substitution?: Substitution }>): NameMask {
  const names = new Set<string>();
  const lists = new Set<readonly string[]>();
  for (const { object, substitution } of declarations) {
    if (!substitution) continue;
    lists.add(substitution.values);
    for (const keys of IDENTITY) {
      const name = marksAt(substitution.marks, ...keys) && textAt(object, ...keys);
      if (name) names.add(name);
    }
  }
  const values = [...lists].flat();
  if (names.size + values.length === 0) return { finding: (finding) => finding, message: (text) => text };
  const hide = (name: string) => (names.has(name) || quotesAny(name, values) ? REDACTED : name);
  // A message can spell a name in any way, such as escaped in a URL, when the name is not a valid one.
  const quoted = [...names, ...values.filter((value) => quotesAny(value, [value]))]
    .flatMap((text) => [text, encodeURIComponent(Buffer.from(text).toString()), JSON.stringify(text).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  const message = (text: string) => quoted.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
  return {
    message,
    finding: (finding) => ({
      ...finding,
      apiVersion: hide(finding.apiVersion),
      kind: hide(finding.kind),
      name: hide(finding.name),
      ...(finding.namespace && { namespace: hide(finding.namespace) }),
      ...(finding.message && { message: message(finding.message) }),
    }),
  };
}
