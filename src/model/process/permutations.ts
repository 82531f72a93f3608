/** The permutations that all learners share, and of which each one's own is made. They depend on their length alone. */
import { randomWords } from "../../numerics/random.ts";
import { keepingRecentBy } from "../../numerics/work.ts";

/** Up to so many rows, the pool holds every permutation. */
export const MOST_LISTED = 8;
/** The numbers in a pool of longer ones, unless one alone has more. */
const POOL = 2 ** 18;

/** By Fisher and Yates's method: `choose(m)` gives a whole number below m. */
function permute(places: Float64Array, choose: (below: number) => number): Float64Array {
  for (let i = 0; i < places.length; i++) {
    const j = choose(i + 1);
    places[i] = places[j];
    places[j] = i;
  }
  return places;
}

function randomChoices(seed: number): (below: number) => number {
  const word = randomWords(seed);
  return (below) => Math.floor(((word() + word() / 2 ** 32) / 2 ** 32) * below) % below;
}

/** Permutations of 0 … rows − 1, one after another. */
export const poolOf = keepingRecentBy(String, (rows: number): Float64Array => {
  let members = Math.max(1, Math.floor(POOL / rows));
  if (rows <= MOST_LISTED) for (let m = (members = 1); m <= rows; m++) members *= m;
  const [pool, atRandom] = [new Float64Array(members * rows), randomChoices(rows)];
  for (let member = 0; member < members; member++) {
    let digits = member;
    const inTurn = (below: number) => {
      const digit = digits % below;
      digits = (digits - digit) / below;
      return digit;
    };
    permute(pool.subarray(member * rows, (member + 1) * rows), rows <= MOST_LISTED ? inTurn : atRandom);
  }
  return pool;
});

const mixedColumns = new WeakMap<Float64Array, Float64Array>();

/** A column with its rows in a fixed random order, which is the same for every column of that length. */
export function mixed(column: Float64Array, rows: number): Float64Array {
  if (!mixedColumns.has(column)) {
    const [order, width] = [permute(new Float64Array(rows), randomChoices(0)), column.length / rows];
    const values = new Float64Array(column.length);
    for (let row = 0; row < rows; row++)
      for (let i = 0; i < width; i++) values[row * width + i] = column[order[row] * width + i];
    mixedColumns.set(column, values);
  }
  return mixedColumns.get(column)!;
}
