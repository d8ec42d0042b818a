import { stat } from "node:fs/promises";
import { API_VERSION } from "../../api/names.ts";
import type { KubeObject } from "../../api/object.ts";
import { type PolicySpec, parsePolicySpec } from "../../api/policy.ts";
import { joinProblems, type Problem, ValidationError } from "../../api/validate.ts";
import { isPolicy, POLICIES } from "../../kube/own-kinds.ts";
import { fileSource, stdinSource } from "../../sources/files.ts";
import { describePlace } from "../../sources/source.ts";
import { noSuchPolicy, readOwn } from "../../stored/own-kinds.ts";
import type { Session } from "../cluster.ts";
import type { SourceFlags } from "../flags/source.ts";
import { requireFileBinding, requireStoredBinding } from "./binding.ts";

export interface GivenPolicy {
  spec: PolicySpec;
  /** A file need not name one. */
  namespace?: string;
}

/** Standard input and pipes can be read only once. */
const piped = new Map<string, GivenPolicy>();

/** The policy that `--policy` or `--policy-file` names. It throws if that is bound to another context. */
export async function givenPolicy({ policy = "", policyFile }: SourceFlags, session: Session): Promise<GivenPolicy> {
  if (policyFile !== undefined) {
    const given = piped.get(policyFile) ?? (await policyInFile(policyFile, session.signal));
    if (policyFile === "-" || !(await stat(policyFile)).isFile()) piped.set(policyFile, given);
    requireFileBinding(given.spec, session);
    return given;
  }
  const extent = { namespace: session.namespace, name: policy };
  const [object] = await readOwn(session, POLICIES, extent);
  if (!object) throw noSuchPolicy(extent);
  const given = parsed(object, `DriftPolicy ${extent.namespace}/${policy}`);
  requireStoredBinding(given.spec, session);
  return given;
}

/** The file may hold other objects too, such as the ConfigMap that the policy reads. */
async function policyInFile(path: string, signal: AbortSignal): Promise<GivenPolicy> {
  const contents = new Map<string, Buffer>();
  const options = { onRead: (origin: string, content: Buffer) => void contents.set(origin, content) };
  const { declarations } = await (path === "-" ? stdinSource(process.stdin, options) : fileSource(path, options)).load(
    signal,
  );
  const [first, second] = declarations.filter(({ object }) => isPolicy(object));
  if (!first) throw new Error(`--policy-file ${path} holds no DriftPolicy of ${API_VERSION}; manifests go after -f`);
  const place = describePlace(first.place);
  if (second)
    throw new Error(`--policy-file takes one DriftPolicy, not two: ${place} and ${describePlace(second.place)}`);
  const content = contents.get(first.place.origin) ?? Buffer.alloc(0);
  const invalid = async (problems: Problem[]) => {
    const lineOf = (await import("./field-line.ts")).fieldLines(content);
    const { origin, line } = first.place;
    const located = problems.map(({ path: field, message }) => `line ${lineOf(field) ?? line ?? 1}: ${message}`);
    return new Error(`${origin}, ${joinProblems(located)}`);
  };
  const { apiVersion, spec, metadata } = first.object;
  if (apiVersion !== API_VERSION)
    throw await invalid([{ path: ["apiVersion"], message: `apiVersion must be ${API_VERSION}` }]);
  // An exception that is indented too little would otherwise be silently ignored.
  const stray = Object.keys(first.object).find((key) => !/^(apiVersion|kind|metadata|spec|status)$/.test(key));
  if (stray !== undefined)
    throw await invalid([{ path: [stray], message: `${stray}: unknown field; does it belong under spec?` }]);
  try {
    return { spec: parsePolicySpec(spec), namespace: metadata.namespace };
  } catch (error) {
    if (!(error instanceof ValidationError)) throw error;
    const { problems = [{ path: [], message: error.message }] } = error;
    throw await invalid(problems.map((problem) => ({ ...problem, path: ["spec", ...problem.path] })));
  }
}

function parsed({ spec, metadata }: KubeObject, place: string): GivenPolicy {
  try {
    return { spec: parsePolicySpec(spec), namespace: metadata.namespace };
  } catch (error) {
    throw error instanceof ValidationError ? new Error(`${place}: ${error.message}`, { cause: error }) : error;
  }
}
