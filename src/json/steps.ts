/** A long computation that yields wherever it may be paused, so that its caller can let other work run. */
export type Steps<T> = Generator<void, T>;

/** One pattern gets through a text of this length in well under a millisecond, so pausing is not worth its cost. */
export const SHORT_TEXT = 4096;

export function runToEnd<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** `text.replace` with a global pattern that never matches the empty text, pausing after each match. */
export function* replaceSteps(
  text: string,
  pattern: RegExp,
  replace: (match: RegExpExecArray) => string,
): Steps<string> {
  let replaced = "";
  let copied = 0;
  for (;;) {
    // Other work may have used the pattern during the pause.
    pattern.lastIndex = copied;
    const match = pattern.exec(text);
    if (!match) return replaced + text.slice(copied);
    replaced += text.slice(copied, match.index) + replace(match);
    copied = match.index + match[0].length;
    yield;
  }
}
