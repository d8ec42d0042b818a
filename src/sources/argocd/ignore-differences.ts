// Argo CD's ignoreDifferences, from the Application and from argocd-cm. All entries that fit an object add up.
import { groupOf, type KubeObject } from "../../api/object.ts";
import { type IgnorePath, parsePointer } from "../../fieldpath/ignore-path.ts";
import { parseJqPaths } from "../../fieldpath/jq-path.ts";
import { compileGlob } from "../../fieldpath/name-pattern.ts";
import { canonicalJson } from "../../json/text.ts";
import { entriesOf, isObject, type Json, type JsonObject, listAt, member, textAt } from "../../json/value.ts";
import { CONFIG_MAPS } from "../../kube/core-kinds.ts";
import { type Observation, observeOne } from "../../kube/read/observation.ts";
import { newBudget } from "../../yaml/limits.ts";
import { documentsOf } from "../../yaml/read.ts";
import { holdsFrom, type IgnoreRule, MAX_RULE_LENGTH, type Selects, withIgnoreHolds } from "../ignore-rules.ts";
import { ParsedSources } from "../parsed.ts";
import type { SourceScope } from "../scope.ts";
import { errorAt, type SourceContent, SourceError } from "../source.ts";
import { originOf } from "./find.ts";

const SETTINGS = "argocd-cm";
const COMBINED_KEY = "resource.customizations";
const SPLIT_KEY = `${COMBINED_KEY}.ignoreDifferences.`;

const everyObject: Selects = () => true;
const readsInFlight = new WeakMap<SourceScope, Map<string, Promise<Observation>>>();
const parsedSettings = new WeakMap<KubeObject, IgnoreRule[]>();

export async function withIgnoreDifferences(
  content: SourceContent,
  application: KubeObject,
  scope: SourceScope,
  signal: AbortSignal,
): Promise<SourceContent> {
  const { parsed = new ParsedSources() } = scope;
  const origin = originOf(application.metadata);
  const namespace = textAt(application, "status", "controllerNamespace") || (application.metadata.namespace ?? "");
  const answer = await readSettings(namespace, scope, signal);
  // Going on without its rules would turn what they hold into drift, which Enforce would then revert.
  if (answer.state === "unobserved" && answer.reason === "read-failed") {
    throw errorAt({ origin }, `ConfigMap ${namespace}/${SETTINGS} cannot be read: ${answer.message}`);
  }
  const settings = answer.state === "present" ? answer.object : undefined;
  const { uid, resourceVersion } = settings?.metadata ?? {};
  const revision = canonicalJson([listAt(application, "spec", "ignoreDifferences"), { uid, resourceVersion }]);
  const holds = await parsed.reuse({ key: `${origin} ignore rules`, revision }, signal, async () =>
    holdsFrom([...applicationRules(application), ...(settings ? settingsRules(settings) : [])], "Argo CD", { origin }),
  );
  const note =
    answer.state === "unobserved" &&
    `ConfigMap ${namespace}/${SETTINGS} cannot be read (${answer.message}), so no ignoreDifferences of it are followed`;
  return withIgnoreHolds({ ...content, message: [content.message, note].filter(Boolean).join("; ") }, holds);
}

/** Applications that load together share one read. */
function readSettings(namespace: string, scope: SourceScope, signal: AbortSignal): Promise<Observation> {
  const reads = readsInFlight.get(scope) ?? new Map<string, Promise<Observation>>();
  const address = { resource: CONFIG_MAPS, namespace, name: SETTINGS };
  const read =
    reads.get(namespace) ?? observeOne(scope.cluster.observer, address, signal).finally(() => reads.delete(namespace));
  readsInFlight.set(scope, reads.set(namespace, read));
  return read;
}

function applicationRules({ metadata, spec }: KubeObject): IgnoreRule[] {
  return listAt(spec, "ignoreDifferences").flatMap((entry, index) => {
    const [group = "", kind = "", name, namespace] = ["group", "kind", "name", "namespace"].map((key) =>
      textAt(entry, key),
    );
    const ofKind = kindGlobs(group, kind);
    const selects: Selects | undefined =
      ofKind &&
      ((id, object) => ofKind(id, object) && (!name || name === id.name) && (!namespace || namespace === id.namespace));
    const originAt = (item: string) =>
      `spec.ignoreDifferences[${index}].${item} of Application ${metadata.namespace}/${metadata.name}`;
    return rulesOf(entry, originAt, selects, selects);
  });
}

