import type { PolicySpec } from "../../api/policy.ts";
import type { Connection } from "../../kube/connect.ts";
import type { Observer } from "../../kube/read/observation.ts";
import type { AddressRule } from "../../net/address-rule.ts";
import type { Session } from "../cluster.ts";
import { inform } from "../terminal.ts";

type ChosenContext = Pick<Connection, "context" | "options">;

const quoted = (text: string) => JSON.stringify(text);

function current({ context }: ChosenContext): string {
  return context === undefined
    ? "the pod's service account is in use, which has no context"
    : `the current context is ${quoted(context)}`;
}

/** Throws unless the connection is to the cluster that a policy from a file is for. */
export function requireFileBinding({ cluster = {} }: PolicySpec, chosen: ChosenContext): void {
  const { context, kubeConfigSecretRef } = cluster;
  if (chosen.options.context) return;
  if (kubeConfigSecretRef) {
    // Equal names prove nothing here: many kubeconfigs call their only context `default`.
    const which = `${context === undefined ? "the cluster" : `context ${quoted(context)}`} of Secret ${kubeConfigSecretRef.name}`;
    throw new Error(`the policy is for ${which}, and ${current(chosen)}; name your own context for it with --context`);
  }
  if (context !== undefined && context !== chosen.context) throw otherContext(context, chosen);
}

/** The same for a policy that was read from this cluster. In a pod, which has no context, nothing is checked. */
export function requireStoredBinding({ cluster = {} }: PolicySpec, chosen: ChosenContext): void {
  const { context, kubeConfigSecretRef } = cluster;
  if (kubeConfigSecretRef || chosen.options.context || chosen.context === undefined) return;
  if (context !== undefined && context !== chosen.context) throw otherContext(context, chosen);
}

function otherContext(context: string, chosen: ChosenContext): Error {
  const advice = "switch to it, or choose on purpose with --context";
  return new Error(`the policy is for context ${quoted(context)}, but ${current(chosen)}; ${advice}`);
}

/** With a remote policy from a file, the command cannot read ConfigMaps or Secrets of the policy's own cluster. */
export function refuseHomeSources({ cluster, sources }: PolicySpec): void {
  const index = sources.findIndex(
    ({ configMap, secret, git, argocd }) => configMap ?? secret ?? git?.secretRef ?? argocd?.server,
  );
  if (!cluster?.kubeConfigSecretRef || index < 0) return;
  throw new Error(
    `spec.sources[${index}] needs the cluster that holds the policy, and --context names the one that it checks; ` +
      "give the manifests with -f, or use --policy NAME",
  );
}

interface RemoteAccess {
  observer: Observer;
  addresses: AddressRule;
  /** Whether the command leaves the compared cluster as it is. */
  readOnly?: boolean;
}

/** The cluster that a stored policy checks, if that is not the session's. It is closed when the session ends. */
export async function remoteOf({ cluster }: PolicySpec, session: Session, access: RemoteAccess) {
  if (!cluster?.kubeConfigSecretRef) return undefined;
  const { namespace, signal, options } = session;
  const binding = { ...cluster.kubeConfigSecretRef, namespace, context: cluster.context };
  const subject = `the policy is for the cluster of Secret ${namespace}/${binding.name}`;
  if (!access.readOnly) {
    throw new Error(
      `${subject}, not for the one that holds it (${session.provenance.server}); ` +
        "to act there with your own rights, give the policy with --policy-file, and that cluster with --context",
    );
  }
  const [{ readBinding }, { connectTo }] = await Promise.all([
    import("../../kube/config/secret-kubeconfig.ts"),
    import("../../kube/connect.ts"),
  ]);
  // A plugin would send the user's own token to whichever server the Secret names.
  const execPlugins: string[] = [];
  const bound = await readBinding(binding, access.observer, { addresses: access.addresses, execPlugins }, signal);
  if (bound.state !== "bound") throw new Error(`${subject}, which cannot be used: ${bound.message}`);
  const remote = connectTo(bound.target, { execPlugins, requestTimeoutMs: options.requestTimeoutMs });
  signal.addEventListener("abort", () => remote.transport.close());
  inform(`Comparing with ${remote.provenance.server}, by the kubeconfig in Secret ${namespace}/${binding.name}`);
  return remote;
}
