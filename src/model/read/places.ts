/** The way back from a value to its place in a model's text. */
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type LineCounter,
  type Pair,
  type Scalar,
} from "yaml";
import type { Range } from "../../formula/syntax.ts";
import { marked, type Path, type Place } from "./site.ts";

export function rangeOf(node: unknown): Range {
  const [start, end] = (isNode(node) && node.range) || [0, 0];
  return { start, end };
}

/** Where the path leads; or, if that key is missing, to the last key on the way. */
export function find(document: Document, text: string, path: Path, part: Range | "key" | undefined): Range {
  let [key, node]: unknown[] = [undefined, document.contents];
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find((item: Pair) => isScalar(item.key) && item.key.value === step)
      : undefined;
    if (pair) [key, node] = [pair.key, pair.value];
    else if (isSeq(node) && typeof step === "number") key = node = node.items[step];
    else return rangeOf(key);
  }
  const isBlock = isCollection(node) && !node.flow;
  if (part === "key" || isBlock || !node || (isScalar(node) && node.value === null)) return rangeOf(key);
  return part && isScalar(node) ? withinScalar(node, text, part) : rangeOf(node);
}

/** A range of a scalar's value, in the text, where it may be quoted, indented or folded over lines. */
function withinScalar(node: Scalar, text: string, part: Range): Range {
  const whole = rangeOf(node);
  const value = String(node.value);
  const isBlock = node.type === "BLOCK_FOLDED" || node.type === "BLOCK_LITERAL";
  let next = isBlock ? text.indexOf("\n", whole.start) : whole.start + (node.type === "PLAIN" ? 0 : 1);
  let start = next;
  for (let i = 0; i < part.end; i++) {
    if (/\s/.test(value[i])) continue;
    next = text.indexOf(value[i], next) + 1;
    // An escape hid the character.
    if (next === 0 || next > whole.end) return whole;
    if (i === part.start) start = next - 1;
  }
  return { start, end: next };
}

export function placeIn(text: string, lines: LineCounter, range: Range, file: string | undefined): Place {
  // What is missing at the end of the text belongs to its last line.
  const start = Math.min(range.start, text.trimEnd().length);
  const { line, col: column } = lines.linePos(start);
  const written = text.slice(start - column + 1).split("\n", 1)[0];
  const length = Math.max(1, Math.min(range.end - start, written.length - column + 1));
  return {
    label: `${file ?? "model"}:${line}:${column}`,
    excerpt: marked(written, { start: column - 1, end: column - 1 + length }, String(line)),
    position: { ...(file !== undefined && { file }), line, column, length },
  };
}
