// KIND/NAMESPACE/NAME, and that a printed command acts on the one object that it is about.
import { beforeAll, expect, test } from "vitest";
import { untilEstablished } from "../hack/cluster/established.ts";
import { run } from "../hack/cluster/process.ts";
import { tempFile } from "./support/files.ts";
import { apply, freshNamespace, getJson, kubectl } from "./support/kubectl.ts";
import { builtCommand, kubedrift } from "./support/kubedrift.ts";

const GROUP = "naming.example.com";
const CRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: limitranges.${GROUP}}
spec:
  group: ${GROUP}
  scope: Namespaced
  names: {kind: LimitRange, plural: limitranges}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;

let a, b;
beforeAll(async () => {
  [a, b] = await Promise.all([freshNamespace("a"), freshNamespace("b")]);
});

const settings = (name, namespace, colour = "blue") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data: { colour },
});
const fileOf = (items) => tempFile("app.json", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
const colours = (name) => Promise.all([a, b].map(async (ns) => (await getJson(["cm", name, "-n", ns])).data.colour));

/** Runs the command that diff prints for this verb, in a shell. */
async function paste(verb, file) {
  const { stdout } = await kubedrift(["diff", "-f", file]);
  const [, line] = new RegExp(`^ +kubedrift (${verb} .*)`, "m").exec(stdout);
  return { line, ...(await run("sh", ["-c", `"$0" "$1" ${line} --yes`, process.execPath, builtCommand()])) };
}

test("a short name that fits two namespaces is refused for a write, and the long name takes one", async () => {
  const file = fileOf([settings("twin", a), settings("twin", b)]);
  await apply([settings("twin", a, "red"), settings("twin", b, "red")]);
  const writes = [["revert"], ["apply"], ["accept", "--dry-run"], ["hold", "--by=x", "--reason=y", "--dry-run"]];
  for (const result of await Promise.all(
    writes.map((words) => kubedrift([...words, "cm/twin", "-f", file, "-n", a, "-y"])),
  )) {
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`ConfigMap/${a}/twin, ConfigMap/${b}/twin`),
    });
  }
  expect((await kubedrift(["plan", "cm/twin", "-f", file])).stdout).toContain("2 update");

  expect(await kubedrift(["revert", `cm/${b}/twin`, "-f", file, "-n", a, "-y"])).toMatchObject({ code: 0 });
  expect(await colours("twin")).toEqual(["red", "blue"]);
  const owners = await kubedrift(["owners", `cm/${b}/twin`, "-o", "json"]);
  expect(JSON.parse(owners.stdout)).toMatchObject({ namespace: b, name: "twin" });
});

test("the printed command leaves a namesake alone, also one without a finding", async () => {
  const file = fileOf([settings("half", a), settings("half", b)]);
  await apply(settings("half", a));
  const { line, code, stdout } = await paste("apply", file);
  expect([line, code]).toEqual([`apply ConfigMap/${b}/half -f ${file}`, 0]);
  expect(stdout).toContain("Plan: 1 to create.");
  expect(await colours("half")).toEqual(["blue", "blue"]);
});

test("the printed command tells apart one kind name in two API groups", async () => {
  await apply(CRD);
  await untilEstablished([`limitranges.${GROUP}`]);
  const [core, custom] = ["v1", `${GROUP}/v1`].map((apiVersion) => ({
    apiVersion,
    kind: "LimitRange",
    metadata: { name: "same", namespace: a },
  }));
  await apply(custom);
  const file = fileOf([core, custom]);
  expect((await kubedrift(["apply", "LimitRange/same", "-f", file, "-y"])).stderr).toContain("several API groups");
  const { line, stdout } = await paste("apply", file);
  expect(line).toContain("apply LimitRange.v1./same ");
  expect(stdout).toContain("Result: 1 created.");
  await kubectl(["delete", "crd", `limitranges.${GROUP}`]);
});

test("teardown deletes one of two namesakes only by its long name", async () => {
  const file = fileOf([settings("marked", a), settings("marked", b)]);
  await kubedrift(["apply", "-f", file, "--stack", a, "-y"]);
  const teardown = (name) => kubedrift(["teardown", name, "--stack", a, "--kinds", "cm", "-A", "-y"]);
  expect(await teardown("cm/marked")).toMatchObject({ code: 1, stderr: expect.stringContaining("several namespaces") });
  expect((await teardown(`cm/${b}/marked`)).stdout).toContain("Result: 1 deleted.");
  expect((await getJson(["cm", "marked", "-n", a])).data.colour).toBe("blue");
});

test("a cluster-scoped object takes no namespace", async () => {
  const file = fileOf([{ apiVersion: "v1", kind: "Namespace", metadata: { name: a } }]);
  for (const words of [["owners"], ["revert", "-f", file]]) {
    expect((await kubedrift([...words, `Namespace/${b}/${a}`])).stderr).toContain(`write Namespace/${a}`);
  }
});
