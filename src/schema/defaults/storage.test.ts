import { expect, test } from "vitest";
import { found, object } from "../../../test/support/in-memory.ts";
import bundled from "../built-in.generated.json" with { type: "json" };

test.each([
  [false, []],
  [true, ["undeclared .spec.preventPodSchedulingIfMissing"]],
])("a CSIDriver of Kubernetes 1.37 with preventPodSchedulingIfMissing: %s", async (value, findings) => {
  const schemas = structuredClone(bundled.schemas);
  schemas["io.k8s.api.storage.v1.CSIDriverSpec"].properties.preventPodSchedulingIfMissing = { type: "boolean" };
  const driver = (spec) => object("storage.k8s.io/v1", "CSIDriver", { spec: { attachRequired: false, ...spec } });
  expect(await found(driver(), driver({ preventPodSchedulingIfMissing: value }), {}, schemas)).toEqual(findings);
});
