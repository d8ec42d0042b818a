import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shareEqualParts } from "./share.ts";

test("equal parts become one, and a part with its keys in another order does not", () => {
  const similar = { same: { a: [1] }, partly: { a: [1], b: 1 }, reordered: { a: 1, b: 2 } };
  const object = shareEqualParts({ same: { a: [1] }, partly: { a: [1], b: 2 }, reordered: { b: 2, a: 1 } }, similar);
  expect(object.same).toBe(similar.same);
  expect(object.partly.a).toBe(similar.partly.a);
  expect(Object.keys(object.reordered)).toEqual(["b", "a"]);
});

test("neither value changes", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, "", "a"),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("0", "a", "fieldsV1", "__proto__", "length"), tie("value"), { maxKeys: 2 }),
    ),
  }));
  const property = fc.property(fc.array(value, { minLength: 2 }), (values) => {
    const texts = values.map((each) => JSON.stringify({ each }));
    const objects = [];
    for (const text of texts) objects.push(shareEqualParts(JSON.parse(text), objects.at(-1)));
    expect(objects.map((each) => JSON.stringify(each))).toEqual(texts);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
