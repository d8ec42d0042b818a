// The page as someone on call uses it: what is worst, who wrote it, and what the filters hide.
import { expect, test } from "vitest";
import { apply, freshNamespace, kubectl } from "./support/kubectl.ts";
import { startOperator } from "./support/kubedrift.ts";
import { expectUsable, PHONE, textOf, useBrowser } from "./support/page.ts";
import { configMap, manifests, policyIn } from "./support/policy.ts";
import { startUi } from "./support/ui.ts";

const open = useBrowser();
const inline = (...objects) => ({ sources: [{ inline: manifests(...objects) }] });
const role = (...resources) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "Role",
  metadata: { name: "reader" },
  rules: [{ apiGroups: [""], resources, verbs: ["list"] }],
});
const withMetadata = (name, metadata) => ({ ...configMap(name), metadata: { name, ...metadata } });

test("the worst comes first, routine writes are set aside, and no filter hides that there is drift", async () => {
  const [shop, calm] = await Promise.all([freshNamespace("triage-shop"), freshNamespace("triage-calm")]);
  const write = (manager, ...objects) => apply(objects, ["-n", shop, "--server-side", `--field-manager=${manager}`]);
  const [{ url }, operator] = await Promise.all([
    startUi(),
    startOperator([shop, calm]),
    write("kubectl-edit", role("pods", "secrets"), configMap("colour", { colour: "red" })),
    write("labeller", ...["a", "b", "c", "d"].map((name) => withMetadata(name, { labels: { team: "x" } }))),
    write("backup-controller", ...["e", "f"].map((name) => withMetadata(name, { finalizers: ["acme.io/backup"] }))),
    apply(configMap("same"), ["-n", calm]),
  ]);
  const declare = (...names) => names.map((name) => configMap(name));
  const policies = [
    [shop, "worst", "Drifted", inline(...declare("a", "e", "gone"), role("pods"))],
    [shop, "labels", "Drifted", inline(...declare("a", "b", "c", "d"))],
    [shop, "old", "Drifted", inline(configMap("colour"))],
    [shop, "held", "Clean", { ...inline(...declare("e", "f")), holdKnown: {} }],
    [calm, "fine", "Clean", inline(configMap("same"))],
  ];
  await Promise.all(policies.map(([namespace, name, , spec]) => policyIn(namespace, name).apply(spec)));
  await Promise.all(policies.map(([namespace, name, verdict]) => policyIn(namespace, name).becomes(verdict)));

  const page = await open(`${url}/policies/${calm}`, { timezoneId: "Asia/Kolkata", failing: /404|ERR_FAILED/ });
  const [main, tiles, names] = [page.getByRole("main"), page.locator(".tile .number"), page.getByRole("rowheader")];
  const writers = page.getByRole("region", { name: "Who writes the drift" });
  const choose = (name, value) => page.getByRole("combobox", { name }).selectOption(value);
  await expect.poll(textOf(tiles)).toBe("0 | 0 | 0 | 0 | 1");
  expect(page.url()).toBe(`${url}/?namespace=${calm}`);
  expect(await writers.getByRole("link").count()).toBe(0);
  await expect.poll(textOf(main)).toMatch(/The filters hide \d+ policies, \d+ with drift \(worst: critical\)/);
  await choose("Namespace", shop);
  await expect.poll(textOf(tiles)).toBe("3 | 0 | 0 | 0 | 1");
  await expect.poll(textOf(names)).toBe("worst | old | labels | held");
  await expect.poll(textOf(page.locator("td .severity"))).toBe("1 critical | 1 medium | 4 low");
  await expect.poll(textOf(writers)).toMatch(/labeller 5 findings in 2 policies.* 1 finding with no writer on record/);
  await expectUsable(page, "triage-overview");
  await choose("Severity", "high");
  await expect.poll(textOf(names)).toBe("worst");

  await page.getByRole("link", { name: "worst", exact: true }).click();
  const severities = page.locator(".finding .severity");
  await expect.poll(textOf(severities)).toMatch(/^critical \| high \| .*low$/);
  await expect.poll(textOf(page.locator(".finding").first())).toMatch(/Risk: grants list on secrets/);
  await expect.poll(textOf(page.locator(".finding").nth(1))).toMatch(/missing.*no writer on record/);
  const routine = page.locator(".finding", { hasText: "known writer finalizer" });
  await routine.getByRole("button", { name: /^Resolve/ }).click();
  await expect.poll(textOf(routine.locator(".verb:visible"))).toBe("Accept | Hold");
  await routine.getByText("Undo it anyway").click();
  await expect.poll(textOf(routine.locator(".command code"))).toMatch(/^kubedrift revert ConfigMap\/e --path /);
  await expect.poll(textOf(routine)).toMatch(/This write is routine.*holdKnown/);
  await expectUsable(page, "triage-policy");
  await choose("Order", "object");
  await expect.poll(textOf(severities)).toMatch(/^low .* critical$/);
  await choose("Severity", "critical");
  await expect.poll(textOf(severities)).toBe("critical");
  await page.goto(`${url}/policies/${shop}/worst?owner=labeller`);
  await expect.poll(textOf(severities)).toBe("low");
  await expect.poll(textOf(main)).toMatch(/worst Drifted 1 critical.*hide 3 findings, 3 with drift \(worst: critical/);

  await page.goto(`${url}/policies/${shop}/held`);
  await expect.poll(textOf(main)).toMatch(/2 routine, by writer finalizer \(2\)/);
  expect(await page.locator(".finding").count()).toBe(0);
  await page.getByRole("link", { name: "List them" }).click();
  await expect.poll(() => page.locator(".finding").count()).toBe(2);

  // A report as an earlier release stored it.
  await operator.stop();
  const unrated = ["severity", "severities", "findings/0/severity"].map((key) => ({
    op: "remove",
    path: `/status/${key}`,
  }));
  await kubectl([
    "patch",
    "driftreport/old",
    "-n",
    shop,
    "--subresource=status",
    "--type=json",
    "-p",
    JSON.stringify(unrated),
  ]);
  await page.goto(`${url}/?namespace=${shop}&severity=critical`);
  await expect.poll(textOf(page.locator("td.by-severity"))).toBe("1 critical | unrated");
  await page.goto(`${url}/policies/${shop}/old?severity=critical`);
  await expect.poll(textOf(page.locator(".finding"))).toMatch(/^changed \.data\.colour/);

  expect((await page.goto(`${url}/policy/${shop}`)).status()).toBe(404);
  await expect.poll(textOf(main)).toMatch(/^No such page.*See all policies/);

  await page.setViewportSize(PHONE);
  const { items } = await (await fetch(`${url}/api/v1/policies/${shop}/worst/history`)).json();
  await page.goto(`${url}/policies/${shop}/worst?snapshot=${items[0].name}`);
  await expect.poll(textOf(page.locator("#past"))).toContain(`${items[0].takenAt.slice(11, 19)} UTC`);
  await page.route("**/api/**", (route) => route.abort());
  await page.locator(".pinned").waitFor();
  await page.evaluate("scrollTo(0, document.querySelector('.bygone').offsetTop + 200)");
  const back = page.getByRole("link", { name: "Back to now" });
  const gap = async () => {
    const [banner, link] = [await page.locator(".pinned").boundingBox(), await back.boundingBox()];
    return link.y - banner.y - banner.height;
  };
  await expect.poll(gap).toBeGreaterThan(0);
});
