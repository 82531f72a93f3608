/**
 * Where the diffusion takes an axis's nodes to be. At an open end, the outer copy of the last node stands one cell
 * further out, so that the time spent there shows how much the range cuts off. At a wall, the nearest node inside
 * stands on the wall, and those beyond it are not used.
 */
import type { Axis } from "../../../chain/space.ts";
import { evaluate } from "../../../formula/evaluate.ts";
import { sizeOf } from "../../../formula/graph.ts";
import { type Interval, parameterBindings, type Step, variablesOf } from "../../../model/step.ts";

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

export class Sites {
  readonly positions: Float64Array;
  /** The first and the last index in use. */
  readonly first: number;
  readonly last: number;
  readonly #walls: Interval;

  constructor({ nodes }: Axis, walls: Interval) {
    const end = nodes.length - 1;
    const positions = nodes.with(0, 2 * nodes[1] - nodes[2]).with(end, 2 * nodes[end - 1] - nodes[end - 2]);
    this.first = positions.findIndex((x) => x >= walls[0]);
    this.last = positions.findLastIndex((x) => x <= walls[1]);
    if (this.first > 0) positions.fill(walls[0], 0, this.first + 1);
    if (this.last < end) positions.fill(walls[1], this.last);
    this.positions = positions;
    this.#walls = walls;
  }

  /** The nearest index in use. */
  nearest(index: number): number {
    return Math.max(this.first, Math.min(index, this.last));
  }

  /** An index past an end is mirrored in it. */
  mirrored(index: number): number {
    return this.nearest(2 * this.nearest(index) - index);
  }

  /** From one site to that `offset` further on, which past an end is a mirror image. */
  displacement(index: number, offset: number): number {
    const { positions } = this;
    const to = index + offset;
    return 2 * positions[this.nearest(to)] - positions[this.mirrored(to)] - positions[index];
  }

  /** At an open end, its displacement from the middle site; and elsewhere 0. */
  outerDistance(index: number): number {
    const { positions, first, last } = this;
    const isOpenEnd = (index === first || index === last) && !this.#walls.includes(positions[index]);
    return isOpenEnd ? positions[index] - positions[(first + last) >> 1] : 0;
  }
}
