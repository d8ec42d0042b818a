import { randomUUID } from "node:crypto";
import { output, run, type RunOptions } from "../../hack/cluster/process.ts";
import { parseJson, stringifyJson } from "../../src/json/text.ts";

/** kubectl's stdout. It throws, with stderr, when kubectl fails. */
export function kubectl(args: string[], options?: RunOptions) {
  return output("kubectl", args, options);
}

/** For a call that may fail: `{code, stdout, stderr}`. */
export function tryKubectl(args: string[], options?: RunOptions) {
  return run("kubectl", args, options);
}

/** `kubectl get ARGS -o json`, parsed. */
export async function getJson(args: string[], options?: RunOptions) {
  return parseJson(await kubectl(["get", ...args, "-o", "json"], options));
}

/** `kubectl apply` of YAML text, an object or a list of objects. `args` are flags such as `-n` and `--server-side`. */
export function apply(manifests: string | object, args: string[] = [], options?: RunOptions) {
  // Not a List, which kubectl validates itself, at twice the cost.
  const stdin =
    typeof manifests === "string"
      ? manifests
      : [manifests]
          .flat()
          .map((each) => stringifyJson(each))
          .join("\n");
  return kubectl(["apply", "-f", "-", ...args], { ...options, stdin });
}

/** A new namespace. It is never deleted: that costs the control plane more than keeping it until the run ends. */
export async function freshNamespace(prefix = "test", options?: RunOptions) {
  const name = `${prefix}-${randomUUID().slice(0, 8)}`;
  await kubectl(["create", "namespace", name], options);
  return name;
}
