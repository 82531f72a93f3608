/**
 * Near a point that attracts the weights and has no noise, a grid leaks probability, since it cannot follow them all
 * the way in. With several such points, the leaks alone would decide how the mass is shared in the long run. The
 * nearest nodes are therefore made absorbing.
 */
import { type Axis, coordinatesOf, indexAlong, type Space } from "../../../chain/space.ts";
import { dipsOf, restingPlaces, type Sizes } from "../../../dynamics/noise-free-points.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import { atomsOf } from "../../../estimate/atoms.ts";
import type { Distribution } from "../../../estimate/state.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";
import { addScaled, sumOfMagnitudes, total } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { once, type Work } from "../../../numerics/work.ts";
import { deposit } from "../initial-atoms.ts";
import type { Mesh } from "../mesh/mesh.ts";
import type { Setting } from "../problem.ts";

/** An absorbing node, and the noise-free point that it stands for. */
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

/** A point belongs to a node if it lies within so many cells of it. */
const NEAR = 3;

export function trapFinder(
  step: Step,
  measure: Measure,
  kernels: Kernels,
): (setting: Setting, mesh: Mesh) => Work<Stillness> {
  const ensemble = once(() => kernels.ensemble(step, { precision: "f64", seed: 0 }));
  // A zero looks the same at every scale, so the coarsest grids tell whether there is any.
  let hasDips = false;
  return function* ({ space, refinement }, mesh) {
    if (mesh.some((axis) => axis.lattice) || (refinement > 1 && !hasDips)) return { traps: [], dips: [] };
    const sizesAt: Sizes = (points) => {
      const { sizes } = measure(points);
      const widths = mesh.map(({ core }) => core[1] - core[0]);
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
    // At an open end the step may only be fading away, so the outermost inner node is not looked at.
    const searched = space.axes.map(({ nodes: { length } }, axis) => {
      const first = mesh[axis].clipped ? 1 : 2;
      return { length, first, last: length - 1 - first };
    });
    const dips = dipsOf(sizes, searched);
    const starts = dips.map((node) => ({ node, point: pointOf(node) }));
    hasDips ||= dips.length > 0;
    if (!areApart(starts)) return { traps: [], dips };
    const ends = yield* restingPlaces(dips.map(pointOf), ensemble(), sizesAt);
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
    deposit({ columns, weights: Float64Array.from(traps, ({ node }) => mass[node]) }, space).mass,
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

type Moments = { mean: number; variance: number }[];

/** A step this small, against those round about, is what rounded constants leave of none. */
const NONE = 1e-5;
/** Against its cells, the distance from a node of mass that is all on it. */
const ON_NODE = 1e-5;
/** A spread against the core, and the gap between the outer deciles against the way from the start. */
const NARROW = { spread: 1e-4, deciles: 1e-2 };

/**
 * Where no exemplar moves the weights, all mass may gather in a delta (Leen and Moody, eq. 5). The distribution as a
 * point, if it is one. Unless it `isSole`, its tails may be other equilibria.
 */
export function asPoint(
  step: Step,
  onGrid: Distribution,
  { mesh, space, measure, isSole }: { mesh: Mesh; space: Space; measure: Measure; isSole: boolean },
  kernels: Kernels,
): Distribution | undefined {
  const moments =
    byMoments(onGrid, mesh, measure) ?? (isSole ? byQuantiles(onGrid, mesh, measure) : undefined);
  if (!moments) return undefined;
  const cloud = { columns: moments.map(({ mean }) => Float64Array.of(mean)), weights: Float64Array.of(1) };
  return {
    ...atomsOf(step, cloud, 0, kernels),
    isExact: false,
    moments: (axis) => moments[axis],
    blur: (axis) =>
      4 *
      Math.max(Math.sqrt(Math.abs(moments[axis].variance)), cellAround(space.axes[axis], moments[axis].mean)),
  };
}

/** Mass that has gathered on one inner node, as at the edge of a dead zone, may belong anywhere in its cells. */
function cellAround({ kind, nodes }: Axis, x: number): number {
  const node = nodes.findIndex((at, k) => Math.abs(at - x) < ON_NODE * (nodes[k + 1] - nodes[k - 1]));
  return kind === "grid" && node > 1 && node < nodes.length - 2 ? (nodes[node + 1] - nodes[node - 1]) / 2 : 0;
}

/** No grid resolves a delta, but interpolation keeps its moments, and they say where it is and how narrow. */
function byMoments(onGrid: Distribution, mesh: Mesh, measure: Measure): Moments | undefined {
  const moments = mesh.map((_, axis) => onGrid.moments(axis));
  const isNarrow = mesh.every(
    ({ core }, axis) => Math.sqrt(Math.abs(moments[axis].variance)) <= NARROW.spread * (core[1] - core[0]),
  );
  if (!isNarrow) return undefined;
  const ends = [0, 1].map((side) => mesh.map(({ core }) => core[side]));
  const { sizes } = measure([moments.map(({ mean }) => mean), mesh.map(({ anchor }) => anchor), ...ends]);
  // A core that runaways have stretched makes any distribution look narrow, and any step small.
  const isStill = ([here, first, low, high]: Float64Array) =>
    here <= NONE * Math.max(low, high) && (here <= NARROW.deciles * first || first === 0);
  return sizes.every(isStill) ? moments : undefined;
}

/**
 * Under a heavy tail the grid's own blur is thrown far out, and spoils the moments. Near a point without noise a step is
 * in proportion to the distance, so the steps on both sides of the outer deciles locate it.
 */
function byQuantiles(onGrid: Distribution, mesh: Mesh, measure: Measure): Moments | undefined {
  if (mesh.length > 1) return undefined;
  const [low, high] = [0.1, 0.9].map((p) => onGrid.quantile(0, p));
  const gap = high - low;
  if (!(gap > 0 && gap <= NARROW.deciles * Math.abs(low - mesh[0].anchor))) return undefined;
  const [below, above] = measure([[low - gap], [high + gap]]).sizes[0];
  const mean = low - gap + (3 * gap * below) / (below + above);
  const [here] = measure([[mean]]).sizes[0];
  return here <= NONE * Math.min(below, above) ? [{ mean, variance: (NONE * gap) ** 2 }] : undefined;
}
