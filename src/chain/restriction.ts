/**
 * From the places of a box to the nodes that a space keeps of it. A move to a place that is left out is not made, so its
 * mass stays where it is. That loses none, and under detailed balance it leaves the equilibrium of the others as it was.
 */
import type { Rows } from "../kernel/linear/sparse.ts";
import { boxOf, indexAlong, nodeAt, onNodes, type Space } from "./space.ts";

type Block = Rows & { readonly withheld: Float64Array };

/** Turns rows whose columns are places into rows whose columns are nodes, within their own arrays. */
export function restricted<B extends Block>({ kept }: Space, block: B): B {
  if (!kept) return block;
  const { firstRun, firstValue, runs, values, withheld } = block;
  const count = firstRun.length - 1;
  const { before } = kept;
  const places = before.length - 1;
  // No run grows, since its length is even before and after. So nothing is written over before it is read.
  for (let row = 0, run = 0, from = 0, to = 0, made = 0; row < count; row++) {
    for (const lastRun = firstRun[row + 1]; run < lastRun; run++) {
      const first = runs[2 * run];
      const begin = to;
      for (let place = first, end = first + runs[2 * run + 1]; place < end; place++, from++) {
        if (place < places && before[place + 1] > before[place]) values[to++] = values[from];
        else withheld[row] += Math.abs(values[from]);
      }
      if (to === begin) continue;
      if ((to - begin) & 1) values[to++] = 0;
      runs[2 * made] = before[first];
      runs[2 * made++ + 1] = to - begin;
    }
    firstRun[row + 1] = made;
    firstValue[row + 1] = to;
  }
  return {
    ...block,
    runs: runs.subarray(0, 2 * firstRun[count]),
    values: values.subarray(0, firstValue[count]),
  };
}

/** Masses on places, as masses on nodes. What is `displaced` from the others goes to the node nearest to the most of it. */
export function movedOnto(space: Space, all: Float64Array): { masses: Float64Array; displaced: number } {
  const masses = onNodes(space, all);
  let [sum, displaced, heaviest] = [0, 0, -1];
  for (let place = 0; space.kept && place < all.length; place++) {
    if (all[place] === 0 || nodeAt(space, place) >= 0) continue;
    sum += all[place];
    displaced += Math.abs(all[place]);
    if (heaviest < 0 || all[place] > all[heaviest]) heaviest = place;
  }
  if (heaviest < 0) return { masses, displaced };
  const goal = space.axes.map((_, a) => indexAlong(boxOf(space), a, heaviest));
  const distances = masses.map((_, node) =>
    goal.reduce((squares, index, a) => squares + (indexAlong(space, a, node) - index) ** 2, 0),
  );
  masses[distances.indexOf(distances.reduce((a, b) => Math.min(a, b)))] += sum;
  return { masses, displaced };
}
