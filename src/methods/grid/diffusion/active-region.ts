/** The nodes of a diffusion, and where each move from one of them ends: on another, in a target, at a wall, or lost. */
import { type Axis, indexAlong, type Space } from "../../../chain/space.ts";
import { evaluate } from "../../../formula/evaluate.ts";
import { sizeOf } from "../../../formula/graph.ts";
import type { Evaluator } from "../../../kernel/backend.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { type Interval, parameterBindings, type Step, variablesOf } from "../../../model/step.ts";
import { columnsOf } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { rootsAlong } from "../../../numerics/crossings.ts";
import { inputsOf, marginOf } from "../../../quadrature/transition.ts";
import type { Coefficients } from "./coefficients.ts";
import type { Pair } from "./rates.ts";

/** A node on a boundary would have an infinite rate. */
const LEAST_SHARE = 1e-9;
/** Coefficients past this count as infinite, so that products of rates do not overflow. */
const LARGEST = 1e100;
/** Shares of the way. Those beyond its ends show a dip that is next to a node. */
const PROBES = [-0.5, 0, 0.5, 1, 1.5];
/** A margin that is convex, and reaches 0 within a move, changes by itself over that move or the opposite one. */
const NEAR = 3;
/** Entries closer than this are the same, and the first target wins. */
const TIE = 1e-7;

/** One of the two moves along a line. */
export interface Arm {
  /** A node, or past the last node the number of an exit. */
  readonly to: number;
  /** Of the whole move: less where a target cuts it short, and 0 where it is held back. */
  readonly share: number;
}

/** Adds a move to the row of the node at hand. */
export type AddMove = (to: number, rate: number) => void;

export class ActiveRegion {
  readonly space: Space;
  readonly axes: readonly AxisNodes[];
  readonly coefficients: Coefficients;
  readonly boundary: Boundary | undefined;
  /** Where a move to the last exit goes. */
  readonly loss: number;
  readonly #isDefined: Uint8Array;

  constructor(parts: Pick<ActiveRegion, "space" | "axes" | "coefficients" | "boundary">, targets: number) {
    [this.space, this.axes] = [parts.space, parts.axes];
    [this.coefficients, this.boundary] = [parts.coefficients, parts.boundary];
    this.loss = this.space.size + targets;
    this.#isDefined = new Uint8Array(this.space.size).fill(1);
    for (const column of [...this.coefficients.drift, ...this.coefficients.diffusion])
      for (let node = 0; node < column.length; node++)
        if (!(Math.abs(column[node]) < LARGEST)) this.#isDefined[node] = 0;
  }

  /** Where mass that is put on a node belongs, if not there: it may be past a wall, or in a target. */
  homeOf(node: number): number {
    const home = this.axes.reduce(
      (sum, nodes, axis) =>
        sum + this.space.strides[axis] * nodes.nearest(indexAlong(this.space, axis, node)),
      0,
    );
    if (home !== node) return home;
    const target = this.boundary?.targetAt(node) ?? -1;
    return target >= 0 ? this.space.size + target : node;
  }

