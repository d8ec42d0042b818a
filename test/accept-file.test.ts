// How a policy file is edited: every byte outside the edit stays.
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { editedFile, policyFile } from "../src/resolve/exceptions/policy-file.ts";
import { readManifests } from "../src/sources/manifest/read.ts";
import { tempFile } from "./support/files.ts";

const HEAD = "apiVersion: kubedrift.dev/v1alpha1\nkind: DriftPolicy\nmetadata: {name: app}\n";
const SPEC = `${HEAD}spec:\n  sources: [{lastApplied: {}}]\n`;
const entry = (path: string, value: unknown = "on") => ({ target: {}, path, value });
const flow = (path: string) => `{target: {}, path: ${path}, value: "on"}`;
const json = (path: string) => JSON.stringify(entry(path));
const block = (path: string, margin = "    ") =>
  `${margin}- target: {}\n${margin}  path: ${path}\n${margin}  value: "on"\n`;
const add = [{ entry: entry(".new") }];
const drop = (...paths: string[]) => paths.map((path) => ({ old: entry(path) }));
const swap = [{ old: entry(".a"), entry: entry(".new") }];

const baselineIn = (content) => readManifests(content, "p").find(({ object }) => object.spec).object.spec.baseline;
const change = (content, changes) => ({ list: "baseline", original: baselineIn(content) ?? [], changes });
const edit = (content, changes) => editedFile(Buffer.from(content), "p", change(content, changes));

const OTHER = "---\n# other\napiVersion: v1\nkind: ConfigMap\nmetadata:   {name: 'x'}\n";
const TEXT = `${HEAD}spec:\n  sources:\n  - inline: |\n      a: b\n`;
const LIST = `${SPEC}  baseline: # why\n`;

test.each([
  ["a new list", `${SPEC}# end\n${OTHER}`, add, `${SPEC}  baseline:\n${block(".new")}# end\n${OTHER}`],
  ["a later document", `${OTHER}---\n${SPEC}`, add, `${OTHER}---\n${SPEC}  baseline:\n${block(".new")}`],
  ["no last line break", SPEC.trimEnd(), add, `${SPEC}  baseline:\n${block(".new")}`],
  ["after block text", `${TEXT}\n# end\n`, add, `${TEXT}  baseline:\n${block(".new", "  ")}\n# end\n`],
  ["an empty list", `${SPEC}  baseline: [] # why\n`, add, LIST + block(".new")],
  ["a null", `${LIST}  watch: true\n`, add, `${LIST}${block(".new")}  watch: true\n`],
  ["a bare key", `${SPEC}  baseline:\n  watch: true\n`, add, `${SPEC}  baseline:\n${block(".new")}  watch: true\n`],
  ["a list", `${LIST}${block(".a", "  ")}  # c\n`, add, `${LIST}${block(".a", "  ")}${block(".new", "  ")}  # c\n`],
  [
    "a replacement",
    `${LIST}${block(".a")}    # b\n${block(".b")}`,
    swap,
    `${LIST}${block(".new")}    # b\n${block(".b")}`,
  ],
  ["a flow item", `${LIST}  - ${flow(".a")} # c\n`, swap, `${LIST}  - ${json(".new")} # c\n`],
  ["a removal", `${LIST}${block(".a")}    # b\n${block(".b")}`, drop(".a"), `${LIST}    # b\n${block(".b")}`],
  ["the last removal", LIST + block(".a"), drop(".a"), `${SPEC}  baseline: [] # why\n`],
  ["a removal and an addition", LIST + block(".a"), [...drop(".a"), ...add], LIST + block(".new")],
  ["a flow list", `${SPEC}  baseline: [${flow(".a")}]\n`, add, `${SPEC}  baseline: [${flow(".a")}, ${json(".new")}]\n`],
  [
    "removals from a flow list",
    `${SPEC}  baseline: [${flow(".a")}, ${flow(".b")}, ${flow(".c")}]\n`,
    drop(".a", ".c"),
    `${SPEC}  baseline: [ ${flow(".b")}]\n`,
  ],
])("%s", (_, before, changes, after) => {
  expect(edit(before, changes).toString()).toBe(after);
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  expect(edit(crlf(before), changes).toString()).toBe(crlf(after));
});

test("JSON stays JSON, in its layout", () => {
  const [{ object }] = readManifests(SPEC, "p");
  const text = (baseline?) =>
    JSON.stringify({ ...object, spec: { sources: [{ lastApplied: {} }], baseline } }, undefined, 2);
  const [a, b] = [entry(".a"), entry(".b")];
  expect(edit(text(), add).toString()).toBe(text([entry(".new")]));
  expect(edit(text([a, b]), [...swap, ...drop(".b")]).toString()).toBe(text([entry(".new")]));
  expect(edit(text([a, b]), [...add, ...drop(".a")]).toString()).toBe(text([b, entry(".new")]));
});

test.each([
  ["UTF-8", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("%s with a byte order mark", (_, encode) => {
  expect(edit(encode(`# é\n${SPEC}`), add)).toEqual(encode(`# é\n${SPEC}  baseline:\n${block(".new")}`));
});

test("any value reads back the same", async () => {
  const tricky = fc.constantFrom("0644", "1e3", "~", "", "a\n", "a\n\n", " a\nb", "\u0085", null, 2n ** 62n);
  const values = fc.oneof(
    tricky,
    fc.string({ unit: "grapheme" }),
    fc.dictionary(fc.string(), tricky, { noNullPrototype: true }),
  );
  const files = fc.constantFrom(`${SPEC}\n# end\n`, `${SPEC}  baseline: [${flow(".a")}]\n`);
  const reads = (file, value) => {
    expect(baselineIn(edit(file, [{ entry: entry(".new", value) }])).at(-1).value).toEqual(value);
  };
  await fc.assert(fc.property(files, values, reads), { seed: 6, numRuns: 200 });
});

test("an edit that would change more is refused", () => {
  const shared = `${SPEC}  baseline: &b\n${block(".a")}status: {copy: *b}\n`;
  expect(() => edit(shared, add)).toThrow("would change something else");
  expect(() => edit(Buffer.from(`# \xe9\n${SPEC}`, "latin1"), add)).toThrow("not valid UTF-8");
});

test("a link and a mode are kept, and a file that changed meanwhile is left alone", async () => {
  const real = tempFile("real.yaml", SPEC);
  const link = `${real}.link`;
  chmodSync(real, 0o640);
  symlinkSync(real, link);
  const store = policyFile(link, Buffer.from(SPEC));
  await store.write(change(SPEC, add));
  expect(baselineIn(readFileSync(real))).toEqual([entry(".new")]);
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);

  writeFileSync(real, `${SPEC}# theirs\n`);
  await expect(store.write(change(SPEC, add))).rejects.toThrow("changed meanwhile");
  expect(readFileSync(real, "utf8")).toBe(`${SPEC}# theirs\n`);
  expect(readdirSync(dirname(real))).toHaveLength(2);
});