function settingsRules(settings: KubeObject): IgnoreRule[] {
  const rules = parsedSettings.get(settings) ?? parseSettings(settings);
  parsedSettings.set(settings, rules);
  return rules;
}

function parseSettings({ data }: KubeObject): IgnoreRule[] {
  // By `GROUP/KIND` or `KIND`. A key of its own replaces the entry of the combined key.
  const overrides = new Map<string, { where: string; text: Json | undefined }>();
  const combined = mappingIn(member(data, COMBINED_KEY));
  for (const [key, override] of entriesOf(combined)) {
    overrides.set(key, { where: `${COMBINED_KEY}, ${key}`, text: member(override, "ignoreDifferences") });
  }
  for (const [where, text] of entriesOf(data).filter(([key]) => key.startsWith(SPLIT_KEY))) {
    const key = where.slice(SPLIT_KEY.length).replaceAll("_", "/");
    overrides.set(key === "all" ? "*/*" : key, { where, text });
  }
  const rules = [...overrides].flatMap(([key, { where, text }]) => {
    const [kind = "", group = "", ...surplus] = key.split("/").reverse();
    const selects = surplus.length === 0 ? kindGlobs(group, kind) : undefined;
    // Argo CD looks managers up by the exact key, so neither a glob nor a bare `Service` gives any.
    const exact: Selects = key === "*/*" ? everyObject : (id) => key === `${groupOf(id.apiVersion)}/${id.kind}`;
    const entry = mappingIn(text);
    if (!entry) return [{ origin: `${where} of ${SETTINGS}`, selects }];
    return rulesOf(entry, (item) => `${item} in ${where} of ${SETTINGS}`, selects, exact);
  });
  return combined ? rules : [{ origin: `${COMBINED_KEY} of ${SETTINGS}`, selects: everyObject }, ...rules];
}

/** Undefined for anything but a YAML mapping, or nothing. */
function mappingIn(text: Json | undefined): JsonObject | undefined {
  if (typeof text !== "string") return (text ?? null) === null ? {} : undefined;
  try {
    const [first] = documentsOf(text, SETTINGS, newBudget({ limitDocuments: true }));
    const value = first?.value ?? {};
    return isObject(value) ? value : undefined;
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

/** No group is the core group. */
function kindGlobs(group: string, kind: string): Selects | undefined {
  const [fitsGroup, fitsKind] = [group, kind].map(compileGlob);
  return fitsGroup && fitsKind && ((id) => fitsKind(id.kind) && fitsGroup(groupOf(id.apiVersion)));
}

function rulesOf(
  entry: Json,
  originAt: (item: string) => string,
  selects: Selects | undefined,
  selectsForManagers: Selects | undefined,
): IgnoreRule[] {
  const each = (field: string, read: (text: string) => Partial<IgnoreRule>): IgnoreRule[] => {
    const list = member(entry, field) ?? [];
    if (!Array.isArray(list)) return [{ origin: originAt(field), selects }];
    return list.map((text, at) => ({
      origin: originAt(`${field}[${at}]`),
      selects,
      ...(typeof text === "string" && text.length <= MAX_RULE_LENGTH && read(text)),
    }));
  };
  return [
    ...each("jsonPointers", (text) => ({ paths: belowRoot([parsePointer(text) ?? []]) })),
    ...each("jqPathExpressions", (text) => ({ paths: belowRoot(parseJqPaths(text)) })),
    ...each("managedFieldsManagers", (manager) => ({ manager, selects: selectsForManagers })),
  ];
}

/** A whole object cannot be removed from itself. */
function belowRoot(paths: IgnorePath[] | undefined): IgnorePath[] | undefined {
  return paths?.every((path) => path.some(({ type }) => type !== "select")) ? paths : undefined;
}
