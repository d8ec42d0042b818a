import { expect, test } from "vitest";
import { sharesOfUnreadable, unreadableKinds, whyUnknown } from "./unreadable-kinds.ts";

/** A cluster without Argo CD, where the operator may not list Flux's kinds. */
const view = {
  discovery: {
    findResource: async (name) =>
      name.endsWith("argoproj.io")
        ? { state: "unobserved", reason: "unsupported-kind" }
        : { state: "served", resource: {} },
  },
  lister: { list: async () => ({ state: "unobserved", reason: "no-credentials" }) },
};
const unreadable = await unreadableKinds("shop", view, new AbortController().signal);
const errorsFor = (tracked) => sharesOfUnreadable([tracked], unreadable).map(({ error }) => error);

test("an object that names a kind of deployer which cannot be read gives a source that fails", () => {
  expect(errorsFor({ type: "Application" })).toEqual([expect.stringContaining("has no applications.argoproj.io")]);
  expect(errorsFor({ type: "Kustomization" })).toEqual([expect.stringContaining("may not list kustomizations")]);
  expect(errorsFor({ type: "Kustomization", copied: true })).toEqual([]);
  expect(errorsFor({ type: "HelmRelease" })).toEqual([]);
});

test("a source that a report had is gone if its kind is, and unknown if its kind may not be listed", () => {
  expect(whyUnknown({ type: "argocd", name: "argocd/shop" }, unreadable)).toBeUndefined();
  expect(whyUnknown({ type: "flux", name: "HelmRelease/shop" }, unreadable)).toContain("may not list helmreleases");
  expect(whyUnknown({ type: "flux", name: "Kustomization/*" }, unreadable)).toBeUndefined();
});
