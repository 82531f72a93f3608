/** The permutations that all learners share, and of which each one's own is made. They depend on their length alone. */
import { indices, total } from "../../numerics/arrays.ts";
import { randomWords } from "../../numerics/random.ts";
import { keepingRecentBy } from "../../numerics/work.ts";

/** Up to so many rows, every permutation can be listed. */
export const MOST_LISTED = 8;
/** The numbers in a random pool, unless one member has more. More would be more uniform, and would not stay in the cache. */
const POOL = 2 ** 14;

/** By Fisher and Yates's method: `choose(m)` gives a whole number below m. */
function permute(places: Float64Array, choose: (below: number) => number): void {
  for (let i = 0; i < places.length; i++) {
    const j = choose(i + 1);
    places[i] = places[j];
    places[j] = i;
  }
}

/** All permutations of 0 … rows − 1, one after another. */
export const allOrders = keepingRecentBy(String, (rows: number): Float64Array => {
  const members = indices(rows).reduce((product, i) => product * (i + 1), 1);
  const all = new Float64Array(members * rows);
  for (let member = 0; member < members; member++) {
    let digits = member;
    permute(all.subarray(member * rows, (member + 1) * rows), (below) => {
      const digit = digits % below;
      digits = (digits - digit) / below;
      return digit;
    });
  }
  return all;
});

/** All ways to deal the rows into a hand of ⌊rows / 2⌋ and the rest, one after another. Each is the two hands in ascending order. */
export const allDeals = keepingRecentBy(String, (rows: number): Float64Array => {
  const [deals, all] = [[] as number[], indices(rows)];
  for (let set = 0; set < 2 ** rows; set++) {
    const hand = all.filter((row) => set & (1 << row));
    if (hand.length === rows >> 1) deals.push(...hand, ...all.filter((row) => !(set & (1 << row))));
  }
  return Float64Array.from(deals);
});

/** Random permutations, one after another. Each is written twice, so that a rotation reads straight on. */
export const poolOf = keepingRecentBy(String, (rows: number): Float64Array => {
  const members = Math.max(1, Math.floor(POOL / rows));
  const [word, length] = [randomWords(rows), 2 * rows];
  const pool = new Float64Array(members * length);
  for (let from = 0; from < pool.length; from += length) {
    permute(pool.subarray(from, from + rows), (below) => Math.floor((word() / 2 ** 32) * below));
    pool.copyWithin(from + rows, from, from + rows);
  }
  return pool;
});

const arrangedTables = new WeakMap<
  Float64Array,
  { columns: readonly Float64Array[]; values: Float64Array }
>();

/** The `columns` of so many `rows` side by side, so that a row is in one place of memory, and in the `order` that goes with that number. */
export function arranged(columns: readonly Float64Array[], rows: number, order: Float64Array): Float64Array {
  const known = arrangedTables.get(columns[0]);
  if (known?.columns.length === columns.length && known.columns.every((column, j) => column === columns[j]))
    return known.values;
  const stride = total(columns.map(({ length }) => length / rows));
  const values = new Float64Array(order.length * stride);
  let start = 0;
  for (const column of columns) {
    const width = column.length / rows;
    for (let place = 0; place < order.length; place++)
      for (let i = 0; i < width; i++) values[place * stride + start + i] = column[order[place] * width + i];
    start += width;
  }
  arrangedTables.set(columns[0], { columns, values });
  return values;
}
