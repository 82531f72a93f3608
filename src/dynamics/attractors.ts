/**
 * Where else the weights could stay: the stable zeros of the mean step, far beyond the reach of any pilot. Starts are
 * dispersed over nine decades of distance, in units of a step, so nothing depends on the model's units. For one weight
 * they are a scan. From each, the mean step is followed by its signs alone (Riedmiller and Braun's Rprop), which
 * crosses a decade in a dozen moves and needs no slopes.
 */
import type { Interval } from "../model/step.ts";
import { indices } from "../numerics/arrays.ts";
import { randomWords } from "../numerics/random.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import type { MeanStep, StepMoments } from "./mean-step.ts";

interface Attractor {
  /** One number for each weight. */
  readonly at: Point;
  /** For each weight, the distance within which another is the same one. */
  readonly blur: Point;
}

/** The farthest start, in steps. */
export const FARTHEST = 1e9;
/** The distances on each side of a scan, and the most starts in more weights. */
const [SCAN, MOST_STARTS] = [256, 96];
/** A search takes at most so many moves. They grow by the first factor while a sign holds, and shrink by the second as it flips. */
const [MOST_MOVES, GROWTH, SHRINKING] = [200, 1.3, 0.5];
/** It ends when its moves are below these shares of the noise there, or of the step at the start. */
const [OF_NOISE, OF_FIRST_STEP] = [1e-3, 1e-7];
/** And when each weight has turned back within so many moves. */
const LATELY = 6;
/** A step this much smaller than that at the start has underflowed on the way to infinity. */
const FADED = 1e-100;
const MOST_ATTRACTORS = 16;
/** Two rules that differ by more than this factor about a variance have not both seen what makes it. */
const UNLIKE = 4;

const isSame = (one: Attractor, other: Attractor) =>
  one.at.every((x, k) => Math.abs(x - other.at[k]) <= one.blur[k] + other.blur[k]);

const haveLikeNoise = (one: StepMoments, other: StepMoments) =>
  one.variance.every((v, k) => Math.max(v, other.variance[k]) <= UNLIKE * Math.min(v, other.variance[k]));

const sizesOf = ({ mean, variance }: StepMoments) => mean.map((m, k) => Math.sqrt(m * m + variance[k]));

/** For each weight, the size of a step from `point`. A weight that does not move there takes the others' size. */
export function stepSizesAt(field: MeanStep, point: Point): Point {
  const sizes = sizesOf(field.at(point)).map((size) => (size < Infinity ? size : 0));
  const largest = sizes.reduce((a, b) => Math.max(a, b));
  return Array.from(sizes, (size, k) => size || largest || 1e-3 * Math.abs(point[k]) || 1e-3);
}

/**
 * The one that `start` leads to, and the nearest few others. `walls` has an interval for each weight. The search is
 * repeated about the first attractor, whose neighbours may be too close together to be told apart from the start.
 */
export function attractorsOf(
  field: MeanStep,
  start: Point,
  walls: readonly Interval[],
  work: number,
): { own: Point | undefined; others: Point[] } {
  const unit = stepSizesAt(field, start);
  const found: Attractor[] = [];
  const doubted: Attractor[] = [];
  /** Where the step is sharp in the data, a rule has false wells, in which the weights fit one of its nodes. */
  const confirmed = (well: Attractor, [rule, finer, ...rest]: readonly MeanStep[]): Attractor | undefined => {
    if (!finer) return undefined;
    if (haveLikeNoise(rule.at(well.at), finer.at(well.at))) return well;
    const end = descended(finer, well.at, well.blur, unit, walls, found);
    return end && (isSame(end, well) ? well : confirmed(end, [finer, ...rest]));
  };
  const search = (from: Point, moves: Point) => {
    const known = [...found, ...doubted];
    const end = descended(field, from, moves, unit, walls, known);
    if (!end || known.some((one) => isSame(one, end))) return;
    const sure = field.finer ? confirmed(end, [field, ...field.finer()]) : end;
    // The start leads somewhere, even if no rule can tell just where.
    const well = sure ?? (from === start ? end : undefined);
    if (well !== end) doubted.push(end);
    if (well && !found.some((one) => isSame(one, well))) found.push(well);
  };
  const searches = Math.floor(work / (MOST_MOVES * field.work));
  if (searches > 0)
    search(
      start,
      unit.map((size) => size / 16),
    );
  const own = found.at(0)?.at;
  for (const centre of own ? [start, own] : [start]) {
    const near = stepSizesAt(field, centre).map((size, k) => Math.max(size, 1e-3 * unit[k]));
    const starts =
      start.length === 1
        ? scanned(field, centre, near, walls[0])
        : dispersed(centre, near, Math.min(searches >> 1, MOST_STARTS));
    for (const { from, moves } of starts)
      if (Math.max(found.length, doubted.length) < MOST_ATTRACTORS) search(from, moves);
  }
  return { own, others: found.map(({ at }) => at).filter((at) => at !== own) };
}

