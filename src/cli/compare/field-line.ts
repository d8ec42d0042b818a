import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import { policyNodes } from "../../resolve/exceptions/splice.ts";
import { decodeText } from "../../yaml/read.ts";

/**
 * Finds the line of a field of the DriftPolicy in a YAML or JSON file. For a field that is not written out, it is the
 * line of the nearest parent that is.
 */
export function fieldLines(content: Uint8Array): (path: readonly PropertyKey[]) => number | undefined {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(decodeText(content), { lineCounter, uniqueKeys: false, schema: "failsafe" });
  const document = documents.find(({ contents }) => policyNodes(contents).length > 0);
  return (path) => {
    let node: unknown = policyNodes(document?.contents)[0];
    let start: unknown;
    for (const step of path) {
      if (isAlias(node) && document) node = node.resolve(document);
      const pair = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && key.value === step) : undefined;
      const item = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
      if (!pair && !item) break;
      [start, node] = pair ? [pair.key, pair.value] : [item, item];
    }
    return isNode(start) && start.range ? lineCounter.linePos(start.range[0]).line : undefined;
  };
}
