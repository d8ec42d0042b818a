import { join } from "node:path";
import { untilEstablished } from "../cluster/established.ts";
import { launchBrowser } from "../browser/launch.ts";
import { buildCommand } from "../build.ts";
import { clusterEnv } from "../cluster/cluster.ts";
import { withCluster } from "../cluster/foreground.ts";
import { output } from "../cluster/process.ts";
import { launchOperator } from "../operator.ts";
import { launchUi } from "../ui.ts";
import { createExampleDrift } from "./example-drift.ts";

const root = join(import.meta.dirname, "../..");
const path = join(root, "docs/ui.png");

await withCluster(async (cluster) => {
  const command = await buildCommand(join(cluster.directory, "dist"));
  Object.assign(process.env, clusterEnv(cluster), { XDG_CACHE_HOME: join(cluster.directory, "cache") });
  await output("kubectl", ["apply", "--server-side", "-f", join(root, "crds")]);
  await untilEstablished();
  const [operator, ui] = await Promise.all([launchOperator(command, [], {}), launchUi(command, [], {})]);
  try {
    await createExampleDrift();
    await takeScreenshot(`${ui.url}/policies/shop/shop`);
    console.log(`Wrote ${path}`);
  } finally {
    await Promise.all([operator.stop(), ui.stop()]);
  }
});

async function takeScreenshot(url: string): Promise<void> {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1160, height: 1100 }, locale: "en-GB", timezoneId: "UTC" });
    await page.goto(url);
    await page.getByRole("link", { name: "Now" }).waitFor();
    const held = await page.getByRole("region", { name: "Held elsewhere" }).boundingBox();
    const height = held ? Math.ceil(held.y + held.height + 14) : 1100;
    await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: 1160, height } });
  } finally {
    await browser.close();
  }
}
