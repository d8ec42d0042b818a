// The files that the command reads and writes: a new policy file, the line of an error, and a write that fails.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { run } from "../hack/cluster/process.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { apply, freshNamespace } from "./support/kubectl.ts";
import { builtCommand, kubedrift } from "./support/kubedrift.ts";

const settings = (name, colour) =>
  `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}, data: {colour: ${colour}}}`;
const HEAD = "apiVersion: kubedrift.dev/v1alpha1\nkind: DriftPolicy\nmetadata: {name: app}\n";
const POLICY = `${HEAD}spec:\n  sources: [{lastApplied: {}}]\n`;
const ENTRY = `${POLICY}  baseline:\n    - target: {}\n      path: .a\n      value: 1\n`;

let flags;
beforeAll(async () => {
  const namespace = await freshNamespace();
  await apply(`---\n${settings("app", "red")}\n---\n${settings("stray", "red")}`, ["-n", namespace]);
  flags = ["-f", tempFile("app.yaml", `---\n${settings("app", "blue")}`), "-n", namespace];
});

test.each([[["accept"]], [["hold", "--by", "ops"]]])("%j creates a valid policy file", async (words) => {
  const file = join(tempDir(), "My Policy.yaml");
  const amend = (last) => kubedrift([...words, "--reason", "fine", ...flags, "--policy-file", file, last]);
  expect(await amend("--dry-run")).toMatchObject({ code: 0 });
  expect(existsSync(file)).toBe(false);
  expect(await amend("--yes")).toMatchObject({ code: 0 });
  expect(await kubedrift(["diff", ...flags, "--policy-file", file])).toMatchObject({ code: 0 });
  expect(await apply(readFileSync(file, "utf8"), ["--dry-run=server"])).toContain("/my-policy created");
});

test("a policy file is not created in a directory that does not exist", async () => {
  const { code, stderr } = await kubedrift(["accept", ...flags, "--policy-file", join(tempDir(), "no/p.yaml"), "-y"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("there is no directory")]);
});

test.each([
  [`${ENTRY}      expiresAt: tomorrow\n`, "line 10: spec.baseline[0].expiresAt: must be a time"],
  [`# a\n---\n${settings("a", "b")}\n---\n${ENTRY}      expires: 1\n`, "line 14: spec.baseline[0].expires: unknown"],
  [`${ENTRY}    - target: {}\n      value: 1\n`, "line 10: spec.baseline[1].path: is required"],
  [`${POLICY}  watch: 1\n  suspend: 1\n`, /line [67]: spec\.\w+: must be true or false; line [67]: /],
  [`${POLICY}baseline: []\n`, "line 6: baseline: unknown field"],
  [
    '{"apiVersion": "kubedrift.dev/v1alpha1", "kind": "DriftPolicy",\n\t"metadata": {"name": "a"},\n\t"spec": {\n\t\t"sources": 1}}',
    "line 4: spec.sources: must be a list",
  ],
])("an error in a policy has its own line: %#", async (policy, message) => {
  const [piped, named] = await Promise.all([
    kubedrift(["diff", "--policy-file", "-"], { stdin: policy }),
    kubedrift(["diff", "--policy-file", tempFile("p.yaml", policy)]),
  ]);
  for (const { stderr } of [piped, named]) expect(stderr).toMatch(message);
});

// A file size limit of zero fails a write as a full disk does: after the file was opened.
test.each([
  [["diff", "--snapshot", "snapshot.json"], "snapshot.json"],
  [["accept", "-y", "--policy-file", "new.yaml"], "new.yaml"],
  [["accept", "-y", "--policy-file", "old.yaml"], "old.yaml"],
  [["adopt", "cm/stray", "--kinds", "cm", "-y", "--out", "."], "configmap_stray.yaml"],
])("a write of %j that fails names the file, and leaves nothing behind", async (words, name) => {
  const directory = tempDir({ "old.yaml": POLICY });
  const limited = ["-c", 'cd "$0"; trap "" XFSZ; ulimit -f 0; exec "$@"', directory, process.execPath, builtCommand()];
  const { code, stdout, stderr } = await run("sh", [...limited, ...words, ...flags], {
    env: { XDG_CACHE_HOME: tempDir() },
  });
  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain(`${name} was not written: file too large`);
  expect(readdirSync(directory)).toEqual(["old.yaml"]);
});
