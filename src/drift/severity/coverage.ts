// Whether one selector or address range includes all of another.
import { BlockList, isIP } from "node:net";
import { canonicalJson } from "../../json/text.ts";
import { entriesOf, type Json, listAt, member, textAt } from "../../json/value.ts";
import { type Budget, textsAt } from "./rule.ts";

function requirementsOf(selector: Json | undefined) {
  const labels = entriesOf(member(selector, "matchLabels"));
  return [
    ...labels.map(([key, value]) => ({ key, operator: "In", values: textsAt([value]) })),
    ...listAt(selector, "matchExpressions").map((each) => ({
      key: textAt(each, "key"),
      operator: textAt(each, "operator"),
      values: textsAt(each, "values"),
    })),
  ];
}

export function selectorCovers(wide: Json | undefined, narrow: Json | undefined, budget: Budget): boolean {
  const given = requirementsOf(narrow);
  const needs = requirementsOf(wide);
  budget.spend(canonicalJson([wide ?? null, narrow ?? null]).length / 32);
  const isSubset = (part: string[], all: string[]) => part.every((value) => budget.some(all, (each) => each === value));
  return needs.every((need) =>
    budget.some(given, ({ key, operator, values }) => {
      if (key !== need.key) return false;
      if (need.operator === "Exists") return operator === "Exists" || operator === "In";
      if (operator !== need.operator) return false;
      return operator === "NotIn" ? isSubset(need.values, values) : isSubset(values, need.values);
    }),
  );
}

export function rangeCovers(wide: string, narrow: string, budget: Budget): boolean {
  if (wide === narrow) return true;
  budget.spend(20);
  const [outer, inner] = [wide, narrow].map(rangeOf);
  if (!outer || !inner || outer.family !== inner.family || outer.bits > inner.bits) return false;
  const list = new BlockList();
  list.addSubnet(outer.address, outer.bits, outer.family);
  return list.check(inner.address, inner.family);
}

function rangeOf(text: string) {
  const [, address = "", bits = ""] = /^\s*([\da-f.:]{2,45})\/(\d{1,3})\s*$/i.exec(text.slice(0, 64)) ?? [];
  const version = isIP(address);
  if (version === 0 || Number(bits) > (version === 4 ? 32 : 128)) return undefined;
  return { address, bits: Number(bits), family: version === 4 ? ("ipv4" as const) : ("ipv6" as const) };
}

/** An empty list allows every address. */
export function allowsMoreAddresses(declared: string[], live: string[], budget: Budget): boolean {
  if (declared.length === 0) return false;
  const isCovered = (range: string) => budget.some(declared, (each) => rangeCovers(each, range, budget));
  return live.length === 0 || !live.every(isCovered);
}
