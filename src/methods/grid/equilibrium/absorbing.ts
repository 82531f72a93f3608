/**
 * Near a point that attracts the weights and has no noise, a grid leaks probability, since it cannot follow them all
 * the way in. The leak would then decide the equilibrium, so the nearest node is made absorbing, and its mass is put on
 * the point itself (Leen and Moody, eq. 5). Whether a point attracts is the sign of its growth rate.
 */
import { type Axis, coordinatesOf, nearestIndex, type Space } from "../../../chain/space.ts";
import { landingsOf, RARITY } from "../../../dynamics/landings.ts";
import { isInRegion } from "../../../dynamics/reachable.ts";
import type { Measure } from "../../../dynamics/step-size.ts";
import {
  blurOf,
  dipsOf,
  restingPlaces,
  type Sizes,
  type StillPoint,
  stillPointNear,
} from "../../../dynamics/still-points.ts";
import { atomsOf } from "../../../estimate/atoms.ts";
import type { Distribution } from "../../../estimate/state.ts";
import { addScaled, total } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { once, type Work } from "../../../numerics/work.ts";
import { asColumns, type Point } from "../../../quadrature/frozen-step.ts";
import { deposit } from "../initial-atoms.ts";
import type { Domain } from "../mesh/domain.ts";
import type { Mesh } from "../mesh/mesh.ts";
import type { Problem, Setting } from "../problem.ts";

/** An absorbing node, and the noise-free point that it stands for. */
export interface Trap {
  readonly node: number;
  readonly point: Point;
}

/** A point belongs to a node if it lies within so many cells of it. */
const NEAR = 3;
/** Growth rates are measured at no more points than this. More of them lie on a line, along which the rate is 0. */
const MOST_MEASURED = 8;
/** Against its cells, the distance from a node of mass that is all on it. */
const ON_NODE = 1e-5;
/** Against the core, the spread of a distribution that may be a point. */
const NARROW = 1e-4;
/** The mass that elimination or iteration may leave outside the traps when it all ends in them. */
const STRAY = 1e-7;

