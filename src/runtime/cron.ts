import { Cron } from "croner";

const DAY_MS = 86_400_000;
const ZONE_PREFIX = "CRON_TZ=";
const EVERY_HOUR = /^(\*|0-23)(\/1)?$/;

/** The first time after the given one, both in milliseconds since the epoch. Infinity if there is none. */
export type Schedule = (after: number) => number;

/** How far a zone's clocks are ahead of UTC at a time. */
type Offsets = (at: number) => number;

/** An expression that cannot be used. The message says why. */
export class CronError extends Error {
  override readonly name = "CronError";
}

/**
 * Five fields, in UTC unless `CRON_TZ=zone` comes first. A time that the clocks skip fires as much later as they went
 * forward. A time that they repeat fires the first time, and again only if the expression is for every hour.
 */
export function parseCron(text: string): Schedule {
  const fields = text.split(/\s+/).filter(Boolean);
  const zone = fields[0]?.startsWith(ZONE_PREFIX) ? fields.shift()?.slice(ZONE_PREFIX.length) : undefined;
  const offsets = zone === undefined ? () => 0 : offsetsIn(zone);
  const readings = matchingReadings(fields);
  const everyHour = EVERY_HOUR.test(fields[1] ?? "");
  return (after) => {
    let first = Infinity;
    // Around a change of the clocks, a later reading can be an earlier time.
    let reading = readings(after + Math.min(...offsetsAround(after, offsets)));
    for (; reading < Infinity; reading = readings(reading)) {
      const times = timesOf(reading, offsets).slice(0, everyHour ? 2 : 1);
      first = Math.min(first, ...times.filter((time) => time > after));
      if (reading - Math.max(...offsetsAround(reading, offsets)) >= first) break;
    }
    return first;
  };
}

/** A reading is a local time, counted as if it were UTC. The library sees no zone, and so no gap or repeat. */
function matchingReadings(fields: string[]): Schedule {
  if (fields.length !== 5) {
    const shape = `minute, hour, day of month, month and day of week, after an optional ${ZONE_PREFIX}zone`;
    throw new CronError(`needs five fields (${shape}), and has ${fields.length}`);
  }
  // The library takes text with a colon for a date.
  const odd = fields.find((field) => !/^[\w*,/#?-]+$/.test(field));
  if (odd !== undefined) throw new CronError(`${JSON.stringify(odd)} is not a field of a cron expression`);
  const cron = compile(fields.join(" "));
  if (cron.nextRun(new Date(0)) === null) throw new CronError("never fires: none of its months has such a day");
  return (after) => cron.nextRun(new Date(after))?.getTime() ?? Infinity;
}

function compile(pattern: string): Cron {
  try {
    // A Kubernetes CronJob takes `5/15` for `5-59/15`.
    return new Cron(pattern, { utcOffset: 0, sloppyRanges: true });
  } catch (error) {
    const cause = error instanceof Error ? error.message.replace(/^CronPattern: /, "") : String(error);
    throw new CronError(`${JSON.stringify(pattern)} is not a cron expression: ${cause}`);
  }
}

/** When the clocks show a reading, earliest first. One that they skip is taken by the offset before the gap. */
function timesOf(reading: number, offsets: Offsets): number[] {
  const [before, later] = offsetsAround(reading, offsets);
  if (before === later) return [reading - before];
  const times = [before, later].filter((offset) => offsets(reading - offset) === offset);
  return (times.length > 0 ? times : [before]).map((offset) => reading - offset);
}

/** No zone is a day from UTC, or changes its clocks twice within two days. */
function offsetsAround(at: number, offsets: Offsets): [before: number, later: number] {
  return [offsets(at - DAY_MS), offsets(at + DAY_MS)];
}

/** A format costs tens of kilobytes, so all expressions in a zone share one. */
const formats = new Map<string, Intl.DateTimeFormat>();

function offsetsIn(zone: string): Offsets {
  const format = formats.get(zone.toLowerCase()) ?? offsetFormat(zone);
  formats.set(zone.toLowerCase(), format);
  return (at) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(at)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new CronError(`unknown time zone ${JSON.stringify(timeZone)}; use an IANA name, such as Europe/Paris`);
  }
}
