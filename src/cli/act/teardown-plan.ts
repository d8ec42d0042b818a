import { objectKey } from "../../api/object.ts";
import { parseObjectName } from "../../api/object-name.ts";
import { nameMask } from "../../drift/mask/identity.ts";
import { ServerDiscovery } from "../../kube/discovery/server-discovery.ts";
import { directReads } from "../../kube/read/view.ts";
import { choiceOf } from "../../resolve/choice.ts";
import type { PlanEntry, Proposal } from "../../resolve/proposal.ts";
import { requireStack } from "../../resolve/prune.ts";
import type { ScanSelection } from "../../resolve/selection.ts";
import { type TeardownScope, proposeTeardown } from "../../resolve/teardown.ts";
import type { Session } from "../cluster.ts";
import { selectionOf } from "../compare/selection.ts";
import { namesPolicy, namesSource } from "../flags/source.ts";
import type { ActionFlags } from "../flags/write.ts";
import { withProgress } from "../terminal.ts";

/** Sources are optional. They only limit where to look; the stack label decides what is deleted. */
export async function planTeardown(words: string[], flags: ActionFlags, session: Session): Promise<Proposal> {
  const { kinds, selector } = flags;
  const { transport, signal } = session;
  const selection =
    namesSource(flags) || namesPolicy(flags) ? await selectionOf([], flags, session, { unfiltered: true }) : undefined;
  const stack = requireStack(flags.stack ?? selection?.request.policy.ownership?.stack);
  const cluster = selection?.cluster ?? { discovery: new ServerDiscovery(transport), ...directReads(transport) };
  const mask = selection?.mask ?? nameMask([]);
  const deleter = { stack, exclude: selection?.request.policy.exclude, cluster, transport, mask };
  const names = words.map((word) => parseObjectName(word, "the stack's name goes after --stack"));
  const choices = await Promise.all(names.map((named) => choiceOf(named, cluster.discovery, signal)));
  const extent = { ...teardownScope(flags, session, selection), kinds, selector, choices };
  return withProgress(() => "Looking for the stack's objects", proposeTeardown(deleter, extent, signal));
}

function teardownScope(
  flags: ActionFlags,
  { namespace }: Session,
  selection?: ScanSelection,
): Omit<TeardownScope, "choices"> {
  // Without -n the user asked for the whole stack, so an object that stays counts as unresolved.
  const action = flags.namespace === undefined ? "declined" : "left";
  const where = selection ? "what the sources touch" : `namespace ${namespace}`;
  const outside: PlanEntry = { action, message: `it is outside ${where}; -A takes in the whole cluster` };
  if (flags.allNamespaces) return { outside };
  if (!selection) return { outside, namespaces: [namespace] };
  const ids = selection.objects.flatMap(({ id, lookup }) => (lookup.state === "served" ? id : []));
  return {
    outside,
    namespaces: [...new Set(ids.flatMap((id) => id.namespace ?? []))],
    clusterScoped: new Set(ids.filter((id) => id.namespace === undefined).map(objectKey)),
  };
}
