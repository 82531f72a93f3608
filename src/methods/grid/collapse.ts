/**
 * Towards a point without noise the weights shrink by a factor at each step, so they pass through many decades inside
 * the cells beside it. Every grid then gives about the same wrong answer for a target or a formula that varies there.
 * Where logarithmic cells do not reach that far, what the formula does within those cells enters its error.
 */
import { cellOf, coordinatesOf, type Space } from "../../chain/space.ts";
import { placeInWords } from "../../dynamics/far-field.ts";
import { type Landings, landingsOf, RARITY } from "../../dynamics/landings.ts";
import { blurOf, stillPointNear } from "../../dynamics/still-points.ts";
import { sumOfErrors } from "../../estimate/error-terms.ts";
import type { Quantities } from "../../estimate/quantity.ts";
import { valuesAt } from "../../estimate/state.ts";
import { degreeIn } from "../../formula/measure.ts";
import { pointwise } from "../../kernel/kernels.ts";
import { variablesOf } from "../../model/step.ts";
import { indices, largestMagnitude, total } from "../../numerics/arrays.ts";
import { once } from "../../numerics/work.ts";
import { asColumns, type Point } from "../../quadrature/frozen-step.ts";
import { inputsOf, targetIndex } from "../../quadrature/transition.ts";
import { type Notice, QUANTILES } from "../../result/types.ts";
import type { QuestionKind } from "../method.ts";
import type { Domain } from "./mesh/domain.ts";
import type { Problem, Setting } from "./problem.ts";

/** The unresolved box reaches so many cells from the point, as interpolation does. */
const CELLS = 2;
/** The mass in that box is compared with the mass in one that is so many doublings wider. */
const DOUBLINGS = 4;
/** Mass has gathered if the inner box holds this share of the outer one's, and this much against the tolerance. */
const GATHERED = { share: 1 / 4, least: 1e-2 };
/** In reaches of the box: how far a tenth of the gathered mass may be thrown, which in truth lies far deeper. */
const SPRAY = 256;
/** A formula is looked at over so many halvings of the distance, which is as far as a square is a number. */
const HALVINGS = 480;
/** The places, in reaches of the box, through which a cubic stands for a formula. */
const KNOTS = [-1, -0.5, 0.5, 1];
/** A departure from that cubic which is this small against the formula is rounding. */
const ROUNDED = 1e-12;
/** Steps vanish with the distance if, this much nearer, they are smaller by at least the second factor. */
const [NEARER, SMALLER] = [8, 5];
/** So many halvings take an interval down to two neighbouring numbers, even at 0. */
const MOST_BISECTIONS = 1200;

/** Widens the errors of the expectations among `quantities`, whose keys begin with `prefix`, and warns of any that lose their bound. */
export type CollapseGuard = (
  setting: Setting,
  mass: Float64Array,
  n: number,
  prefix: string,
  quantities: Quantities,
) => Notice[];

/** The cells beside a point without noise, and the share of the mass that is in them. */
interface Collapse {
  readonly point: Point;
  /** Of the box, along each axis. */
  readonly reach: Point;
  readonly inner: number;
  /** The share in the wider box. */
  readonly outer: number;
  readonly hasGathered: boolean;
}

function collapseFinder<K extends QuestionKind>(
  { step, question, host: { kernels } }: Problem<K>,
  { sizing: { start }, edges, remote }: Domain,
): (setting: Setting, mass: Float64Array) => Collapse[] {
  const landings = once(() => landingsOf(step, 0, RARITY.usual, kernels));
  const known = [...edges.stillPoints, ...remote.filter(({ isNoiseFree }) => isNoiseFree)];

  return ({ space, mesh }, mass) => {
    if (mesh.some(({ lattice }) => lattice)) return [];
    const sizes = mass.map(Math.abs);
    const heaviest = coordinatesOf(space).map((column) => column[sizes.indexOf(largestMagnitude(sizes))]);
    const scales = mesh.map(({ core }) => core[1] - core[0]);
    const points = [heaviest, ...known.map(({ at }) => at)]
      .map((guess) => stillPointNear(guess, start, scales, landings()))
      .filter((point): point is Point => point !== undefined && isInRange(space, point))
      .filter((point, k, all) => all.findIndex((other) => other.every((x, a) => x === point[a])) === k);

    return points.flatMap((point) => {
      // Steps mix the axes, so the coarsest one blurs them all.
      const cell = Math.max(...cellWidths(space, point).map((width, a) => width / scales[a]));
      const reach = scales.map((scale) => CELLS * cell * scale);
      const [inner, outer] = [1, 2 ** DOUBLINGS].map(
        (factor) => massWithin(space, sizes, point, reach, factor) / total(sizes),
      );
      const hasGathered = inner > Math.max(GATHERED.share * outer, GATHERED.least * question.tolerance);
      return inner > 0 ? [{ point, reach, inner, outer, hasGathered }] : [];
    });
  };
}

