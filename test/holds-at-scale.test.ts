import { expect, test } from "vitest";
import { enforcing } from "./support/enforce.ts";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { kubedrift } from "./support/kubedrift.ts";
import { configMap, manifests } from "./support/policy.ts";

const ANNOTATION = "kubedrift.dev/held-elsewhere";
const HOLD_COLOUR = "- {path: .data.colour, by: painter, reason: seasonal}";
const carrying = (name: string, text: string) => ({
  ...configMap(name),
  metadata: { name, annotations: { [ANNOTATION]: text } },
});

test("no write touches what a writer, a wildcard or an annotation holds, and its moves store no snapshot", async () => {
  const { namespace, policy, run, get, start, enforce, paint, colour } = await enforcing();
  const declared = [configMap("a"), configMap("b"), carrying("own", HOLD_COLOUR), carrying("typo", "- path: [")];
  const sources = [{ inline: manifests(...declared) }];
  const cli = (...args: string[]) => kubedrift([...args, "--policy", "app", "-n", namespace]);
  const write = (name: string, manager: string, data: object) =>
    run("patch", "configmap", name, `--field-manager=${manager}`, "-p", JSON.stringify({ data }));
  await Promise.all([apply(declared, ["-n", namespace, "--server-side"]), policy.apply({ sources })]);
  await expect(policy.patch({ spec: { heldElsewhere: [{ target: {}, by: "x", reason: "y" }] } })).rejects.toThrow(
    "needs path, writtenBy or both",
  );
  await Promise.all([
    write("a", "acme-sync", { colour: "green" }),
    write("b", "acme-sync", { synced: "1" }),
    write("own", "anyone", { colour: "red", "x-1": "1" }),
    paint("typo", "red"),
  ]);

  const hold = (...args: string[]) => cli("hold", "--by", "acme", "--reason", "theirs", "--yes", ...args);
  const first = await hold("--written-by", "acme-*");
  expect(first.stdout).toContain("2 held");
  await hold("cm/own", "--path", ".data.x-*");
  const { heldElsewhere } = (await policy.get("driftpolicy")).spec;
  expect(heldElsewhere).toEqual([
    { target: {}, writtenBy: ["acme-*"], by: "acme", reason: "theirs" },
    { target: expect.objectContaining({ name: "own" }), path: ".data.x-*", by: "acme", reason: "theirs" },
  ]);

  const held = async () => Promise.all([colour("a"), get("cm/b"), get("cm/own"), colour("typo")]);
  const untouched = [
    "green",
    { data: { colour: "blue", synced: "1" } },
    { data: { colour: "red", "x-1": "1" } },
    "red",
  ];
  for (const command of [["revert"], ["apply", "--force-conflicts"]]) {
    await paint("b", "red");
    const result = await cli(...command, "--yes");
    expect(result.stdout).toContain(`${ANNOTATION} of the declared ConfigMap typo is not valid`);
    expect(await held()).toMatchObject(untouched);
  }
  expect((await hold("--written-by", "acme-*")).stdout).toContain("Nothing to write");

  await paint("b", "red");
  await enforce(declared);
  await start();
  await expect.poll(() => colour("b")).toBe("blue");
  expect(await policy.becomes("Incomplete")).toMatchObject({ summary: { held: 4, suspicious: 0, unobserved: 1 } });
  expect(await held()).toMatchObject(untouched);

  const { changes } = await policy.check();
  await expect
    .poll(async () => (await get("driftsnapshots")).items.map(({ spec }) => spec.takenAt))
    .toContain(changes.to);
  const snapshots = (await get("driftsnapshots")).items.length;
  await Promise.all([
    write("a", "acme-sync", { colour: "blue" }),
    write("own", "anyone", { colour: "pink", "x-2": "1" }),
  ]);
  await expect.poll(async () => (await policy.reported()).findings.map(({ live }) => live)).toContain("pink");
  expect((await policy.check()).changes).toEqual(changes);
  expect((await get("driftsnapshots")).items).toHaveLength(snapshots);
});

test("under --last-applied, the annotation counts if it was applied, and not if it was added later", async () => {
  const namespace = await freshNamespace("holds");
  const run = (...args: string[]) => kubectl([...args, "-n", namespace]);
  await apply([carrying("applied", HOLD_COLOUR), configMap("edited")], ["-n", namespace]);
  await run("annotate", "configmap", "edited", `${ANNOTATION}=${HOLD_COLOUR}`);
  await run("patch", "configmap", "applied", "edited", "-p", '{"data":{"colour":"red"}}');

  const { stdout } = await kubedrift(["diff", "--last-applied", "--kinds", "ConfigMap", "-n", namespace, "-o", "json"]);
  expect(JSON.parse(stdout).findings.map(({ name, category, path }) => `${name} ${category} ${path}`)).toEqual([
    "edited changed .data.colour",
    `edited undeclared .metadata.annotations.${ANNOTATION}`,
    "applied held .data.colour",
  ]);
});
