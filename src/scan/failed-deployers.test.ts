import { expect, test } from "vitest";
import { object } from "../../test/support/in-memory.ts";
import { isStillDeployedBy, mayBeDeclaredBy } from "./failed-deployers.ts";

const live = (metadata = {}) => object("v1", "ConfigMap", { metadata });
const helm = (name) => ({ type: "Helm", namespace: "shop", name });
const annotations = { "meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop" };
const labels = { "helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop" };
const failed = (type, deployer) => [{ status: { type }, deployer }];
const kubectl = { type: "kubectl", namespace: "shop", name: "" };
const otherRelease = failed("helmRelease", helm("db"));
const byArgo = { managedFields: [{ manager: "argocd-controller", time: "2026-01-01T00:00:00Z" }] };
const app = (name) => ({ type: "Application", namespace: "argocd", name });

test.each([
  ["another release failed", helm("web"), { annotations }, otherRelease, true],
  ["other releases could not be listed", helm("web"), { annotations }, failed("helmRelease", helm("")), true],
  ["a namespace is forbidden", helm("web"), { annotations }, failed("discover"), true],
  ["only kubectl has touched it", kubectl, {}, otherRelease, true],
  ["a file failed, which could declare anything", helm("web"), { annotations }, failed("file"), false],
  ["it names the release that failed", helm("old"), { annotations }, failed("helmRelease", helm("web")), false],
  ["kubectl applied over that release", kubectl, { annotations }, failed("helmRelease", helm("web")), false],
  [
    "its HelmRelease failed",
    helm("web"),
    { annotations, labels },
    failed("flux", { ...helm("web"), type: "HelmRelease" }),
    false,
  ],
  ["its tracking was removed", helm("web"), {}, otherRelease, false],
  ["it does not say which Application", app("a"), byArgo, failed("argocd", app("b")), false],
])("whether an object is still its deployer's, when %s", (_, deployer, metadata, failures, expected) => {
  expect(isStillDeployedBy(deployer, live(metadata), failures)).toBe(expected);
});

test("an undeclared object is no orphan if it names a failed deployer, or is a hook", () => {
  expect(mayBeDeclaredBy(otherRelease, live())).toBe(false);
  expect(mayBeDeclaredBy(otherRelease, live({ annotations }))).toBe(false);
  expect(mayBeDeclaredBy(failed("helmRelease", helm("")), live({ annotations }))).toBe(true);
  expect(mayBeDeclaredBy(otherRelease, live({ annotations: { "helm.sh/hook": "test" } }))).toBe(true);
});
