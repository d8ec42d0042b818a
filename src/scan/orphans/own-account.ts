// A policy's service account, and the RBAC objects that exist only for it, belong to the policy and are not orphans.
import { groupOf, idOf, type KubeObject, objectKey } from "../../api/object.ts";
import { type Json, listAt, textAt } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";
import { type Observation, observeOne } from "../../kube/read/observation.ts";
import type { Resource } from "../../kube/resource.ts";
import type { ClusterView } from "../../kube/read/view.ts";
import type { DeclaredObject } from "../declared-object.ts";
import type { ScanRequest } from "../request.ts";

const RBAC = "rbac.authorization.k8s.io";
const rbac = (kind: string, namespaced: boolean): Resource => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced,
});
const ROLES = rbac("Role", true);
const CLUSTER_ROLES = rbac("ClusterRole", false);
const ROLE_BINDINGS = rbac("RoleBinding", true);
const CLUSTER_ROLE_BINDINGS = rbac("ClusterRoleBinding", false);

const READ_VERBS: Json[] = ["get", "list", "watch"];
const WRITE_VERBS: Json[] = ["create", "patch", "update"];

export interface OwnObjects {
  /** By `objectKey`. */
  keys: Set<string>;
  warnings: string[];
}

interface PolicyAccount {
  namespace: string;
  name: string;
  enforces: boolean;
  /** The RBAC resources that the sources declare, which Enforce may have to write. */
  declaredRbac: Json[];
}

/** `undeclared` are the candidates for orphans. A binding that cannot be read is not counted as the policy's. */
export async function findOwnObjects(
  { policy, namespace: target, home: namespace = target }: ScanRequest,
  { undeclared, declared }: { undeclared: readonly KubeObject[]; declared: readonly DeclaredObject[] },
  cluster: ClusterView,
  signal: AbortSignal,
): Promise<OwnObjects> {
  const own: OwnObjects = { keys: new Set(), warnings: [] };
  const name = policy.serviceAccountName;
  // The account is not in a remote cluster, and `default` is also the account of every Pod that names none.
  if (name === undefined || name === "default" || policy.cluster) return own;
  own.keys.add(objectKey({ apiVersion: "v1", kind: "ServiceAccount", namespace, name }));

  const candidates = undeclared.filter(({ apiVersion }) => groupOf(apiVersion) === RBAC);
  const namespaces = [namespace, ...declared.map(({ id }) => id.namespace)];
  const bindings = await readBindings(candidates, namespaces, cluster, signal);
  const declaredRbac = declared.flatMap(({ id, lookup }) =>
    lookup.state === "served" && groupOf(id.apiVersion) === RBAC ? lookup.resource.plural : [],
  );
  const account = { namespace, name, enforces: policy.mode === "Enforce", declaredRbac };
  const shared = new Set(bindings.filter((each) => !bindsOnly(account, each)).map(roleKey));
  for (const binding of bindings.filter((each) => bindsOnly(account, each))) {
    const role = roleOf(binding);
    const fits = fitsByName(account, binding) ?? fitsByRules(account, await observeOne(cluster.observer, role, signal));
    if (fits === false) continue;
    own.keys.add(objectKey(idOf(binding)));
    if (fits === true && !shared.has(roleKey(binding))) own.keys.add(roleKey(binding));
    if (fits === "unknown") {
      const what = `${binding.kind} ${binding.metadata.name} binds only the policy's service account, so it is no orphan`;
      own.warnings.push(`${what}; what its ${role.resource.kind} ${role.name} grants could not be read`);
    }
  }
  return own;
}

/** The bindings among the candidates, and those that may refer to a role among them. */
async function readBindings(
  candidates: readonly KubeObject[],
  namespaces: (string | undefined)[],
  { lister, observer }: ClusterView,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const of = (resource: Resource) => candidates.filter((each) => kindKey(each) === kindKey(resource));
  const places = new Set(of(ROLES).map(({ metadata }) => metadata.namespace));
  if (of(CLUSTER_ROLES).length > 0) for (const namespace of [undefined, ...namespaces]) places.add(namespace);
  const bindingsIn = (namespace: string | undefined) => (namespace ? ROLE_BINDINGS : CLUSTER_ROLE_BINDINGS);
  const lists = await Promise.all(
    [...places].map((namespace) => lister.list({ resource: bindingsIn(namespace), namespace }, signal)),
  );
  const listed = lists.flatMap((list) => (list.state === "listed" ? list.objects : []));
  const all = [...of(ROLE_BINDINGS), ...of(CLUSTER_ROLE_BINDINGS), ...listed];
  const distinct = new Map(all.map((each) => [objectKey(idOf(each)), each.metadata]));
  const bindings: KubeObject[] = [];
  await observer.observe(
    [...distinct.values()].map(({ namespace, name }) => ({ resource: bindingsIn(namespace), namespace, name })),
    (_, seen) => {
      if (seen.state === "present") bindings.push(seen.object);
    },
    signal,
  );
  return bindings;
}

function bindsOnly({ namespace, name }: PolicyAccount, binding: KubeObject): boolean {
  const subjects = listAt(binding, "subjects");
  const isAccount = (subject: Json) =>
    textAt(subject, "kind") === "ServiceAccount"
      ? textAt(subject, "name") === name && (textAt(subject, "namespace") || binding.metadata.namespace) === namespace
      : textAt(subject, "kind") === "User" && textAt(subject, "name") === `system:serviceaccount:${namespace}:${name}`;
  return subjects.length > 0 && subjects.every(isAccount);
}

function roleOf(binding: KubeObject) {
  const name = textAt(binding, "roleRef", "name") ?? "";
  return textAt(binding, "roleRef", "kind") === "Role"
    ? { resource: ROLES, namespace: binding.metadata.namespace, name }
    : { resource: CLUSTER_ROLES, name };
}

function roleKey(binding: KubeObject): string {
  const { resource, namespace, name } = roleOf(binding);
  return objectKey({ ...resource, namespace, name });
}

/** Kubernetes' own ClusterRoles are known by name, since most policies may not read them. Undefined for another role. */
function fitsByName({ enforces }: PolicyAccount, binding: KubeObject): boolean | undefined {
  const { resource, name } = roleOf(binding);
  if (resource !== CLUSTER_ROLES) return undefined;
  if (name === "view") return true;
  if (name === "edit") return enforces && binding.kind === ROLE_BINDINGS.kind;
  return name === "admin" || name === "cluster-admin" || name.startsWith("system:") ? false : undefined;
}

/** Whether the role grants no more than a policy can use: reads, and writes of named kinds. */
function fitsByRules({ declaredRbac }: PolicyAccount, role: Observation): boolean | "unknown" {
  if (role.state === "unobserved") return "unknown";
  // Whoever creates the role later decides what the binding grants.
  if (role.state === "gone") return false;
  return listAt(role.object, "rules").every((rule) => {
    const writes = listAt(rule, "verbs").filter((verb) => !READ_VERBS.includes(verb));
    const resources = listAt(rule, "resources");
    // A read of pods/exec or nodes/proxy runs commands.
    if (resources.some((each) => typeof each === "string" && /\/(?!status$|scale$)/.test(each))) return false;
    if (writes.length === 0) return true;
    const groups = listAt(rule, "apiGroups");
    if (groups.includes("*") || resources.includes("*")) return false;
    if (groups.includes(RBAC) && !resources.every((each) => declaredRbac.includes(each))) return false;
    return writes.every((verb) => WRITE_VERBS.includes(verb));
  });
}
