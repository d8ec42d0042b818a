import { ParsedSources } from "./parsed.ts";
import { requireObjects, type Source } from "./source.ts";

/** The text of entry `index`, counted from 0, of a policy's sources. */
export function inlineSource(text: string, index: number, parsed = new ParsedSources()): Source {
  const name = `sources[${index}]`;
  const origin = `inline ${name}`;
  return {
    type: "inline",
    name,
    async load(signal) {
      const declarations = await parsed.reuse({ key: origin, revision: text }, signal, async (parser) =>
        requireObjects(await parser.manifests(text, origin), origin),
      );
      return { declarations };
    },
  };
}
