import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { tool } from "../hack/cluster/tools.ts";
import { CommitCache } from "../src/sources/git/cache.ts";
import { resolveRef } from "../src/sources/git/refs.ts";
import { parseRemote } from "../src/sources/git/remote.ts";
import { ParsedSources } from "../src/sources/parsed.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { loadGit, repository, serveHttp } from "./support/git-server.ts";
import { httpServer } from "./support/http-server.ts";
import { configMap, manifests } from "./support/policy.ts";

const temp = tempDir();
process.env.TMPDIR = temp;
const leftover = join(temp, `kubedrift-work-${hostname()}-${process.pid}-abcdef`);
mkdirSync(leftover);

const declares = (name: string) => manifests(configMap(name));
const names = ({ declarations }) => declarations.map(({ object }) => object.metadata.name);
const packs = () => readdirSync(temp, { recursive: true }).filter((name) => name.endsWith(".pack"));

async function served(files) {
  const repo = await repository(files);
  return { repo, ...(await serveHttp(repo)) };
}

test("a ref is a branch, a tag or a commit", async () => {
  const { repo, url } = await served({ "a.yaml": declares("a") });
  await repo.git("tag", "-a", "-m", "release", "v1");
  await repo.git("branch", "team/main");
  const second = await repo.commit({ "deep/er/b.yaml": declares("b") });
  await Promise.all([repo.git("tag", "both"), repo.git("branch", "both")]);
  const third = await repo.commit();

  const expected = { main: third, v1: repo.first, "team/main": repo.first, "refs/tags/both": second };
  for (const [ref, revision] of Object.entries(expected)) expect((await loadGit({ url, ref })).revision).toBe(revision);
  expect(names(await loadGit({ url }))).toEqual(["a", "b"]);
  await expect(loadGit({ url, ref: "both" })).rejects.toThrow("both a branch and a tag");
  await expect(loadGit({ url, ref: second.slice(0, 8) })).rejects.toThrow("a commit needs its whole hash");
  await expect(loadGit({ url, ref: "1".repeat(40) })).rejects.toThrow("does not have this commit");
  for (const ref of ["--upload-pack=true", "main:other", "ma*", "main~1"]) {
    await expect(loadGit({ url, ref })).rejects.toThrow("ref is not a valid name");
  }

  const inner = await repo.commit({ "c.yaml": declares("c") });
  await repo.commit({ "d.yaml": declares("d") });
  expect(names(await loadGit({ url, ref: inner })).sort()).toEqual(["a", "b", "c"]);
  expect(existsSync(leftover)).toBe(false);
});

test("a kustomization is built, a submodule is named, and no path leads out", async () => {
  process.env.PATH = dirname(await tool("kustomize")) + delimiter + process.env.PATH;
  const { repo, url } = await served({
    "base/kustomization.yaml": "resources: [a.yaml]\n",
    "base/a.yaml": declares("a"),
    "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\n",
    "plain/b.yaml": declares("b"),
    "broken/c.yaml": "a: [",
  });
  symlinkSync(dirname(tempFile("outside.yaml", declares("outside"))), join(repo.directory, "link"));
  mkdirSync(join(repo.directory, "plain/vendor"));
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.first},plain/vendor`);
  await repo.commit();

  expect(names(await loadGit({ url, path: "prod" }))).toEqual(["prod-a"]);
  expect((await loadGit({ url, path: "./plain/" })).message).toContain("plain/vendor");
  expect((await loadGit({ url, path: "plain/b.yaml" })).message).toBeUndefined();
  for (const path of ["link", "link/outside.yaml", "..", "nowhere", "broken"]) {
    const error = await loadGit({ url, path }).catch((thrown) => thrown);
    expect(error.name, path).toBe("SourceError");
    expect(error.message).not.toContain(temp);
  }
});

test("an unmoved remote is neither fetched nor parsed again, and a damaged cache is replaced", async () => {
  const { url, seen } = await served({ "a.yaml": declares("a") });
  const parsed = new ParsedSources();
  const { declarations } = await loadGit({ url }, undefined, { parsed });
  expect((await loadGit({ url }, undefined, { parsed })).declarations).toBe(declarations);
  await loadGit({ url });
  expect(seen.fetches).toBe(1);
  await loadGit({ url }, { token: "another" });
  expect(seen.fetches).toBe(2);

  for (const pack of packs()) {
    rmSync(join(temp, pack));
    writeFileSync(join(temp, pack), "damaged");
  }
  expect(names(await loadGit({ url }))).toEqual(["a"]);
  for (const name of readdirSync(temp)) rmSync(join(temp, name), { recursive: true });
  expect(names(await loadGit({ url }))).toEqual(["a"]);
  expect(seen.fetches).toBe(4);
});

async function checkOut(cache: CommitCache, url: string) {
  const { signal } = new AbortController();
  const access = { remote: parseRemote(url), credentials: {}, rule: { allowedHosts: [], loopback: true } };
  return cache.checkOut(await resolveRef(access, "main", signal), tempDir(), signal);
}

test.each([
  ["the download is larger than the limit of 1 MiB", { noise: randomBytes(2 ** 21) }],
  ["the commit's files are larger than the limit of 1 MiB", { zeros: Buffer.alloc(2 ** 21) }],
  ["more than the limit of 2 files", { a: "", b: "", c: "" }],
])("%s: refused, and not downloaded twice", async (message, files) => {
  const { url, seen } = await served(files);
  const cache = new CommitCache({ bytes: 2 ** 20, files: 2 });
  const before = packs();
  await expect(checkOut(cache, url)).rejects.toThrow(message);
  await expect(checkOut(cache, url)).rejects.toThrow(message);
  expect(seen.fetches).toBe(1);
  expect(packs()).toEqual(before);
});

test.each([
  { bytes: 2 ** 30, commits: 2 },
  { bytes: 2.5 * 2 ** 20, commits: 64 },
])("the cache keeps to %j", async (capacity) => {
  const { repo, url } = await served({ noise: randomBytes(2 ** 20) });
  const cache = new CommitCache(undefined, capacity);
  const before = packs().length;
  for (let commits = 0; commits < 3; commits++) {
    await repo.commit();
    await checkOut(cache, url);
  }
  expect(packs().length - before).toBe(2);
});

test("an abort ends the wait for a silent server", async () => {
  const silent = await httpServer(() => {});
  const stop = new AbortController();
  const loading = loadGit({ url: `${silent.url}/shop.git` }, undefined, {}, stop.signal);
  await expect.poll(() => silent.requests.length).toBe(1);
  stop.abort(new Error("stopped"));
  await expect(loading).rejects.toThrow(/^stopped$/);
});
