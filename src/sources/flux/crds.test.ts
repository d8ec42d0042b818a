import { expect, test } from "vitest";
import { declaredCrds } from "../helm/crds.ts";
import { crdHandlingOf } from "./crds.ts";

const objects = ["CustomResourceDefinition", "ConfigMap"].map((kind) => ({ object: { kind } }));
const replace = { crds: "CreateReplace" };

test.each([
  ["an upgrade that replaced them", { upgrade: replace }, 2, "True", ["compared"]],
  ["an install that replaced them", { install: replace }, 1, "True", ["compared"]],
  ["an install that only created them", { upgrade: replace }, 1, "True", ["present"]],
  ["an install that skipped them", { install: { crds: "Skip" }, upgrade: replace }, 1, "True", []],
  ["an upgrade that may have begun", { upgrade: replace }, 2, "Unknown", ["present"]],
  ["an upgrade that left them", { install: replace }, 2, "True", []],
  ["a rollback", { upgrade: replace }, undefined, "True", []],
  ["the default", {}, 1, "True", []],
])("crds/ after %s", (_, spec, revision, status, expected) => {
  const conditions = [{ type: "Ready", status, observedGeneration: 1 }];
  const handling = crdHandlingOf({ metadata: { generation: 1 }, spec, status: { conditions } });
  const { declarations, note } = declaredCrds({ objects, revision }, handling);
  expect(declarations.map(({ createOnly }) => (createOnly ? "present" : "compared"))).toEqual(expected);
  expect(note === undefined).toBe(expected[0] === "compared");
});
