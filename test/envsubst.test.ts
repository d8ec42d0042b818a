import { expect, test } from "vitest";
import { run } from "../hack/cluster/process.ts";
import { tool } from "../hack/cluster/tools.ts";
import { evaluate, parseTemplate, TemplateError } from "../src/sources/flux/envsubst.ts";

const env = { A: "aBc/dé.tar.gz", B: "Bb", EMPTY: "", TWO: "2" };
const ours = (text) =>
  parseTemplate(text)
    .map((part) => evaluate(part, new Map(Object.entries(env)), { steps: 0 }))
    .join("");
const theirs = async (stdin) => run(await tool("flux"), ["envsubst"], { stdin, env });

const FORMS = `
  @{A} $A $$A $@{A} $$@{A} a$$$$b $ \\\\ \\/ @{UNSET} @{#A} @{#UNSET} @{A^} @{A^^} @{B,} @{A,,} @{A,^} @{EMPTY^}
  @{A:=x} @{EMPTY:=x} @{UNSET:-x} @{UNSET=x} @{UNSET:+x} @{A:+x} @{UNSET:?x} @{UNSET:=} @{UNSET:=a$$b} @{UNSET:=a@{B}c@{TWO}}
  @{UNSET:-@{EMPTY:-deep}} @{A:2} @{A:1:3} @{A:@{TWO}:@{TWO}} @{A:99} @{A:8:99} @{A:x} @{A:1:x} @{A:0:0} @{A:1::2}
  @{A#a} @{A#*} @{A##*} @{A#*.} @{A##*.} @{A##*/} @{A#?B} @{A#[a-c]} @{A#[^a]} @{A#x} @{A#\\a} @{A%.*} @{A%%.*} @{A%z} @{A%/*}
  @{A%[z]} @{A%%*} @{A/./-} @{A//./-} @{A//./} @{A/\\//_} @{A/./$$} @{A/./$&} @{A/#a/x} @{A/#B/x} @{A/%gz/x} @{A/#a/} @{A/%gz/}
  @{A/a/@{B}} @{A/a//b} @{A/a/b/c}
`
  .replaceAll("@{", "${")
  .trim()
  .split(/\s+/);

test("every form gives what flux envsubst gives", async () => {
  const { stdout, stderr } = await theirs(FORMS.map((form) => `<${form}>\n`).join(""));
  expect(stderr).toBe("");
  const expected = stdout.split("\n");
  expect(FORMS.map((form) => [form, ours(`<${form}>`)])).toEqual(FORMS.map((form, at) => [form, expected[at]]));
});

test.each(["${A", "${}", "${A-x}", "${A.b}", "${A/a}", "${A#}", "${A:=x"])(
  "%s is refused, as by Flux",
  async (text) => {
    expect((await theirs(text)).code).toBe(1);
    expect(() => ours(text)).toThrow(TemplateError);
  },
);
