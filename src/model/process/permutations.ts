/** The permutations that all learners share, and of which each one's own is made. They depend on their length alone. */
import { indices } from "../../numerics/arrays.ts";
import { greatestDivisor } from "../../numerics/finite-chain.ts";
import { randomWords } from "../../numerics/random.ts";
import { keepingRecentBy } from "../../numerics/work.ts";

/** Up to so many rows, the pool holds every permutation. */
export const MOST_LISTED = 8;
/** Up to so many rows, each member of a pool is the best of so many candidates. */
const BALANCED = { rows: 48, candidates: 4 };
/** The numbers in a pool, unless one member has more. More would be more uniform, and slower to read. */
const poolSize = (rows: number) => 2 ** (rows <= BALANCED.rows ? 15 : rows < 1000 ? 18 : 14);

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

/**
 * A key's offset and stride make all pairs of places alike whose distances have the same common divisor with N. What is left
 * is how often each such kind of pair has its rows at each distance. Each permutation that this fills in is the candidate
 * that keeps those counts, over the pool so far, closest to their means.
 */
function balancer(rows: number, choose: (below: number) => number): (places: Float64Array) => void {
  const divisors = indices(rows).map((distance) => greatestDivisor(rows, distance));
  const kinds = [...new Set(divisors.slice(1))];
  const kindOf = divisors.map((divisor) => kinds.indexOf(divisor));
  const sizes = kinds.map((kind) => divisors.filter((divisor) => divisor === kind).length);
  const distances = indices(rows >> 1).map((k) => (2 * (k + 1) === rows ? 1 : 2));
  const means = Float64Array.from(
    sizes.flatMap((a) => distances.map((b) => (rows * a * b) / (2 * (rows - 1)))),
  );
  const apart = (a: number, b: number) => Math.min(Math.abs(a - b), rows - Math.abs(a - b));
  let excess = means.map(() => 0);
  return (places) => {
    const tried = indices(BALANCED.candidates).map(() => {
      const [order, after] = [permute(new Float64Array(rows), choose), excess.map((x, k) => x - means[k])];
      for (let i = 0; i < rows; i++)
        for (let j = 0; j < i; j++) after[kindOf[i - j] * distances.length + apart(order[i], order[j]) - 1]++;
      return { order, after, misfit: after.reduce((sum, x, k) => sum + (x * x) / means[k], 0) };
    });
    const best = tried.reduce((a, b) => (b.misfit < a.misfit ? b : a));
    places.set(best.order);
    excess = best.after;
  };
}

/** Permutations of 0 … rows − 1, one after another. */
export const poolOf = keepingRecentBy(String, (rows: number): Float64Array => {
  let members = Math.max(1, Math.floor(poolSize(rows) / rows));
  if (rows <= MOST_LISTED) for (let m = (members = 1); m <= rows; m++) members *= m;
  const [pool, atRandom] = [new Float64Array(members * rows), randomChoices(rows)];
  const balanced = rows > MOST_LISTED && rows <= BALANCED.rows && balancer(rows, atRandom);
  for (let member = 0; member < members; member++) {
    let digits = member;
    const inTurn = (below: number) => {
      const digit = digits % below;
      digits = (digits - digit) / below;
      return digit;
    };
    const places = pool.subarray(member * rows, (member + 1) * rows);
    if (balanced) balanced(places);
    else permute(places, rows <= MOST_LISTED ? inTurn : atRandom);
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
