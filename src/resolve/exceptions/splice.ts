// Edits one list of a policy in its text. The parser only supplies offsets, so the rest of the file keeps its bytes.
import { isMap, isNode, isScalar, isSeq, type Pair, parseAllDocuments, type YAMLMap, type YAMLSeq } from "yaml";
import { GROUP } from "../../api/names.ts";
import { stringifyJson } from "../../json/text.ts";
import type { Json } from "../../json/value.ts";
import { escapeLines } from "../../render/controls.ts";
import { indented } from "../../render/lines.ts";
import { yamlLines } from "../../render/yaml.ts";
import type { ListEdit, ListName } from "./list-changes.ts";

interface PolicyText {
  text: string;
  newline: string;
}

type TextEdit = [from: number, to: number, text: string];

/** The result is to be checked by reading it: an anchor or a merge key can make an edit mean something else. */
export function splice(text: string, list: ListName, edit: ListEdit): string {
  const newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  const grown = applyEdits(text, additions({ text, newline }, list, edit));
  return edit.removed.size > 0 ? applyEdits(grown, removals(grown, list, edit.removed)) : grown;
}

function applyEdits(text: string, edits: TextEdit[]): string {
  let result = "";
  let copied = 0;
  for (const [from, to, insert] of edits.toSorted(([a], [b]) => a - b)) {
    result += text.slice(copied, from) + insert;
    copied = Math.max(copied, to);
  }
  return result + text.slice(copied);
}

/** The policies of either kind in a document, also inside a List. */
export function policyNodes(node: unknown): YAMLMap[] {
  if (!isMap(node)) return [];
  const items = node.get("items");
  if (isSeq(items)) return items.items.flatMap(policyNodes);
  return /^(Cluster)?DriftPolicy$/.test(String(node.get("kind"))) &&
    String(node.get("apiVersion")).startsWith(`${GROUP}/`)
    ? [node]
    : [];
}

function locate(text: string, list: ListName): { spec: YAMLMap; pair?: Pair } {
  const documents = parseAllDocuments(text, { keepSourceTokens: true, uniqueKeys: false, schema: "failsafe" });
  const spec = documents.flatMap(({ contents }) => policyNodes(contents))[0]?.get("spec");
  if (!isMap(spec)) throw new Error("its spec is not written out in a document of its own");
  return { spec, pair: spec.items.findLast(({ key }) => isScalar(key) && key.value === list) };
}

function additions(source: PolicyText, list: ListName, { added, replaced }: ListEdit): TextEdit[] {
  const { spec, pair } = locate(source.text, list);
  const node = pair?.value;
  if (isSeq(node) && node.items.length > 0) {
    const replacements = [...replaced].map(([index, entry]) => replacement(source, node, index, entry));
    if (added.length === 0) return replacements;
    return [...replacements, node.flow ? flowItems(source, node, added) : blockItems(source, node, added)];
  }
  if (!pair) return [newList(source, spec, list, added)];
  if (!isSeq(node) && !isScalar(node)) throw new Error(`its ${list} is not written out as a list`);
  const [from, to] = [startOf(node), endOf(node)];
  if (spec.flow) return [[from, to, flowText(source, added, pair.key)]];
  const lines = indented(columnOf(source.text, startOf(pair.key)) + 2, yamlLines(added));
  return [
    [from === to ? from : source.text.slice(0, from).replace(/ +$/, "").length, to, ""],
    linesAfter(source, to, lines),
  ];
}

function newList(source: PolicyText, spec: YAMLMap, list: ListName, entries: Json[]): TextEdit {
  const last = spec.items.at(-1);
  const end = endOf(last?.value ?? last?.key);
  if (spec.flow)
    return [end, end, `,${gapBefore(source, last?.key)}"${list}": ${flowText(source, entries, last?.key)}`];
  const column = columnOf(source.text, startOf(last?.key));
  // Indent the dashes like those of the other lists.
  const sibling = spec.items.map(({ value }) => value).find((value) => isSeq(value) && !value.flow);
  const dashes = sibling ? columnOf(source.text, startOf(sibling)) : column + 2;
  return linesAfter(source, end, [...indented(column, [`${list}:`]), ...indented(dashes, yamlLines(entries))]);
}

