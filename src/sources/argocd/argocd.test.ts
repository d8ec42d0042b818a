import { describe, expect, test } from "vitest";
import { application, argocdServer, gitSource } from "../../../test/support/argocd.ts";
import { httpServer } from "../../../test/support/http-server.ts";
import { LAST_APPLIED } from "../../api/names.ts";
import { equalIgnoringStatus } from "../../kube/informer/ignore-status.ts";
import { declaredInCluster } from "./from-cluster.ts";
import { whyNotRenderable } from "./from-server.ts";
import { ArgoCdServer } from "./server.ts";

const colours = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "colours" }, data: { colour: "blue" } };

function shop(...changes: ((app) => unknown)[]) {
  const app = JSON.parse(JSON.stringify(application({ namespace: "team", name: "shop" }, "shop", [colours])));
  for (const change of changes) change(app);
  return app;
}

const outOfSync = ({ status }) => (status.resources[0].status = "OutOfSync");
const ahead = ({ status }) => (status.sync.revision = "bbb");
const newPath = ({ spec, status }) => (spec.source.path = status.sync.comparedTo.source.path = "other");
const syncedOthers = ({ status }) => (status.operationState.syncResult.resources[0].name = "other");
const selective = ({ status }) => (status.operationState.operation.sync.resources = [{ name: "other" }]);
const dryRun = ({ status }) => (status.operationState.operation.sync.dryRun = true);
const running = ({ status }) => (status.operationState.phase = "Running");
const atNewer = ({ status }) => (status.operationState.syncResult.revision = "bbb");
const neverSynced = (app) => (app.status = { ...app.status, history: undefined, operationState: undefined });

test.each([
  ["was synced", [outOfSync], "missing"],
  ["was synced, and the source is ahead", [outOfSync, ahead], "missing"],
  ["is in the deployed revision, and a self-heal came later", [outOfSync, selective, syncedOthers], "missing"],
  ["is new in a commit", [outOfSync, ahead, syncedOthers], "filtered"],
  ["is new under another path", [outOfSync, newPath, syncedOthers], "filtered"],
  ["may be new", [outOfSync, ahead, selective, syncedOthers], "no-credentials"],
  ["was synced only in a dry run", [outOfSync, ahead, dryRun], "no-credentials"],
  ["was never synced", [outOfSync, neverSynced], "read-failed"],
  ["is being synced", [running], "read-failed"],
  ["is about to be synced", [(app) => (app.operation = { sync: {} })], "read-failed"],
  ["is a Job", [({ status }) => Object.assign(status.resources[0], { group: "batch", kind: "Job" })], "no-credentials"],
  ["awaits pruning", [outOfSync, ({ status }) => (status.resources[0].requiresPruning = true)], "optional"],
  [
    "has left the inventory, as rendering fails",
    [({ status }) => Object.assign(status, { resources: [], sync: { status: "Unknown" } })],
    "missing",
  ],
])("an absent object that %s", (_, changes, expected) => {
  const [{ optional, whenGone }] = declaredInCluster(shop(...changes), "shop");
  expect(optional ? "optional" : (whenGone?.reason ?? "missing")).toBe(expected);
});

describe("the last-applied annotation", () => {
  const annotation = { "f:metadata": { "f:annotations": { [`f:${LAST_APPLIED}`]: {} } } };
  const data = { "f:data": { "f:colour": {} } };
  const by = (manager: string, operation: string, second: number | undefined, fieldsV1: object) => ({
    manager,
    operation,
    time: second && `2026-01-01T00:00:0${second}Z`,
    fieldsV1,
  });
  const synced = by("argocd-controller", "Update", 2, annotation);

  test.each([
    ["is believed from Argo CD", [synced, by("kubectl-edit", "Update", 3, data)], "blue"],
    ["is believed after a switch to client-side", [synced, by("argocd-controller", "Apply", 1, data)], "blue"],
    ["is stale after a switch to server-side", [synced, by("argocd-controller", "Apply", 3, data)], /server-side/],
    ["is stale within the same second", [synced, by("argocd-controller", "Apply", 2, data)], /server-side/],
    [
      "is stale after a switch that changed nothing",
      [synced, by("argocd-controller", "Apply", undefined, data)],
      /server-side/,
    ],
    ["is rewritten by kubectl's server-side apply", [synced, by("kubectl", "Apply", 3, data)], /kubectl wrote/],
    [
      "is not believed from a person",
      [by("argocd-controller", "Update", 2, data), by("kubectl-client-side-apply", "Update", 3, annotation)],
      /kubectl-client-side-apply wrote/,
    ],
    [
      "is not believed on a recreated object",
      [by("kubectl-create", "Update", 3, annotation)],
      /owns none.*kubectl-create/,
    ],
  ])("%s", (_, managedFields, expected) => {
    const metadata = { name: "colours", annotations: { [LAST_APPLIED]: JSON.stringify(colours) }, managedFields };
    const answer = declaredInCluster(shop(), "shop")[0].redeclare({ ...colours, metadata, data: { colour: "red" } });
    expect(answer.message ?? answer.inferred?.why ?? answer.object.data.colour).toMatch(expected);
  });
});