/** The noise-free points of one problem, as its grids come upon them. */
export class StillPoints {
  readonly known: StillPoint[];
  readonly #problem: Problem<"equilibrium">;
  readonly #domain: Domain;
  readonly #measure: Measure;
  readonly #landings = once(() =>
    landingsOf(this.#problem.step, 0, RARITY.usual, this.#problem.host.kernels),
  );
  readonly #walkers = once(() =>
    this.#problem.host.kernels.ensemble(this.#problem.step, { precision: "f64", seed: 0 }),
  );
  /** A zero looks the same at every scale, so the coarsest grids tell whether there is any. */
  #hasAny = false;

  constructor(problem: Problem<"equilibrium">, domain: Domain, measure: Measure) {
    [this.#problem, this.#domain, this.#measure] = [problem, domain, measure];
    this.known = [...domain.edges.stillPoints];
  }

  /** The nodes nearest to the points that attract. Where a growth rate is 0, walkers tell whether they come to rest. */
  *trapsOn({ space, mesh, refinement }: Setting): Work<Trap[]> {
    // Nodes are only left out where there is no such point.
    if (space.kept || mesh.some((axis) => axis.lattice)) return [];
    const columns = coordinatesOf(space);
    const pointOf = (node: number) => columns.map((column) => column[node]);
    const sizesAt: Sizes = (points) => {
      const { sizes } = this.#measure(points);
      return sizes[0].map((_, k) => Math.hypot(...widthsOf(mesh).map((width, a) => sizes[a][k] / width)));
    };
    const undecided: number[] = [];
    if (refinement === 1 || this.#hasAny) {
      const sizes = sizesAt(Array.from({ length: space.size }, (_, node) => pointOf(node)));
      yield COST.point.stepSize * space.size;
      // At an open end the step may only be fading away, so the outermost inner node is not looked at.
      const searched = space.axes.map(({ nodes: { length } }, axis) => {
        const first = mesh[axis].clipped ? 1 : 2;
        return { length, first, last: length - 1 - first };
      });
      const dips = dipsOf(sizes, searched).sort((a, b) => sizes[a] - sizes[b]);
      for (const node of dips) {
        const isNew = !this.known.some(
          ({ at, attracts }) => attracts !== null && isNear(space, pointOf(node), at),
        );
        const found = isNew ? yield* this.#near(pointOf(node), mesh) : undefined;
        if (found?.attracts === null && isNear(space, pointOf(node), found.at)) undecided.push(node);
      }
      this.#hasAny ||= this.known.length > 0;
    }
    const proven = this.known.flatMap(({ at, attracts }) =>
      attracts && isNear(space, pointOf(nearestNode(space, at)), at)
        ? [{ node: nearestNode(space, at), point: at }]
        : [],
    );
    const places = [...proven.map(({ point }) => point), ...undecided.map(pointOf)];
    if (undecided.length === 0 || places.every((place) => isNear(space, places[0], place))) return proven;
    const ends = yield* restingPlaces(undecided.map(pointOf), this.#walkers(), sizesAt);
    const resting = undecided.flatMap((node, k) => {
      const point = ends[k].find((end) => isNear(space, pointOf(node), end));
      return point ? [{ node, point }] : [];
    });
    return [...proven, ...resting];
  }

  /** The distribution as points, if all its mass is in the traps. */
  inTraps(mass: Float64Array, traps: readonly Trap[]): { atoms: Distribution; count: number } | undefined {
    const held = traps.filter(({ node }) => mass[node] > 0);
    const weights = Float64Array.from(held, ({ node }) => mass[node]);
    if (!(Math.abs(total(weights) - 1) < STRAY)) return undefined;
    return {
      atoms: this.#atoms(
        held.map(({ point }) => point),
        weights,
      ),
      count: held.length,
    };
  }

  /**
   * No grid resolves a delta, but interpolation keeps its moments, and they say where it is and how narrow. The
   * distribution as a point, if it is that narrow about a noise-free point that does not repel.
   */
  *asPoint(onGrid: Distribution, { mesh, space }: Setting): Work<Distribution | undefined> {
    const moments = mesh.map((_, axis) => onGrid.moments(axis));
    const [centre, widths] = [moments.map(({ mean }) => mean), widthsOf(mesh)];
    const deviations = moments.map(({ variance }) => Math.sqrt(Math.abs(variance)));
    if (!deviations.every((deviation, axis) => deviation <= NARROW * widths[axis])) return undefined;
    const found = yield* this.#near(centre, mesh);
    if (!found || !found.at.every((x, axis) => Math.abs(x - centre[axis]) <= NARROW * widths[axis]))
      return undefined;
    const isStart = found.at.every((x, axis) => x === this.#domain.sizing.start[axis]);
    if (found.attracts === false && !isStart) return undefined;
    if (found.attracts !== null) return this.#atoms([found.at], Float64Array.of(1));
    return {
      ...this.#atoms([centre], Float64Array.of(1)),
      moments: (axis) => moments[axis],
      blur: (axis) => 4 * Math.max(deviations[axis], cellAround(space.axes[axis], centre[axis])),
    };
  }

  #atoms(points: readonly Point[], weights: Float64Array): Distribution {
    const { step, host } = this.#problem;
    const blurs = points.map((point) => blurOf(point, this.#domain.sizing.start));
    return {
      ...atomsOf(step, { columns: asColumns(points), weights }, 0, host.kernels),
      isExact: false,
      blur: (axis) => 4 * Math.max(...blurs.map((blur) => blur[axis])),
    };
  }

  *#near(guess: Point, mesh: Mesh): Work<StillPoint | undefined> {
    const { step, scheme, host } = this.#problem;
    const { sizing, edges } = this.#domain;
    // A core that runaways have stretched is no measure of the way to a point.
    const scales = widthsOf(mesh).map((width, a) =>
      Math.min(width, Math.abs(guess[a] - sizing.start[a]) || width),
    );
    const at = stillPointNear(guess, sizing.start, scales, this.#landings());
    yield COST.point.stillness;
    if (!at || !isInRegion(edges.region, at, sizing.start)) return undefined;
    const same = this.known.find((other) =>
      other.at.every((x, a) => Math.abs(x - at[a]) <= 1e-7 * scales[a]),
    );
    if (same) return same;
    if (this.known.length >= MOST_MEASURED) return { at, attracts: null, exponent: NaN };
    const side = sizing.start[0] < at[0] ? -1 : 1;
    this.known.push({ at, ...(yield* scheme.attraction(step, at, side, host.kernels)) });
    return this.known[this.known.length - 1];
  }
}

const widthsOf = (mesh: Mesh) => mesh.map(({ core }) => core[1] - core[0]);

/** Of two copies of an end, the outer one gets what lands on a wall, and the inner one what lands short of it. */
const nearestNode = ({ axes, strides }: Space, point: Point) =>
  total(axes.map((axis, a) => strides[a] * nearestIndex(axis, point[a])));

/** Whether `point` lies within a few cells of `place`. */
function isNear({ axes }: Space, place: Point, point: Point): boolean {
  return axes.every((axis, a) => {
    const index = nearestIndex(axis, place[a]);
    const [low, high] = [Math.max(index - NEAR, 0), Math.min(index + NEAR, axis.nodes.length - 1)];
    return point[a] >= axis.nodes[low] && point[a] <= axis.nodes[high];
  });
}

/** Mass that has gathered on one inner node, as at the edge of a dead zone, may belong anywhere in its cells. */
function cellAround({ kind, nodes }: Axis, x: number): number {
  const node = nodes.findIndex((at, k) => Math.abs(at - x) < ON_NODE * (nodes[k + 1] - nodes[k - 1]));
  return kind === "grid" && node > 1 && node < nodes.length - 2 ? (nodes[node + 1] - nodes[node - 1]) / 2 : 0;
}

/** The masses, with that of each trap moved to its point. */
export function atRest(mass: Float64Array, traps: readonly Trap[], space: Space): Float64Array {
  if (traps.length === 0) return mass;
  const moved = mass.slice();
  for (const { node } of traps) moved[node] = 0;
  const weights = Float64Array.from(traps, ({ node }) => mass[node]);
  addScaled(moved, 1, deposit({ columns: asColumns(traps.map(({ point }) => point)), weights }, space).mass);
  return moved;
}

/** The band of distances, against the innermost cell's, whose mass is extrapolated inwards. */
const BAND = 32;

/**
 * For one variable, the share of the learners that the cells beside a noise-free point cannot follow. Where it repels,
 * that is the mass nearer than the nearest node, by the power law x^κ. Where it attracts, it is the chance to get away
 * again from there, back to the distance of the `start`.
 */
export function unresolvedBeside(
  { at: [at], attracts, exponent }: StillPoint,
  mass: Float64Array,
  { axes: [axis] }: Space,
  start: number,
): number {
  const { nodes } = axis;
  const power = Math.abs(exponent);
  if (!(power < Infinity) || axis.kind === "lattice" || at === start) return 0;
  const index = Math.max(1, Math.min(nearestIndex(axis, at), nodes.length - 2));
  const nearest = Math.max(...[index - 1, index + 1].map((k) => Math.abs(nodes[k] - at)));
  if (attracts) return Math.min((nearest / Math.abs(start - at)) ** power, 1);
  const band = total(
    mass.map((share, k) => (Math.abs(nodes[k] - at) <= BAND * nearest ? Math.abs(share) : 0)),
  );
  return Math.min(band / Math.expm1(power * Math.log(BAND)), 1) || 0;
}
