/** A model's text → plain values. It is YAML 1.2 with the core schema, so `no` and `y` are text. */
import { type Document, isAlias, isScalar, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { Range } from "../../formula/syntax.ts";
import { quoted } from "../../formula/wording.ts";
import { LONGEST_MODEL, MODEL_TOO_LONG } from "../limits.ts";
import { find, placeIn, rangeOf } from "./places.ts";
import { type Locator, mistakeAt, Site } from "./site.ts";
import { checkCharacters, checkDepth, checkSlips, explain, type Refuse } from "./slips.ts";

const OPTIONS = {
  schema: "core",
  resolveKnownTags: false,
  stringKeys: true,
  prettyErrors: false,
  // The library's own check for repeated keys takes quadratic time.
  uniqueKeys: false,
};

export function readYaml(source: string, file: string | undefined): { value: unknown; site: Site } {
  if (source.length > LONGEST_MODEL) throw mistakeAt({ label: file ?? "" }, MODEL_TOO_LONG);
  const typed = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  // To YAML a no-break space is a letter, but one that is pasted from a web page stands for a space.
  const text = typed.replace(/(?! )\p{Zs}/gu, " ");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { ...OPTIONS, lineCounter });
  const place = (range: Range) => placeIn(text, lineCounter, range, file);
  const refuse: Refuse = (range, reason) => {
    throw mistakeAt(place(range), reason);
  };
  checkCharacters(text, refuse);
  const error = document.errors.at(0) ?? document.warnings.at(0);
  if (error) explain(error, text, refuse);
  checkSlips(document, text, refuse);
  expandAliases(document, refuse);
  if (typed !== text) restoreFileNames(document, typed);
  const locate: Locator = (path, part) => place(find(document, text, path, part));
  return { value: document.toJS(), site: new Site(locate) };
}

/** In a quoted name of a file, every kind of space is meant as it is. Each took one place in the text that was parsed. */
function restoreFileNames(document: Document, typed: string): void {
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || key.value !== "file" || !isScalar(value) || !value.type?.startsWith("QUOTE"))
        return;
      const { start, end } = rangeOf(value);
      value.value = parseDocument(typed.slice(start, end), OPTIONS).toJS();
    },
  });
}

/** Aliases, written out. The library only counts them, which lets a few long ones through and stops many short ones. */

const TOO_LONG =
  'with its aliases written out, a model may hold 1 MB at most. Name the value under "constants".';

/** Puts each alias's node in its place. */
function expandAliases(document: Document, refuse: Refuse): void {
  const anchors = new Map<string, Node>();
  const anchored = new Set<Node>();
  let latest: Range | undefined;
  let length = 0;
  visit(document, {
    // A node that takes an alias's place is visited again there.
    Node(_, node, ancestors) {
      if (isAlias(node)) {
        latest = rangeOf(node);
        const unknown = `no anchor comes before the alias ${quoted(`*${node.source}`)}. A formula cannot start with "*".`;
        return anchors.get(node.source) ?? refuse(latest, unknown);
      }
      if (node.anchor && !anchored.has(node)) anchors.set(node.anchor, node);
      if (node.anchor) anchored.add(node);
      length += 1 + (isScalar(node) ? (node.source?.length ?? 0) : 0);
      if (latest && length > LONGEST_MODEL) refuse(latest, TOO_LONG);
      if (latest) checkDepth(ancestors.length, latest, refuse);
      return undefined;
    },
  });
}
