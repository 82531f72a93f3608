/** What YAML refuses, in a modeller's words; and what it accepts but the writer cannot have meant. */
import {
  type Document,
  isCollection,
  isPair,
  isScalar,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { DEEPEST_NESTING } from "../../formula/parse.ts";
import type { Range } from "../../formula/syntax.ts";
import { commaInNumber, COMMAS_SEPARATE } from "../../formula/typography.ts";
import { quoted } from "../../formula/wording.ts";
import { rangeOf } from "./places.ts";

export type Refuse = (range: Range, reason: string) => never;

const QUOTE_IT = 'If this is a formula, or text with ":" in it, put all of it in quotes.';
const CONTINUED =
  "if a formula goes on here, indent this line further than its key, and put no comment in the middle.";
const NO_TABS = "YAML does not indent with tabs. Use spaces.";
const NO_TAGS = 'a value cannot start with "!". To negate a condition, write "not".';
const TOO_DEEP = `lists and formulas may be nested ${DEEPEST_NESTING} deep at most.`;
/** The document, and the maps and pairs that lead to a value such as `state.m.start`. */
const ABOVE_A_VALUE = 7;

const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: NO_TABS,
  MULTIPLE_DOCS: 'a file holds one model. Remove this "---" and what follows it.',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAG_RESOLVE_FAILED: NO_TAGS,
  BAD_DQ_ESCAPE: 'inside double quotes, "\\" starts an escape. In a path, write "/" between the folders.',
};

