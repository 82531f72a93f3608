/** Keys where a key may stand, and elsewhere functions and the model's own names. */
import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from "@codemirror/autocomplete";
import type { Vocabulary } from "weightspace";
import { NAME } from "./language.ts";

/** The keys that enclose the end of `before`, outermost first, by indentation and by braces. */
function pathTo(before: string): string[] {
  const lines = before.split("\n");
  const line = lines.pop()!;
  const indentOf = (text: string) => text.search(/\S|$/);
  const path: string[] = [];
  let indent = indentOf(line);
  for (const above of lines.toReversed()) {
    const key = /^\s*([^\s#:][^:]*):/.exec(above);
    if (!key || indentOf(above) >= indent) continue;
    path.unshift(key[1]);
    indent = indentOf(above);
  }
  for (const [, key] of line.matchAll(/([^\s:,{]+):\s*\{|\}/g)) {
    if (key) path.push(key);
    else path.pop();
  }
  return path;
}

function keysAt([outer, ...inner]: string[], { keys }: Vocabulary): string[] {
  if (outer === undefined) return keys.model;
  if (outer === "table") return inner.length === 0 ? keys.table : inner.length === 2 ? keys.column : [];
  if (outer === "optimizer") return keys.optimizer;
  if (inner.length !== 1) return [];
  if (outer === "constants") return keys.constant;
  return outer === "weights" ? keys.weight : outer === "state" ? keys.state : [];
}

/** The keys that name something, which are all those that are not the file's own. */
function ownNames(text: string, { keys }: Vocabulary): string[] {
  const known = new Set(Object.values(keys).flat());
  const names = Array.from(
    text.matchAll(new RegExp(`(?<=(?:^|[{,]) *)${NAME.source}(?=: )`, "gmu")),
    ([name]) => name,
  );
  return [...new Set(names)].filter((name) => !known.has(name));
}

function callOf({ name, parameters }: Vocabulary["functions"][number]): Completion {
  const fields = parameters.filter((parameter) => parameter !== "…").map((parameter) => `\${${parameter}}`);
  return snippetCompletion(`${name}(${fields.join(", ")})`, {
    label: name,
    detail: `(${parameters.join(", ")})`,
  });
}

function optionsAt(text: string, from: number, words: Vocabulary): Completion[] {
  const before = text.slice(0, from);
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const path = pathTo(before);
  const section = path.at(0) ?? /^(\w+):/.exec(line)?.[1];
  if (line.includes("#") || section === "name" || section === "description") return [];
  if (/^\s*$|\{\s*$|\{[^([]*([([].*[)\]])?[^([]*,\s*$/.test(line))
    return keysAt(path, words).map((key) => ({ label: key, apply: `${key}: ` }));
  const key = /(\w+):\s*$/.exec(line)?.[1];
  if (section === "optimizer" && (key === section || key === "name"))
    return words.choices.optimizer.map((label) => ({ label }));
  if (section === "table" && key === "order") return words.choices.order.map((label) => ({ label }));
  const mayDraw = ["data", "noise", "weights", "state"].includes(section ?? "");
  return [
    ...ownNames(text, words).map((label) => ({ label, boost: 1 })),
    ...Object.entries(words.reserved).map(([label, meaning]) => ({ label, detail: ` ${meaning}` })),
    ...[...(mayDraw ? words.distributions : []), ...words.functions].map(callOf),
  ];
}

export function completion(vocabulary: () => Promise<Vocabulary>) {
  let words: Vocabulary | undefined;
  return async (context: CompletionContext): Promise<CompletionResult | null> => {
    const word = context.matchBefore(/[\p{L}\p{M}\p{N}_]*/u)!;
    if (/^\d/.test(word.text) || (word.text === "" && !context.explicit)) return null;
    words ??= await vocabulary();
    const options = optionsAt(context.state.doc.toString(), word.from, words);
    return { from: word.from, options, validFor: new RegExp(`^${NAME.source}$`, "u") };
  };
}