/**
 * Interpolation spreads gathered mass over the cells around it, and the steps that enlarge a distance spread it further. So
 * a quantile that near cannot be told from the point. Its key is `prefix`, the axis and the level.
 */
function widenQuantiles({ point, reach }: Collapse, prefix: string, quantities: Quantities): void {
  for (const [axis, at] of point.entries())
    for (const key of QUANTILES.map((level) => `${prefix} ${axis} ${level}`)) {
      const quantity = quantities.get(key);
      const distance = Math.abs((quantity?.value ?? NaN) - at);
      if (!quantity || !(distance <= SPRAY * reach[axis])) continue;
      const errors = sumOfErrors(quantity.errors, { discretisation: distance + reach[axis] });
      quantities.set(key, { ...quantity, errors });
    }
}

/** With `guardsQuantiles`, it widens those too. */
export function collapseGuard<K extends QuestionKind>(
  problem: Problem<K>,
  domain: Domain,
  { guardsQuantiles = false } = {},
): CollapseGuard {
  const {
    step,
    host: { kernels },
  } = problem;
  // Interpolation keeps the moments of the mass, however narrow it is.
  const guarded = [...step.expectations.entries()].filter(
    ([, { value }]) => degreeIn(value, variablesOf(step)) === Infinity,
  );
  const collapsesOf = collapseFinder(problem, domain);

  return (setting, mass, n, prefix, quantities) => {
    if (guarded.length === 0 && !guardsQuantiles) return [];
    return collapsesOf(setting, mass).flatMap((collapse) => {
      const { point, reach, inner, outer, hasGathered } = collapse;
      if (guardsQuantiles && hasGathered) widenQuantiles(collapse, prefix, quantities);
      // Gathered mass may lie at any depth. Otherwise it thins out inwards, by half the power that the boxes show.
      const kept = hasGathered ? 1 : (inner / outer) ** (1 / (2 * DOUBLINGS));
      return guarded.flatMap(([index, { name, value }]) => {
        const key = `${prefix} expect ${index}`;
        const quantity = quantities.get(key);
        if (!quantity) return [];
        const departures = departuresAbout(point, reach, (at) => valuesAt(step, value, at, n, kernels));
        const worst = hasGathered
          ? Math.max(...departures)
          : total(departures.map((size, k) => (size < Infinity ? size * kept ** k * (1 - kept / 2) : 0)));
        // No finer grid would bound it, so refinement is not to try.
        const part = worst < Infinity ? "unresolved" : "errors";
        const terms = sumOfErrors(quantity[part] ?? {}, { discretisation: inner * worst });
        quantities.set(key, { ...quantity, [part]: terms });
        const message = `Learners close in on ${placeInWords(step, point)}, nearer than the grid's cells can follow, and ${name} has no bound there. ${ADVICE}`;
        return worst < Infinity ? [] : [{ code: "not-converged", message }];
      });
    });
  };
}

const ADVICE = "Use --method simulation, or write the model in the logarithm of the distance.";

const isInRange = ({ axes }: Space, point: Point) =>
  axes.every(({ nodes }, a) => point[a] >= nodes[0] && point[a] <= nodes[nodes.length - 1]);

/** The two copies of an end have no cell between them. */
function cellWidths({ axes }: Space, point: Point): number[] {
  return axes.map(({ nodes }, a) => {
    const cell = Math.max(1, Math.min(cellOf(nodes, point[a]), nodes.length - 3));
    return nodes[cell + 1] - nodes[cell];
  });
}

function massWithin(space: Space, mass: Float64Array, point: Point, reach: Point, factor: number): number {
  const columns = coordinatesOf(space);
  const isInside = (node: number) =>
    columns.every((column, a) => Math.abs(column[node] - point[a]) <= factor * reach[a]);
  return total(mass.map((share, node) => (isInside(node) ? share : 0)));
}

