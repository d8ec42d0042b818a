import { createHash } from "node:crypto";
import { posix } from "node:path";
import { unescape } from "node:querystring";
import { describeObject, type KubeObject } from "../../api/object.ts";
import { textAt } from "../../json/value.ts";
import { send } from "../../net/request.ts";
import { NetError } from "../../net/resolve.ts";
import { errorAt } from "../source.ts";
import { type FluxContext, readFluxObject } from "./objects.ts";

export interface Artifact {
  url: string;
  revision: string;
  /** `algorithm:hex` */
  digest: string;
  /** Of its source. */
  namespace: string;
}

const MAX_BYTES = 64 * 2 ** 20;
const TIMEOUT_MS = 60_000;
const ALGORITHMS = ["sha256", "sha384", "sha512"];
/** Flux keeps an artifact under `KIND/NAMESPACE/NAME/`. */
const STORED_AT = /\/(?:gitrepository|ocirepository|bucket|externalartifact|helmchart|helmrepository)\/([^/]+)/;
/** Flux's controllers take the same variable, for the same purpose. */
const FORWARDED = "SOURCE_CONTROLLER_LOCALHOST";
const UNREACHABLE =
  "In the cluster, Flux's NetworkPolicy must let kubedrift in. From outside, run: " +
  `kubectl -n flux-system port-forward svc/source-controller 9090:80, and set ${FORWARDED}=localhost:9090`;

export async function artifactOf(kustomization: KubeObject, context: FluxContext): Promise<Artifact> {
  const field = (name: string) => textAt(kustomization, "spec", "sourceRef", name) ?? "";
  const namespace = field("namespace") || (kustomization.metadata.namespace ?? "");
  const id = { kind: field("kind"), namespace, name: field("name") };
  const source = await readFluxObject(id, { ...context, origin: `${context.origin}, source ${describeObject(id)}` });
  const [url, revision, digest] = ["url", "revision", "digest"].map((key) => textAt(source, "status", "artifact", key));
  if (url && revision && digest) return { url, revision, digest, namespace };
  const lack = url ? "gives no revision or no digest for its artifact" : "has no artifact yet";
  throw errorAt(context, `${describeObject(id)} ${lack}. See: flux get sources all -n ${namespace}`);
}

/** The archive, once it is known to be the one that the source's status describes. */
export async function download({ url, digest, namespace }: Artifact, context: FluxContext): Promise<Buffer> {
  const [algorithm = "", expected] = digest.split(":");
  if (!ALGORITHMS.includes(algorithm)) {
    throw errorAt(context, `the artifact's digest cannot be checked: it is none of ${ALGORITHMS.join(", ")}`);
  }
  const refusal = (hop: URL) =>
    staysIn(namespace, hop) ? undefined : `its URL leads outside the artifacts of namespace ${namespace}`;
  const request = { url: forwarded(url), maxBytes: MAX_BYTES, timeoutMs: TIMEOUT_MS, refusal };
  // The artifact server is in the cluster, where an egress proxy does not lead.
  const direct = { ...context.scope.addresses, proxyFor: undefined };
  const { status, body } = await send(request, direct, context.signal).catch((error: unknown) => {
    if (!(error instanceof NetError)) throw error;
    const advice = error.failure === "unreachable" || error.failure === "timeout" ? `. ${UNREACHABLE}` : "";
    throw errorAt(context, `cannot fetch the artifact: ${error.message}${advice}`);
  });
  if (status !== 200) throw errorAt(context, `cannot fetch the artifact: its server answered with status ${status}`);
  if (createHash(algorithm).update(body).digest("hex") === expected) return body;
  throw errorAt(context, "the artifact does not have the digest that its source states, so it was not unpacked");
}

/** Flux serves every namespace's artifacts to anyone, and its stock roles let a tenant write a source's status. */
function staysIn(namespace: string, { pathname }: URL): boolean {
  const owner = STORED_AT.exec(posix.normalize(unescape(pathname)))?.[1];
  return owner === undefined || owner === namespace;
}

function forwarded(url: string): string {
  const host = process.env[FORWARDED];
  return host ? url.replace(/^(https?:\/\/)[^/]*/, (_, scheme: string) => scheme + host) : url;
}
