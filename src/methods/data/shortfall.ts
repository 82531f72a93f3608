/** How far a state is from meeting a condition. */
import { binary, neg, scalar, select, sub } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";

/** Negative where `condition` holds and positive where it does not; continuous, if it compares continuous formulas. */
export function shortfall(condition: Expr): Expr {
  switch (condition.op) {
    case "lt":
    case "le":
      return sub(condition.args[0], condition.args[1]);
    case "and":
      return binary("max", shortfall(condition.args[0]), shortfall(condition.args[1]));
    case "or":
      return binary("min", shortfall(condition.args[0]), shortfall(condition.args[1]));
    case "not":
      return neg(shortfall(condition.args[0]));
    default:
      return select(condition, scalar(-1), scalar(1));
  }
}
