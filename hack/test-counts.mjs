// Prints "N passed, N failed, N skipped" from vitest's JSON report.
// A file that fails outside its tests counts as one failure. A test that neither passed nor failed was skipped.
import { existsSync, readFileSync } from "node:fs";

const path = process.argv[2];
const files = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).testResults : [];
const count = (results, wanted) => results.filter(({ status }) => status === wanted).length;

let passed = 0;
let skipped = 0;
let failed = files.length === 0 ? 1 : 0;
for (const { status, assertionResults } of files) {
  passed += count(assertionResults, "passed");
  failed += Math.max(count(assertionResults, "failed"), status === "failed" ? 1 : 0);
  skipped += assertionResults.length - count(assertionResults, "passed") - count(assertionResults, "failed");
}
console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
