// Flux's variable syntax. It looks like a shell's and is not: `$NAME` is text, and `:+` and `:?` give a default too.
import { OPERATIONS, stepsOf } from "./operations.ts";

export interface Expression {
  name: string;
  /** Empty for a plain `${NAME}`. */
  operator: string;
  operands: Part[];
}

export type Part = string | Expression;

/** What the expressions of one source have cost so far. */
export interface StepCount {
  steps: number;
}

/** The message quotes nothing of the text. */
export class TemplateError extends Error {}

const MAX_NESTING = 50;
// Each nested replacement multiplies the text, and evaluation holds up every other policy.
const MAX_STEPS = 16_000_000;
const HEAD = /#([\p{L}\p{Nd}_]+)|([\p{L}\p{Nd}_]+)(:[-=?+]|[:=]|[,^]{1,2}|\/[/#%]?|##?|%%?)?/uy;

export function parseTemplate(text: string): Part[] {
  const scanner = new Scanner(text);
  const parts: Part[] = [];
  while (scanner.at < text.length) parts.push(scanner.part("", /\$\$/y, 0));
  return parts;
}

/** An unset variable is empty. */
export function evaluate(part: Part, variables: ReadonlyMap<string, string>, work: StepCount): string {
  if (typeof part === "string") return part;
  const value = variables.get(part.name) ?? "";
  const operands = part.operands.map((operand) => evaluate(operand, variables, work));
  work.steps += operands.reduce(
    (sum, { length }) => sum + length,
    value.length + stepsOf(part.operator, value, operands),
  );
  if (work.steps > MAX_STEPS) {
    throw new TemplateError(`they take more than the limit of ${MAX_STEPS / 1e6} million characters to work out`);
  }
  const operation = OPERATIONS.get(part.operator);
  return operation ? operation(value, ...operands) : value || operands.join("");
}

export function variablesIn(part: Part): string[] {
  return typeof part === "string" ? [] : [part.name, ...part.operands.flatMap(variablesIn)];
}

class Scanner {
  at = 0;
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  /** One expression, or the text up to the next one or to any of `stops`. An `escape` stands for its second character. */
  part(stops: string, escape: RegExp | undefined, depth: number): Part {
    if (this.#take("${")) return this.#expression(depth + 1);
    const start = this.at;
    let literal = "";
    let copied = start;
    while (this.at < this.#text.length && !this.#sees("${") && !stops.includes(this.#text.charAt(this.at))) {
      if (escape) escape.lastIndex = this.at;
      if (escape?.test(this.#text)) {
        literal += this.#text.slice(copied, this.at);
        copied = ++this.at;
      }
      this.at++;
    }
    if (this.at === start) throw new TemplateError("a ${...} expression is not closed, or lacks an argument");
    return literal + this.#text.slice(copied, this.at);
  }

  #expression(depth: number): Expression {
    if (depth > MAX_NESTING) throw new TemplateError(`expressions nest deeper than ${MAX_NESTING} levels`);
    HEAD.lastIndex = this.at;
    const [head, measured, name = "", operator = ""] = HEAD.exec(this.#text) ?? [];
    if (!head) throw new TemplateError("no variable name follows a ${");
    this.at += head.length;
    const operands = this.#operands(operator, depth);
    if (!this.#take("}")) throw new TemplateError("a ${...} expression is not closed, or is of no form that Flux has");
    return measured ? { name: measured, operator: "length", operands } : { name, operator, operands };
  }

  #operands(operator: string, depth: number): Part[] {
    const operands: Part[] = [];
    const read = (stops: string, escape?: RegExp) => operands.push(this.part(stops, escape, depth));
    if (/^(?:=|:.)$/.test(operator)) {
      while (!this.#sees("}")) read("}");
    } else if (operator === ":") {
      read(":}");
      if (this.#takeRun(":")) read("}");
    } else if (operator.startsWith("/")) {
      const escape = /\$\$|\\[\\/]/y;
      read("/", escape);
      if (!this.#takeRun("/")) throw new TemplateError("a replacement needs a second slash: ${name/old/new}");
      if (!this.#sees("}")) read("}", escape);
    } else if (/^[#%]/.test(operator)) read("}");
    return operands;
  }

  #sees(text: string): boolean {
    return this.#text.startsWith(text, this.at);
  }

  #take(text: string): boolean {
    const found = this.#sees(text);
    if (found) this.at += text.length;
    return found;
  }

  #takeRun(character: string): boolean {
    const start = this.at;
    while (this.#sees(character)) this.at++;
    return this.at > start;
  }
}
