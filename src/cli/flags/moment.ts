import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../api/duration.ts";
import type { Moment } from "../../stored/snapshots.ts";

const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/i;
const SNAPSHOT_NAME = /^[a-z0-9][-a-z0-9.]*-[0-9a-f]{8}-\d{6,}$/;

export function parseMoment(argument: string, now: number): Moment {
  const text = argument.trim();
  if (SNAPSHOT_NAME.test(text)) return { name: text };
  const time = parseTime(text, now);
  if (time !== undefined) return { time };
  throw new InvalidArgumentError(
    "It must be a time such as 2026-01-05T09:00:00Z, a date, a duration such as 2h for that long ago, or a snapshot's name.",
  );
}

/** A time, a date, or a duration before `now`. A time without a zone is in UTC, like those that are printed. */
export function parseTime(text: string, now: number): number | undefined {
  const ago = text === "now" ? 0 : parseDuration(text.replace(/^-| ago$/, ""));
  if (ago !== undefined) return now - ago;
  const [, date = "", clock = "00:00", zone = "Z"] = TIME.exec(text) ?? [];
  const time = Date.parse(`${date}T${clock}${zone.toUpperCase()}`);
  // Date takes the 30th of February for a day in March.
  return !Number.isNaN(time) && new Date(date).toISOString().startsWith(date) ? time : undefined;
}
