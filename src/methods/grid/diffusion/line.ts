/**
 * Rows for one state variable. With ψ′ = a / D, the current is −e^ψ (e^−ψ D P)′. So a cell is a resistance ∫ e^−ψ, and
 * a node a capacity e^ψ / D times its width. The equilibrium is then exact at the nodes, and on an even grid mean
 * times are of fourth order.
 */
import { zerosOfSquares } from "../../../dynamics/still-points.ts";
import { total } from "../../../numerics/arrays.ts";
import { gauss } from "../../../numerics/gauss.ts";
import { type ActiveRegion, type AddMove, addPair, type AxisNodes } from "./active-region.ts";
import type { Coefficients, Field } from "./coefficients.ts";
import { bernoulli, type Pair, type Rates } from "./rates.ts";

/** Two points do not tell ψ across a cell in which D changes by a greater factor, or ψ by more. */
const [MOST_CONTRAST, MOST_RISE] = [2, 4];
/** The points over which each half of a cell with a jump is averaged. */
const POINTS = 256;
/** A cell holds a jump if its slope stands out from its neighbours' by this many times their own differences. */
const OUTSTANDING = 4;
const MOST_JUMPS = 64;

/** The two Gauss points of each cell. */
export function cellPoints(positions: Float64Array): Float64Array {
  const { nodes } = gauss("uniform", 2);
  return Float64Array.from({ length: 2 * (positions.length - 1) }, (_, k) => {
    const cell = k >> 1;
    return positions[cell] + nodes[k & 1] * (positions[cell + 1] - positions[cell]);
  });
}

/**
 * `inCells` are the coefficients at `cellPoints`. Without them, beside a target, and where D vanishes or the drift
 * swamps it, a node's own coefficients are taken to hold as far as its neighbours.
 */
export function lineRows(domain: ActiveRegion, rates: Rates, inCells?: Coefficients) {
  const { drift, diffusion } = domain.coefficients;
  return (node: number, add: AddMove): void => {
    const { arms, distances } = domain.alongAxis(node, 0);
    const isWhole = arms.every(({ to }) => to < domain.space.size);
    const integrated =
      inCells && isWhole ? integratedRates(node, diffusion[0][node], distances, inCells) : undefined;
    addPair(add, arms, integrated ?? rates(drift[0][node], diffusion[0][node], distances));
  };
}

function integratedRates(
  node: number,
  own: number,
  [ahead, behind]: Pair<number>,
  { drift: [drift], diffusion: [diffusion] }: Coefficients,
): Pair<number> | undefined {
  const rate = (near: number, far: number, displacement: number) => {
    if (displacement === 0) return 0;
    const [first, second] = [near, far].map((point) => (displacement * drift[point]) / diffusion[point]);
    const contrast =
      Math.max(own, diffusion[near], diffusion[far]) / Math.min(own, diffusion[near], diffusion[far]);
    if (!(contrast < MOST_CONTRAST && Math.max(Math.abs(first), Math.abs(second)) < MOST_RISE)) return NaN;
    // On average ψ lies h² ψ″ / 12 below its chord, and the two points are h / √3 apart.
    const conductance = bernoulli(-(first + second) / 2) * Math.exp((first - second) / (4 * Math.sqrt(3)));
    return (2 * own * conductance) / (Math.abs(displacement) * (ahead + behind));
  };
  const rates = [rate(2 * node, 2 * node + 1, ahead), rate(2 * node - 1, 2 * node - 2, -behind)] as const;
  return rates.some(Number.isNaN) ? undefined : rates;
}

function standsOut(values: Float64Array, positions: Float64Array, cell: number): boolean {
  const slope = (k: number) =>
    (values[cell + k + 1] - values[cell + k]) / (positions[cell + k + 1] - positions[cell + k]);
  const bend = (from: number, to: number) => Math.abs(slope(to) - slope(from));
  return (
    Math.min(bend(-1, 0), bend(0, 1)) >
    OUTSTANDING * Math.max(bend(-2, -1), bend(1, 2)) + 1e-6 * Math.abs(slope(0))
  );
}

/**
 * Where a or D jumps within a cell, gives each half of it, in `inCells`, its mean of D and of a / D. Two Gauss points
 * would put the jump at the same place in several grids running, so that refinement would not show the error.
 */
export function averageJumps(
  inCells: Coefficients,
  onNodes: Coefficients,
  positions: Float64Array,
  field: Field,
): void {
  const columns = [onNodes.drift[0], onNodes.diffusion[0]];
  const cells = [...positions.keys()].filter((cell) =>
    columns.some((values) => standsOut(values, positions, cell)),
  );
  for (const cell of cells.slice(0, MOST_JUMPS)) {
    const half = (positions[cell + 1] - positions[cell]) / 2;
    for (const side of [0, 1]) {
      const points = Float64Array.from(
        { length: POINTS },
        (_, k) => positions[cell] + half * (side + (k + 0.5) / POINTS),
      );
      const { drift, diffusion } = field.at([points]);
      const slope = total(drift[0].map((a, k) => a / diffusion[0][k])) / POINTS;
      const spread = total(diffusion[0]) / POINTS;
      if (!Number.isFinite(slope)) continue;
      inCells.drift[0][2 * cell + side] = slope * spread;
      inCells.diffusion[0][2 * cell + side] = spread;
    }
  }
}

/** A point at which no exemplar moves the weight. A diffusion never gets past one, but a chain would step over it. */
interface RestPoint {
  /** The nearest node. */
  readonly node: number;
  readonly place: number;
  /** Whether the logarithm of the distance x drifts away from it, a x > D. Then it is never reached. */
  readonly repels: boolean;
}

/**
 * Moves the nearest node onto each noise-free point. One that attracts gets no moves, and so absorbs. One that repels
 * gets NaN coefficients, so that no move enters it.
 */
export function markRestPoints(axis: AxisNodes, coefficients: Coefficients, field: Field): void {
  for (const { node, place, repels } of restPoints(axis, coefficients, field)) {
    axis.positions[node] = place;
    coefficients.drift[0][node] = coefficients.diffusion[0][node] = repels ? NaN : 0;
  }
}

/**
 * Tells whether a move between two nodes stays on its side of each noise-free point that repels. No move enters the
 * nearest node, which may lie so close that it would hold any amount of mass.
 */
export function keepsItsSide(axis: AxisNodes, coefficients: Coefficients, field: Field) {
  const { positions } = axis;
  const walls = restPoints(axis, coefficients, field).filter(({ repels }) => repels);
  return (from: number, to: number): boolean =>
    walls.every(
      ({ node, place }) => to !== node && !((positions[from] - place) * (positions[to] - place) < 0),
    );
}

function restPoints(
  { positions, first, last }: AxisNodes,
  coefficients: Coefficients,
  field: Field,
): RestPoint[] {
  const [[drift], [diffusion]] = [coefficients.drift, coefficients.diffusion];
  const squaresOf = (own: Coefficients) => own.diffusion[0].map((D, k) => 2 * D + own.drift[0][k] ** 2);
  const [nodes, squares] = [positions, squaresOf(coefficients)].map((all) => all.subarray(first, last + 1));
  return zerosOfSquares(nodes, squares, (points) => squaresOf(field.at([points]))).map((point) => {
    const [node, place] = [first + point.node, point.at];
    const repels = [node - 1, node + 1].every(
      (next) => drift[next] * (positions[next] - place) > diffusion[next],
    );
    return { node, place, repels };
  });
}
