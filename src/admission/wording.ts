import { REDACTED } from "../api/names.ts";
import { describeObject, isSecret } from "../api/object.ts";
import type { Finding } from "../api/report.ts";
import { maskedRemark } from "../drift/mask/differs.ts";
import { stringifyJson } from "../json/text.ts";
import type { Json } from "../json/value.ts";
import type { EventInput } from "../engine/event-recorder.ts";
import { inlineValue } from "../render/change.ts";
import { escapeControls } from "../render/controls.ts";
import { cutText } from "../render/lines.ts";
import { counted } from "../render/formatter.ts";
import { maskedId } from "../scan/details.ts";
import type { IndexedDeclaration } from "./declaration-index.ts";
import type { Departure, Effect } from "./effect.ts";

/** Past 4,096 characters in all, the API server cuts each warning to 256 and drops the rest. */
const MAX_WARNINGS = 8;
const WARNING_LENGTH = 480;
const NAME_LENGTH = 90;
const PATH_LENGTH = 160;
const VALUE_LENGTH = 80;
const USER_LENGTH = 200;
/** What the rest of the longest message leaves of an Event's 1,024 characters. */
const PATHS_LENGTH = 640;

export interface PolicyEffect {
  cover: IndexedDeclaration;
  effect: Effect;
}

/** One line for each field, without a control character. */
export function warningsOf(rulings: readonly PolicyEffect[]): string[] {
  const lines = rulings.flatMap(({ cover, effect }) => {
    const object = cut(describeObject(maskedId(cover, cover.object.id)), NAME_LENGTH);
    const head = `${object} drifts from DriftPolicy ${cut(cover.policy, NAME_LENGTH)}: `;
    if (effect.type === "deletes") return [() => `${head}it is declared, and would be missing`];
    return effect.departures.map((departure) => () => head + describe(departure, cover));
  });
  const shown = lines.length > MAX_WARNINGS ? lines.slice(0, MAX_WARNINGS - 1) : lines;
  const rest = lines.length - shown.length;
  const more = rest > 0 ? [`and ${rest} more differences from what is declared; kubedrift show lists them`] : [];
  return [...new Set(shown.map((line) => cutText(line(), WARNING_LENGTH))), ...more];
}

/** A later admission step may still refuse the write, so it says what was asked for. It has no value at all. */
export function eventOf(user: string, operation: string, { cover, effect }: PolicyEffect): EventInput {
  const policy = `DriftPolicy ${cut(cover.policy, NAME_LENGTH)}`;
  const verb = operation === "CREATE" ? "create it with drift" : "make it drift";
  const what =
    effect.type === "deletes"
      ? `delete it, though ${policy} declares it`
      : `${verb} from ${policy} at ${listPaths(effect.departures, cover)}`;
  return { type: "Warning", reason: "DriftRequested", message: `${cut(user, USER_LENGTH)} asked to ${what}` };
}

function describe(departure: Departure, cover: IndexedDeclaration): string {
  const { category, path = "", declared } = departure.finding;
  if (hidesPath(departure, cover)) return "a declared field is not set";
  const field = cut(path, PATH_LENGTH);
  if (category === "undeclared") return `${field} is not declared`;
  if (cover.foreign && !departure.agreed) return `${field} is declared with another value`;
  // Unless the writer had the declared value before, the remark would tell whether a guess at it was right.
  // Of a value that is masked whole, the warning itself says as much.
  const remark = departure.agreed && declared !== REDACTED ? maskedRemark(departure.finding) : "";
  const stated = `${field} is declared as ${valueText(declared ?? null)}${remark}`;
  return category === "absent" ? `${stated}, and would not be set` : stated;
}

/** Neither the old object nor the new one is known to have the field, so its very name is the policy's. */
function hidesPath({ finding, agreed }: Departure, { foreign }: IndexedDeclaration): boolean {
  return foreign && !agreed && finding.category === "absent";
}

function listPaths(departures: readonly Departure[], cover: IndexedDeclaration): string {
  // Whoever may view a namespace reads its Events, but not the key names of its Secrets.
  const pathOf = ({ path = "" }: Finding) =>
    isSecret(cover.object.declaration.object) ? (/^\.\w+/.exec(path)?.[0] ?? "") : path;
  const named = departures.filter((departure) => !hidesPath(departure, cover));
  const paths = [...new Set(named.map(({ finding }) => pathOf(finding)))];
  const shown: string[] = [];
  for (const path of paths) {
    const text = cut(path, PATH_LENGTH);
    if ([...shown, text].join(", ").length > PATHS_LENGTH) break;
    shown.push(text);
  }
  const rest = paths.length - shown.length + departures.length - named.length;
  if (shown.length === 0) return counted(rest, "field");
  return shown.join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

function valueText(value: Json): string {
  return cut(inlineValue(value) ?? stringifyJson(value), VALUE_LENGTH);
}

function cut(text: string, length: number): string {
  return cutText(escapeControls(cutText(text, length)), length);
}
