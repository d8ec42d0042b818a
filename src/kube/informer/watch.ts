import type { KubeObject } from "../../api/object.ts";
import { type Json, member, textAt } from "../../json/value.ts";
import { AbortScope } from "../../async/abort.ts";
import { KubeError, malformedError, statusError } from "../errors.ts";
import { acceptMetadata, metadataOf, type Selection, toObject } from "../objects.ts";
import { collectionPath } from "../paths.ts";
import type { Transport } from "../transport.ts";

/** How long past its timeout a watch may stay open before the connection counts as dead. */
const GRACE_SECONDS = 10;

export interface WatchRequest extends Selection {
  resourceVersion: string;
  /** The server ends the watch after this long. */
  timeoutSeconds: number;
  /** Called when the server has accepted the watch. */
  opened?: () => void;
}

/** `resourceVersion` is where the next watch resumes. */
export type WatchEvent =
  | { type: "ADDED" | "MODIFIED" | "DELETED"; object: KubeObject; resourceVersion: string }
  | { type: "BOOKMARK"; resourceVersion: string };

/**
 * One watch request. It ends when the server ends it, and fails as `gone` when the resourceVersion is too old, or as
 * `timeout` when the server neither ends it in time nor closes the connection.
 */
export async function* watchObjects(
  transport: Transport,
  request: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent> {
  const { resource, namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, opened } = request;
  const accept = request.metadataOnly ? acceptMetadata("PartialObjectMetadata") : undefined;
  const path = collectionPath(resource, namespace);
  const doing = `the watch of ${path}`;
  const seconds = Math.max(1, Math.ceil(timeoutSeconds));
  const query = {
    watch: true,
    allowWatchBookmarks: true,
    resourceVersion,
    timeoutSeconds: seconds,
    labelSelector,
    fieldSelector,
  };
  const scope = new AbortScope(signal);
  scope.abortAfter((seconds + GRACE_SECONDS) * 1000, () => new KubeError("timeout", `timed out: ${doing} went silent`));
  try {
    for await (const line of transport.stream({ path, query, accept, opened }, scope.signal))
      yield toEvent(line, request, doing);
  } finally {
    scope.end();
  }
}

function toEvent(line: Json, { resource, metadataOnly }: Selection, doing: string): WatchEvent {
  const type = textAt(line, "type");
  const object = member(line, "object");
  if (type === "ERROR") {
    const code = member(object, "code");
    throw statusError(doing, typeof code === "number" && code >= 400 ? code : 500, object);
  }
  const resourceVersion = textAt(object, "metadata", "resourceVersion");
  if (resourceVersion && type === "BOOKMARK") return { type, resourceVersion };
  if (resourceVersion && (type === "ADDED" || type === "MODIFIED" || type === "DELETED")) {
    const sent = toObject(object, resource, doing);
    return { type, object: metadataOnly ? metadataOf(sent, resource) : sent, resourceVersion };
  }
  throw malformedError(doing, "a watch event");
}
