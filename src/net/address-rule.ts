import { BlockList, isIP } from "node:net";

/** Which addresses a policy's URL may reach. Its author must not reach hosts that only this process can. */
export interface AddressRule {
  /** `HOST` or `HOST:PORT`, as the URL writes it, that is exempt. */
  allowedHosts: readonly string[];
  /** Whether loopback is allowed without being listed. */
  loopback: boolean;
  /** The egress proxy for a notification or a git fetch, if any. Whoever runs this process sets it, never a policy. */
  proxyFor?: (url: URL) => EgressProxy | undefined;
}

export interface EgressProxy {
  url: URL;
  /** Whether it is trusted to resolve host names. */
  resolvesNames: boolean;
}

export interface Destination {
  /** A name or an address; IPv6 with or without brackets. */
  host: string;
  port: number;
}

const LOOPBACK = subnets([
  "127.0.0.0/8",
  "::1/128",
  // A connection to the unspecified address goes to this machine.
  "0.0.0.0/8",
  "::/128",
]);

const LINK_LOCAL = subnets([
  "169.254.0.0/16",
  "fe80::/10",
  // The same IPv4 range behind a NAT64 gateway.
  "64:ff9b::a9fe:0/112",
  // Metadata services outside the link-local ranges: those of AWS, Google Cloud and Alibaba Cloud.
  "fd00:ec2::/32",
  "fd20:ce::254/128",
  "100.100.100.200/32",
]);

/** Why `destination`, having resolved to the IP `address`, may not be reached; undefined if it may. */
export function refusalOf(destination: Destination, address: string, rule: AddressRule): string | undefined {
  const range = rangeOf(address);
  if (range === undefined || (range === "loopback" && rule.loopback) || isListed(destination, rule)) return undefined;
  const host = bare(destination.host);
  const verb = isIP(host) ? "is" : "resolves to";
  return `${host} ${verb} a ${range} address, which a policy may not reach; to permit it, run with --allow-host ${host}`;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  return { host: bare(hostname), port: Number(port) || (protocol === "http:" ? 80 : protocol === "ssh:" ? 22 : 443) };
}

export function rangeOf(address: string): "loopback" | "link-local" | "malformed" | undefined {
  const [ip = ""] = bare(address).split("%");
  if (!isIP(ip)) return "malformed";
  // A BlockList also matches an IPv4-mapped IPv6 address against its IPv4 ranges.
  if (LOOPBACK.check(ip, familyOf(ip))) return "loopback";
  return LINK_LOCAL.check(ip, familyOf(ip)) ? "link-local" : undefined;
}

export function isListed(destination: Destination, { allowedHosts }: AddressRule): boolean {
  const spellings = [bare(destination.host), bracketed(destination.host), authorityOf(destination)];
  return allowedHosts.some((listed) => spellings.includes(listed.toLowerCase()));
}

/** `HOST:PORT`. */
export function authorityOf({ host, port }: Destination): string {
  return `${bracketed(host)}:${port}`;
}

/** A host as a URL writes it. */
export function bracketed(host: string): string {
  const name = bare(host);
  return isIP(name) === 6 ? `[${name}]` : name;
}

function bare(host: string): string {
  return host.toLowerCase().replace(/^\[(.*)\]$/, "$1");
}

function familyOf(ip: string): "ipv4" | "ipv6" {
  return isIP(ip) === 6 ? "ipv6" : "ipv4";
}

function subnets(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [ip = "", prefix] of ranges.map((range) => range.split("/")))
    list.addSubnet(ip, Number(prefix), familyOf(ip));
  return list;
}
