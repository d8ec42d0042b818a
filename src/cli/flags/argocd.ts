import { InvalidArgumentError } from "commander";
import { serverUrlProblem } from "../../api/argocd-server.ts";

export const TOKEN_VARIABLE = "ARGOCD_AUTH_TOKEN";

export interface ArgoCdFlags {
  argocd?: { name: string; namespace?: string }[];
  argocdServer?: string;
}

/** As in the argocd command, the namespace is the Application's own. */
export function appendApplication(argument: string, earlier: ArgoCdFlags["argocd"] = []): ArgoCdFlags["argocd"] {
  const [, namespace, name] = /^(?:([a-z\d][-a-z\d]*)\/)?(\*|[a-z\d][-a-z\d.]*)$/.exec(argument) ?? [];
  if (!name) throw new InvalidArgumentError("It must be an Application's NAME or NAMESPACE/NAME, or '*'.");
  const others = earlier.filter((each) => each.name !== name || each.namespace !== namespace);
  return [...others, { name, ...(namespace && { namespace }) }];
}

/** The argocd command takes a bare HOST:PORT. */
export function serverUrl(argument: string): string {
  return argument.includes("://") ? argument : `https://${argument}`;
}

export function checkArgoCdFlags({ argocd, argocdServer, discover }: ArgoCdFlags & { discover?: boolean }): void {
  if (argocdServer === undefined) return;
  if (!argocd && !discover) throw new Error("--argocd-server needs --argocd NAME or --discover");
  const problem = serverUrlProblem(argocdServer);
  if (problem) throw new Error(`--argocd-server ${problem}`);
  if (!process.env[TOKEN_VARIABLE]?.trim()) {
    throw new Error(`--argocd-server needs a token in $${TOKEN_VARIABLE}; argocd account generate-token makes one`);
  }
}
