import type { SourceScope } from "../scope.ts";
import { type Deployer, type DeployerSource, SourceError } from "../source.ts";
import { describeDeployer, type Tracking } from "./tracking.ts";

export interface Tracked extends Tracking {
  /** Only on objects that some controller wrote, as when a Secret is copied to every namespace with its labels. */
  copied?: boolean;
}

/** Which deployers to look for. */
export interface Search {
  scope: SourceScope;
  signal: AbortSignal;
  /** Only those that deploy to these namespaces. */
  targets?: ReadonlySet<string> | undefined;
  /** Only those whose records are in this namespace. */
  recordsIn?: string;
  /** Those that live objects name. Each that cannot be read becomes a source that fails, unless `copied`. */
  tracked: readonly Tracked[];
}

export function failingSource(type: string, name: string, deployer: Deployer, message: string): DeployerSource {
  return { type, name, deployer, load: () => Promise.reject(new SourceError(message)) };
}

export function unreadSource(sourceType: string, { type, namespace, name }: Deployer, cause: string): DeployerSource {
  const deployer = { type, namespace, name };
  const shown = [sourceType === "flux" && type, namespace, name || "*"].filter(Boolean).join("/");
  const what = name ? describeDeployer(deployer) : `the ${type} that deployed them`;
  return failingSource(
    sourceType,
    shown,
    deployer,
    `some objects were not compared, because ${what} cannot be read: ${cause}`,
  );
}
