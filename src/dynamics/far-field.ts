/**
 * What lies beyond the pilot and could matter: other wells, and ground past a barrier. One learner in 1e5 with 1e16
 * steps to go decides a mean, so a place is judged by the time that is spent there, and not by the chance of getting
 * there. In the diffusion approximation, that time has the density exp(−φ) / v along a line, where φ′ = −2 m / v for a
 * step of mean m and variance v. The estimate only chooses where to look, and is given room to err.
 */
import { type Kernels, pointwise } from "../kernel/kernels.ts";
import { type Interval, type Step, weightLabels } from "../model/step.ts";
import { evenly, indices } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { inputsOf, targetIndex } from "../quadrature/transition.ts";
import { attractorsOf, FARTHEST, stepSizesAt } from "./attractors.ts";
import { type MeanStep, meanStepOf } from "./mean-step.ts";
import { NOISE_FREE } from "./noise-free-points.ts";

/** A place where learners may stay, outside the targets. Points are whole states, with the start's momentum and `state`. */
export interface Basin {
  /**
   * - `well`: an attractor of the mean step.
   * - `shelf`: ground past a barrier, from which the mean step leads back, but slowly.
   * - `plateau`: level ground past a barrier. Learners come back, but so late that their mean time is infinite.
   * - `runaway`: ground past a barrier, from which the mean step leads further out.
   */
  readonly kind: "well" | "shelf" | "plateau" | "runaway";
  /** The attractor, or a point well past the barrier. */
  readonly at: Point;
  /** Where most of the climb from home is done. */
  readonly barrier: Point;
  /** About the logarithms of the steps that it takes to get there, and to get back. */
  readonly climb: number;
  readonly depth: number;
  /** How far it is from home, in steps. */
  readonly distance: number;
  /** Whether it is a well in which no exemplar moves the weights. */
  readonly isNoiseFree: boolean;
  /** Whether the time spent there could matter beside that spent at home. Rare large steps may reach it in any case. */
  readonly matters: boolean;
}

export interface FarField {
  /** The attractor to which the mean step leads from the start, unless a target comes first. */
  readonly home: Basin | undefined;
  /** All but home. */
  readonly basins: readonly Basin[];
}

/** A place matters if the time spent there is more than e^−30 of that at home, were the climb half as high. */
const [NEGLIGIBLE, LEEWAY] = [30, 2];
const MOSTLY = 0.99;
/** A share below e^−700 is no number in f64, and counts as none. */
const UNDERFLOW = 700;
/** Past a barrier, the time spent rises again by a factor of at least e^3. */
const RISE = 3;
/** The points of a line to a well, and of one that leads out; and those of the latter in a factor of about 4. */
const [WAY_POINTS, RAY_POINTS, WELL_PAST] = [128, 192, 12];
/** No step jumps over a target that is this many steps wide. */
const THICK = 12;
/** A step this many times as long as the way from home overshoots, and no diffusion describes it. */
const OVERSHOOT = 2;
/** A step's variance counts as at least this share of its mean square. */
const LEAST_VARIANCE = 1e-3;

/** From a `start` that is a whole state, at step `n` of a schedule. */
export function* farFieldOf(step: Step, start: Point, n: number, kernels: Kernels): Work<FarField> {
  const count = weightLabels(step).length;
  const whole = (weights: Point) => [...weights, ...start.slice(count)];
  const field = meanStepOf(step, n, kernels);
  const walls = step.state.flatMap(({ labels, range, clipped }) =>
    labels.map((_, i): Interval => (clipped && range ? range[i] : [-Infinity, Infinity])),
  );
  const formulas = { inputs: inputsOf(step), outputs: [targetIndex(step)], parameters: step.parameters };
  const target = step.targets.length > 0 && pointwise(kernels, formulas);
  const ground = {
    field,
    walls,
    isInTarget: (weights: Point) => target && target([...whole(weights), n])[0] >= 0,
  };
  const wayTo = (from: Point, to: Point) =>
    profileAlong(
      ground,
      from,
      to.map((x, k) => x - from[k]),
      evenly(0, 1, WAY_POINTS),
    );

  const first = start.slice(0, count);
  const { own, others } = attractorsOf(field, first, walls, ALLOWANCE.search.attractors);
  const home =
    own && !ground.isInTarget(own) && !wayTo(first, own).some(({ isBarred }) => isBarred) ? own : undefined;
  const from = home ?? first;
  const unit = stepSizesAt(field, from).map((size, k) => Math.max(size, 1e-3 * Math.abs(first[k] - from[k])));
  // Heavy noise crosses any barrier in one jump.
  const isHeavy = step.data.draws.some(({ law }) => law.kind === "student");
  const basinOf = (kind: Basin["kind"], at: Point, way: readonly ProfilePoint[]): Basin => {
    const { action: climb = 0, height = 0 } = way.at(-1) ?? {};
    const [top, depth] = [way.find(({ action }) => action >= MOSTLY * climb)?.at, climb - height];
    const isWorthIt = kind === "plateau" || kind === "runaway" || climb / LEEWAY - depth < NEGLIGIBLE;
    return {
      kind,
      at: whole(at),
      barrier: whole(top ?? at),
      climb,
      depth,
      distance: at.reduce((most, x, k) => Math.max(most, Math.abs(x - from[k]) / unit[k]), 0),
      isNoiseFree: kind === "well" && field.at(at).variance.every((v, k) => v <= NOISE_FREE * unit[k] ** 2),
      matters: isHeavy || (isWorthIt && climb < UNDERFLOW),
    };
  };

  const wells = others.flatMap((at) => {
    const way = wayTo(from, at);
    return ground.isInTarget(at) || way.at(-1)?.isBarred ? [] : [basinOf("well", at, way)];
  });
  const distances = evenly(0, Math.asinh(FARTHEST), RAY_POINTS).map(Math.sinh);
  const rays = Math.min(
    2 * count,
    Math.max(2, Math.floor(ALLOWANCE.search.attractors / (RAY_POINTS * field.work))),
  );
  const outer = indices(rays).flatMap((ray) => {
    const direction = unit.map((size, k) => (k === ray >> 1 ? (ray % 2 ? size : -size) : 0));
    const profile = profileAlong(ground, from, direction, distances);
    const found = outerGroundOf(profile);
    return found ? [basinOf(found.kind, profile[found.index].at, profile.slice(0, found.index + 1))] : [];
  });
  yield field.spent;
  return { home: home && basinOf("well", home, []), basins: [...wells, ...outer] };
}