function replacement(source: PolicyText, list: YAMLSeq, index: number, entry: Json): TextEdit {
  const item = list.items[index];
  const [from, to] = [startOf(item), endOf(item)];
  if (list.flow || (isMap(item) && item.flow)) return [from, to, flowText(source, entry, list.flow ? item : undefined)];
  const lines = indented(columnOf(source.text, from), yamlLines(entry));
  const end = lineEnd(source.text, to);
  return [from, end, lines.join(source.newline).trimStart() + source.newline];
}

function blockItems(source: PolicyText, list: YAMLSeq, entries: Json[]): TextEdit {
  const column = columnOf(source.text, tokenOffsets(list, "seq-item-ind")[0] ?? 0);
  return linesAfter(source, endOf(list), indented(column, yamlLines(entries)));
}

function flowItems(source: PolicyText, list: YAMLSeq, entries: Json[]): TextEdit {
  const last = list.items.at(-1);
  const items = entries.map((entry) => `,${gapBefore(source, last)}${flowText(source, entry, last)}`);
  return [endOf(last), endOf(last), items.join("")];
}

function removals(text: string, name: ListName, removed: ReadonlySet<number>): TextEdit[] {
  const { pair } = locate(text, name);
  const list = pair?.value;
  if (!isSeq(list)) throw new Error(`its ${name} is not written out as a list`);
  if (list.flow) return flowRemovals(text, list, removed);
  const dashes = tokenOffsets(list, "seq-item-ind");
  const edits = [...removed].map((index): TextEdit => {
    const dash = dashes[index] ?? 0;
    return [dash - columnOf(text, dash), lineEnd(text, endOf(list.items[index])), ""];
  });
  const afterColon = text.indexOf(":", endOf(pair?.key)) + 1;
  return removed.size < list.items.length ? edits : [[afterColon, afterColon, " []"], ...edits];
}

function flowRemovals(text: string, list: YAMLSeq, removed: ReadonlySet<number>): TextEdit[] {
  const lastKept = list.items.findLastIndex((_, index) => !removed.has(index));
  const commas = tokenOffsets(list, "comma").filter((_, index) => removed.has(index) || index === lastKept);
  const items = [...removed].map((index): TextEdit => {
    const from = startOf(list.items[index]);
    const before = text.slice(0, from).trimEnd();
    // The line break that ends a comment has to stay.
    const commented = before.includes("#", before.lastIndexOf("\n") + 1);
    return [commented ? from : before.length, endOf(list.items[index]), ""];
  });
  return [...items, ...commas.map((at): TextEdit => [at, at + 1, ""])];
}

/** The offsets of a list's dashes or commas. */
function tokenOffsets({ srcToken }: YAMLSeq, type: "seq-item-ind" | "comma"): number[] {
  const items = srcToken && "items" in srcToken ? srcToken.items : [];
  return items.flatMap(({ start }) => start.filter((token) => token.type === type).map(({ offset }) => offset));
}

function startOf(node: unknown): number {
  if (!isNode(node) || !node.range) throw new Error("a part of it has no place in the text");
  return node.range[0];
}

/** Just past the last value: the range of a block includes the comments that follow it. */
function endOf(node: unknown): number {
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1));
  if (isMap(node) && !node.flow) return endOf(node.items.at(-1)?.value ?? node.items.at(-1)?.key);
  return (isNode(node) && node.range?.[1]) || startOf(node);
}

function columnOf(text: string, at: number): number {
  return at - text.lastIndexOf("\n", at - 1) - 1;
}

function lineEnd(text: string, at: number): number {
  return text.indexOf("\n", at - 1) + 1 || text.length;
}

function linesAfter({ text, newline }: PolicyText, at: number, lines: string[]): TextEdit {
  const end = lineEnd(text, at);
  return [end, end, (text[end - 1] === "\n" ? "" : newline) + lines.join(newline) + newline];
}

/** The white space before a node that begins its line; undefined for any other. */
function marginOf({ text }: PolicyText, node: unknown): string | undefined {
  if (node === undefined) return undefined;
  const at = startOf(node);
  const margin = text.slice(at - columnOf(text, at), at);
  return margin.trim() === "" ? margin : undefined;
}

function gapBefore(source: PolicyText, node: unknown): string {
  const margin = marginOf(source, node);
  return margin === undefined ? " " : source.newline + margin;
}

/** The value as JSON: indented over several lines if its neighbour begins a line, else on one. */
function flowText(source: PolicyText, value: Json, neighbour: unknown): string {
  const margin = marginOf(source, neighbour);
  if (margin === undefined) return escapeLines(stringifyJson(value));
  return escapeLines(stringifyJson(value, 2)).replaceAll("\n", source.newline + margin);
}
