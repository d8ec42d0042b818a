import type { PolicySpec } from "../../api/policy.ts";
import type { ReportStatus } from "../../api/report.ts";
import type { Connection } from "../../kube/connect.ts";
import { ServerDiscovery } from "../../kube/discovery/server-discovery.ts";
import { userCache } from "../../kube/discovery/disk-cache.ts";
import { StoredDocuments } from "../../kube/discovery/stored-documents.ts";
import { serviceProxy } from "../../kube/read/service-proxy.ts";
import { sharedReads } from "../../kube/read/shared-reads.ts";
import { type ClusterView, directReads } from "../../kube/read/view.ts";
import type { Comparison } from "../../resolve/narrow.ts";
import { sharingCountedLists } from "../../scan/orphans/unmanaged.ts";
import type { ScanRequest } from "../../scan/request.ts";
import { scan } from "../../scan/scan.ts";
import type { SourceScope } from "../../sources/scope.ts";
import type { Session } from "../cluster.ts";
import { commandProxy } from "../flags/egress-proxy.ts";
import type { GlobalFlags } from "../flags/global.ts";
import { namesPolicy, type SourceFlags } from "../flags/source.ts";
import { warn, withProgress } from "../terminal.ts";
import { refuseHomeSources, remoteOf } from "./binding.ts";
import { flagSources, type ObjectFilter } from "./flag-sources.ts";
import { Progress } from "./progress.ts";
import type { GivenPolicy } from "./stored-policy.ts";

type ComparisonFlags = GlobalFlags & SourceFlags;

/** What a command, and not its user, decides about a comparison. */
export interface CompareOptions extends Pick<ScanRequest, "pruning" | "traced" | "countUnmanaged"> {
  /** When to search for orphans. By default, if `--orphans` or the policy asks for it. */
  orphans?: "always" | "also-for-a-stack" | "never";
  /** The command never writes to the compared cluster, which may then be a policy's remote one. */
  readOnly?: boolean;
  /** The command applies `--selector` and `--kinds` itself. */
  unfiltered?: boolean;
  /** `--policy-file` names a file that the command will create. */
  newPolicyFile?: boolean;
}

/** The preflight of a command that compares: it refuses a policy file that is for another cluster. */
export async function checkPolicyFile(flags: SourceFlags, session: Session): Promise<void> {
  if (flags.policyFile !== undefined) await readPolicy(flags, session);
}

async function readPolicy(flags: SourceFlags, session: Session): Promise<GivenPolicy> {
  return (await import("./policy.ts")).givenPolicy(flags, session);
}

/** Compares what the flags declare with the cluster, now. */
export async function compareNow(
  flags: ComparisonFlags,
  session: Session,
  options: CompareOptions,
): Promise<Comparison> {
  const given = namesPolicy(flags) && !options.newPolicyFile ? await readPolicy(flags, session) : undefined;
  const home = viewOf(session);
  // The command may connect to loopback, as for a port-forward. A cloud's metadata address stays blocked.
  const addresses = { allowedHosts: flags.allowHost ?? [], loopback: true, proxyFor: commandProxy(process.env) };
  const access = { observer: home.observer, addresses };
  const remote =
    given && flags.policy ? await remoteOf(given.spec, session, { ...access, readOnly: options.readOnly }) : undefined;
  const direct = remote ? viewOf(remote, true) : home;
  const view = flags.discover && options.readOnly ? readingOnce(direct, remote ?? session) : direct;
  const { provenance } = remote ?? session;
  const request = await scanRequest(flags, options, given, session, {
    ...access,
    cluster: view,
    home: remote && { cluster: home, binding: given?.spec.cluster },
    namespace: session.namespace,
  });
  const progress = new Progress();
  const cluster = { ...view, observer: progress.ofObserver(view.observer), provenance };
  const work = scan({ ...request, sources: progress.ofSources(request.sources) }, cluster, session.signal);
  const typing = process.stdin.isTTY && flags.filename?.includes("-");
  const result = await (typing ? work : withProgress(() => progress.describe(), work));
  const isPart = given?.clusterPolicy !== undefined && !flags.allNamespaces;
  const report = isPart ? withUnusedOf(session.namespace, result.report, given) : result.report;
  return { ...result, report, request, cluster: view };
}

