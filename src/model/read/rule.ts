/** A model whose formulas are parsed and whose names are in order. Nothing is evaluated yet. */
import type { Syntax } from "../../formula/syntax.ts";
import { listed, quoted, suggestion } from "../../formula/wording.ts";
import { ModelError } from "../error.ts";
import { MOST_MISTAKES } from "../limits.ts";
import type { Order } from "../step.ts";
import { constantFromFile, type ReadFile } from "../tables/from-file.ts";
import { tableSource, type TableSource } from "../tables/table-source.ts";
import { type Names, namesOf, spelling } from "./names.ts";
import { type Optimizer, optimizerOf } from "./optimizer.ts";
import type { ConstantOutline, Outline } from "./schema.ts";
import type { Site } from "./site.ts";
import { valueReader, type ValueReader } from "./value.ts";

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

export interface Rule {
  readonly site: Site;
  readonly names: Names;
  readonly constants: ReadonlyMap<string, Syntax>;
  readonly weights: ReadonlyMap<string, Declaration>;
  readonly state: ReadonlyMap<string, Declaration & { readonly next: Syntax }>;
  readonly data: ReadonlyMap<string, Syntax>;
  readonly noise: ReadonlyMap<string, Syntax>;
  readonly table?: TableSource;
  readonly order: Order;
  readonly lets: ReadonlyMap<string, Syntax>;
  readonly loss?: Syntax;
  readonly update?: ReadonlyMap<string, Syntax>;
  readonly batch: Syntax;
  readonly momentum: Syntax;
  readonly optimizer?: Optimizer;
  readonly rate: Syntax;
  readonly signRule: boolean;
  readonly targets: ReadonlyMap<string, Written>;
}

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
  const names = namesOf(outline, site, (at, reason) =>
    attempt(() => {
      throw at.mistake(reason, "key");
    }),
  );
  const readValue = valueReader(names);
  const formulas = readFormulas(
    outline,
    site,
    (value, at) => attempt(() => readValue(value, at)) ?? readValue(0, at),
    (entry, at) => attempt(() => constantFromFile(entry, at, readFile)) ?? 0,
  );
  const update = attempt(() => checkedUpdate(formulas, names, site));
  const optimizer = attempt(() => optimizerOf(outline, site, readValue));
  const table = attempt(
    () => outline.table && tableSource(outline.table, site.at("table"), readValue, readFile),
  );
  return mistakes.length > 0
    ? mistakes
    : {
        ...formulas,
        update,
        optimizer,
        momentum: (outline.momentum === undefined && optimizer?.parameters.momentum) || formulas.momentum,
        site,
        names,
        table,
        order: outline.table?.order ?? "random",
        signRule: outline.rule === "sign",
      };
}

function readFormulas(
  outline: Outline,
  site: Site,
  read: ValueReader,
  load: (entry: ConstantOutline, at: Site) => unknown,
) {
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
    constants: section("constants", outline.constants, (entry, at) =>
      read(typeof entry === "object" && "file" in entry ? load(entry, at) : entry, at),
    ),
    weights: section("weights", outline.weights, (entry, at): Declaration => {
      if (typeof entry === "object" && "start" in entry) return declaration(entry, at);
      return { site: at, start: read(entry, at), clip: false, restarts: [] };
    }),
    data: section("data", outline.data, read),
    noise: section("noise", outline.noise, read),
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

/** `update`, under the weights' own names. */
function checkedUpdate(
  { weights, loss, update }: Pick<Rule, "weights" | "loss" | "update">,
  names: Names,
  site: Site,
): Rule["update"] {
  const all = [...weights.keys()];
  if (all.length === 0) throw site.at("weights").mistake("a model needs a weight, as in { w: 0 }.");
  if (!update) {
    if (!loss) throw site.mistake('nothing moves the weights. Add "loss" or "update".');
    return undefined;
  }
  const spelt = spelling(names);
  const checked = new Map<string, Syntax>();
  for (const [key, syntax] of update) {
    const [name, at] = [spelt(key), site.at("update", key)];
    if (!weights.has(name))
      throw at.mistake(`${quoted(name)} is not a weight. ${suggestion(name, all, "weights")}`, "key");
    if (checked.has(name)) throw at.mistake(`${quoted(name)} is given twice. Remove one.`, "key");
    checked.set(name, syntax);
  }
  const missing = all.filter((name) => !checked.has(name));
  if (missing.length === 0) return checked;
  const advice = `It needs every weight; to hold one still, write "${missing[0]}: 0".`;
  throw site.at("update").mistake(`missing from "update": ${listed(missing)}. ${advice}`, "key");
}
