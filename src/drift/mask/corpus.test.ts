import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import more from "../../../test/corpus/masking-more.json" with { type: "json" };
import corpus from "../../../test/corpus/masking.json" with { type: "json" };
import { object, reportOn, withContainer } from "../../../test/support/in-memory.ts";

/** A form that ends in a token's prefix takes a generated value. Any other takes a word, which gives nothing away. */
const TOKEN_PREFIX = /(?:[a-z]_|[a-z]-|SG\.|hvs\.|AKIA|AIza|KEY-1)SECRET_VALUE/;

const generated = (seed) => createHash("sha256").update(seed).digest("base64").replace(/\W/g, "");

function holding({ in: where, name, text }, placeholder, value) {
  const fill = (part) => part.replaceAll(placeholder, value);
  if (where === "configMap") return object("v1", "ConfigMap", { data: { [name]: fill(text) } });
  return withContainer(where === "env" ? { env: [{ name, value: fill(text) }] } : { command: text.map(fill) });
}

test.each([...corpus.secrets, ...more.secrets])(
  "the secret in $in $name is hidden, and said to differ",
  async (form) => {
    const values = TOKEN_PREFIX.test(String(form.text)) ? ["a", "b"].map(generated) : ["marmalade", "gooseberry"];
    const [declared, live] = values.map((value) => holding(form, "SECRET_VALUE", value));
    const changed = await reportOn(declared, live);
    const added = await reportOn(form.in === "configMap" ? object("v1", "ConfigMap") : withContainer({}), live);
    for (const value of values) expect(JSON.stringify([changed.findings, added.findings])).not.toContain(value);
    expect(changed.findings).toMatchObject([{ category: "changed", masked: true, maskedDiffers: true }]);
  },
);

test.each([...corpus.harmless, ...more.harmless])("the value in $in $name stays readable", async (form) => {
  const { findings } = await reportOn(holding(form, "VALUE", "1"), holding(form, "VALUE", "2"));
  expect(findings.map(({ masked, live }) => masked && live)).toEqual([undefined]);
});