interface Start {
  readonly from: Point;
  /** The length of the first move along each weight. */
  readonly moves: Point;
}

/** The points after which the mean step turns from upwards to downwards, the nearest first. A wall turns it too. */
function scanned(field: MeanStep, [centre]: Point, [unit]: Point, [low, high]: Interval): Start[] {
  const xs = indices(2 * SCAN + 1)
    .map((k) => centre + unit * Math.sinh((Math.asinh(FARTHEST) * (k - SCAN)) / SCAN))
    .map((x) => Math.max(low, Math.min(x, high)))
    .filter((x, k, all) => x !== all[k - 1]);
  const drifts = xs.map((x) => field.at([x]).mean[0]);
  const turns = xs.flatMap((x, k) => {
    const isTurn = drifts[k] > 0 ? drifts[k + 1] <= 0 || x === high : drifts[k] < 0 && x === low;
    return isTurn ? [{ from: [x], moves: [Math.abs((xs[k + 1] ?? xs[k - 1]) - x) / 2] }] : [];
  });
  return turns.sort((a, b) => Math.abs(a.from[0] - centre) - Math.abs(b.from[0] - centre));
}

/** In pairs of opposite directions, at growing distances. Most lie within the first few decades. */
function dispersed(centre: Point, unit: Point, count: number): Start[] {
  const random = randomWords(centre.length);
  return indices(count >> 1).flatMap((pair) => {
    const distance = 8 * FARTHEST ** (0.8 * ((2 * pair + 1) / count) ** 2);
    const offsets = unit.map((size) => distance * size * (random() / 2 ** 31 - 1));
    const moves = unit.map((size) => (distance * size) / 16);
    return [-1, 1].map((side) => ({ from: centre.map((x, k) => x + side * offsets[k]), moves }));
  });
}

/** Undefined if the search overflows, goes on for ever, ends where the step has faded away, or closes in on a `known` one. */
function descended(
  field: MeanStep,
  from: Point,
  firstMoves: Point,
  unit: Point,
  walls: readonly Interval[],
  known: readonly Attractor[],
): Attractor | undefined {
  const within = (x: number, k: number) => Math.max(walls[k][0], Math.min(x, walls[k][1]));
  const [at, moves, signs] = [from.map(within), [...firstMoves], from.map(() => 0)];
  const turned = from.map(() => -Infinity);
  for (let count = 0; count < MOST_MOVES; count++) {
    if (known.some((one) => at.every((x, k) => Math.abs(x - one.at[k]) + moves[k] < one.blur[k])))
      return undefined;
    const moments = field.at(at);
    const sizes = sizesOf(moments);
    if (!sizes.every(Number.isFinite) || sizes.every((size, k) => size <= FADED * unit[k])) return undefined;
    const isNear = (move: number, k: number) =>
      move <= Math.max(OF_NOISE * Math.sqrt(moments.variance[k]), OF_FIRST_STEP * unit[k]);
    if (moves.every(isNear) && turned.every((when) => count - when <= LATELY))
      return { at, blur: moves.map((move, k) => 8 * move + Math.sqrt(moments.variance[k])) };
    at.forEach((x, k) => {
      const sign = Math.sign(moments.mean[k]);
      const next = within(x + sign * moves[k], k);
      if (next === x || sign === -signs[k])
        [moves[k], signs[k], turned[k]] = [SHRINKING * moves[k], 0, count];
      else [at[k], moves[k], signs[k]] = [next, moves[k] * (sign === signs[k] ? GROWTH : 1), sign];
    });
  }
  return undefined;
}
