/**
 * A small chain that stands in for a large one, to precondition it. Neighbouring nodes are lumped, with the mass spread
 * evenly within each lump. That keeps the drift, and adds to the diffusion about as much as a lump is wide. So it has the slow
 * modes nearly right, which are those that iteration cannot reach; a few steps of the chain itself damp the others.
 *
 * It serves backward systems only. Forwards its diffusion would leave mass of the size of the residual in far tails, by
 * which the range is chosen.
 */
import { largestMagnitude, product } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { type Chain, chainOf, type RowBlock } from "./chain.ts";
import { dissect } from "./dissection.ts";
import { eliminate } from "./elimination.ts";
import { boxOf, indexAlong, spaceOf } from "./space.ts";

export interface Preconditioner {
  /** Writes into `x` a rough solution of −L x = b, and returns it. */
  solve(b: Float64Array, x: Float64Array): Float64Array;
  readonly work: number;
  /** The longest mean time that a lump takes to leave. */
  readonly longestTime: number;
}

/** A lump has at least this many nodes. */
const FEWEST_MEMBERS = 4;
/** The most products that an elimination of the lumps may cost. */
const MOST_PRODUCTS = 60;
/** So many rows show how far a step goes along each axis. */
const SAMPLED_ROWS = 200;

/** Undefined where it would cost more than it can save. No time counts beyond 1 / `shift`. */
export function* preconditionerOf(chain: Chain, shift: number): Work<Preconditioner | undefined> {
  const { generator, space } = chain;
  // With as many lumps as the root of the entries, a dense solve with them would cost one product.
  const { lumps, lumpOf, shares } = lumped(
    chain,
    Math.min(space.size / FEWEST_MEMBERS, Math.sqrt(generator.entries)),
  );
  const dissection = dissect(lumps);
  yield COST.lumping * generator.productWork + COST.elimination.ordering * lumps.generator.productWork;
  if (dissection.work > MOST_PRODUCTS * generator.productWork) return undefined;
  const factors = yield* eliminate(lumps, dissection, shift);
  return {
    solve(b, x) {
      const means = new Float64Array(shares.length);
      for (let node = 0; node < b.length; node++) means[lumpOf[node]] += shares[lumpOf[node]] * b[node];
      const values = factors.backward(means);
      for (let node = 0; node < b.length; node++) x[node] = values[lumpOf[node]];
      return x;
    },
    work: dissection.solveWork + COST.product.row * space.size,
    longestTime: largestMagnitude(factors.backward(shares.map(() => 1))),
  };
}

/** About `most` lumps that are not empty, the lump of each node, and for each lump one over the number of its nodes. */
function lumped(chain: Chain, most: number): { lumps: Chain; lumpOf: Int32Array; shares: Float64Array } {
  const widths = widthsOf(chain, Math.max((most * boxOf(chain.space).size) / chain.space.size, 1));
  const space = spaceOf(
    chain.space.axes.map(({ nodes }, a) => ({
      kind: "lattice",
      nodes: Float64Array.from({ length: Math.ceil(nodes.length / widths[a]) }, (_, k) => k),
    })),
  );
  const lumpOf = new Int32Array(chain.space.size);
  widths.forEach((width, a) => {
    for (let node = 0; node < lumpOf.length; node++)
      lumpOf[node] += space.strides[a] * Math.floor(indexAlong(chain.space, a, node) / width);
  });
  const members = Array.from({ length: space.size }, (): number[] => []);
  lumpOf.forEach((lump, node) => members[lump].push(node));
  const shares = Float64Array.from(members, ({ length }) => length && 1 / length);
  return { lumps: chainOf(chain.clock, space, [rowsOf(chain, lumpOf, members)]), lumpOf, shares };
}

/** The lumps grow along the axis on which they are narrowest, against a step, until they are few enough. */
function widthsOf(chain: Chain, most: number): number[] {
  const lengths = chain.space.axes.map(({ nodes }) => nodes.length);
  const reaches = lengths.map((_, axis) => reachAlong(chain, axis));
  const widths = lengths.map(() => 1);
  while (product(lengths.map((length, a) => Math.ceil(length / widths[a]))) > most) {
    const grown = widths.map((width, a) => (width < lengths[a] ? (width + 1) / reaches[a] : Infinity));
    widths[grown.indexOf(Math.min(...grown))]++;
  }
  return widths;
}

/** The mean distance of a move, in nodes. It is positive even where nothing moves. */
function reachAlong({ generator, space }: Chain, axis: number): number {
  let [distance, rate] = [0, 0];
  for (let k = 0; k < SAMPLED_ROWS; k++) {
    const node = Math.floor(((k * Math.SQRT2) % 1) * space.size);
    const { count, nodes, rates } = generator.support(node);
    for (let m = 0; m < count; m++) {
      distance += rates[m] * Math.abs(indexAlong(space, axis, nodes[m]) - indexAlong(space, axis, node));
      rate += rates[m];
    }
  }
  return distance / rate || Number.EPSILON;
}

/** From the support, so that no rate is negative. There is one exit, and an empty lump leaves by it at once. */
function rowsOf({ generator, absorbed }: Chain, lumpOf: Int32Array, members: readonly number[][]): RowBlock {
  const size = members.length;
  const [firstRun, firstValue] = [new Int32Array(size + 1), new Int32Array(size + 1)];
  const [sums, leaks] = [new Float64Array(size + 1), new Float64Array(size)];
  const [runs, values]: number[][] = [[], []];
  members.forEach((nodes, lump) => {
    let [least, greatest, leak] = [size, -1, 0];
    for (const node of nodes) {
      const row = generator.support(node);
      for (let k = 0; k < row.count; k++) {
        const next = lumpOf[row.nodes[k]];
        sums[next] += row.rates[k];
        if (next < least) least = next;
        if (next > greatest) greatest = next;
      }
      for (const rates of absorbed) leak += Math.max(rates[node], 0);
    }
    leaks[lump] = nodes.length > 0 ? leak / nodes.length : 1;
    sums[lump] = 0;
    for (let next = least; next <= greatest; next++) {
      if (sums[next] === 0) continue;
      runs.push(next, 2);
      values.push(sums[next] / nodes.length, sums[next + 1] / nodes.length);
      sums[next] = sums[++next] = 0;
    }
    [firstRun[lump + 1], firstValue[lump + 1]] = [runs.length / 2, values.length];
  });
  const block = { runs: Int32Array.from(runs), values: Float64Array.from(values) };
  return { firstRun, firstValue, ...block, absorbed: [leaks] };
}