  /** The moves by ± `vector`, in nodes. */
  arms(node: number, vector: readonly number[]): Pair<Arm> {
    const [ahead, behind] = [this.#neighbour(node, vector, 1), this.#neighbour(node, vector, -1)];
    return [this.#arm(node, vector, 1, ahead, behind), this.#arm(node, vector, -1, behind, ahead)];
  }

  /** A move along an axis stops at its end. An oblique one is mirrored, so that the wall pushes along its normal. */
  #neighbour(node: number, vector: readonly number[], sense: number): number {
    const isOblique = vector.length > 1 && !vector.includes(0);
    let next = 0;
    for (let axis = 0; axis < vector.length; axis++) {
      const index = indexAlong(this.space, axis, node) + sense * vector[axis];
      next += this.space.strides[axis] * this.axes[axis][isOblique ? "mirrored" : "nearest"](index);
    }
    return next;
  }

  #arm(node: number, vector: readonly number[], sense: number, next: number, opposite: number): Arm {
    const entry = next === node ? undefined : this.boundary?.entry(node, next, opposite);
    if (entry) return { to: this.space.size + entry.target, share: Math.max(entry.share, LEAST_SHARE) };
    if (next !== node && this.#isDefined[next]) return { to: next, share: 1 };
    // Where the formulas end, mass is held, unless the mean step would land past their end.
    const overshoots = this.axes.some((nodes, axis) => {
      const displacement = nodes.displacement(indexAlong(this.space, axis, node), sense * vector[axis]);
      return displacement !== 0 && this.coefficients.drift[axis][node] / displacement > 1;
    });
    return next !== node && overshoots ? { to: this.loss, share: 1 } : { to: node, share: 0 };
  }

  /**
   * Mass is held at an end of the range, since a leak of 1e-12 a step would swamp a time of 1e16. But where the
   * logarithm of the distance x drifts outwards, a x > D, nothing will bring it back. Nor will anything where the
   * coefficients have overflowed.
   */
  runsAway(node: number): boolean {
    if (!this.#isDefined[node]) return true;
    const { drift, diffusion } = this.coefficients;
    return this.axes.some(
      (nodes, axis) =>
        drift[axis][node] * nodes.outerDistance(indexAlong(this.space, axis, node)) >
          diffusion[2 * axis][node] &&
        (this.axes.length === 1 || this.#gathersAt(node, 1 - axis)),
    );
  }

  /** Whether the drift along an axis leads to a node. Elsewhere on an end, mass slides on and may turn back, as with momentum. */
  #gathersAt(node: number, axis: number): boolean {
    const vector = this.#unit(axis);
    return [1, -1].every((sense) => {
      const next = this.#neighbour(node, vector, sense);
      return next === node || !(sense * this.coefficients.drift[axis][next] > 0);
    });
  }

  #unit(axis: number): number[] {
    return this.axes.map((_, other) => Number(other === axis));
  }

  /** The moves to a node's neighbours on one axis, and how far each goes. */
  alongAxis(node: number, axis: number): { arms: Pair<Arm>; distances: Pair<number> } {
    const [nodes, index] = [this.axes[axis], indexAlong(this.space, axis, node)];
    const arms = this.arms(node, this.#unit(axis));
    const ahead = arms[0].share * nodes.displacement(index, 1);
    const behind = -arms[1].share * nodes.displacement(index, -1);
    return { arms, distances: [ahead, behind] };
  }
}

export function addPair(add: AddMove, arms: Pair<Arm>, rates: Pair<number>): void {
  for (let side = 0; side < 2; side++) if (arms[side].share > 0) add(arms[side].to, rates[side]);
}

/** For each state variable, the bounds that clip it, which may be infinite: what becomes of a weight at infinity. */
export function wallsOf(step: Step): Interval[] {
  const [lows, highs] = [-Infinity, Infinity].map((far) => {
    const bindings = new Map(parameterBindings(step));
    for (const { name, shape } of [...step.open.variables, ...variablesOf(step)])
      bindings.set(name, new Float64Array(sizeOf(shape)));
    return step.state.flatMap(({ variable, role, labels }, i) => {
      const values = new Float64Array(labels.length).fill(far);
      if (role !== "weight") return [...values];
      return [...evaluate([step.open.next[i]], new Map(bindings).set(variable.name, values))[0]];
    });
  });
  return lows.map((low, axis) => [low, highs[axis]]);
}

/**
 * Where the diffusion takes an axis's nodes to be. At an open end, the outer copy of the last node stands one cell
 * further out, so that the time spent there shows how much the range cuts off. At a wall, the nearest node inside
 * stands on the wall, and those beyond it are not used.
 */
export class AxisNodes {
  readonly positions: Float64Array;
  /** The first and the last index in use. */
  readonly first: number;
  readonly last: number;
  readonly #walls: Interval;
  readonly #bounds: Interval;

  constructor({ nodes, bounds = [-Infinity, Infinity] }: Axis, walls: Interval) {
    const end = nodes.length - 1;
    const positions = nodes.with(0, 2 * nodes[1] - nodes[2]).with(end, 2 * nodes[end - 1] - nodes[end - 2]);
    this.first = positions.findIndex((x) => x >= walls[0]);
    this.last = positions.findLastIndex((x) => x <= walls[1]);
    if (this.first > 0) positions.fill(walls[0], 0, this.first + 1);
    if (this.last < end) positions.fill(walls[1], this.last);
    this.positions = positions;
    [this.#walls, this.#bounds] = [walls, bounds];
  }

  /** The nearest index in use. */
  nearest(index: number): number {
    return Math.max(this.first, Math.min(index, this.last));
  }

  /** An index past an end is mirrored in it. */
  mirrored(index: number): number {
    return this.nearest(2 * this.nearest(index) - index);
  }

  /** From one node to that `offset` further on, which past an end is a mirror image. */
  displacement(index: number, offset: number): number {
    const { positions } = this;
    const to = index + offset;
    return 2 * positions[this.nearest(to)] - positions[this.mirrored(to)] - positions[index];
  }

  /** At an open end, its displacement from the middle node; and elsewhere 0. */
  outerDistance(index: number): number {
    const { positions, first, last } = this;
    const side = [first, last].indexOf(index);
    const isOpenEnd =
      side >= 0 && !this.#walls.includes(positions[index]) && !Number.isFinite(this.#bounds[side]);
    return isOpenEnd ? positions[index] - positions[(first + last) >> 1] : 0;
  }
}

interface Entry {
  readonly target: number;
  /** Of the way to the other node. */
  readonly share: number;
}

/**
 * Where a move between two nodes enters a target. A diffusion cannot jump, so it is absorbed on the true boundary,
 * even that of a target which lies wholly between the nodes.
 */
export class Boundary {
  /** Spent on searches so far. */
  work = 0;
  readonly #evaluate: Evaluator;
  readonly #points: readonly Float64Array[];
  readonly #n: number;
  /** For each target, at each node. */
  readonly #margins: Float64Array[];
  readonly #probes = Float64Array.from(PROBES);
  readonly #tried: Float64Array[];

  constructor(step: Step, points: readonly Float64Array[], n: number, kernels: Kernels) {
    const outputs = step.targets.map(({ value }) => marginOf(value));
    this.#evaluate = kernels.evaluator({ inputs: inputsOf(step), outputs, parameters: step.parameters });
    [this.#points, this.#n] = [points, n];
    this.#margins = columnsOf(outputs.length, points[0].length);
    this.#tried = columnsOf(outputs.length, 1);
    this.#evaluate([...points, n], points[0].length, this.#margins);
  }

  /** The first target that holds a node or has it on its boundary, or −1. */
  targetAt(node: number): number {
    return this.#margins.findIndex((values) => values[node] <= 0);
  }

  /** The first entry on the straight way from `node` to `next`. `opposite` is the neighbour on the other side. */
  entry(node: number, next: number, opposite: number): Entry | undefined {
    let first: Entry | undefined;
    for (let target = 0; target < this.#margins.length; target++) {
      const values = this.#margins[target];
      const here = values[node];
      if (here > NEAR * Math.max(Math.abs(values[next] - here), Math.abs(values[opposite] - here))) continue;
      const share = Math.min(this.#crossing(node, next, target), values[next] <= 0 ? 1 : Infinity);
      if (share < (first?.share ?? Infinity) - TIE) first = { target, share };
    }
    return first;
  }

  /** Infinity if there is none. */
  #crossing(node: number, next: number, target: number): number {
    const marginAt = (share: number) => {
      const point = this.#points.map((column) => column[node] + share * (column[next] - column[node]));
      this.#evaluate([...point, this.#n], 1, this.#tried);
      this.work += COST.call;
      // A condition on NaN does not hold.
      return Number.isNaN(this.#tried[target][0]) ? Infinity : this.#tried[target][0];
    };
    const shares = rootsAlong(marginAt, this.#probes);
    return Math.min(...shares.filter((share) => share >= 0 && share <= 1));
  }
}
