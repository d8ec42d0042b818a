import { type Browser, chromium } from "playwright-core";
import { chromiumPath } from "./chromium.ts";

/** Without these, Chromium contacts Google's servers at every start. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Headless, with an empty profile. It ends when its pipe to this process closes. */
export async function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: await chromiumPath(), args: QUIET });
}
