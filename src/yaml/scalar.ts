import { exactInteger } from "../json/text.ts";
import type { Scalar } from "../json/value.ts";

const spellings = (words: string, value: Scalar) => words.split(" ").map((word) => [word, value] as const);

const WORDS = new Map<string, Scalar>([
  ...spellings("y Y yes Yes YES true True TRUE on On ON", true),
  ...spellings("n N no No NO false False FALSE off Off OFF", false),
  ...spellings(" ~ null Null NULL", null),
  ...spellings(".inf .Inf .INF +.inf +.Inf +.INF", Infinity),
  ...spellings("-.inf -.Inf -.INF", -Infinity),
  ...spellings(".nan .NaN .NAN", NaN),
]);
const SMALL_DECIMAL = /^(?:0|-?[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const SIGN_INSIDE_BINARY = /^0b([-+])(?=[01]+$)/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
const FRACTION = /^\.\d[\d_]*(?:e[-+]?\d[\d_]*)?$/i;

/** A number written as a float. It differs from the equal integer only as a key. */
export class Float {
  readonly value: number;
  constructor(value: number) {
    this.value = value;
  }
}

/** What go-yaml v2 makes of an unquoted scalar: YAML 1.1 words, Go's number syntax, and no dates or base 60. */
export function resolvePlain(text: string): Scalar | Float {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return typeof word === "number" ? new Float(word) : word;
  const first = text.charAt(0);
  if (first === ".") return (FRACTION.test(text) && !/_(?!\d)/.test(text) && float(text.replaceAll("_", ""))) || text;
  if (first !== "-" && first !== "+" && (first < "0" || first > "9")) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  const digits = text.replaceAll("_", "");
  return integer(digits) ?? (FLOAT.test(digits) ? float(digits) : undefined) ?? text;
}

/** Undefined when the text does not fit the tag. A tag that kubectl does not know leaves a string. */
export function resolveTagged(text: string, tag: string): Scalar | Float | undefined {
  const plain = resolvePlain(text);
  const isInteger = typeof plain === "number" || typeof plain === "bigint";
  switch (tag) {
    case "!!null":
      return plain === null ? plain : undefined;
    case "!!bool":
      return typeof plain === "boolean" ? plain : undefined;
    case "!!int":
      return isInteger ? plain : undefined;
    case "!!float":
      if (isInteger) return new Float(Number(plain));
      return plain instanceof Float ? plain : undefined;
    case "!!binary": {
      const base64 = text.replace(/[\r\n]/g, "");
      return base64.length % 4 === 0 && BASE64.test(base64) ? Buffer.from(base64, "base64").toString() : undefined;
    }
    default:
      return text;
  }
}

function integer(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(SIGN_INSIDE_BINARY, "$10b")) ?? [];
  if (digits === undefined) return undefined;
  const literal = digits.replace(/^0(?=\d)/, "0o");
  if (Number(literal) > 2 ** 64) return undefined;
  const value = sign === "-" ? -BigInt(literal) : BigInt(literal);
  // Past int64, only an unsigned spelling is still an integer.
  return value >= -(2n ** 63n) && value < 2n ** (sign ? 63n : 64n) ? exactInteger(value) : undefined;
}

function float(text: string): Float | undefined {
  const value = Number(text);
  return Number.isFinite(value) ? new Float(value) : undefined;
}

/** kubectl writes a float as JSON and reads it back, so a whole one becomes the integer of its shortest digits. */
export function floatAsValue({ value }: Float): number | bigint {
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? exactInteger(BigInt(String(value))) : value;
}

/** As a key, a float is the shortest text that gives the same 32-bit float, in Go's %g form. */
export function floatAsKey({ value }: Float): string {
  const single = Math.fround(value);
  if (Number.isNaN(single)) return ".nan";
  if (!Number.isFinite(single)) return single > 0 ? ".inf" : "-.inf";
  if (Object.is(single, -0)) return "-0";
  let decimals = 0;
  while (Math.fround(Number(single.toExponential(decimals))) !== single) decimals++;
  const shortest = single.toExponential(decimals);
  const exponent = Number(shortest.slice(shortest.indexOf("e") + 1));
  return exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])\d$/, "0$&") : String(Number(shortest));
}
