import type { BuiltIn } from "../../api/generated-types.ts";
import { textAt } from "../../json/value.ts";
import { malformedError } from "../../kube/errors.ts";
import type { Transport } from "../../kube/transport.ts";

const API_VERSION = "authentication.k8s.io/v1";

/** The caller's user name, from a SelfSubjectReview, which the server does not store. */
export async function currentUser(transport: Transport, signal: AbortSignal): Promise<string> {
  const path = `/apis/${API_VERSION}/selfsubjectreviews`;
  const body: BuiltIn<"V1SelfSubjectReview"> = { apiVersion: API_VERSION, kind: "SelfSubjectReview" };
  const review = await transport.request({ method: "POST", path, body }, signal);
  const name = textAt(review, "status", "userInfo", "username");
  if (!name) throw malformedError(`POST ${path}`, "a SelfSubjectReview");
  return name;
}
