import { GitError, redirected } from "./remote.ts";
import { GitFailure, withDeadline } from "./run.ts";
import { type RemoteAccess, gitRemote } from "./transport.ts";

/** The commit that a ref points to now. */
export interface ResolvedRef {
  /** The repository after any redirects. */
  access: RemoteAccess;
  /** The object to fetch: the commit, or an annotated tag of it. */
  id: string;
  commit: string;
}

const ANSWER_SECONDS = 20;
const MAX_REDIRECTS = 5;
const HASH = /^([\da-f]{40}|[\da-f]{64})$/i;
// After git-check-ref-format, which also keeps out wildcards and the syntax of refspecs and revisions.
const NO_REF = /^[-+/.]|[\s~^:?*[\\\p{Cc}]|\.\.|@\{|\/\/|[/.]$/u;

/** The remote is asked even about a commit hash, so that nobody reads from the cache what they could not fetch. */
export async function resolveRef(given: RemoteAccess, ref: string, signal: AbortSignal): Promise<ResolvedRef> {
  if (NO_REF.test(ref)) throw new GitError("ref is not a valid name of a branch or tag, nor a commit hash");
  const pinned = HASH.test(ref) ? ref.toLowerCase() : undefined;
  const whole = ref === "HEAD" || ref.startsWith("refs/");
  const names = pinned ? ["HEAD"] : whole ? [ref] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
  const patterns = names.flatMap((name) => [name, `${name}^{}`]);
  const args = ["ls-remote", ...(pinned || whole ? [] : ["--heads", "--tags"]), "--", "origin", ...patterns];
  const { access, listing } = await withDeadline(ANSWER_SECONDS, "the server did not answer", signal, (limited) =>
    followRedirects(given, args, limited),
  );
  if (pinned) return { access, id: pinned, commit: pinned };

  const rows = listing.split("\n").map((line) => line.split("\t"));
  const idOf = (wanted: string) => rows.find(([id = "", name]) => name === wanted && HASH.test(id))?.[0];
  const [resolved, another] = names.flatMap((name) => {
    const id = idOf(name);
    return id ? [{ access, id, commit: idOf(`${name}^{}`) ?? id }] : [];
  });
  if (another) throw new GitError(`${ref} is both a branch and a tag; set ref to ${names.join(" or ")}`);
  if (resolved) return resolved;
  if (ref === "HEAD") throw new GitError("the repository is empty or has no default branch; set ref");
  const hint = /^[\da-f]{7,}$/i.test(ref) ? "; a commit needs its whole hash" : "";
  throw new GitError(`the repository has no branch or tag ${ref}${hint}`);
}

async function followRedirects(given: RemoteAccess, args: string[], signal: AbortSignal) {
  let access = given;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    try {
      return { access, listing: await gitRemote(access, { args }, signal) };
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      if (error.location) access = moved(access, error.location);
      else if (access.credentials === given.credentials) throw error;
      else throw new GitError(`it redirects to another server, which is sent no credentials, and ${error.message}`);
    }
  }
  throw new GitError(`the server redirects more than ${MAX_REDIRECTS} times`);
}

/** Credentials are for the origin that the policy names. */
function moved({ remote: from, credentials, rule }: RemoteAccess, location: string): RemoteAccess {
  const remote = redirected(from, location);
  const sameOrigin = new URL(remote.url).origin === new URL(from.url).origin;
  return { remote, rule, credentials: sameOrigin ? credentials : { ca: credentials.ca } };
}