interface Ground {
  readonly field: MeanStep;
  readonly walls: readonly Interval[];
  readonly isInTarget: (point: Point) => boolean;
}

export interface ProfilePoint {
  readonly at: Point;
  /** φ, from 0 at the first point. */
  readonly height: number;
  /** The action of the line so far: minus the logarithm of the chance to follow it. On one axis, the sum of its climbs. */
  readonly action: number;
  /** The logarithm of the time that is spent there, for each factor of e in distance. */
  readonly time: number;
  /** Whether the line ends here because no learner gets further. */
  readonly isBarred: boolean;
}

/**
 * Along from + t · direction. The profile ends at a wall, where the step has no value, vanishes or overshoots, and for
 * one weight in a target that is too thick to jump over.
 */
export function profileAlong(
  { field, walls, isInTarget }: Ground,
  from: Point,
  direction: Point,
  ts: Float64Array,
): ProfilePoint[] {
  const profile: ProfilePoint[] = [];
  let [height, action, entered] = [0, 0, NaN];
  let before = { slope: 0, cost: 0 };
  for (const [j, t] of ts.entries()) {
    const at = from.map((x, k) => x + t * direction[k]);
    if (at.some((x, k) => x < walls[k][0] || x > walls[k][1])) break;
    const { mean, variance } = field.at(at);
    // The squared lengths of the direction and of the mean step in standard deviations, and of the first in steps.
    let [slope, lengths, drifts, steps] = [0, 0, 0, 0];
    direction.forEach((length, k) => {
      const raw = variance[k] + mean[k] ** 2;
      if (raw === 0) return;
      const v = Math.max(variance[k], LEAST_VARIANCE * raw);
      slope -= (2 * mean[k] * length) / v;
      lengths += length ** 2 / v;
      drifts += mean[k] ** 2 / v;
      steps += length ** 2 / raw;
    });
    const square = steps > 0 ? 1 / steps : 0;
    if (!Number.isFinite(slope) || !(square <= (OVERSHOOT * (1 + t)) ** 2)) break;
    // Freidlin and Wentzell's action, at the best speed.
    const cost = Math.sqrt(lengths * drifts) + slope / 2;
    const half = j > 0 ? (t - ts[j - 1]) / 2 : 0;
    height += half * (slope + before.slope);
    action += half * (cost + before.cost);
    before = { slope, cost };
    entered = from.length === 1 && isInTarget(at) ? entered || t : NaN;
    const isBarred = t - entered > THICK * Math.sqrt(square);
    if (square > 0) profile.push({ at, height, action, time: Math.log((1 + t) / square) - height, isBarred });
    if (isBarred) break;
  }
  return profile;
}

/** On a line that leads out: what lies past the last barrier, unless that is a well, and the index of a point on it. */
export function outerGroundOf(
  profile: readonly ProfilePoint[],
): { kind: Basin["kind"]; index: number } | undefined {
  const times = profile.map(({ time }) => time);
  // The last stretch over which the time rises, and whether it had fallen before.
  const peak = times.findLastIndex((time, j) => time > times[j - 1]);
  const dip = times.findLastIndex((time, j) => j < peak && time < times[j - 1]);
  if (dip < 0 || !(times[peak] > times[dip] + RISE) || profile[peak].isBarred) return undefined;
  const fall = profile[dip].height - profile[peak].height;
  if (peak < profile.length - 1) return fall < RISE ? { kind: "shelf", index: peak } : undefined;
  const isLevel = profile
    .slice(-WELL_PAST)
    .every(({ height }) => Math.abs(height - profile[peak].height) < 1);
  return {
    kind: isLevel && fall < NEGLIGIBLE ? "plateau" : "runaway",
    index: Math.min(dip + WELL_PAST, peak),
  };
}
