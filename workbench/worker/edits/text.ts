/** Changes to a model's text that leave the rest of it as it was written. */
import { Document, isCollection, isMap, isNode, isScalar, parseDocument, stringify, visit } from "yaml";
import { keysOf } from "../../files.ts";

export type Path = (string | number)[];

/** These stand at the top of a model, where they are added. */
const HEADINGS = ["name", "description"];

function entryOf(key: string, value: unknown): string {
  const document = new Document({ [key]: value });
  visit(document, { Seq: (_, list) => void (list.flow = true) });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** With `key` replaced or added; without a `value`, removed. The text is a map. */
export function withKey(text: string, key: string, value: unknown): string {
  const { contents } = parseDocument(text);
  if (!isMap(contents) || contents.flow) return stringify({ ...keysOf(text), [key]: value });
  const entry = value === undefined ? "" : entryOf(key, value);
  const pair = contents.items.find((item) => isScalar(item.key) && item.key.value === key);
  const top = contents.items.find((item) => !isScalar(item.key) || item.key.value !== "name")?.key.range[0];
  if (!pair && HEADINGS.includes(key)) return text.slice(0, top) + entry + text.slice(top ?? text.length);
  if (!pair) return `${text.trimEnd()}\n${entry}`;
  const [from, to] = [pair.key.range[0], (isNode(pair.value) ? pair.value : pair.key).range[2]];
  return text.slice(0, from) + entry + text.slice(to).replace(/^(?<!\n)\n/, "");
}

/** With the value at `path` replaced, and written on one line. One that an alias stands for is left as it is. */
export function withValue(text: string, path: Path, value: unknown): string {
  const document = parseDocument(text);
  const [node, parent] = [document.getIn(path, true), document.getIn(path.slice(0, -1), true)];
  if (!isNode(node)) return text;
  const options = { collectionStyle: "flow", lineWidth: 0, blockQuote: false } as const;
  const needsQuotes = typeof value === "string" && isCollection(parent) && parent.flow;
  const written = needsQuotes ? JSON.stringify(value) : stringify(value, options).trimEnd();
  const [from, to] = node.range!;
  return text.slice(0, from) + written + (text[to - 1] === "\n" ? "\n" : "") + text.slice(to);
}
