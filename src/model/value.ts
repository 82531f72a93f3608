/** A number, a formula or a list, as given → `Syntax`. */
import { DEEPEST_NESTING, parseFormula } from "../formula/parse.ts";
import type { Syntax } from "../formula/syntax.ts";
import type { Site } from "./site.ts";

export function readValue(value: unknown, site: Site, depth = 0): Syntax {
  if (typeof value === "string") return parseFormula(value, site.holding(value));
  if (typeof value === "number" && !Number.isNaN(value)) return { kind: "number", value, source: site };
  if (!Array.isArray(value)) throw site.mistake("expected a number, a formula or a list.");
  if (depth >= DEEPEST_NESTING) throw site.mistake(`lists may be nested ${DEEPEST_NESTING} deep at most.`);
  return {
    kind: "list",
    items: Array.from(value, (item, i) => readValue(item, site.at(i), depth + 1)),
    source: site,
  };
}
