/**
 * From the places of a box to the nodes that a space keeps of it. A move to a place that is left out is not made, so its
 * mass stays where it is. That loses none, and under detailed balance it leaves the equilibrium of the others as it was.
 */
import type { Rows } from "../kernel/linear/sparse.ts";
import { withRoom } from "../numerics/arrays.ts";
import { boxOf, indexAlong, nodeAt, onNodes, type Space } from "./space.ts";

type Block = Rows & { readonly support?: Float64Array; readonly withheld?: Float64Array };

/** Rows whose columns are places, as rows whose columns are nodes. */
export function restricted<B extends Block>({ kept }: Space, block: B): B {
  if (!kept) return block;
  const { before } = kept;
  const count = block.firstRun.length - 1;
  const [firstRun, firstValue] = [new Int32Array(count + 1), new Int32Array(count + 1)];
  const withheld = block.withheld ?? new Float64Array(count);
  // No run grows, since its length is even before and after.
  const values = new Float64Array(block.firstValue[count]);
  const support = block.support && new Float64Array(values.length);
  let runs: Int32Array = new Int32Array(0);
  for (let row = 0, from = 0, to = 0, made = 0; row < count; row++) {
    for (let run = block.firstRun[row]; run < block.firstRun[row + 1]; run++) {
      const [first, begin] = [block.runs[2 * run], to];
      for (let place = first; place < first + block.runs[2 * run + 1]; place++, from++) {
        if (before[place + 1] > before[place]) {
          if (support) support[to] = block.support[from];
          values[to++] = block.values[from];
        } else withheld[row] += Math.abs(block.values[from]);
      }
      if (to === begin) continue;
      to += (to - begin) & 1;
      runs = withRoom(runs, 2 * made + 2);
      runs[2 * made] = before[first];
      runs[2 * made++ + 1] = to - begin;
    }
    [firstRun[row + 1], firstValue[row + 1]] = [made, to];
  }
  return {
    ...block,
    firstRun,
    firstValue,
    runs: runs.slice(0, 2 * firstRun[count]),
    values: values.slice(0, firstValue[count]),
    support: support?.slice(0, firstValue[count]),
    withheld,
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