/** Lines that YAML blames on something else. */
const CULPRITS: readonly [RegExp, string][] = [
  [/^```.*/m, "this is the fence of a block of code. Remove the line."],
  [/^\t+(?=[^\s#])/m, NO_TABS],
  [/^ *\w+:[^\s:]/m, 'a key needs a space after its ":".'],
  [/^ *\w+：/m, 'this is a full-width colon. Write ":" and a space.'],
  [/^ *\w+ *= *\S/m, 'a key and its value are joined by ": ", not by "=".'],
  [/[\u2028\u2029]/, "this is a word processor's line break, which YAML does not know. Start a new line."],
  [/^ *[-+*/] .*/m, CONTINUED],
  [/^\{\\rtf/m, "this is rich text. Save the file as plain text."],
  [/^[^\s#:'"[\]{}-][^:\n]*$/m, 'this line has no key with a ":". A title or a comment starts with "#".'],
];

const rangeOfMatch = ({ index, 0: text }: RegExpExecArray): Range => ({
  start: index,
  end: index + text.length,
});

/** YAML 1.2, section 5.1. The library lets them pass. */
export function checkCharacters(text: string, refuse: Refuse): void {
  const control = /[^\P{Cc}\t\n\u007F-\u009F]/u.exec(text);
  if (!control) return;
  const reason = `YAML allows no control character such as ${quoted(control[0])}. Save the file as plain UTF-8 text.`;
  refuse(rangeOfMatch(control), reason);
}

export function explain(
  { code, message, pos: [start, end] }: YAMLError,
  text: string,
  refuse: Refuse,
): never {
  const known = CAUSES[code];
  if (known) refuse({ start, end }, known);
  const from = text.lastIndexOf("\n", start - 1) + 1;
  const lines = text.slice(from, end + text.slice(end).search(/$/m));
  for (const [pattern, reason] of CULPRITS) {
    const match = pattern.exec(lines);
    if (match) refuse({ start: from + match.index, end: from + rangeOfMatch(match).end }, reason);
  }
  // YAML blames the value above a key that is indented too far.
  const stray = code === "BLOCK_AS_IMPLICIT_KEY" && /^[^:\n]*\n\s*\w+(?=:\s)/.exec(text.slice(start));
  if (stray) {
    const reason =
      "the key in the next line is indented further than this one, which has a value already. Line them up.";
    refuse({ start, end }, reason);
  }
  const advice = code === "BAD_INDENT" ? "Check the indentation and the brackets." : QUOTE_IT;
  const cause = message.replace(/^./, (first) => first.toLowerCase());
  return refuse({ start, end }, `this is not valid YAML (${cause}). ${advice}`);
}

export function checkDepth(ancestors: number, at: Range, refuse: Refuse): void {
  if (ancestors > ABOVE_A_VALUE + DEEPEST_NESTING) refuse(at, TOO_DEEP);
}

export function checkSlips(document: Document, text: string, refuse: Refuse): void {
  visit(document, {
    Map: (_, map) => checkKeys(map, text, refuse),
    Seq(_, list, ancestors) {
      checkDepth(ancestors.length, rangeOf(list), refuse);
      checkNumbers(list, text, refuse);
      checkMinus(list, ancestors, refuse);
    },
    Scalar(_, node, ancestors) {
      // A lone "!" is a tag, which YAML would drop.
      if (node.tag === "!") refuse(rangeOf(node), NO_TAGS);
      if (ancestors.findLast(isCollection)?.flow) checkWhole(node, text, refuse);
    },
  });
}

function checkKeys(map: YAMLMap, text: string, refuse: Refuse): void {
  const seen = new Set<unknown>();
  for (const { key, value } of map.items) {
    if (!isScalar<string>(key)) continue;
    const { start, end } = rangeOf(key);
    // What follows a comma in a formula or a number looks like a key with no value.
    const isPiece = map.flow && value === null;
    if (
      isPiece &&
      /^\d,\d+$/.test(text.slice(start - 2, end)) &&
      !text.slice(rangeOf(map).start, start).includes("(")
    )
      refuse({ start: start - 2, end }, COMMAS_SEPARATE);
    if (seen.has(key.value) && !isPiece)
      refuse({ start, end }, `${quoted(key.value)} is given twice. Remove one.`);
    seen.add(key.value);
  }
}

function checkNumbers(list: YAMLSeq, text: string, refuse: Refuse): void {
  if (!list.flow || !list.items.every((item) => isScalar(item) && item.type === "PLAIN")) return;
  const { start, end } = rangeOf(list);
  const comma = commaInNumber(
    text.slice(start, end).replace(/\s#.*/g, (comment) => "#".repeat(comment.length)),
  );
  if (comma) refuse({ start: start + comma.start, end: start + comma.end }, COMMAS_SEPARATE);
}

/** A formula that starts with "- " on a line of its own is a list of one to YAML, and would lose its sign. */
function checkMinus(list: YAMLSeq, ancestors: readonly unknown[], refuse: Refuse): void {
  const [item] = list.items;
  if (list.flow || list.items.length !== 1 || !isPair(ancestors.at(-1))) return;
  if (!isScalar(item) || item.type !== "PLAIN" || typeof item.value !== "string") return;
  const keys = ancestors.filter(isPair).map(({ key }) => String(key));
  if (keys[0] !== "let" && keys[0] !== "update" && !(keys[0] === "state" && keys[2] === "next")) return;
  const { start } = rangeOf(list);
  refuse(
    { start, end: start + 1 },
    'to YAML, "- " begins a list. For a minus sign, leave out the space; for a list of one, write it in [ ].',
  );
}

/** Inside `{ }` or `[ ]`, a comma ends a value that has no quotes. */
function checkWhole(node: Scalar, text: string, refuse: Refuse): void {
  const { type, value } = node;
  if (type !== "PLAIN" || typeof value !== "string") return;
  const range = rangeOf(node);
  const isOpen = value.split("(").length > value.split(")").length;
  if (!isOpen || !text.slice(range.end).trimStart().startsWith(",")) return;
  const bare = value.replace(/^[“‘„]/, "");
  const advice = `Put it in ${bare === value ? "quotes" : "straight quotes, not curly ones"}: "${bare.slice(0, 40)}, …)".`;
  const list = value.startsWith("(") ? " A list has square brackets." : "";
  refuse(range, `inside { } or [ ], YAML ends a formula at its first comma. ${advice}${list}`);
}
