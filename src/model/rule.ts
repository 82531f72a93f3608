/** A model whose formulas are parsed and whose names are in order. Nothing is evaluated yet. */
import type { Syntax } from "../formula/syntax.ts";
import { isName } from "../formula/tokens.ts";
import { listed, quoted, suggestion } from "../formula/wording.ts";
import { ModelError } from "./error.ts";
import { MOST_MISTAKES } from "./limits.ts";
import type { Outline } from "./schema.ts";
import type { Site } from "./site.ts";
import type { ReadFile, TableSource } from "./table-source.ts";
import { tableSource } from "./table-source.ts";
import { readValue } from "./value.ts";

/** A weight, or a variable of `state`. */
export interface Declaration {
  readonly site: Site;
  readonly start: Syntax;
  readonly size?: Syntax;
  readonly range?: Syntax;
  readonly clip: boolean;
  /** Starts from the options, in order: for all of the variable if `subscripts` is empty. */
  readonly restarts: readonly {
    readonly subscripts: readonly number[];
    readonly start: Syntax;
    readonly site: Site;
  }[];
}

/** A formula whose text a result shows. */
export interface Written {
  readonly text: string;
  readonly syntax: Syntax;
}

export type NameKind = "a constant" | "a weight" | "data" | "state" | 'defined under "let"';

export interface Rule {
  readonly site: Site;
  readonly names: ReadonlyMap<string, NameKind>;
  readonly constants: ReadonlyMap<string, Syntax>;
  readonly weights: ReadonlyMap<string, Declaration>;
  readonly state: ReadonlyMap<string, Declaration & { readonly next: Syntax }>;
  readonly data: ReadonlyMap<string, Syntax>;
  readonly table?: TableSource;
  readonly lets: ReadonlyMap<string, Syntax>;
  readonly loss?: Syntax;
  readonly update?: ReadonlyMap<string, Syntax>;
  readonly batch: Syntax;
  readonly momentum: Syntax;
  readonly rate: Syntax;
  readonly signRule: boolean;
  readonly targets: ReadonlyMap<string, Written>;
}

export const RESERVED: ReadonlyMap<string, string> = new Map([
  ["n", "the number of the step"],
  ["rate", "the learning rate"],
  ["cost", "the mean of the loss"],
  ["pi", "the number π"],
]);

/** The name of a target that has none. */
export const SOLE_TARGET = "target";

/** The rule, or else all that is wrong with its names and with the way its formulas are written. */
export function ruleOf(outline: Outline, site: Site, readFile: ReadFile | undefined): Rule | ModelError[] {
  const mistakes: ModelError[] = [];
  const attempt = <T>(read: () => T): T | undefined => {
    try {
      return mistakes.length < MOST_MISTAKES ? read() : undefined;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      mistakes.push(error);
      return undefined;
    }
  };
  const read: Reader = (value, at) => attempt(() => readValue(value, at)) ?? readValue(0, at);
  const formulas = readFormulas(outline, site, read);
  const names = namesOf(outline, site, (at, reason) =>
    attempt(() => {
      throw at.mistake(reason, "key");
    }),
  );
  attempt(() => checkUpdate(outline, site));
  const table = attempt(() => outline.table && tableSource(outline.table, site.at("table"), readFile));
  return mistakes.length > 0
    ? mistakes
    : { ...formulas, site, names, table, signRule: outline.rule === "sign" };
}

type Reader = (value: unknown, site: Site) => Syntax;

function readFormulas(outline: Outline, site: Site, read: Reader) {
  const section = <T, R>(
    key: string,
    entries: Map<string, T> | null | undefined,
    make: (entry: T, at: Site) => R,
  ) => new Map(Array.from(entries ?? [], ([name, entry]) => [name, make(entry, site.at(key, name))]));
  const declaration = (
    entry: { start: unknown; size?: unknown; range?: unknown; clip?: boolean },
    at: Site,
  ) => ({
    site: at,
    start: read(entry.start, at.at("start")),
    size: entry.size === undefined ? undefined : read(entry.size, at.at("size")),
    range: entry.range === undefined ? undefined : read(entry.range, at.at("range")),
    clip: entry.clip ?? false,
    restarts: [],
  });
  const written = (text: string, at: Site) => ({ text, syntax: read(text, at) });
  return {
    constants: section("constants", outline.constants, read),
    weights: section("weights", outline.weights, (entry, at): Declaration => {
      if (typeof entry === "object" && "start" in entry) return declaration(entry, at);
      return { site: at, start: read(entry, at), clip: false, restarts: [] };
    }),
    data: section("data", outline.data, read),
    state: section("state", outline.state, (entry, at) => ({
      ...declaration(entry, at),
      next: read(entry.next, at.at("next")),
    })),
    lets: section("let", outline.let, read),
    loss: outline.loss === undefined ? undefined : read(outline.loss, site.at("loss")),
    update: outline.update && section("update", outline.update, read),
    batch: read(outline.batch ?? 1, site.at("batch")),
    momentum: read(outline.momentum ?? 0, site.at("momentum")),
    rate: read(outline.rate, site.at("rate")),
    targets:
      typeof outline.target === "string"
        ? new Map([[SOLE_TARGET, written(outline.target, site.at("target"))]])
        : section("target", outline.target, written),
  };
}

function namesOf(
  outline: Outline,
  site: Site,
  refuse: (key: Site, reason: string) => void,
): Map<string, NameKind> {
  const names = new Map<string, NameKind>();
  const define = (kind: NameKind, entries: Map<string, unknown> | string[] | null | undefined, at: Site) => {
    for (const [key, entry] of entries?.entries() ?? []) {
      const name = typeof key === "string" ? key : (entry as string);
      const fault = faultOf(name, names.get(name));
      if (fault) refuse(at.at(key), `${quoted(name)} ${fault}`);
      else names.set(name, kind);
    }
  };
  define("a constant", outline.constants, site.at("constants"));
  define("a weight", outline.weights, site.at("weights"));
  define("data", outline.data, site.at("data"));
  define("data", outline.table?.columns, site.at("table", "columns"));
  define("state", outline.state, site.at("state"));
  define('defined under "let"', outline.let, site.at("let"));
  // Objects put whole-number keys first, which would change the target that wins.
  for (const name of typeof outline.target === "object" ? outline.target.keys() : []) {
    if (/^\d*$/.test(name)) refuse(site.at("target", name), "a target's name needs a letter.");
  }
  return names;
}

function faultOf(name: string, earlier: NameKind | undefined): string | undefined {
  if (!isName(name)) return 'cannot be a name. Use letters, digits and "_", with no digit first.';
  if (RESERVED.has(name)) return `is reserved for ${RESERVED.get(name)}. Choose another name.`;
  return earlier && `is already ${earlier}. A name is defined once: rename one of the two.`;
}

function checkUpdate({ weights, loss, update }: Outline, site: Site): void {
  const names = [...weights.keys()];
  if (names.length === 0) throw site.at("weights").mistake("a model needs a weight, as in { w: 0 }.");
  if (!update) {
    if (loss === undefined) throw site.mistake('nothing moves the weights. Add "loss" or "update".');
    return;
  }
  for (const name of update.keys()) {
    if (weights.has(name)) continue;
    throw site
      .at("update", name)
      .mistake(`${quoted(name)} is not a weight. ${suggestion(name, names, "weights")}`, "key");
  }
  const missing = names.filter((name) => !update.has(name));
  if (missing.length > 0) {
    const advice = `It needs every weight; to hold one still, write "${missing[0]}: 0".`;
    throw site.at("update").mistake(`missing from "update": ${listed(missing)}. ${advice}`, "key");
  }
}
