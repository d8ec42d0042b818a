import { escapeControls } from "../../render/controls.ts";
import { terminalFormatter, type Formatter } from "../../render/formatter.ts";

const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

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
  when: (time) => `${dayOf(time)}, ${clockOf(time)}`,
};

export function When({ time }: { time: string }) {
  return (
    <time dateTime={time} title={fullTime(time)}>
      {relativeTimeFormatter().when(time)}
    </time>
  );
}
