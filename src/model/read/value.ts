/** A number, a formula or a list, as given → `Syntax`. */
import { DEEPEST_NESTING, parseFormula } from "../../formula/parse.ts";
import type { Syntax } from "../../formula/syntax.ts";
import { LIST_NEEDS_COMMAS, spacedList } from "../../formula/typography.ts";
import { withCommas } from "../../formula/wording.ts";
import { MOST_ITEMS } from "../limits.ts";
import { type Names, spelling } from "./names.ts";
import type { Site } from "./site.ts";

export type ValueReader = (value: unknown, site: Site) => Syntax;

/** It counts the items of all the lists that it reads, as an object may hold one list many times over. */
export function valueReader(names: Names): ValueReader {
  const spelt = spelling(names);
  let items = 0;
  const read = (value: unknown, site: Site, depth: number): Syntax => {
    if (typeof value === "string") return parseFormula(value, site.holding(value), spelt);
    if (typeof value === "number" && !Number.isNaN(value)) return { kind: "number", value, source: site };
    if (!Array.isArray(value)) throw site.mistake("expected a number, a formula or a list.");
    if (depth >= DEEPEST_NESTING) throw site.mistake(`lists may be nested ${DEEPEST_NESTING} deep at most.`);
    // YAML has taken the brackets off.
    if (value.length === 1 && typeof value[0] === "string" && spacedList(`[${value[0]}]`))
      throw site.mistake(LIST_NEEDS_COMMAS);
    items += value.length;
    if (items > MOST_ITEMS) {
      const advice = "Pass large data as a table's columns.";
      throw site.mistake(`a model's lists may hold ${withCommas(MOST_ITEMS)} items at most. ${advice}`);
    }
    const inner = Array.from(value, (item, i) => read(item, site.at(i), depth + 1));
    return { kind: "list", items: inner, source: site };
  };
  return (value, site) => read(value, site, 0);
}
