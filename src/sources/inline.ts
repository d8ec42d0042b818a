import type { KubeObject } from "../api/object.ts";
import { shareEqualParts } from "../json/share.ts";
import { parseJson, stringifyJson } from "../json/text.ts";
import { ParsedSources } from "./parsed.ts";
import { type Declaration, requireObjects, type Source } from "./source.ts";

const MAX_COMPACTED_LENGTH = 64 * 1024;

/** The source that was compacted last, while its policy keeps it. */
let latest: WeakRef<Declaration[]> | undefined;

/** The text of entry `index`, counted from 0, of a policy's sources. */
export function inlineSource(text: string, index: number, parsed = new ParsedSources()): Source {
  const name = `sources[${index}]`;
  const origin = `inline ${name}`;
  return {
    type: "inline",
    name,
    async load(signal) {
      const declarations = await parsed.reuse({ key: origin, revision: text }, signal, async (parser) => {
        const read = requireObjects(await parser.manifests(text, origin), origin);
        // Compacting is not time-sliced, and anchors can make a short text expand.
        return text.length <= MAX_COMPACTED_LENGTH && !text.includes("&") ? compact(read) : read;
      });
      return { declarations };
    },
  };
}

/**
 * Saves memory over thousands of small policies, which share their equal parts. The objects are copied first: the
 * parser's strings are slices of the whole text, and would keep it in memory after its policy is gone.
 */
function compact(declarations: readonly Declaration[]): Declaration[] {
  const similar = new Map(latest?.deref()?.map(({ object }) => [object.kind, object]));
  const compacted = declarations.map((declaration) => {
    const copy = parseJson(stringifyJson(declaration.object)) as KubeObject;
    return { ...declaration, object: shareEqualParts(copy, similar.get(copy.kind)) };
  });
  latest = new WeakRef(compacted);
  return compacted;
}
