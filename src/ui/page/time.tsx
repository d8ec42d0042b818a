import { escapeControls } from "../../render/controls.ts";
import { terminalFormatter, type Formatter } from "../../render/formatter.ts";

// Always UTC, as are the times inside the cluster's values and messages, which the page shows as they are.
const inUtc = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC", hourCycle: "h23" });

const FULL = inUtc({ dateStyle: "medium", timeStyle: "long" });
const DAY = inUtc({ month: "short", day: "numeric" });
const CLOCK = inUtc({ timeStyle: "medium" });

const formatted = (format: Intl.DateTimeFormat) => (time: string | Date) => {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? escapeControls(String(time)) : format.format(date);
};

export const fullTime = formatted(FULL);
export const dayOf = formatted(DAY);
export const clockOf = formatted(CLOCK);

export const relativeTimeFormatter = (): Formatter => terminalFormatter(new Date());

/** For snapshots. */
export const absoluteTimeFormatter: Formatter = {
  quote: escapeControls,
  when: (time) => `${dayOf(time)}, ${clockOf(time)} UTC`,
};

export function When({ time }: { time: string }) {
  return (
    <time dateTime={time} title={fullTime(time)}>
      {relativeTimeFormatter().when(time)}
    </time>
  );
}
