import { describeObject, idOf, type KubeObject, objectKey } from "../../api/object.ts";
import { ValidationError } from "../../api/validate.ts";
import type { Json } from "../../json/value.ts";
import { kindKey } from "../../kube/read/list-kinds.ts";
import { type KubeError, statusError, unreachableError } from "../../kube/errors.ts";
import type { Resource } from "../../kube/resource.ts";
import { givenObject } from "../given.ts";
import type { Transport, TransportRequest } from "../transport.ts";
import { selectionOf } from "./selection.ts";
import { servedWith } from "./served.ts";

export interface ScriptedFailure {
  /** The requests that fail: those with this path or one under it, or whose path matches. Default: all. */
  path?: string | RegExp;
  /** The HTTP status of the answer, or no answer at all. */
  status: number | "unreachable";
  /** How many requests fail. Default: all of them. */
  times?: number;
}

export interface MemoryTransport extends Transport {
  /** Every request so far, in order, failed ones included. */
  readonly requests: readonly TransportRequest[];
  /** Of several failures that match a request, the first applies. */
  fail(failure: ScriptedFailure): void;
}

const OBJECT_PATH = /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?$/;

/** A cluster that holds copies of these objects, exactly as given. It serves discovery, schemas, get and list. */
export function memoryTransport(objects: readonly object[] = []): MemoryTransport {
  const stored = objects.map((object, index) => givenObject(object, `objects[${index}]`));
  const { resources, documents } = servedWith(stored);
  checkIdentities(stored, resources);
  const requests: TransportRequest[] = [];
  const failures: (ScriptedFailure & { times: number })[] = [];
  return {
    requests,
    fail: (failure) => void failures.push({ ...failure, times: failure.times ?? Infinity }),
    async get({ path, query }, signal) {
      signal?.throwIfAborted();
      requests.push({ path, query: { ...query } });
      const failure = failures.find((each) => each.times > 0 && covers(each, path));
      if (!failure) return structuredClone(documents.get(path) ?? read({ path, query }, resources, stored));
      failure.times--;
      throw scriptedError(failure, path);
    },
  };
}

/** Rejects an object that no API server could store. It would otherwise be reported as missing, with no explanation. */
function checkIdentities(stored: KubeObject[], resources: Resource[]): void {
  const seen = new Set<string>();
  for (const [index, object] of stored.entries()) {
    const id = idOf(object);
    const refusal = (cause: string) => new ValidationError(`objects[${index}]: ${describeObject(id)} ${cause}`);
    const namespaced = resources.some(
      (each) => each.apiVersion === id.apiVersion && each.kind === id.kind && each.namespaced,
    );
    if (namespaced !== Boolean(id.namespace)) throw refusal(`${namespaced ? "needs" : "cannot have"} a namespace`);
    if (seen.has(objectKey(id))) throw refusal("is given twice");
    seen.add(objectKey(id));
  }
}

function covers({ path: wanted = "" }: ScriptedFailure, path: string): boolean {
  return typeof wanted === "string" ? `${path}/`.startsWith(wanted.replace(/\/?$/, "/")) : path.search(wanted) >= 0;
}

function scriptedError({ status }: ScriptedFailure, path: string): KubeError {
  if (status === "unreachable") return unreachableError("memory", "a scripted failure");
  return statusError(`GET ${path}`, status, { kind: "Status", message: `a scripted failure of GET ${path}` });
}

function read({ path, query }: TransportRequest, resources: Resource[], stored: KubeObject[]): Json {
  const [, core, grouped, namespace, plural, escaped] = OBJECT_PATH.exec(path) ?? [];
  const notFound = (message: string, details?: Json) =>
    statusError(`GET ${path}`, 404, { kind: "Status", reason: "NotFound", message, details });
  const resource = resources.find((each) => each.apiVersion === (core ?? grouped) && each.plural === plural);
  if (!resource) throw notFound("the server could not find the requested resource");
  const { apiVersion, kind } = resource;
  // As for a CRD with no conversion, an object is served in each version of its group.
  const ofKind = kindKey(resource);
  const within = stored
    .filter(
      (object) => kindKey(object) === ofKind && (namespace === undefined || object.metadata.namespace === namespace),
    )
    .map((object) => ({ ...object, apiVersion }));
  if (escaped === undefined) {
    const items = within.filter(selectionOf(query));
    return { apiVersion, kind: `${kind}List`, metadata: { resourceVersion: "1" }, items };
  }
  const name = decodeURIComponent(escaped);
  const object = within.find(
    ({ metadata }) => metadata.name === name && (metadata.namespace || undefined) === namespace,
  );
  if (object) return object;
  throw notFound(`${plural} "${name}" not found`, { name, kind: plural });
}
