import { isDrift } from "../../api/category.ts";
import { describeObject } from "../../api/object.ts";
import { indented } from "../../render/lines.ts";
import { PLAN_ACTIONS, type PlannedField, type PlannedObject } from "../../resolve/plan.ts";
import type { PlainFormat } from "../flags/global.ts";
import { dataText } from "./data.ts";
import { entryLines } from "./proposal.ts";
import { styleFor, type TextStyle } from "./text.ts";

export function renderPlan(objects: readonly PlannedObject[], format: PlainFormat): string {
  const counts = PLAN_ACTIONS.map((name) => [name, objects.filter(({ action }) => action === name).length] as const);
  if (format !== "text") return dataText({ summary: Object.fromEntries(counts), objects }, format);

  const style = styleFor(process.stdout);
  const lines = objects.flatMap((object) => objectLines(object, style));
  const closing = `Plan: ${counts.map(([name, count]) => `${count} ${name}`).join(", ")}.`;
  return `${[...lines, ...(lines.length > 0 ? [""] : []), style.paint("bold", closing)].join("\n")}\n`;
}

function objectLines(object: PlannedObject, style: TextStyle): string[] {
  const { action, fields, message, retained } = object;
  const note = message === undefined ? "" : `: ${retained ? "retained, since " : ""}${message}`;
  return [
    ...entryLines({ action, message: describeObject(object) + note }, style),
    ...indented(
      2,
      fields.flatMap((field) => fieldLines(field, style)),
    ),
  ];
}

function fieldLines(finding: PlannedField, style: TextStyle): string[] {
  const { category, uncorrectable } = finding;
  const action = uncorrectable === undefined ? category : "uncorrectable";
  return entryLines(
    { action, finding, message: uncorrectable },
    style,
    uncorrectable === undefined && isDrift(finding),
  );
}
