import * as fc from "fast-check";
import { expect, test } from "vitest";
import { tryParseJson } from "../../json/text.ts";
import { ListParser } from "./list-parser.ts";

function parse(text, chunkLength, mapItem = (item) => item) {
  const parser = new ListParser(mapItem);
  for (let at = 0; at < text.length; at += chunkLength) parser.write(text.slice(at, at + chunkLength));
  return parser.end();
}

const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},:é'.split(""), '"items":[') });
const value = fc.oneof(tricky, fc.jsonValue(), fc.record({ items: fc.array(tricky) }));
const listText = fc
  .tuple(fc.record({ before: value, items: fc.array(value), after: value }), fc.nat(2))
  .map(([list, indent]) => JSON.stringify(list, undefined, indent));
const chunkLength = fc.integer({ min: 1, max: 40 });

test("each item is mapped, wherever the chunks end", async () => {
  const property = fc.property(listText, chunkLength, (text, length) => {
    const { before, items, after } = tryParseJson(text);
    expect(parse(text, length, (item) => [item])).toEqual({ before, items: items.map((item) => [item]), after });
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("damaged text is refused exactly when JSON.parse refuses it", async () => {
  const property = fc.property(listText, chunkLength, fc.nat(), fc.nat(3), (whole, length, place, gap) => {
    const at = place % whole.length;
    const text = whole.slice(0, at) + (gap === 0 ? "" : whole.slice(at + gap));
    expect(parse(text, length)).toEqual(tryParseJson(text));
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("an item is handed over before the list ends, with its 64-bit integers exact", () => {
  const seen = [];
  new ListParser((...item) => seen.push(item)).write('{"items":[{"a":9007199254740993},{"a"');
  expect(seen).toEqual([[{ a: 9007199254740993n }, 22]]);
});
