import { expect, test } from "vitest";
import { found, object, writtenBy } from "../../../test/support/in-memory.ts";

const FLUX = ["source.toolkit.fluxcd.io/v1", "HelmRepository"];
const ARGO = ["argoproj.io/v1alpha1", "Application"];
const CORE = ["v1", "ConfigMap"];

/** The findings when the object's metadata is declared as one thing, and is another. */
function driftOf([apiVersion, kind], declared, live, manager = "kubectl-edit") {
  const fields = { "f:finalizers": Object.fromEntries((live.finalizers ?? []).map((name) => [`v:"${name}"`, {}])) };
  const written = writtenBy(
    object(apiVersion, kind, { metadata: live }),
    manager,
    JSON.stringify({ "f:metadata": fields }),
  );
  return found(object(apiVersion, kind, { metadata: declared }), written);
}

test.each([
  [FLUX, "finalizers.fluxcd.io"],
  [ARGO, "resources-finalizer.argocd.argoproj.io"],
  [ARGO, "resources-finalizer.argocd.argoproj.io/background"],
  [ARGO, "pre-delete-finalizer.argocd.argoproj.io"],
  [ARGO, "post-delete-finalizer.argocd.argoproj.io/cleanup"],
])("on %s, %s is tracking unless it was declared and removed", async (kind, name) => {
  const path = `.metadata.finalizers[="${name}"]`;
  expect(await driftOf(kind, {}, { finalizers: [name] })).toEqual([]);
  expect(await driftOf(kind, { finalizers: [name] }, {})).toEqual([`absent ${path}`]);
  expect(await driftOf(CORE, {}, { finalizers: [name] })).toEqual([`undeclared ${path}`]);
});

test("a person's finalizer beside Flux's is drift", async () => {
  expect(await driftOf(FLUX, {}, { finalizers: ["finalizers.fluxcd.io", "example.com/keep"] })).toEqual([
    'undeclared .metadata.finalizers[="example.com/keep"]',
  ]);
});

test("a request to Flux and Fleet's tracking are no drift, but turning Flux off is", async () => {
  const annotations = {
    "reconcile.fluxcd.io/requestedAt": "2",
    "reconcile.fluxcd.io/forceAt": "2",
    "objectset.rio.cattle.io/id": "default-shop",
    "kustomize.toolkit.fluxcd.io/reconcile": "disabled",
  };
  const live = { annotations, labels: { "objectset.rio.cattle.io/hash": "ab12" } };
  expect(await driftOf(FLUX, { annotations: { "reconcile.fluxcd.io/requestedAt": "1" } }, live)).toEqual([
    "undeclared .metadata.annotations.kustomize.toolkit.fluxcd.io/reconcile",
  ]);
});
