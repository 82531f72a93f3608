/**
 * Rows from the step's own density, by Nyström's method: on even cells of volume V, the move from w to a node y has the
 * rate V p(y | w). That is the trapezoid rule, which on a normal density errs by exp(−2π²σ²/h²), so a cell may be wider
 * than the standard deviation σ of a step. The targets take their share of each node's rate.
 */
import { chainOf, MOST_ENTRIES, type RowBlock, TooLarge } from "../../../../chain/chain.ts";
import { restricted } from "../../../../chain/restriction.ts";
import { boxOf, indexAlong, placeOf, pointsOf, type Space } from "../../../../chain/space.ts";
import type { Step } from "../../../../model/step.ts";
import { columnsOf, indices, withRoom } from "../../../../numerics/arrays.ts";
import { COST, SLICE } from "../../../../numerics/costs.ts";
import { overData } from "../../../../quadrature/outcomes.ts";
import type { Host, Task } from "../../../method.ts";
import type { ChainBuilder, ChainRequest } from "../../scheme.ts";
import { componentsOf, entry, Normal } from "../normal-step.ts";
import { targetShares } from "./targets.ts";

/** How much of a step's density one level resolves, in its standard deviations. */
export interface Resolution {
  /** The width of a cell, where the step is narrowest. */
  readonly cell: number;
  /** How far a row reaches. */
  readonly radius: number;
  /** About how many moves it then has. */
  readonly entries: number;
}

interface Job extends Resolution {
  readonly step: Step;
  readonly space: Space;
  readonly shares: readonly Float64Array[];
}

interface Span {
  readonly n: number;
  readonly first: number;
  readonly count: number;
}

/** A node whose step is this many times narrower than its level allows for has no row: it counts as left out. */
const UNRESOLVED = 1.2;
/** A rare climb takes the mean step backwards, so the ball that a row samples is moved that way, by up to this. */
const MOST_TILT = 3;

export const densityRows: Task<Job, Span, RowBlock & { readonly terms: number }> = {
  name: "density-rows",
  prepare(job, kernels) {
    const { step, space } = job;
    const over = overData(componentsOf(step), 1, kernels);
    const [sampler, law] = [new Sampler(job), new Normal(space.axes.length)];
    return ({ n, first, count }) => {
      const points = space.axes.map(({ nodes }, a) =>
        new Float64Array(count).map((_, row) => nodes[indexAlong(space, a, first + row)]),
      );
      const block: Growing = {
        firstRun: new Int32Array(count + 1),
        firstValue: new Int32Array(count + 1),
        runs: new Int32Array(0),
        values: new Float64Array(Math.ceil(count * job.entries * 1.5)),
        absorbed: columnsOf(step.targets.length + 1, count),
        withheld: new Float64Array(count),
        terms: 0,
      };
      over([...points, n], count, (row, { weights, values, begin, end }) => {
        const from = points.map((column) => column[row]);
        for (let i = begin; i < end; i++)
          if (weights[i] > 0) block.terms += sampler.add(law.set(values, i), weights[i], from);
        sampler.write(block, row, placeOf(space, first + row));
      });
      return restricted(space, block);
    };
  },
};

interface Growing extends RowBlock {
  runs: Int32Array;
  values: Float64Array;
  readonly withheld: Float64Array;
  terms: number;
}

/** Sums normal densities on the places of a box, one line along the last axis at a time. */
class Sampler {
  readonly #job: Job;
  readonly #widths: number[];
  readonly #sums: Float64Array;
  /** For each line, the places that have received anything: from the first up to the second. And the lines that have. */
  readonly #starts: Int32Array;
  readonly #ends: Int32Array;
  readonly #lines: number[] = [];
  /** In standard deviations: the centre of the ball that is sampled, and the present point. */
  readonly #centre: Float64Array;
  readonly #z: Float64Array;
  #total = 0;
  #outside = 0;
  #terms = 0;