/** A ClusterDriftPolicy's entry that is not for this namespace alone may be in use in another. */
function withUnusedOf(namespace: string, report: ReportStatus, { spec, object }: GivenPolicy): ReportStatus {
  const unused = report.unusedExceptions?.filter(({ type, index, reason }) => {
    const target = type === "exclude" ? spec.exclude?.[index] : spec[type]?.[index]?.target;
    return object !== undefined && (reason === "invalid-path" || target?.namespace === namespace);
  });
  return { ...report, unusedExceptions: unused?.length ? unused : undefined };
}

function viewOf({ transport, provenance, context }: Connection, isRemote = false): ClusterView {
  const cache = userCache();
  return {
    discovery: new ServerDiscovery(transport, cache && new StoredDocuments(cache, provenance.server)),
    ...directReads(transport),
    // A pod has no context, and reaches its own cluster's Services directly.
    ...((isRemote || context !== undefined) && { services: serviceProxy(transport, { exclusive: isRemote }) }),
  };
}

/** What discovery lists also answers the comparison, and the count of unmanaged objects. Never for a write. */
function readingOnce(view: ClusterView, { transport }: Connection): ClusterView {
  const { observer, lister } = sharedReads(transport);
  return { ...view, observer, lister: sharingCountedLists(lister) };
}

async function scanRequest(
  flags: ComparisonFlags,
  options: CompareOptions,
  given: GivenPolicy | undefined,
  session: Session,
  scope: SourceScope,
): Promise<ScanRequest> {
  const { spec, namespace: home = scope.namespace } = given ?? {};
  const { pruning, traced, countUnmanaged } = options;
  const filter = options.unfiltered ? {} : { selector: flags.selector, kinds: flags.kinds };
  const request = { policy: withFlags(spec, flags, filter, options), home, now: new Date(), pruning, traced };

  const namespace = given?.clusterPolicy ? scope.namespace : (flags.namespace ?? spec?.targetNamespace ?? home);
  const sources = await flagSources(flags, filter, { ...scope, namespace });
  if (flags.discover) {
    const discoveredIn = flags.allNamespaces ? "cluster" : "namespace";
    return { ...request, sources, namespace, bySource: true, discoveredIn, countUnmanaged };
  }
  if (sources.length > 0 || !spec) return { ...request, sources, namespace };
  if (given?.clusterPolicy) {
    const { clusterSources } = await import("./cluster-sources.ts");
    return { ...request, sources: await clusterSources(given, flags, session, scope), namespace: home };
  }
  if (flags.allNamespaces) warn("-A does not widen a DriftPolicy, whose sources name their own namespaces");
  if (flags.namespace !== undefined && flags.namespace !== home) {
    throw new Error(`the policy is in namespace ${home}, but -n says ${flags.namespace}`);
  }
  if (flags.policyFile) refuseHomeSources(spec);
  const { policySources } = await import("../../sources/policy.ts");
  return {
    ...request,
    sources: policySources(spec, { ...scope, namespace: home }),
    namespace: spec.targetNamespace ?? home,
  };
}

/** A flag overrides what the policy says of the same thing. */
function withFlags(
  spec: PolicySpec | undefined,
  flags: ComparisonFlags,
  { selector, kinds }: ObjectFilter,
  options: CompareOptions,
): ScanRequest["policy"] {
  const { stack, secretValues } = flags;
  const forStack = options.orphans === "also-for-a-stack" && Boolean(stack ?? spec?.ownership);
  const orphans = spec?.orphans ?? (flags.orphans || options.orphans === "always" || forStack ? {} : undefined);
  if ((selector || kinds) && !orphans && !flags.lastApplied) {
    throw new Error(
      `${selector ? "--selector" : "--kinds"} narrows only --orphans and --last-applied; give one of them`,
    );
  }
  return {
    ...spec,
    compare: { ...spec?.compare, ...(secretValues && { secretValues }) },
    orphans:
      orphans && options.orphans !== "never"
        ? { ...orphans, ...(selector && { selector }), ...(kinds && { kinds }) }
        : undefined,
    ...(flags.holdKnown && { holdKnown: spec?.holdKnown ?? {} }),
    ...(stack && { ownership: { stack } }),
  };
}
