import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { type AddressRule, type Destination, refusalOf } from "./address-rule.ts";

/** A failure to reach a URL. The message names the host at most: the rest of a URL can be a credential. */
export class NetError extends Error {
  override readonly name = "NetError";
  /** `refused`: a rule forbids the URL. `invalid`: the URL is malformed. Retrying fixes neither. */
  readonly failure: "refused" | "invalid" | "unreachable" | "timeout" | "too-large";

  constructor(failure: NetError["failure"], message: string) {
    super(message);
    this.failure = failure;
  }
}

/** Node's code for a failure. Its message may quote a URL. */
export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "unknown error";
}

/** The caller must connect to exactly these addresses, since a second DNS lookup could return others. */
export async function resolveAllowed(destination: Destination, rule: AddressRule): Promise<LookupAddress[]> {
  const addresses = await lookup(destination.host, { all: true }).catch((error: NodeJS.ErrnoException) => {
    throw new NetError("unreachable", `the name ${destination.host} does not resolve (${error.code})`);
  });
  const refusal = addresses.map(({ address }) => refusalOf(destination, address, rule)).find(Boolean);
  if (refusal) throw new NetError("refused", refusal);
  return addresses;
}

/** For a socket's `lookup` option. */
export function pinnedTo(addresses: LookupAddress[]): LookupFunction {
  return (_host, { all }, answer) =>
    answer(null, all ? addresses : (addresses[0]?.address ?? ""), addresses[0]?.family);
}
