/** A formula's text → its numbers, names and symbols. */
import type { Range, Source } from "./syntax.ts";
import { commaInNumber, COMMAS_SEPARATE, LIST_NEEDS_COMMAS, plainText, spacedList } from "./typography.ts";
import { quoted } from "./wording.ts";

export interface Token extends Range {
  readonly kind: "number" | "name" | "symbol" | "end";
  readonly text: string;
}

const NAME = /[\p{L}_][\p{L}\p{M}\p{Nd}_₀-₉]*/u;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/;
/** As in `x²` and `10⁻³`. Before another power it is left unread, as `x²^3` would become x^(2^3). */
const POWER = /⁻?[⁰¹²³⁴-⁹]+(?![⁰¹²³⁴-⁹⁻]| *(?:\^|\*\*))/;
/** Other languages' operators, which must not be read as two of ours. */
const FOREIGN = /=[<>]|<>|&&|\|\||\/\//;
const SYMBOL = /\*\*|[<>=!]=|[-+*/^<>()[\],:≤≥≠]/;
const TOKEN = new RegExp(
  `${[NUMBER, NAME, POWER, FOREIGN, SYMBOL].map(({ source }) => `(${source})`).join("|")}|\\S`,
  "gu",
);

const SPELLINGS = new Map(Object.entries({ "**": "^", "≤": "<=", "≥": ">=", "≠": "!=" }));

/** What people bring from other languages and from print, and what it is here. */
const INSTEAD = new Map<string, string>(
  (
    [
      ["=", '"==" to compare, and nothing before a formula'],
      ["& && ∧", '"and"'],
      ["|| ∨", '"or"'],
      ["|", '"or", or abs(x) for |x|'],
      ["‖", "norm(x)"],
      ["! ~ ¬", '"not"'],
      ["=<", '"<="'],
      ["=>", '">="'],
      ["<>", '"!="'],
      // Between vectors it means either, so it cannot be guessed.
      ["· ⋅ ∙ •", '"*", or dot(a, b) for an inner product'],
      ["—", '"-"'],
      ["⁻ ² ³", 'the power with "^" and brackets'],
      ["√", "sqrt(x)"],
      ["½", "0.5"],
      ["%", 'mod(a, b) for a remainder, 0.05 for 5 %, and "#" before a comment'],
      ["//", '"/" to divide, and "#" before a comment'],
      ["@", "dot(a, b)"],
      ["'", "transpose(a) for a′; around a formula, only straight quotes count"],
      ['"', "no quotes here, or straight ones around the whole formula"],
      ["?", "if(condition, a, b)"],
      ["{ }", "round brackets"],
      [".", 'sqrt(x) for np.sqrt(x), and "*" for ".*"'],
      ["#", 'a comment after a space, outside quotes and outside a block that ">" or "|" begins'],
      [";", '"," between values, and nothing at the end of a formula'],
    ] as const
  ).flatMap(([symbols, advice]) => symbols.split(" ").map((symbol) => [symbol, advice])),
);

export const isName = (text: string): boolean => NAME.exec(text)?.[0] === text;

/** The tokens of `^n` or `^-n`, for a power in small raised figures. */
function raised(power: string, range: Range): Token[] {
  const digits = power.replace("⁻", "").normalize("NFKC");
  const symbols = power.startsWith("⁻") ? ["^", "-"] : ["^"];
  return [
    ...symbols.map((text): Token => ({ kind: "symbol", text, ...range })),
    { kind: "number", text: digits, ...range },
  ];
}

export function tokenize(formula: string, source: Source): Token[] {
  const comma = commaInNumber(formula);
  if (comma) throw source.mistake(COMMAS_SEPARATE, comma);
  const list = spacedList(formula);
  if (list) throw source.mistake(LIST_NEEDS_COMMAS, list);
  const tokens: Token[] = [];
  for (const match of plainText(formula).matchAll(TOKEN)) {
    const [text, number, name, power, , symbol] = match;
    const range = { start: match.index, end: match.index + text.length };
    if (number || name) tokens.push({ kind: number ? "number" : "name", text, ...range });
    else if (symbol) tokens.push({ kind: "symbol", text: SPELLINGS.get(text) ?? text, ...range });
    else if (power) tokens.push(...raised(power, range));
    else {
      const advice = INSTEAD.has(text) ? `Write ${INSTEAD.get(text)}.` : "Remove it.";
      const written = formula.slice(range.start, range.end);
      throw source.mistake(`${quoted(written)} has no meaning in a formula. ${advice}`, range);
    }
  }
  const end = tokens.at(-1)?.end ?? 0;
  return [...tokens, { kind: "end", text: "", start: end, end }];
}
