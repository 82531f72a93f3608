/** The rows of a shuffle's last few steps, as formulas of independent draws. Those of one epoch all differ. */
import {
  add,
  binary,
  constant,
  div,
  mul,
  scalar,
  select,
  stack,
  sub,
  take,
  unary,
} from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { indices } from "../../numerics/arrays.ts";
import type { Epochs } from "../step.ts";

export type Shuffle = Pick<Epochs, "order" | "rows" | "period" | "row">;

/** A new draw of a whole number below `count`. */
type Drawer = (name: string, count: number) => Expr;

const quotient = (x: Expr, by: number) => unary("floor", div(x, scalar(by)));
const remainder = (x: Expr, by: number) => sub(x, mul(scalar(by), quotient(x, by)));

/** So many of the rows, without replacement. By Lehmer's code, each is drawn among those that the earlier ones have left. */
function dealt(length: number, rows: number, drawn: (k: number, count: number) => Expr): Expr {
  const digits = indices(length).map((k) => (rows - k > 1 ? drawn(k, rows - k) : scalar(0)));
  const places = constant(indices(length));
  return digits.reduceRight(
    (hand, digit, k) => add(hand, mul(binary("lt", scalar(k), places), binary("le", digit, hand))),
    stack(digits),
  );
}

/** The most steps that it takes to read so many rows. A short batch may come first. */
export function stepsFor(count: number, { rows, period, row }: Shuffle): number {
  const [batch = 1] = row.shape;
  const rest = count % rows;
  return period * Math.floor(count / rows) + (rest && Math.ceil((rest + period * batch - rows) / batch));
}

/** The value of `row` so many steps ago, up to `depth`. `position` is the number of batches that the present epoch has had. */
export function recentRows(
  { order, rows, period, row }: Shuffle,
  depth: number,
  position: Expr,
  drawn: Drawer,
): (ago: number) => Expr {
  const [batch = 1] = row.shape;
  // Only a short batch makes the distance between two rows depend on the position.
  const now = rows % batch === 0 ? scalar(0) : position;
  const placeOf = (ago: number, index: Expr) =>
    binary("min", add(mul(scalar(batch), remainder(sub(now, scalar(ago)), period)), index), scalar(rows - 1));
  const hands: Expr[] = [];

  /** The rows of an epoch are counted back from the latest of all, which no earlier epoch holds. */
  function inEpoch(epoch: number, ago: number): Expr {
    const later = Math.min(epoch, 1);
    const length = Math.min(rows, batch * (depth + 1) - later);
    hands[epoch] ??= dealt(length, rows, (k, count) => drawn(`${epoch}:${k}`, count));
    const latest = sub(placeOf(0, scalar(batch - 1)), scalar(later));
    const each = indices(batch).map((i) =>
      take(hands[epoch], remainder(sub(latest, placeOf(ago, scalar(i))), rows)),
    );
    return row.shape.length > 0 ? stack(each) : each[0];
  }

  return (ago) => {
    if (order === "shuffle-once") return inEpoch(0, ago);
    const [epochs, steps] = [Math.floor(ago / period), ago % period];
    if (steps === 0) return inEpoch(epochs, ago);
    return select(binary("lt", position, scalar(steps)), inEpoch(epochs + 1, ago), inEpoch(epochs, ago));
  };
}
