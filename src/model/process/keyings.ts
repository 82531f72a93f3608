/**
 * How a few whole numbers, the key, give a learner its own permutation of N rows.
 *
 * - Up to 8 rows, the key is one of all N! permutations, written as the digits of an octal number.
 * - Up to 12, it picks which half of the rows comes first, and the order of each half. That is exactly uniform too.
 * - Beyond that, place i has the row R[Q[P[i + a] + b] + c], with sums modulo N. The key is the offsets, and P and Q from a pool
 *   of random permutations with M numbers in all. R is fixed, and is applied to the table beforehand. Each place is exactly
 *   uniform. P leaves the law of a pair of places uneven, so that the variance of a sum is off by about 1/√M, and Q squares that.
 */
import { add, binary, mul, scalar, select, sub, take, unary, variable } from "../../formula/build.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { concatenated } from "../../numerics/arrays.ts";
import type { Parameter } from "../step.ts";
import { allDeals, allOrders, MOST_LISTED, poolOf } from "./permutations.ts";

/**
 * From so many rows on Q is left out, since each look-up out of order would miss the cache. The variance of a sum over k places
 * is then off by about √k / N, which the error of a run shows only after some N² walker-steps.
 */
const LONG_TABLE = 2 ** 18;
/** The lists of deals and halves for more rows would not stay in the cache: at 16 rows a step takes three times as long. */
const MOST_DEALT = 12;
/** A table is written out for every deal, which spares a look-up, if that takes at most so many numbers. */
const MOST_ARRANGED = 2 ** 17;

/** A part of a key: the sum of whole numbers, each drawn below its `count`, times their `unit`. */
interface Part {
  readonly variable: Variable;
  readonly terms: readonly { readonly count: number; readonly unit: number }[];
  /** If given, the part is the entry of these that the sum names. */
  readonly values?: Variable;
  /** Within an epoch. Default: it stays. */
  readonly next?: Expr;
}

interface Keying {
  readonly parts: readonly Part[];
  readonly parameters: readonly Parameter[];
  /** The rows of the table that `rowAt` reads, if not as they were written. */
  readonly arrangement?: Float64Array;
  /** The row at the place of the epoch that the step has reached, or at a later one of its batch. */
  readonly rowAt: (place: Expr) => Expr;
}

export const AS_WRITTEN: Keying = { parts: [], parameters: [], rowAt: (place) => place };

/** A row holds `width` numbers. */
export function keyingOf(rows: number, width: number, batch: number): Keying {
  if (rows === 1) return AS_WRITTEN;
  return rows <= MOST_LISTED
    ? inDigits(rows, batch)
    : rows <= MOST_DEALT
      ? inHalves(rows, width)
      : pooled(rows);
}

const listed = (name: string, values: Float64Array): Parameter => ({
  variable: variable(`epoch:${name}`, [values.length]),
  values,
});

/** The start of one of the permutations in a `list`, each of this `length`, plus an offset below `offsets`. */
function picking(name: string, list: Float64Array, length: number, offsets = 1): Part {
  const terms = [
    { count: list.length / length, unit: length },
    { count: offsets, unit: 1 },
  ];
  return { variable: variable(`epoch:${name}`), terms: terms.filter(({ count }) => count > 1) };
}

function inDigits(rows: number, batch: number): Keying {
  const all = allOrders(rows);
  const packed = new Float64Array(all.length / rows);
  all.forEach((row, k) => (packed[Math.floor(k / rows)] += row * 2 ** (3 * (k % rows))));
  const numbers = listed("numbers", packed);
  const part = { ...picking("digits", packed, 1), values: numbers.variable };
  const shifted = (x: Expr, by: Expr = scalar(1 / 8)) => unary("floor", mul(x, by));
  const lastDigit = (x: Expr) => sub(x, mul(scalar(8), shifted(x)));
  if (batch === 1) {
    // The digits rotate, so that the last one is always the next row.
    const row = lastDigit(part.variable);
    const next = add(shifted(part.variable), mul(row, scalar(2 ** (3 * (rows - 1)))));
    return { parts: [{ ...part, next }], parameters: [numbers], rowAt: () => row };
  }
  const shifts = listed(
    "shifts",
    new Float64Array(rows).map((_, place) => 2 ** (-3 * place)),
  );
  const rowAt = (place: Expr) => lastDigit(shifted(part.variable, take(shifts.variable, place)));
  return { parts: [part], parameters: [numbers, shifts], rowAt };
}

function inHalves(rows: number, width: number): Keying {
  const [all, half] = [allDeals(rows), rows >> 1];
  const [early, late] = [allOrders(half), allOrders(rows - half).map((place) => half + place)];
  const [deals, halves] = [listed("deals", all), listed("halves", concatenated([early, late]))];
  const parts = [
    picking("deal", all, rows),
    picking("early", early, half),
    picking("late", late, rows - half),
  ];
  const [deal, first, second] = parts.map((part) => part.variable);
  const startFor = (place: Expr) =>
    select(binary("lt", place, scalar(half)), first, add(second, scalar(early.length - half)));
  const entryAt = (place: Expr) => add(deal, take(halves.variable, add(startFor(place), place)));
  return all.length * width <= MOST_ARRANGED
    ? { parts, parameters: [halves], arrangement: all, rowAt: entryAt }
    : { parts, parameters: [deals, halves], rowAt: (place) => take(deals.variable, entryAt(place)) };
}

function pooled(rows: number): Keying {
  const pool = listed("pool", poolOf(rows));
  const length = Math.min(2 * rows, pool.values.length);
  const arrangement = pool.values.subarray(0, length);
  const rounds = (rows < LONG_TABLE ? ["inner", "outer"] : ["inner"]).map((name) =>
    picking(name, pool.values, length, rows),
  );
  const turn = picking("turn", arrangement, length, rows);
  const rotated = (place: Expr, { variable: key }: Part) => {
    if (length > rows) return add(key, place);
    const x = sub(place, key);
    return add(x, select(binary("lt", x, scalar(0)), scalar(rows), scalar(0)));
  };
  const rowAt = (place: Expr) =>
    rotated(
      rounds.reduce((x, key) => take(pool.variable, rotated(x, key)), place),
      turn,
    );
  return { parts: [...rounds, turn], parameters: [pool], arrangement, rowAt };
}
