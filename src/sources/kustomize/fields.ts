// Every field through which kustomize 5 loads something. What is not listed here is refused.

/** What the text in a field names. */
export type Reference =
  | "resource" // a file, or a directory with a kustomization
  | "file"
  | "data" // a generator's file; a mistake can put a secret value here, so it is never quoted
  | "keyedData" // the same, as `path` or `key=path`
  | "patch" // a file, or the patch itself
  | "plugins"; // a file or directory of plugin configurations, or their text

/** Lists are transparent: the rule of a field holds for each of its items. */
export type LoadRule = Reference | { [field: string]: LoadRule };

const generator: LoadRule = { files: "keyedData", envs: "data", env: "data" };
const byPath: LoadRule = { path: "file" };

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export const KUSTOMIZATION_LOADS: Record<string, LoadRule> = {
  resources: "resource",
  bases: "resource",
  components: "resource",
  crds: "file",
  configurations: "file",
  openapi: byPath,
  patches: byPath,
  patchesJson6902: byPath,
  patchesStrategicMerge: "patch",
  replacements: byPath,
  configMapGenerator: generator,
  secretGenerator: generator,
  generators: "plugins",
  transformers: "plugins",
  validators: "plugins",
  helmCharts: { valuesFile: "file", additionalValuesFiles: "file" },
};

export const INERT_FIELDS = [
  "apiVersion",
  "kind",
  "metadata",
  "namePrefix",
  "nameSuffix",
  "namespace",
  "commonLabels",
  "labels",
  "commonAnnotations",
  "images",
  "imageTags",
  "replicas",
  "vars",
  "sortOptions",
  "generatorOptions",
  "buildMetadata",
  // It is replaced when the charts are copied.
  "helmGlobals",
];

/** The older spelling of `helmCharts`, which is refused. */
export const HELM_FIELDS = ["helmChartInflationGenerator"];

/** The kinds of `apiVersion: builtin`, which are compiled into kustomize. The Helm one runs a program, and is left out. */
export const BUILTIN_LOADS = new Map<string, LoadRule>([
  ["ConfigMapGenerator", generator],
  ["SecretGenerator", generator],
  ["PatchTransformer", byPath],
  ["PatchJson6902Transformer", byPath],
  ["PatchStrategicMergeTransformer", { paths: "patch" }],
  ["ReplacementTransformer", { replacements: byPath }],
  ["ValueAddTransformer", { targetFilePath: "file" }],
  ["AnnotationsTransformer", {}],
  ["HashTransformer", {}],
  ["IAMPolicyGenerator", {}],
  ["ImageTagTransformer", {}],
  ["LabelTransformer", {}],
  ["NamespaceTransformer", {}],
  ["PrefixSuffixTransformer", {}],
  ["PrefixTransformer", {}],
  ["SuffixTransformer", {}],
  ["ReplicaCountTransformer", {}],
]);

/** Go matches field names in any case, and by Unicode's folding: `reſources` is `resources`. */
export function sameField(a: string, b: string): boolean {
  return a.toUpperCase().toLowerCase() === b.toUpperCase().toLowerCase();
}

/** A URL, or one of the short forms that kustomize takes for a git repository. */
export const REMOTE = /^(?:[a-z][a-z0-9+.-]*:\/\/|git::|gh:|github\.com[/:]|[a-z][a-z0-9-]*@[^/]+[:/])/i;
