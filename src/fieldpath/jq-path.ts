// The part of jq that names places: fields, indices, [], pipes, commas, and select() on a field's value.
import { dig, equal, type Json } from "../json/value.ts";
import type { IgnorePath, IgnoreStep } from "./ignore-path.ts";

type Test = (value: Json) => boolean;

const TOKEN = /"(?:[^"\\]|\\.)*"|\.?[A-Za-z_]\w*|-?\d+(?:\.\d+)?|[=!]=|\S/g;
const MAX_PATHS = 64;
const TEXT_TESTS = new Map<string, (text: string, part: string) => boolean>([
  ["startswith", (text, part) => text.startsWith(part)],
  ["endswith", (text, part) => text.endsWith(part)],
  ["contains", (text, part) => text.includes(part)],
]);

class Unsupported extends Error {}

/** The paths that `del(text)` removes. Undefined if the text uses any other part of the language. */
export function parseJqPaths(text: string): IgnorePath[] | undefined {
  try {
    return new JqParser(text.match(TOKEN) ?? []).whole();
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
}

/** From the loosest binding to the tightest: `|`, `,`, `or`, `and`, `==`. */
class JqParser {
  readonly #tokens: string[];

  constructor(tokens: string[]) {
    this.#tokens = tokens;
  }

  whole(): IgnorePath[] {
    const paths = this.#pipe();
    if (this.#tokens.length > 0) throw new Unsupported();
    return paths;
  }

  #pipe(): IgnorePath[] {
    let paths: IgnorePath[] = [[]];
    do {
      const tails = this.#term();
      while (this.#take(",")) tails.push(...this.#term());
      paths = paths.flatMap((path) => tails.map((tail) => [...path, ...tail]));
      if (paths.length > MAX_PATHS) throw new Unsupported();
    } while (this.#take("|"));
    return paths;
  }

  #term(): IgnorePath[] {
    const heads: IgnorePath[] | undefined = this.#take("select")
      ? [[{ type: "select", test: this.#enclosed(() => this.#condition()) }]]
      : this.#tokens[0] === "("
        ? this.#enclosed(() => this.#pipe())
        : undefined;
    const steps = heads ? this.#suffixes() : this.#path();
    return (heads ?? [[]]).map((head) => [...head, ...steps]);
  }

  #path(): IgnoreStep[] {
    if (!this.#tokens[0]?.startsWith(".")) throw new Unsupported();
    // Alone, a dot is the value itself.
    if (this.#tokens[0] === "." && !/^["[]/.test(this.#tokens[1] ?? "")) {
      this.#tokens.shift();
      return [];
    }
    return this.#suffixes();
  }

  #suffixes(): IgnoreStep[] {
    const steps: IgnoreStep[] = [];
    for (;;) {
      const [token = "", next] = this.#tokens;
      if (this.#take("?") || (next === "[" && this.#take("."))) continue;
      if (this.#take("[")) steps.push(this.#subscript());
      else if (this.#take(".")) steps.push(fieldStep(this.#text()));
      else if (token.startsWith(".") && this.#take(token)) steps.push(fieldStep(token.slice(1)));
      else return steps;
    }
  }

  #subscript(): IgnoreStep {
    if (this.#take("]")) return { type: "each" };
    const key = this.#literal();
    this.#expect("]");
    if (typeof key === "string") return fieldStep(key);
    if (typeof key === "number" && Number.isInteger(key)) return { type: "child", index: key };
    throw new Unsupported();
  }

  /** `.a | test` takes all that follows the pipe, so it can only stand first. */
  #condition(): Test {
    const start = [...this.#tokens];
    const read = start[0]?.startsWith(".") ? this.#field() : undefined;
    if (read && this.#take("|")) {
      const test = this.#condition();
      return (value) => test(read(value));
    }
    this.#tokens.splice(0, this.#tokens.length, ...start);
    const either = this.#joined("or", () => this.#joined("and", () => this.#comparison()));
    return (value) => either.some((all) => all.every((test) => test(value)));
  }

  #comparison(): Test {
    const [first = ""] = this.#tokens;
    if (first === "(") return this.#enclosed(() => this.#condition());
    const textTest = TEXT_TESTS.get(first);
    if (textTest && this.#take(first)) {
      const part = this.#enclosed(() => this.#text());
      return (value) => typeof value === "string" && textTest(value, part);
    }
    const read = this.#field();
    const same = this.#take("==");
    if (!same) this.#expect("!=");
    const wanted = this.#literal();
    return (value) => equal(read(value), wanted) === same;
  }

  #field(): (value: Json) => Json {
    const names = this.#path().map((step) => {
      if (step.type !== "child" || step.name === undefined) throw new Unsupported();
      return step.name;
    });
    return (value) => dig(value, ...names) ?? null;
  }

  #text(): string {
    const text = this.#literal();
    if (typeof text !== "string") throw new Unsupported();
    return text;
  }

  /** JSON refuses jq's interpolation too. */
  #literal(): Json {
    try {
      return JSON.parse(this.#tokens.shift() ?? "") as Json;
    } catch {
      throw new Unsupported();
    }
  }

  #joined<T>(word: string, parse: () => T): T[] {
    const parts = [parse()];
    while (this.#take(word)) parts.push(parse());
    return parts;
  }

  #enclosed<T>(parse: () => T): T {
    this.#expect("(");
    const inner = parse();
    this.#expect(")");
    return inner;
  }

  #take(token: string): boolean {
    return this.#tokens[0] === token && this.#tokens.shift() !== undefined;
  }

  #expect(token: string): void {
    if (!this.#take(token)) throw new Unsupported();
  }
}

function fieldStep(name: string): IgnoreStep {
  return { type: "child", name };
}
