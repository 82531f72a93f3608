/**
 * Places at which no exemplar moves the weights, and on which they close in. A grid cannot follow them all the way, so
 * its chain leaks from each such place, and in the long run the leaks alone would share the mass out among them.
 */
import { coordinatesOf, indexAlong, type Space } from "../../../chain/space.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import type { Ensemble } from "../../../kernel/ensemble.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import { once } from "../../../kernel/program/recent.ts";
import type { Step } from "../../../model/step.ts";
import { addScaled, sumOfMagnitudes, total } from "../../../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../../../numerics/costs.ts";
import type { Work } from "../../../numerics/work.ts";
import { place } from "../initial-atoms.ts";
import type { Layout } from "../mesh/mesh.ts";
import type { Setting } from "../scheme.ts";

/** A node that keeps what reaches it, and where that comes to rest. */
export interface Trap {
  readonly node: number;
  readonly point: readonly number[];
}

export interface Stillness {
  /** None unless there are two apart: a single one gets all the mass in any case. */
  readonly traps: readonly Trap[];
  /** The nodes beside a zero of the step, whether it attracts or not. */
  readonly dips: readonly number[];
}

type Sizes = (points: readonly (readonly number[])[]) => Float64Array;

/** Beside a zero of the step, a node's other neighbour has three times its step. */
const CONTRAST = 2;
/** Against its first step, that of a walker that has come to rest, and of one that has left. */
const [RESTING, LEAVING] = [1e-6, 100];
/** Walkers set out from each node, and rest within so many cells of it. */
const [WALKERS, NEAR] = [8, 3];
const FIRST_STEPS = 64;

export function trapFinder(
  step: Step,
  measure: Measure,
  kernels: Kernels,
): (setting: Setting, layout: Layout) => Work<Stillness> {
  const ensemble = once(() => kernels.ensemble(step, { precision: "f64", seed: 0 }));
  // A zero looks the same at every scale, so the coarsest grids tell whether there is any.
  let hasDips = false;
  return function* ({ space, refinement }, layout) {
    if (layout.some((axis) => axis.lattice) || (refinement > 1 && !hasDips)) return { traps: [], dips: [] };
    const sizesAt: Sizes = (points) => {
      const { sizes } = measure(points);
      const widths = layout.map(({ core }) => core[1] - core[0]);
      return sizes[0].map((_, k) => Math.hypot(...sizes.map((along, axis) => along[k] / widths[axis])));
    };
    const columns = coordinatesOf(space);
    const pointOf = (node: number) => columns.map((column) => column[node]);
    const isNear = (node: number, point: readonly number[]) =>
      space.axes.every(({ nodes }, axis) => {
        const index = indexAlong(space, axis, node);
        const [low, high] = [Math.max(index - NEAR, 0), Math.min(index + NEAR, nodes.length - 1)];
        return point[axis] >= nodes[low] && point[axis] <= nodes[high];
      });
    const areApart = (traps: readonly Trap[]) => traps.some(({ point }) => !isNear(traps[0].node, point));

    const sizes = sizesAt(Array.from({ length: space.size }, (_, node) => pointOf(node)));
    yield COST.point.stepSize * space.size;
    const dips = dipsOf(sizes, space, layout);
    const starts = dips.map((node) => ({ node, point: pointOf(node) }));
    hasDips ||= dips.length > 0;
    if (!areApart(starts)) return { traps: [], dips };
    const ends = yield* restingPlaces(starts, ensemble(), sizesAt);
    const traps = dips.flatMap((node, k) => {
      const points = ends[k].filter((point) => isNear(node, point));
      return points.length > 0 ? [{ node, point: points[0] }] : [];
    });
    return { traps: areApart(traps) ? traps : [], dips };
  };
}

/** The masses, with that of each trap moved to its point. */
export function atRest(mass: Float64Array, traps: readonly Trap[], space: Space): Float64Array {
  if (traps.length === 0) return mass;
  const columns = space.axes.map((_, axis) => Float64Array.from(traps, ({ point }) => point[axis]));
  const moved = mass.slice();
  for (const { node } of traps) moved[node] = 0;
  addScaled(
    moved,
    1,
    place({ columns, weights: Float64Array.from(traps, ({ node }) => mass[node]) }, space).mass,
  );
  return moved;
}

/**
 * Beside a zero that barely repels, the density is a steep power of the distance, and the nearest cells get its mass wrong.
 * This is their mass, along one axis. If it is most of all, the zero does not repel.
 */
export function lingering(mass: Float64Array, { traps, dips }: Stillness, { axes }: Space): number {
  if (traps.length > 0 || axes.length > 1) return 0;
  const near = total(
    dips.map((node) => sumOfMagnitudes(mass.subarray(Math.max(node - NEAR, 0), node + NEAR + 1))),
  );
  return near < 1 / 2 ? near : 0;
}

/** The nodes at which the step is far smaller than next door. At an open end it may only be fading away. */
function dipsOf(sizes: Float64Array, space: Space, layout: Layout): number[] {
  return [...sizes.keys()].filter((node) =>
    space.axes.some(({ nodes }, axis) => {
      const [index, margin] = [indexAlong(space, axis, node), layout[axis].clipped ? 1 : 2];
      if (index < margin || index >= nodes.length - margin) return false;
      const beside = [-1, 1].map((side) => sizes[node + side * space.strides[axis]]);
      return sizes[node] <= Math.min(...beside) && CONTRAST * sizes[node] < Math.max(...beside);
    }),
  );
}

/** For each start, where those of its walkers that came to rest did so. */
function* restingPlaces(starts: readonly Trap[], ensemble: Ensemble, sizesAt: Sizes): Work<number[][][]> {
  const block = ensemble.start(0, WALKERS * starts.length);
  const startOf = (walker: number) => Math.floor(walker / WALKERS);
  block.state.forEach((column, axis) => {
    for (let walker = 0; walker < block.count; walker++) column[walker] = starts[startOf(walker)].point[axis];
  });
  const first = sizesAt(starts.map(({ point }) => point));
  for (let steps = FIRST_STEPS; ; steps *= 2) {
    ensemble.advance(block, steps);
    const work = steps * block.count * ensemble.work;
    yield work + COST.point.stepSize * block.count;
    const points = Array.from({ length: block.count }, (_, walker) =>
      block.state.map((column) => column[walker]),
    );
    const shares = sizesAt(points).map((size, walker) => size && size / first[startOf(walker)]);
    const isOpen = shares.some((share) => share > RESTING && share < LEAVING);
    if (isOpen && 4 * work < ALLOWANCE.attraction) continue;
    return starts.map((_, k) =>
      points.slice(k * WALKERS, (k + 1) * WALKERS).filter((_point, i) => shares[k * WALKERS + i] <= RESTING),
    );
  }
}
