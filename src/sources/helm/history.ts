import type { KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";
import { CONFIG_MAPS, SECRETS } from "../../kube/core-kinds.ts";
import type { Lister } from "../../kube/read/lister.ts";
import type { Address, Resource } from "../../kube/resource.ts";
import { AbsentSource, errorAt, SourceError } from "../source.ts";

/** Where Helm's storage drivers keep releases. A release that is in both is read from the first. */
export const DRIVERS = [SECRETS, CONFIG_MAPS];

/** The label selector of every revision of every release. */
export const RECORDS = "owner=helm";

const RELEASE_NAME = /^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$/;
const STORED_NAME = /^sh\.helm\.release\.v1\.(.+)\.v(\d{1,9})$/;

/** What the metadata of its Secret or ConfigMap says of one revision. */
export interface StoredRevision {
  address: Address;
  number: number;
  status: string;
  resourceVersion?: string;
  /** After etcd is restored, another revision of this number can get the same resourceVersion. */
  uid?: string;
}

export interface History {
  name: string;
  /** Where the release is stored. Its objects may go elsewhere. */
  namespace: string;
  /** Oldest first. */
  revisions: StoredRevision[];
  latest: StoredRevision;
}

/** Without a name every release, and without a namespace every namespace. */
export interface ReleaseQuery {
  name?: string;
  namespace?: string;
}

export function originOf({ name = "*", namespace }: ReleaseQuery): string {
  return `Helm release ${namespace ? `${namespace}/` : ""}${name}`;
}

/** The releases that one driver holds, or why they cannot be listed. No release's content is read. */
export async function listHistories(
  resource: Resource,
  query: ReleaseQuery,
  lister: Lister,
  signal: AbortSignal,
): Promise<History[] | SourceError> {
  const { name, namespace } = query;
  const place = { origin: originOf(query) };
  if (name !== undefined && !RELEASE_NAME.test(name)) {
    throw errorAt(place, "not a release name, which has up to 53 lower-case letters, digits, dashes and dots");
  }
  const labelSelector = name === undefined ? RECORDS : `${RECORDS},name=${name}`;
  const listed = await lister.list({ resource, namespace, labelSelector }, signal);
  if (listed.state === "listed") return historiesOf(resource, listed.objects);
  return errorAt(place, `the ${resource.kind}s in which Helm keeps releases cannot be listed: ${listed.message}`);
}

/** If a list failed, that is the error: the release may exist. */
export function notFound(query: ReleaseQuery, lists: (History[] | SourceError)[]): SourceError {
  const where = query.namespace ? `namespace ${query.namespace}` : "any namespace";
  const cause = `no ${query.name ? "such " : ""}release is installed in ${where}. To see the releases, run: helm list -A`;
  return lists.find((list) => list instanceof SourceError) ?? new AbsentSource(`${originOf(query)}: ${cause}`);
}

export function historiesOf(resource: Resource, objects: readonly KubeObject[]): History[] {
  const histories = new Map<string, History>();
  for (const { metadata } of objects) {
    const [, name, number] = STORED_NAME.exec(metadata.name) ?? [];
    const { namespace = "", resourceVersion, uid } = metadata;
    if (name === undefined) continue;
    const address = { resource, namespace, name: metadata.name };
    const status = textAt(metadata, "labels", "status") ?? "unknown";
    const revision = { address, number: Number(number), status, resourceVersion, uid };
    const history = histories.get(`${namespace}/${name}`) ?? { name, namespace, revisions: [], latest: revision };
    history.revisions.push(revision);
    if (revision.number > history.latest.number) history.latest = revision;
    histories.set(`${namespace}/${name}`, history);
  }
  for (const { revisions } of histories.values()) revisions.sort((a, b) => a.number - b.number);
  return [...histories.values()];
}
