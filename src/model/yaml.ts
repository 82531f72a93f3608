/** A model's text → plain values, and the way back from a value to its place in the text. */
import type { Document, Node, Pair, Scalar, YAMLError } from "yaml";
import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import type { Range } from "../formula/syntax.ts";
import { quoted } from "../formula/wording.ts";
import { LONGEST_MODEL, MODEL_TOO_LONG } from "./limits.ts";
import type { Locator, Path, Place } from "./site.ts";
import { marked, mistakeAt, Site } from "./site.ts";

const QUOTE_IT = 'If this is a formula, or text with ":" in it, put all of it in quotes.';

const CAUSES: Partial<Record<YAMLError["code"], string>> = {
  TAB_AS_INDENT: "YAML does not indent with tabs. Use spaces.",
  MULTIPLE_DOCS: 'a file holds one model. Remove this "---" and what follows it.',
  RESOURCE_EXHAUSTION: "lists and formulas may be nested 200 deep at most.",
  TAG_RESOLVE_FAILED: 'a value cannot start with "!". To negate a condition, write "not".',
};

export function readYaml(source: string, file: string | undefined): { value: unknown; site: Site } {
  if (source.length > LONGEST_MODEL) throw mistakeAt({ label: file ?? "" }, MODEL_TOO_LONG);
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  // The library's own check for repeated keys takes quadratic time.
  const options = {
    lineCounter,
    prettyErrors: false,
    stringKeys: true,
    uniqueKeys: false,
    schema: "core",
    resolveKnownTags: false,
  };
  const document = parseDocument(text, options);
  const place = (range: Range) => placeIn(text, lineCounter, range, file);
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw mistakeAt(place({ start: error.pos[0], end: error.pos[1] }), causeOf(error));
  const slip = firstSlip(document, text);
  if (slip) throw mistakeAt(place(rangeOf(slip.node)), slip.reason);
  const locate: Locator = (path, part) => place(find(document, text, path, part));
  return { value: plainValue(document, place), site: new Site(locate) };
}

function causeOf({ code, message }: YAMLError): string {
  const advice = code === "BAD_INDENT" ? "Check the indentation and the brackets." : QUOTE_IT;
  return (
    CAUSES[code] ??
    `this is not valid YAML (${message.replace(/^./, (first) => first.toLowerCase())}). ${advice}`
  );
}

function plainValue(document: Document, place: (range: Range) => Place): unknown {
  try {
    return document.toJS();
  } catch (error) {
    // An alias that has no anchor, or that expands without bound.
    if (!(error instanceof ReferenceError)) throw error;
    throw mistakeAt(place({ start: 0, end: 0 }), `${error.message}.`);
  }
}

/** What YAML accepts but the writer cannot have meant. */
function firstSlip(document: Document, text: string): { node: Node; reason: string } | undefined {
  let slip: { node: Node; reason: string } | undefined;
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      const again = map.items.find(({ key }) => isScalar(key) && seen.size === seen.add(key.value).size);
      const key = again?.key as Scalar<string> | undefined;
      // A formula that was split at its commas can look like repeated keys.
      if (key && !key.value.endsWith(")"))
        slip ??= { node: key, reason: `${quoted(key.value)} is given twice. Remove one.` };
    },
    Scalar(_, node, ancestors) {
      const holder = ancestors.findLast(isCollection);
      if (!holder?.flow || node.type !== "PLAIN" || typeof node.value !== "string") return;
      const isOpen = node.value.split("(").length > node.value.split(")").length;
      if (!isOpen || !text.slice(rangeOf(node).end).trimStart().startsWith(",")) return;
      const reason = `inside { } or [ ], YAML ends a formula at its first comma. Put it in quotes: "${node.value.slice(0, 40)}, …)".`;
      slip ??= { node, reason };
    },
  });
  return slip;
}

function rangeOf(node: unknown): Range {
  const [start, end] = (isNode(node) && node.range) || [0, 0];
  return { start, end };
}

/** Where the path leads; or, if that key is missing, to the last key on the way. */
function find(document: Document, text: string, path: Path, part: Range | "key" | undefined): Range {
  let [key, node]: unknown[] = [undefined, document.contents];
  for (const step of path) {
    const holder = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(holder)
      ? holder.items.find((item: Pair) => isScalar(item.key) && item.key.value === step)
      : undefined;
    if (pair) [key, node] = [pair.key, pair.value];
    else if (isSeq(holder) && typeof step === "number") key = node = holder.items[step];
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

function placeIn(text: string, lines: LineCounter, range: Range, file: string | undefined): Place {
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
