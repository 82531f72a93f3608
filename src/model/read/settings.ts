/** Changes to a model for one question. */
import type { Syntax } from "../../formula/syntax.ts";
import { quoted, suggestion } from "../../formula/wording.ts";
import type { Order } from "../step.ts";
import { spelling } from "./names.ts";
import { type Declaration, type Rule, SOLE_TARGET } from "./rule.ts";
import { settingSuggestion } from "./schema.ts";
import { byPath, Site } from "./site.ts";
import { valueReader } from "./value.ts";

/** Changes to the model, for this call alone. */
export interface ModelOptions {
  /** Replaces constants, `rate`, `batch` or `momentum`, by a number or a formula. */
  set?: Readonly<Record<string, number | string>>;
  /** Replaces the starts of weights or state, whole (`w`) or in part (`w[0]`, `W[1]`). */
  start?: Readonly<Record<string, number | string>>;
  /** Replaces the model's targets by one condition. */
  target?: string;
  /** Replaces the order of the table's rows. */
  order?: Order;
}

export const SETTABLE = ["rate", "batch", "momentum"];

export const optionSite = (flag: string): Site => new Site(byPath(flag));

export function withSettings(
  rule: Rule,
  { set = {}, start = {}, target, order = rule.order }: ModelOptions,
): Rule {
  if (order !== "random" && !rule.table) {
    throw optionSite("--order").mistake(
      'this model has no "table", and so no rows to put in order. Distributions under "data" are drawn afresh for each exemplar.',
    );
  }
  const changed = Object.entries(start).reduce(
    withStart,
    Object.entries(set).reduce(withValue, { ...rule, order }),
  );
  if (target === undefined) return changed;
  const syntax = valueReader(rule.names)(target, optionSite("--target"));
  return { ...changed, targets: new Map([[SOLE_TARGET, { text: target, syntax }]]) };
}

function withValue(rule: Rule, [key, value]: [string, unknown]): Rule {
  const name = spelling(rule.names)(key);
  const read = (): Syntax => valueReader(rule.names)(value, optionSite("--set").at(name));
  // A constant called "batch" or "momentum" is the user's, and comes first.
  if (rule.constants.has(name)) return { ...rule, constants: new Map(rule.constants).set(name, read()) };
  if (SETTABLE.includes(name)) return { ...rule, [name]: read() };
  const advice =
    rule.weights.has(name) || rule.state.has(name)
      ? `To change where it starts, use --start ${name}=….`
      : name === "order" && rule.table
        ? "To change the order of the rows, use --order."
        : rule.optimizer && Object.hasOwn(rule.optimizer.parameters, name)
          ? `To change it, name a constant under "constants", and give that as the optimizer's ${quoted(name)}.`
          : settingSuggestion(name, [...rule.constants.keys(), ...SETTABLE], "names that can be set");
  throw optionSite("--set").mistake(`${quoted(name)} is not a constant of this model. ${advice}`);
}

function withStart(rule: Rule, [label, value]: [string, unknown]): Rule {
  const [, written = label, brackets = ""] =
    /^([^[]+)((?:\[\d+(?:,\d+)*\])*)$/.exec(label.replace(/\s/g, "")) ?? [];
  const name = spelling(rule.names)(written);
  const site = optionSite("--start").at(label);
  const restarted = <D extends Declaration>(declarations: ReadonlyMap<string, D>) => {
    const declaration = declarations.get(name)!;
    const restart = {
      subscripts: brackets.match(/\d+/g)?.map(Number) ?? [],
      start: valueReader(rule.names)(value, site),
      site,
    };
    return new Map(declarations).set(name, { ...declaration, restarts: [...declaration.restarts, restart] });
  };
  if (rule.weights.has(name)) return { ...rule, weights: restarted(rule.weights) };
  if (rule.state.has(name)) return { ...rule, state: restarted(rule.state) };
  const advice = rule.constants.has(name)
    ? `To change a constant, use --set ${name}=….`
    : suggestion(name, [...rule.weights.keys(), ...rule.state.keys()], "names that have a start");
  throw optionSite("--start").mistake(`${quoted(label)} is not a weight of this model. ${advice}`);
}
