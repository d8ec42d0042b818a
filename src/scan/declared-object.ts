import type { ObjectId } from "../api/object.ts";
import type { SourceStatus } from "../api/report.ts";
import type { KindLookup } from "../kube/discovery/discovery.ts";
import type { Deployer } from "../sources/source.ts";
import type { Lifecycle } from "./lifecycle.ts";

/** A declaration, with the object in the cluster that it is about. */
export interface DeclaredObject extends Lifecycle {
  id: ObjectId;
  lookup: KindLookup;
  /** The one of `Declared.sources` that declares it. */
  source?: SourceStatus;
  /** The deployers whose source failed, one of which may have it now. */
  unread?: readonly Deployer[];
}