/**
 * For each halving of the distance, and last at the point itself, how far a formula is from a cubic along the axes and
 * the diagonal of the box. Where it has values on one side only, it is compared with the outermost of those.
 */
function departuresAbout(
  point: Point,
  reach: Point,
  valuesOf: (columns: readonly Float64Array[]) => Float64Array,
): number[] {
  const shares = [...indices(HALVINGS).map((k) => 0.5 ** k), 0];
  const places = [...KNOTS, ...shares.flatMap((share) => [-share, share])];
  const directions = [reach, ...reach.map((_, a) => reach.map((length, b) => (a === b ? length : 0)))];
  const departures = shares.map(() => 0);
  for (const direction of directions) {
    const values = valuesOf(asColumns(places.map((t) => point.map((x, a) => x + t * direction[a]))));
    const outermost = [values[0], values[KNOTS.length - 1]].find(Number.isFinite);
    const noise = ROUNDED * largestMagnitude(values.subarray(0, KNOTS.length).filter(Number.isFinite));
    const weightOf = (t: number, knot: number) =>
      KNOTS.reduce((weight, other) => (other === knot ? weight : (weight * (t - other)) / (knot - other)), 1);
    places.slice(KNOTS.length).forEach((t, k) => {
      const cubic = total(KNOTS.map((knot, j) => weightOf(t, knot) * values[j]));
      const size = Math.abs(values[KNOTS.length + k] - (Number.isFinite(cubic) ? cubic : (outermost ?? NaN)));
      if (size > noise) departures[k >> 1] = Math.max(departures[k >> 1], size);
    });
  }
  return departures;
}

/** A warning if a target's edge lies where the steps shrink many times over within one cell of a grid. */
export function targetGuard<K extends QuestionKind>(
  { step, host: { kernels } }: Problem<K>,
  { sizing: { start }, targets }: Domain,
): (setting: Setting) => Notice | undefined {
  const landings = landingsOf(step, 0, RARITY.usual, kernels);
  const target = pointwise(kernels, {
    inputs: inputsOf(step),
    outputs: [targetIndex(step)],
    parameters: step.parameters,
  });
  const isInTarget = (point: Point) => target([...point, 0])[0] >= 0;
  const edges = (isInTarget(start) ? [] : targets.filter(isInTarget))
    .map((inside) => edgeBetween(inside, start, isInTarget))
    // An edge that is itself still looks the same at every scale.
    .filter(
      (edge) =>
        stepFrom(edge, landings) > Math.max(Number.MIN_VALUE / Number.EPSILON, ...blurOf(edge, edge)) / 32,
    );

  return ({ space, mesh }) => {
    if (mesh.some(({ lattice }) => lattice)) return undefined;
    const edge = edges.find((at) => {
      const widths = cellWidths(space, at);
      const cell = Math.min(1, ...at.map((x, a) => widths[a] / Math.abs(start[a] - x)));
      const [near, far] = [cell / NEARER, cell].map((share) =>
        stepFrom(
          at.map((x, a) => x + share * (start[a] - x)),
          landings,
        ),
      );
      return far > SMALLER * near;
    });
    if (!edge) return undefined;
    const message = `The steps shrink to next to nothing at the target's edge by ${placeInWords(step, edge)}, within one cell of the grid, so the answers have no bound. ${ADVICE}`;
    return { code: "not-converged", message };
  };
}

const stepFrom = (point: Point, landings: Landings) =>
  Math.max(...landings(point).map((landed, a) => largestMagnitude(landed.map((x) => x - point[a]))));

/** The last point in the target, on the straight way out of it. */
function edgeBetween(inside: Point, outside: Point, isInTarget: (point: Point) => boolean): Point {
  for (let k = 0; k < MOST_BISECTIONS; k++) {
    const middle = inside.map((x, a) => (x + outside[a]) / 2);
    if (middle.every((x, a) => x === inside[a] || x === outside[a])) break;
    if (isInTarget(middle)) inside = middle;
    else outside = middle;
  }
  return inside;
}

/** Takes the bounds off, until a finer grid resolves the edge. */
export function markUnresolved(quantities: Quantities): void {
  for (const [key, quantity] of quantities)
    quantities.set(key, { ...quantity, unresolved: { discretisation: Infinity } });
}
