/** Helm's messages quote values and manifests, so they only choose a row here. The first that fits. */
const CAUSES: [RegExp, string][] = [
  [/execution error at/, "a template calls fail, or a required value is not set"],
  [/missing in charts\/ directory/, "a dependency is not in the repository"],
  [/chart requires kubeVersion/, "its kubeVersion excludes this version of Kubernetes"],
  [/library charts are not installable/, "it is a library chart"],
  [/YAML parse error on/, "a template does not give valid YAML"],
  [/parse error (?:at|in)/, "a template cannot be parsed"],
  [/nil pointer evaluating/, "a template reads below a value that is not set"],
  [/template: |executing "/, "a template cannot be run"],
  [/failed to parse|cannot load values|cannot unmarshal/, "a values file is not a valid YAML mapping"],
  [/validation: |cannot load Chart\.yaml|Chart\.yaml file is missing/, "a Chart.yaml is not valid"],
  [/larger than the maximum/, "a file is larger than Helm allows"],
];

const POSITION = /\/(templates\/[\w./-]{1,200}\w)(?::(\d{1,5})\b)?/;

/** Why helm failed. Only a template that is among `paths` is named, since a message can imitate a position. */
export function helmFailure(stderr: string, paths: Iterable<string>): string {
  const cause = CAUSES.find(([pattern]) => pattern.test(stderr))?.[1];
  const [, file, line] = POSITION.exec(stderr) ?? [];
  const isKnown = file !== undefined && [...paths].some((path) => path.endsWith(file));
  return `helm failed${isKnown ? ` in ${file}${line ? `, line ${line}` : ""}` : ""}${cause ? `: ${cause}` : ""}`;
}
