import { expect, test } from "vitest";
import type { Episode } from "../api/episode.ts";
import type { Finding } from "../api/report.ts";
import { advance } from "./episode.ts";
import { summarize } from "./summary.ts";

/** Each letter is a drifted field; `?` makes the check incomplete. */
function check(text: string, live: number) {
  const names = text.match(/\w/g) ?? [];
  const findings = names.map(
    (name): Finding => ({ category: "changed", apiVersion: "v1", kind: "ConfigMap", name, path: ".data.x", live }),
  );
  const complete = !text.includes("?");
  const verdict = names.length > 0 ? "Drifted" : complete ? "Clean" : "Incomplete";
  return { verdict, complete, findings, summary: summarize(3, findings), checkedAt: `time ${live}` } as const;
}

test.each([
  ["a first Clean is no news", "- -", ". ."],
  ["a moving value or another order is no change", "ab ba ab -", "started . . ended"],
  ["the set changes both ways", "a ab b", "started changed changed"],
  ["Incomplete neither starts nor ends drift", "? a ? a ? -", ". started . . . ended"],
  ["drift that was not observed has not ended", "ab a? ab", "started . ."],
  ["a partial view adds to what is known", "ab c? a? abc", "started changed . ."],
  ["drift can come back", "a - a", "started ended started"],
])("%s", (_, checks, expected) => {
  let known: Episode | undefined;
  const transitions = checks.split(" ").map((text, at) => {
    const { transition = ".", episode } = advance(known, check(text, at));
    known = episode;
    return transition;
  });
  expect(transitions.join(" ")).toBe(expected);
});

test("findings that a report omits still count", () => {
  const { episode } = advance(undefined, check("a", 0));
  const truncated = { ...check("a", 1), summary: check("ab", 1).summary };
  expect(advance(episode, truncated)).toMatchObject({ transition: "changed", episode: { since: "time 0" } });
});
