import { z } from "zod";
import { anyJson, exactlyOne, filled, kindNames, localName, namespaceName, secretRef } from "./fields.ts";
import { labelSelectorSchema } from "./target.ts";

const keyedSource = (kind: string) =>
  z.strictObject({
    name: localName(kind).describe(`The ${kind}'s name.`),
    keys: z.array(filled).min(1).optional().describe("The keys to read. Default: every key."),
  });

const elsewhere = (what: string) =>
  namespaceName
    .optional()
    .describe(`The namespace of ${what}, which the policy must be allowed to read. Default: its own.`);

/** A name, or `*` for all. */
const nameOrAll = (what: string) =>
  filled.max(253).regex(/^(\*|[a-z0-9]([-a-z0-9.]*[a-z0-9])?)$/, `must be the name of ${what}, or *`);

const helmReleaseSchema = z.strictObject({
  name: nameOrAll("a release").describe('The release\'s name; "*" is every release of the namespace.'),
  namespace: elsewhere("the release"),
});

const chartSchema = z.strictObject({
  releaseName: filled
    .max(53)
    .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, "must be the name of a release")
    .describe("The release's name. Its namespace is the policy's target namespace."),
  valueFiles: z
    .array(filled.max(1024))
    .max(32)
    .optional()
    .describe("Values files, relative to the chart, or with a leading slash to the repository. A later one wins."),
  values: z
    .record(z.string(), anyJson)
    .optional()
    .describe("Values that win over the files. Whoever reads the policy sees them."),
});

const gitSchema = z.strictObject({
  url: filled.max(2048).describe("The repository: an https, http or ssh URL, or git@host:path."),
  ref: filled.max(255).optional().describe("A branch, a tag or a whole commit hash. Default: the remote's HEAD."),
  path: z
    .string()
    .max(1024)
    .optional()
    .describe("A file or directory: built if it has a kustomization, else read recursively. Default: the root."),
  secretRef: secretRef.optional().describe("A Secret with a token or a password, or an SSH key and known_hosts."),
  helm: chartSchema.optional().describe("Render path as a Helm chart."),
});

const fluxSchema = z.strictObject({
  kind: z.enum(["Kustomization", "HelmRelease"]).describe("Kustomization or HelmRelease."),
  name: nameOrAll("a Flux object").describe('The Flux object\'s name; "*" is every one of the namespace.'),
  namespace: elsewhere("the Flux object"),
});

const argocdSchema = z.strictObject({
  name: nameOrAll("an Application").describe('The Application\'s name; "*" is every one of the namespace.'),
  namespace: elsewhere("the Application"),
  server: z
    .strictObject({
      url: filled.max(2048).describe("Argo CD's base URL."),
      secretRef: secretRef.describe("A Secret that has an API token under the key token."),
    })
    .optional()
    .describe("Read the deployed manifests from Argo CD's API. Default: only what the cluster holds."),
});

const lastAppliedSchema = z.strictObject({
  selector: labelSelectorSchema.optional().describe("Only objects with these labels."),
  kinds: kindNames.optional().describe("Only these kinds, such as Deployment or certificates.cert-manager.io."),
});

const sourceTypes = {
  inline: filled.optional().describe("Manifests as YAML or JSON text."),
  configMap: keyedSource("ConfigMap").optional().describe("Manifests in a ConfigMap of the policy's namespace."),
  secret: keyedSource("Secret").optional().describe("Manifests in a Secret of the policy's namespace."),
  helmRelease: helmReleaseSchema.optional().describe("The deployed revision of a Helm release."),
  git: gitSchema.optional().describe("Manifests or a kustomization in a Git repository."),
  flux: fluxSchema.optional().describe("What a Flux Kustomization or HelmRelease deploys."),
  argocd: argocdSchema.optional().describe("What an Argo CD Application deploys."),
  discover: z
    .strictObject({})
    .optional()
    .describe("Whatever deployed each object in scope: Flux, Argo CD, Helm or kubectl apply."),
  lastApplied: lastAppliedSchema
    .optional()
    .describe("Each object against its own last-applied-configuration annotation. It cannot see deletions."),
};

export const sourceSchema = exactlyOne(z.strictObject(sourceTypes), "a source", Object.keys(sourceTypes));

export type GitSpec = z.infer<typeof gitSchema>;
export type FluxSpec = z.infer<typeof fluxSchema>;
export type LastAppliedSpec = z.infer<typeof lastAppliedSchema>;
export type ArgoCdSpec = z.infer<typeof argocdSchema>;
