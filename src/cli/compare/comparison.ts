import type { PolicySpec } from "../../api/policy.ts";
import type { Connection } from "../../kube/connect.ts";
import { ServerDiscovery } from "../../kube/discovery/server-discovery.ts";
import { userCache } from "../../kube/discovery/disk-cache.ts";
import type { Observer } from "../../kube/read/observation.ts";
import { StoredDocuments } from "../../kube/discovery/stored-documents.ts";
import { type ClusterView, directReads } from "../../kube/read/view.ts";
import type { Comparison } from "../../resolve/narrow.ts";
import type { ScanRequest } from "../../scan/request.ts";
import { scan } from "../../scan/scan.ts";
import type { SourceScope } from "../../sources/scope.ts";
import type { Session } from "../cluster.ts";
import { commandProxy } from "../flags/egress-proxy.ts";
import type { GlobalFlags } from "../flags/global.ts";
import { namesPolicy, type SourceFlags } from "../flags/source.ts";
import { withProgress } from "../terminal.ts";
import { refuseHomeSources, remoteOf } from "./binding.ts";
import { flagSources } from "./flag-sources.ts";
import type { GivenPolicy } from "./policy.ts";

export type ComparisonFlags = GlobalFlags & SourceFlags & Pick<ScanRequest, "pruning" | "traced">;

/** Compares what the flags declare with the cluster, now. */
export async function compareNow(flags: ComparisonFlags, session: Session): Promise<Comparison> {
  const given = namesPolicy(flags) ? await (await import("./policy.ts")).givenPolicy(flags, session) : undefined;
  const home = viewOf(session);
  // A person's own machine is theirs to reach, as for a port-forward. A cloud's metadata address stays closed.
  const addresses = { allowedHosts: flags.allowHost ?? [], loopback: true, proxyFor: commandProxy(process.env) };
  const reach = { observer: home.observer, addresses };
  const onlyReads = flags.onlyReads === true;
  const remote = given && flags.policy ? await remoteOf(given.spec, session, { ...reach, onlyReads }) : undefined;
  const view = remote ? viewOf(remote) : home;
  const { provenance } = remote ?? session;
  const request = await scanRequest(flags, given, { ...reach, cluster: view, namespace: session.namespace });
  const count = { wanted: 0, seen: 0 };
  const cluster = { ...view, observer: counting(view.observer, count), provenance };
  const activity = () => (count.wanted > 0 ? `Comparing: ${count.seen} of ${count.wanted} objects` : "Reading sources");
  const work = scan(request, cluster, session.signal);
  const typing = process.stdin.isTTY && flags.filename?.includes("-");
  return { ...(await (typing ? work : withProgress(activity, work))), request, cluster: view };
}

function viewOf({ transport, provenance }: Connection): ClusterView {
  const cache = userCache();
  return {
    discovery: new ServerDiscovery(transport, cache && new StoredDocuments(cache, provenance.server)),
    ...directReads(transport),
  };
}

async function scanRequest(
  flags: ComparisonFlags,
  given: GivenPolicy | undefined,
  scope: SourceScope,
): Promise<ScanRequest> {
  const { spec, namespace: home = scope.namespace } = given ?? {};
  const request = {
    policy: withFlags(spec, flags),
    home,
    now: new Date(),
    pruning: flags.pruning,
    traced: flags.traced,
  };

  const namespace = flags.namespace ?? spec?.targetNamespace ?? home;
  const sources = await flagSources(flags, { ...scope, namespace });
  if (sources.length > 0 || !spec) return { ...request, sources, namespace };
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
function withFlags(spec: PolicySpec | undefined, flags: ComparisonFlags): ScanRequest["policy"] {
  const { selector, kinds, stack, secretValues } = flags;
  const forStack = flags.orphanSearch === "also-for-a-stack" && Boolean(stack ?? spec?.ownership);
  const orphans = spec?.orphans ?? (flags.orphans || forStack ? {} : undefined);
  if ((selector || kinds) && !orphans && !flags.lastApplied) {
    throw new Error(
      `${selector ? "--selector" : "--kinds"} narrows only --orphans and --last-applied; give one of them`,
    );
  }
  return {
    ...spec,
    compare: { ...spec?.compare, ...(secretValues && { secretValues }) },
    orphans:
      orphans && flags.orphanSearch !== "never"
        ? { ...orphans, ...(selector && { selector }), ...(kinds && { kinds }) }
        : undefined,
    ...(stack && { ownership: { stack } }),
  };
}

function counting(observer: Observer, count: { wanted: number; seen: number }): Observer {
  return {
    ...observer,
    observe(addresses, seen, signal) {
      count.wanted += addresses.length;
      const counted: typeof seen = (address, observation) => {
        count.seen++;
        seen(address, observation);
      };
      return observer.observe(addresses, counted, signal);
    },
  };
}
