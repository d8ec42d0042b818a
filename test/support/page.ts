import { join } from "node:path";
import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "../../hack/browser/launch.ts";

const DESKTOP = { width: 1240, height: 720 };
export const PHONE = { width: 360, height: 720 };

/**
 * A browser for this file, and the function that opens a page in it until the test ends. The test then fails on any
 * console error, CSP violation, dialog, or request to another origin. Chromium logs each failed request as an error,
 * so a test that causes some names them in `failing`.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  });
  return async (url: string, { failing, timezoneId }: { failing?: RegExp; timezoneId?: string } = {}) => {
    const context = await browser.newContext({
      viewport: DESKTOP,
      timezoneId,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    const page = await context.newPage();
    page.setDefaultTimeout(45_000);
    const problems: string[] = [];
    page.on("console", (message) => {
      const text = message.text();
      const expected = text.startsWith("Failed to load resource") && failing?.test(text);
      if (["error", "warning"].includes(message.type()) && !expected) problems.push(text);
    });
    page.on("pageerror", (error) => problems.push(String(error.stack)));
    page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`));
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`a request for ${request.url()}`);
    });
    await page.addInitScript(`addEventListener("securitypolicyviolation", (e) => console.error(e.violatedDirective))`);
    onTestFinished(async () => {
      await context.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** For `expect.poll`: the text of every match, with white space folded. */
export const textOf = (place: Locator) => async () => (await place.allInnerTexts()).join(" | ").replace(/\s+/g, " ");

export const isFocused = (place: Locator) => place.evaluate((element) => element === document.activeElement);

/** What is shown passes axe, light on a desktop and dark on a phone, and never scrolls sideways. */
export async function expectUsable(page: Page, name: string) {
  await page.evaluate(axe.source);
  for (const [colorScheme, viewport] of [
    ["dark", PHONE],
    ["light", DESKTOP],
  ] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await expect.poll(() => page.evaluate("document.documentElement.scrollWidth")).toBe(viewport.width);
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    const directory = process.env.KUBEDRIFT_SCREENSHOTS;
    if (directory) await page.screenshot({ path: join(directory, `${name}-${colorScheme}.png`), fullPage: true });
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(faults, `${name}, ${colorScheme}`).toEqual([]);
  }
}
