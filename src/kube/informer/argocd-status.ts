// Argo CD writes an Application's status at every comparison and every change of health, without a status subresource.
import { groupOf, type KubeObject } from "../../api/object.ts";
import { dig, entriesOf, type Json, listAt, member, objectAt } from "../../json/value.ts";

export function isApplication({ apiVersion, kind }: KubeObject): boolean {
  return kind === "Application" && groupOf(apiVersion) === "argoproj.io";
}

const IDENTITY = ["group", "version", "kind", "namespace", "name", "status"];

/** All that the `argocd` source reads of a status. */
export function applicationStatus({ status }: KubeObject): Json {
  const { resources, history, sync, operationState: state } = objectAt(status);
  const pick = (value: Json | undefined, keys: string[]) => keys.map((key) => member(value, key) ?? null);
  const result = member(state, "syncResult");
  const running = member(state, "phase") === "Running";
  return {
    resources: listAt(resources).map((each) => pick(each, [...IDENTITY, "hook", "requiresPruning"])),
    deployed: listAt(history).at(-1),
    compared: pick(sync, ["revision", "revisions", "comparedTo"]),
    failing: member(sync, "status") === "Unknown",
    phase: member(state, "phase"),
    operation: dig(state, "operation", "sync"),
    attempted: pick(result, ["revision", "revisions", "source", "sources"]),
    applied: running ? [] : listAt(result, "resources").map((each) => pick(each, [...IDENTITY, "hookType"])),
    controllerNamespace: member(status, "controllerNamespace"),
  };
}

/** The controller also writes fields outside the status, and so has one entry, and one time, for both. */
export function withoutStatusFields(entry: Json): Json {
  if (dig(entry, "fieldsV1", "f:status") === undefined) return entry;
  const fields = entriesOf(member(entry, "fieldsV1")).filter(([key]) => key !== "f:status");
  return { ...objectAt(entry), time: undefined, fieldsV1: Object.fromEntries(fields) };
}
