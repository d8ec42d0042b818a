// Regular expressions that users wrote for Go, which never backtracks. JavaScript's engine could take years on one.

/** From the offsets at which a match may begin, to those at which it may end. */
type Matcher = (text: string, starts: number[]) => number[];

const MAX_LENGTH = 256;
const TOKEN = /\(\?:|\[\^?(?:\\.|[^\]\\])+\]|\\.|./gs;
/** One character, in the syntax on which Go and JavaScript agree. */
const ATOM = /^(?:[^\\()[\]{}*+?|^$]|\\[^a-zA-Z0-9]|\\[dDwW]|\[(?:\\[^a-zA-Z0-9]|\\[dw]|[^[\\])+\])$/;

/** Tests a whole text. Undefined for a flag, a counted repeat, a repeated group, or an invalid expression. */
export function compileRegex(source: string): ((text: string) => boolean) | undefined {
  if (source.length > MAX_LENGTH) return undefined;
  const tokens = [...(source.match(TOKEN) ?? [])];
  try {
    const matcher = alternatives(tokens);
    return tokens.length === 0 ? (text) => matcher(text, [0]).includes(text.length) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Argo CD's globs: `*`, `?`, `[a-z]`, `[!a-z]` and `{a,b}`. */
export function compileGlob(glob: string): ((text: string) => boolean) | undefined {
  const translate = (token: string): string => {
    if (token.length === 1)
      return token === "*" ? ".*" : token === "?" ? "." : /[[{]/.test(token) ? token : `\\${token}`;
    if (token.startsWith("{")) return `(${token.slice(1, -1).split(",").map(regexOf).join("|")})`;
    return token.replace(/^\[\^/, "[\\^").replace(/^\[!/, "[^");
  };
  const regexOf = (text: string) => text.replace(/\{[^{}]*\}|\[[^\]]+\]|\\\W|\W/g, translate);
  return glob.length > MAX_LENGTH ? undefined : compileRegex(regexOf(glob));
}

function alternatives(tokens: string[]): Matcher {
  const branches: Matcher[][] = [[]];
  while (tokens.length > 0 && tokens[0] !== ")") {
    const token = tokens.shift() ?? "";
    if (token === "|") branches.push([]);
    else branches.at(-1)?.push(piece(token, tokens));
  }
  return (text, starts) => [
    ...new Set(branches.flatMap((pieces) => pieces.reduce((offsets, next) => next(text, offsets), starts))),
  ];
}

function piece(token: string, rest: string[]): Matcher {
  if (token === "^") return (_, starts) => starts.filter((at) => at === 0);
  if (token === "$") return (text, starts) => starts.filter((at) => at === text.length);
  const take = (wanted: string) => rest[0] === wanted && rest.shift() !== undefined;
  const optional =
    (once: Matcher): Matcher =>
    (text, starts) => [...new Set([...starts, ...once(text, starts)])];
  if (token.startsWith("(")) {
    const group = alternatives(rest);
    if (!take(")")) throw new SyntaxError("the group is not closed");
    return take("?") ? optional(group) : group;
  }
  if (!ATOM.test(token)) throw new SyntaxError("not one character");
  const atom = new RegExp(token);
  const once: Matcher = (text, starts) => starts.filter((at) => atom.test(text.charAt(at))).map((at) => at + 1);
  const repeated: Matcher = (text, starts) => {
    const ends = new Set(once(text, starts));
    for (const at of ends) if (atom.test(text.charAt(at))) ends.add(at + 1);
    return [...ends];
  };
  return take("*") ? optional(repeated) : take("+") ? repeated : take("?") ? optional(once) : once;
}
