import { createHash } from "node:crypto";
import { beforeEach, expect, test, vi } from "vitest";
import { KubeError } from "../../kube/errors.ts";
import { send } from "../../net/request.ts";
import { download } from "./artifact.ts";

vi.mock("../../net/request.ts");

const archive = Buffer.from("archive");
const digest = `sha256:${createHash("sha256").update(archive).digest("hex")}`;
const FLUX = "http://source-controller.flux-system.svc.cluster.local.";
const PATH = "/gitrepository/shop/app/1.tar.gz";

function downloading(url: string, get, exclusive = false) {
  const scope = { cluster: { services: { get, exclusive } }, addresses: {} };
  const context = { scope, origin: "flux", signal: new AbortController().signal };
  return download({ url, digest, revision: "v1", namespace: "shop" }, context);
}

beforeEach(() => void vi.mocked(send).mockReset().mockResolvedValue({ status: 503, headers: {}, body: archive }));

test.each([
  [FLUX + PATH, "source-controller"],
  [
    "http://source-controller-shard1.flux-system.svc/ocirepository/shop/app/sha256:ab.tar.gz",
    "source-controller-shard1",
  ],
  ["http://source-watcher.flux-system.svc.example/externalartifact/shop/app/1.tar.gz", "source-watcher"],
])("%s is read through the API server", async (url, name) => {
  const get = vi.fn(async () => archive);
  expect(await downloading(url, get)).toEqual(archive);
  expect(get.mock.calls[0][0]).toEqual({ namespace: "flux-system", name, port: 80, path: new URL(url).pathname });
  expect(send).not.toHaveBeenCalled();
});

test.each([
  `http://source-controller.shop.svc.cluster.local${PATH}`,
  `http://notification-controller.flux-system.svc${PATH}`,
  `http://source-controller.flux-system.svc:8080${PATH}`,
  `${FLUX}/gitrepository/other/app/1.tar.gz`,
  `${FLUX}/gitrepository/shop/../other/app/1.tar.gz`,
  `${FLUX}/gitrepository/shop/app/..%2f..%2fother%2fapp%2f1.tar.gz`,
  `${FLUX}/metrics`,
  `${FLUX}${PATH}?a=b`,
])("%s is never read through the API server", async (url) => {
  const get = vi.fn(async () => archive);
  await expect(downloading(url, get)).rejects.toThrow("cannot fetch the artifact");
  expect(get).not.toHaveBeenCalled();
});

test("what the proxy gives must have the digest", async () => {
  await expect(downloading(FLUX + PATH, async () => Buffer.from("other"))).rejects.toThrow("does not have the digest");
});

test("without the right to the proxy the URL itself is tried, but not for a remote cluster", async () => {
  const forbidden = () => Promise.reject(new KubeError("forbidden", "no"));
  await expect(downloading(FLUX + PATH, forbidden, true)).rejects.toThrow(
    "get on services/proxy in namespace flux-system",
  );
  expect(send).not.toHaveBeenCalled();
  await expect(downloading(FLUX + PATH, forbidden)).rejects.toThrow(/services\/proxy.*status 503/);
  vi.mocked(send).mockResolvedValue({ status: 200, headers: {}, body: archive });
  expect(await downloading(FLUX + PATH, forbidden)).toEqual(archive);
});