test.each([
  ["the source is ahead", [ahead], /^$/],
  ["another branch is wanted", [({ spec }) => (spec.source.targetRevision = "next")], /^$/],
  ["a self-heal was last", [selective], /^$/],
  ["a dry run is running", [running, dryRun, atNewer], /^$/],
  ["there is no history", [({ status }) => delete status.history], /^$/],
  ["a sync is running", [running], /two revisions/],
  ["nothing was synced", [neverSynced], /no revision/],
  ["a part was synced further", [selective, atNewer], /partial/],
  ["the path was edited", [newPath], /source was edited/],
  ["the namespace was edited", [({ spec }) => (spec.destination.namespace = "other")], /destination was edited/],
  ["files were synced", [({ status }) => (status.operationState.operation.sync.manifests = ["{}"])], /local/],
  ["a hydrator is used", [({ spec }) => (spec.sourceHydrator = {})], /hydrator/],
])("whether the server can render what is deployed when %s", (_, changes, expected) => {
  expect(whyNotRenderable(shop(...changes)) ?? "").toMatch(expected);
});

describe("the operator's cache", () => {
  const entry = (time: string, status: object) => ({
    manager: "c",
    time,
    fieldsV1: { "f:spec": {}, "f:status": status },
  });
  const written = (app) => (app.metadata.managedFields = [entry("1", {}), { manager: "person", time: "2" }]);
  const routine = ({ metadata, status }) => {
    metadata.managedFields = [{ manager: "person", time: "2" }, entry("3", { "f:health": {} })];
    Object.assign(status, { reconciledAt: "now", health: { status: "Progressing" }, summary: { images: ["a"] } });
    status.resources[0].health = { status: "Degraded" };
    status.operationState.message = "waiting";
  };
  const isSame = (change) =>
    equalIgnoringStatus(
      { state: "present", object: shop(written) },
      { state: "present", object: shop(written, change) },
    );

  test("passes over a routine status write", () => expect(isSame(routine)).toBe(true));
  test.each(
    Object.entries({
      outOfSync,
      ahead,
      running,
      atNewer,
      syncedOthers,
      deployed: ({ status }) => status.history.push({ id: 1 }),
    }),
  )("sees %s", (_, change) => expect(isSame(change)).toBe(false));
});

describe("the server", () => {
  const TOKEN = "token-4f1c9b7e2d";
  const ask = (url: string, { token = TOKEN, loopback = true, app = shop(), revisions = ["aaa"] } = {}) =>
    new ArgoCdServer(url, undefined, () => Promise.resolve({ token })).manifests(
      app,
      revisions,
      { at: { origin: "shop" }, rule: { allowedHosts: [], loopback } },
      new AbortController().signal,
    );
  const failure = async (asked: Promise<unknown>) => {
    const message = await asked.then(String, (error) => error.message);
    expect(message).not.toContain(TOKEN);
    return message;
  };

  test("is asked for the deployed revisions of an Application outside its namespace", async () => {
    const sources = [gitSource("a"), gitSource("b")];
    const app = application({ namespace: "team", name: "two" }, "shop", [], { sources, revisions: ["1", "2"] });
    const { url } = await argocdServer(TOKEN, [shop(), app], { "shop@aaa": [colours], "a@1": [], "b@2": [colours] });
    expect(await ask(`${url}/`)).toEqual([expect.stringContaining('"colour":"blue"')]);
    expect(await ask(url, { app, revisions: ["1", "2"] })).toHaveLength(1);
  });

  test("names the cause of each failure", async () => {
    const { url, host, requests } = await argocdServer(TOKEN, [shop()], {});
    expect(await failure(ask(url, { loopback: false }))).toContain("--allow-host");
    expect(await failure(ask(url, { token: `${TOKEN}\nx` }))).toContain("no token has");
    expect(await failure(ask(`http://admin:${TOKEN}@${host}`))).toContain("must have no user");
    expect(requests).toEqual([]);
    expect(await failure(ask(url))).toContain("could not render");
    expect(await failure(ask(url, { token: "old" }))).toContain("does not accept the token");
    expect(await failure(ask(url, { app: shop((app) => (app.metadata.name = "x")) }))).toContain("does not know");
    expect(await failure(ask(`${url}/wrong`))).toContain("not that of Argo CD's API");
  });

  test("has no answer quoted, and no redirect to another origin followed", async () => {
    const other = await httpServer((_, response) => response.end("{}"));
    const { url } = await httpServer(({ headers }, response) =>
      response.writeHead(307, { location: `${other.url}/${TOKEN}` }).end(headers.authorization),
    );
    expect(await failure(ask(url))).toContain("to which the token is not sent");
    expect(other.requests).toEqual([]);
  });
});
