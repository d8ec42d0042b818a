import { createHash } from "node:crypto";
import type { Schedule } from "./cron.ts";

const WIDEST_SPREAD_MS = 3_600_000;
const CATCH_UP_MS = 3_600_000;
/** Only the latest fire can still have its turn ahead. Looking close by first spares a frequent schedule an hour's walk. */
const LOOKBACKS_MS = [60_000, 480_000, WIDEST_SPREAD_MS];

/**
 * One key's turns: each fire, put off by the key's own share of an hour, or of the time to the next fire if that is
 * shorter. Turns are in whole seconds. The hash must never change: a new leader has to agree with the last one.
 */
export function spread(fires: Schedule, key: string): Schedule {
  const share = createHash("sha256").update(key).digest().readUInt32BE() / 2 ** 32;
  return (after) => {
    for (let fire = recentOrNext(fires, after); fire < Infinity; ) {
      const next = fires(fire);
      const turn = fire + Math.floor((share * Math.min(WIDEST_SPREAD_MS, next - fire)) / 1000) * 1000;
      if (turn > after) return turn;
      fire = next;
    }
    return Infinity;
  };
}

/** The first turn after the last run that is still worth taking. It is in the past if one was missed under an hour ago. */
export function turnOwed(turns: Schedule, lastRun: number, now: number): number {
  return turns(Math.max(lastRun, now - CATCH_UP_MS));
}

function recentOrNext(fires: Schedule, now: number): number {
  let fire = Infinity;
  for (const lookback of LOOKBACKS_MS) {
    fire = fires(now - lookback);
    if (fire <= now) break;
  }
  return fire;
}
