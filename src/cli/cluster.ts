import { untilAborted } from "../async/abort.ts";
import type { Connection } from "../kube/connect.ts";
import { checkConnection, watchFirstContact } from "../kube/first-contact.ts";
import type { GlobalFlags } from "./flags/global.ts";
import type { SourceFlags } from "./flags/source.ts";
import { inform, withProgress } from "./terminal.ts";

export const USUAL_PLUGINS = ["aws", "kubelogin", "gke-gcloud-auth-plugin", "kubectl"];

export interface Session extends Connection {
  /** `-n`, or else the context's. */
  namespace: string;
  signal: AbortSignal;
}

/** `defaultPlugins` may run unless the flags give a list. Nothing is sent yet. */
export async function connectCluster(flags: GlobalFlags, defaultPlugins: readonly string[] = []): Promise<Connection> {
  const { connect } = await import("../kube/connect.ts");
  const { kubeconfig, context, as, requestTimeout, allowExecPlugin = defaultPlugins } = flags;
  return connect({ kubeconfig, context, as, requestTimeoutMs: requestTimeout, execPlugins: allowExecPlugin });
}

export function announce({ context, provenance }: Connection): void {
  inform(`Using ${context === undefined ? "the pod's service account" : `context ${context}`} (${provenance.server})`);
}

/** Runs a person's command. A dead server or an expired token is one error, not a list of unobserved objects. */
export async function withCluster<T>(
  flags: GlobalFlags & Pick<SourceFlags, "policyFile">,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const connection = await connectCluster(flags, USUAL_PLUGINS);
  const { transport, provenance } = connection;
  announce(connection);
  const ended = new AbortController();
  const { signal } = ended;
  const session = { ...connection, namespace: flags.namespace ?? connection.namespace, signal };
  try {
    // A policy for another cluster is refused before any request, and before a plugin runs.
    if (flags.policyFile !== undefined) await (await import("./compare/policy.ts")).givenPolicy(flags, session);
    if (provenance.credential !== "exec-plugin") {
      const watched = watchFirstContact(transport, ended, (first) => withProgress(() => "Connecting", first));
      return await untilAborted(work({ ...session, transport: watched }), signal);
    }
    // A plugin may be asking something on the terminal, so it is done before a progress line or `-f -` takes that.
    await checkConnection(transport, signal);
    return await work(session);
  } finally {
    ended.abort();
    transport.close();
  }
}
