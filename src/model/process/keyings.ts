/**
 * How a few whole numbers, the key, give a learner its own permutation of N rows.
 *
 * - Up to 8 rows, the key is one of all N! permutations, written as the digits of an octal number.
 * - Up to 12, it picks which half of the rows comes first, and the order of each half. That is exactly uniform too.
 * - Beyond that, place i has the row R[Q[P[i + a] + b] + c], where each permutation repeats. The key is the offsets, and P and Q from a pool
 *   of random permutations with M numbers in all. R is fixed, and is applied to the table beforehand. Each place is exactly
 *   uniform. P leaves the law of a pair of places uneven, so that the variance of a sum is off by about 1/√M, and Q squares that.
 * - A long table that is read one row a step goes through R by a random stride, modulo a prime just above N, and passes over
 *   what lies beyond the rows. That needs no look-up. Modulo N itself, alternate places would keep to one half of the rows.
 */
import { add, binary, mul, scalar, select, sub, take, unary, variable } from "../../formula/build.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { concatenated, primeFrom } from "../../numerics/arrays.ts";
import type { Parameter } from "../step.ts";
import { allDeals, allOrders, MOST_LISTED, poolOf } from "./permutations.ts";

/**
 * From so many rows on Q is left out, since each look-up out of order would miss the cache. The variance of a sum over k places
 * is then off by about 2√k / N, which the error of a run shows only after some N² / 4 walker-steps. Strides are about as good.
 */
const LONG_TABLE = 2 ** 18;
/** The largest prime that f32 counts to. */
const LARGEST_MODULUS = 2 ** 24 - 3;
/** The lists of deals and halves for more rows would not stay in the cache: at 16 rows a step takes three times as long. */
const MOST_DEALT = 12;
/** A table is written out for every deal, which spares a look-up, if that takes at most so many numbers. */
const MOST_ARRANGED = 2 ** 17;

/** The offsets c. Each lengthens the table by a row, so a long table has fewer of them than rows. */
const TURNS = { least: 256, share: 1 / 4 };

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
  /** The row at a place of the epoch, which has this `index` in the step's batch. */
  readonly rowAt: (place: Expr, index: Expr) => Expr;
}

interface Reading {
  readonly batch: number;
  /** Whether the step ends an epoch. */
  readonly isLast: Expr;
  /** Whether each epoch has a key of its own. */
  readonly isRenewed: boolean;
}

export const AS_WRITTEN: Keying = { parts: [], parameters: [], rowAt: (place) => place };

/** A row holds `width` numbers. */
export function keyingOf(rows: number, width: number, reading: Reading): Keying {
  if (rows === 1) return AS_WRITTEN;
  if (rows <= MOST_LISTED) return inDigits(rows, reading);
  if (rows <= MOST_DEALT) return inHalves(rows, width);
  return rows >= LONG_TABLE && rows <= LARGEST_MODULUS && reading.batch === 1 ? strided(rows) : pooled(rows);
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

function inDigits(rows: number, { batch, isLast, isRenewed }: Reading): Keying {
  const all = allOrders(rows);
  const packed = new Float64Array(all.length / rows);
  all.forEach((row, k) => (packed[Math.floor(k / rows)] += row * 8 ** (k % rows)));
  const numbers = listed("numbers", packed);
  const part = { ...picking("digits", packed, 1), values: numbers.variable };
  const without = (x: Expr, digits: number) => unary("floor", mul(x, scalar(8 ** -digits)));
  const last = (x: Expr, digits: number) => sub(x, mul(scalar(8 ** digits), without(x, digits)));
  // The last digits are always the next rows. Where the key serves again, those that are spent come round to the front.
  const after = (taken: number) => {
    const rest = without(part.variable, taken);
    return isRenewed ? rest : add(rest, mul(last(part.variable, taken), scalar(8 ** (rows - taken))));
  };
  const next =
    isRenewed || rows % batch === 0
      ? after(batch)
      : select(isLast, after(rows % batch), after(Math.min(batch, rows)));
  const parts = [{ ...part, next }];
  if (batch === 1) return { parts, parameters: [numbers], rowAt: () => last(part.variable, 1) };
  // A product brings any digit to one place. It may overflow a word of 32 bits, but only ahead of that digit.
  const lifts = listed(
    "lifts",
    new Float64Array(batch).map((_, index) => 8 ** Math.max(0, rows - 1 - index)),
  );
  const rowAt = (_: Expr, index: Expr) =>
    last(without(mul(part.variable, take(lifts.variable, index)), rows - 1), 1);
  return { parts, parameters: [numbers, lifts], rowAt };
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
  const rounds = (rows < LONG_TABLE ? ["inner", "outer"] : ["inner"]).map((name) =>
    picking(name, pool.values, 2 * rows, rows),
  );
  const turns = Math.min(rows, Math.max(TURNS.least, Math.floor(TURNS.share * rows)));
  const arrangement = pool.values.subarray(0, rows + turns);
  const turn = picking("turn", arrangement, arrangement.length, turns);
  const rowAt = (place: Expr) =>
    add(
      turn.variable,
      rounds.reduce((x, key) => take(pool.variable, add(key.variable, x)), place),
    );
  return { parts: [...rounds, turn], parameters: [pool], arrangement, rowAt };
}

function strided(rows: number): Keying {
  const modulus = primeFrom(rows);
  // With strides that are longer than the gap either way, no two places in a row lie in it.
  const gap = modulus - rows;
  const below = (name: string, count: number): Part => ({
    variable: variable(`epoch:${name}`),
    terms: [{ count, unit: 1 }],
  });
  const [excess, at] = [below("stride", modulus - 2 * gap - 1), below("at", rows)];
  const stride = add(excess.variable, scalar(gap + 1));
  // Counted downwards, so that no number exceeds the modulus.
  const after = (x: Expr) => add(x, sub(select(binary("lt", x, stride), scalar(modulus), scalar(0)), stride));
  const once = after(at.variable);
  const next = select(binary("lt", once, scalar(rows)), once, after(once));
  const arrangement = poolOf(rows).subarray(0, rows);
  return { parts: [excess, { ...at, next }], parameters: [], arrangement, rowAt: () => at.variable };
}