  constructor(job: Job) {
    const { axes, size } = boxOf(job.space);
    const lines = size / axes[axes.length - 1].nodes.length;
    this.#job = job;
    this.#widths = axes.map(pointsOf).map((x) => (x[x.length - 1] - x[0]) / (x.length - 1));
    this.#sums = new Float64Array(size + 1);
    [this.#starts, this.#ends] = [new Int32Array(lines), new Int32Array(lines)];
    [this.#centre, this.#z] = columnsOf(2, axes.length);
  }

  /** Adds the law of a step `from` a point, and returns how many terms that took. */
  add(law: Normal, weight: number, from: readonly number[]): number {
    const centre = this.#centre;
    let [density, isResolved] = [weight, true];
    for (let a = 0; a < centre.length; a++) {
      centre[a] = from[a] - law.mean[a];
      density *= this.#widths[a] / (Math.sqrt(2 * Math.PI) * law.root[entry(a, a)]);
      isResolved &&= this.#widths[a] <= UNRESOLVED * this.#job.cell * law.widthAlong(a);
    }
    const drift = law.whiten(centre);
    this.#terms = 0;
    if (isResolved && drift < Infinity) {
      const tilt = Math.min(drift, MOST_TILT);
      for (let a = 0; a < centre.length; a++) centre[a] *= tilt / drift || 0;
      this.#sample(law, 0, 0, density, this.#job.radius ** 2 + (2 * tilt) ** 2);
    } else {
      this.#total += weight;
      this.#outside += weight;
    }
    return this.#terms;
  }

  /** Along `axis` and those after it. `base` is the place so far, or NaN outside the box; `room` is the squared radius left. */
  #sample(law: Normal, axis: number, base: number, density: number, room: number): void {
    const { axes, strides } = this.#job.space;
    const { nodes } = axes[axis];
    const [z, centre, deviation] = [this.#z, this.#centre[axis], law.root[entry(axis, axis)]];
    let mean = law.mean[axis];
    for (let b = 0; b < axis; b++) mean += law.root[entry(axis, b)] * z[b];
    // Node j lies at origin + j · stride standard deviations. Nodes 0 and the last are copies, and get nothing.
    const stride = this.#widths[axis] / deviation;
    const origin = (nodes[1] - mean) / deviation - stride;
    const half = Math.sqrt(room);
    const low = Math.ceil((centre - half - origin) / stride);
    const high = Math.floor((centre + half - origin) / stride);
    if (axis < axes.length - 1) {
      for (let k = 0; k <= high - low; k++) {
        const j = low + k;
        const own = (z[axis] = origin + j * stride);
        const place = j >= 1 && j <= nodes.length - 2 ? base + j * strides[axis] : NaN;
        this.#sample(law, axis + 1, place, density * Math.exp((-own * own) / 2), room - (own - centre) ** 2);
      }
    } else if (high >= low)
      this.#sampleLine(base, nodes.length, low, high, origin + low * stride, stride, density);
  }

  /** The ratio of neighbouring densities is itself a geometric sequence, so a line takes three exponentials. */
  #sampleLine(
    base: number,
    length: number,
    low: number,
    high: number,
    z: number,
    stride: number,
    density: number,
  ): void {
    const sums = this.#sums;
    const [first, last] = base >= 0 ? [Math.max(low, 1), Math.min(high, length - 2)] : [1, 0];
    const change = Math.exp(-stride * stride);
    let value = density * Math.exp((-z * z) / 2);
    let ratio = Math.exp(-stride * (z + stride / 2));
    let [inside, outside] = [0, 0];
    for (let k = 0; k <= high - low; k++, value *= ratio, ratio *= change) {
      if (low + k < first || low + k > last) outside += value;
      else {
        sums[(base + low + k) | 0] += value;
        inside += value;
      }
    }
    this.#total += inside + outside;
    this.#outside += outside;
    this.#terms += high - low + 1;
    if (first > last) return;
    const line = (base / length) | 0;
    const isNew = this.#ends[line] === 0;
    if (isNew) this.#lines.push(line);
    this.#starts[line] = isNew ? base + first : Math.min(this.#starts[line], base + first);
    this.#ends[line] = Math.max(this.#ends[line], base + last + 1);
  }

  /** Makes the sums a row, whose columns are places, and starts afresh. */
  write(block: Growing, row: number, own: number): void {
    const [sums, { shares }, scale] = [this.#sums, this.#job, 1 / this.#total];
    let [run, at] = [block.firstRun[row], block.firstValue[row]];
    block.runs = withRoom(block.runs, 2 * (run + this.#lines.length));
    for (const line of this.#lines.sort((a, b) => a - b)) {
      const start = this.#starts[line];
      const length = (this.#ends[line] - start + 1) & ~1;
      const values = (block.values = withRoom(block.values, at + length));
      for (let k = 0; k < length; k++) values[at + k] = sums[start + k] * scale;
      for (let target = 0; target < shares.length; target++) {
        const share = shares[target];
        let absorbed = 0;
        for (let k = 0; k < length; k++) {
          const taken = sums[start + k] * scale * share[start + k];
          values[at + k] -= taken;
          absorbed += taken;
        }
        block.absorbed[target][row] += absorbed;
      }
      if (own >= start && own < start + length) values[at + own - start] = 0;
      for (let k = 0; k < length; k++) sums[start + k] = 0;
      this.#ends[line] = 0;
      block.runs[2 * run] = start;
      block.runs[2 * run++ + 1] = length;
      at += length;
    }
    [block.firstRun[row + 1], block.firstValue[row + 1]] = [run, at];
    block.withheld[row] = this.#outside * scale;
    this.#lines.length = this.#total = this.#outside = 0;
  }
}

/** For a space whose cells are even, and that keeps none of the copies at the ends of its axes. */
export function densityBuilder(
  { step, space, refinement }: ChainRequest,
  resolution: Resolution,
  host: Host,
): ChainBuilder {
  const rowWork = COST.density.row + (COST.density.term + COST.density.entry) * resolution.entries;
  const count = Math.ceil(SLICE.piece / rowWork);
  let job: Job | undefined;
  return {
    async *chainAt(n) {
      job ??= {
        ...resolution,
        step,
        space,
        shares: yield* targetShares(step, space, refinement, host.kernels),
      };
      const spans = indices(Math.ceil(space.size / count)).map((k) => ({
        n,
        first: k * count,
        count: Math.min(count, space.size - k * count),
      }));
      const blocks: RowBlock[] = [];
      let entries = 0;
      for await (const block of host.map(densityRows, job, spans, rowWork * space.size)) {
        if ((entries += block.values.length) > MOST_ENTRIES) throw new TooLarge();
        blocks.push(block);
        const { row, term, entry: stored } = COST.density;
        yield row * block.firstRun.length + term * block.terms + stored * block.values.length;
      }
      yield COST.exact.compiling + COST.exact.chain;
      return chainOf("steps", space, blocks, host.kernels.team);
    },
  };
}
