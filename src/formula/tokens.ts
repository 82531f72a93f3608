import type { Range, Source } from "./syntax.ts";
import { quoted } from "./wording.ts";

export interface Token extends Range {
  readonly kind: "number" | "name" | "symbol" | "end";
  readonly text: string;
}

const NAME = /[\p{L}_][\p{L}\p{M}\p{Nd}_₀-₉]*/u;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/;
const SYMBOL = /\*\*|[<>=!]=|[-+*/^<>()[\],:]/;
const TOKEN = new RegExp(
  `(${NUMBER.source})|(${NAME.source})|(=[<>]|<>|&&|\\|\\|)|(${SYMBOL.source})|\\S`,
  "gu",
);

/** What people bring from other languages and from print, and what it is here. */
const INSTEAD = new Map<string, string>(
  (
    [
      ["=", '"==" to compare'],
      ["& && ∧", '"and"'],
      ["|| ∨", '"or"'],
      ["|", '"or", or abs(x) for |x|'],
      ["! ~ ¬", '"not"'],
      ["=< ≤", '"<="'],
      ["=> ≥", '">="'],
      ["<> ≠", '"!="'],
      ["× · ⋅", '"*"'],
      ["÷", '"/"'],
      ["− – —", '"-"'],
      ["²", '"^2"'],
      ["³", '"^3"'],
      ["√", "sqrt(x)"],
      ["@", "dot(a, b)"],
      ["'", "transpose(a)"],
      ["?", "if(condition, a, b)"],
      ["{ }", "round brackets"],
      [";", '"," between arguments'],
    ] as const
  ).flatMap(([symbols, advice]) => symbols.split(" ").map((symbol) => [symbol, advice])),
);

export const isName = (text: string): boolean => NAME.exec(text)?.[0] === text;

export function tokenize(formula: string, source: Source): Token[] {
  const tokens = Array.from(formula.matchAll(TOKEN), (match): Token => {
    const [text, number, name, , symbol] = match;
    const range = { start: match.index, end: match.index + text.length };
    if (number) return { kind: "number", text, ...range };
    if (name) return { kind: "name", text, ...range };
    if (symbol) return { kind: "symbol", text: text === "**" ? "^" : text, ...range };
    const advice = INSTEAD.has(text) ? `Write ${INSTEAD.get(text)}.` : "Remove it.";
    throw source.mistake(`${quoted(text)} has no meaning in a formula. ${advice}`, range);
  });
  const end = tokens.at(-1)?.end ?? 0;
  return [...tokens, { kind: "end", text: "", start: end, end }];
}
