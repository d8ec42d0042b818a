import { chart, helmIn } from "./helm.ts";
import { apply } from "./kubectl.ts";

/** Each gives, for a namespace, a function that deploys these objects with the real tool. */
export const DEPLOYERS = {
  "kubectl apply": (namespace) => (objects) => apply(objects, ["-n", namespace]),
  "kubectl apply --server-side": (namespace) => (objects) => apply(objects, ["-n", namespace, "--server-side"]),
  "Helm 3": (namespace) => async (objects) =>
    (await helmIn(namespace, "helm3"))("upgrade", "-i", "shop", chart(objects)),
  "Helm 4": (namespace) => async (objects) => (await helmIn(namespace))("upgrade", "-i", "shop", chart(objects)),
};
