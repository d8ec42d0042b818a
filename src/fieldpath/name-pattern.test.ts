import { expect, test } from "vitest";
import { compileGlob, compileRegex } from "./name-pattern.ts";

const NAMES = ["", "web", "web-1", "web-12", "webs", "a.b", "axb", "db"];

test.each([
  "",
  "web",
  ".*",
  "web.+",
  "^web$|db",
  "(?:web|db)(-[0-9]+)?",
  "webs?",
  "a\\.b",
  "a.b",
  "[^w]\\w*",
  "web-\\d",
])("the expression %s matches what JavaScript's does", (source) => {
  expect(NAMES.filter(compileRegex(source))).toEqual(NAMES.filter((name) => RegExp(`^(?:${source})$`).test(name)));
});

test.each(["(?i)web", "(a+)+", "a{2}", "[[:alpha:]]", "\\pL", "*", "(a", "a)", "[z-a]", "a".repeat(257)])(
  "the expression %s is not followed",
  (source) => expect(compileRegex(source)).toBeUndefined(),
);

test("no expression backtracks", () => {
  expect(compileRegex(`${".*".repeat(100)}b`)("a".repeat(253))).toBe(false);
});

test.each([
  ["", [""]],
  ["a.b", ["a.b"]],
  ["web-?", ["web-1"]],
  ["{db,web-*}", ["web-1", "web-12", "db"]],
  ["[!w]*", ["a.b", "axb", "db"]],
])("the glob %s matches %j", (glob, names) => expect(NAMES.filter(compileGlob(glob))).toEqual(names));
