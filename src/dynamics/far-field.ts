/**
 * What lies beyond the pilot and could matter: other wells, and ground past a barrier. One learner in 1e5 with 1e16
 * steps to go decides a mean, so a place is judged by the time that is spent there, and not by the chance of getting
 * there. The estimate is that of `ground.ts`. It only chooses where to look, and is given room to err.
 */
import type { Kernels } from "../kernel/kernels.ts";
import { averaged } from "../model/process/long-run.ts";
import { hasProcess, type Step, weightLabels } from "../model/step.ts";
import { evenly, indices } from "../numerics/arrays.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { formatNumber } from "../result/text/format.ts";
import { attractorsOf, FARTHEST } from "./attractors.ts";
import { attractorsIn, flatThrough } from "./conserved.ts";
import { deadGroundOf, isAtRest } from "./dead-ground.ts";
import { hasHeavyNoise } from "./form.ts";
import { Ground, type ProfilePoint, type Way, wayOf } from "./ground.ts";
import { RARITY } from "./landings.ts";
import { NOISE_FREE } from "./still-points.ts";

/**
 * A place where learners may stay, outside the targets. Points are whole states, with the start's momentum
 * and `state`. Its way is that from home.
 */
export interface Basin extends Way {
  /**
   * - `well`: an attractor of the mean step.
   * - `shelf`: ground past a barrier, from which the mean step leads back, but slowly.
   * - `plateau`: level or dead ground past a barrier. Learners come back, but so late that their mean time is infinite.
   * - `runaway`: ground past a barrier, from which the mean step leads further out.
   */
  readonly kind: "well" | "shelf" | "plateau" | "runaway";
  /** The attractor, or a point well past the barrier. */
  readonly at: Point;
  /** Where most of the climb from home is done. */
  readonly barrier: Point;
  /** The lesser of the climbs from home and from the start. Heavy noise need not climb. */
  readonly leastClimb: number;
  /** How far it is from home, in steps. */
  readonly distance: number;
  /** Whether it is a well in which no exemplar moves the weights. */
  readonly isNoiseFree: boolean;
  /** Whether it is a plateau on which only data beyond any quadrature moves the weights. */
  readonly isDead?: boolean;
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
export const UNDERFLOW = 700;
/** Past a barrier, the time spent rises again by a factor of at least e^3. */
const RISE = 3;
/** The points of a line that leads out, and those of them in a factor of about 4. */
const [RAY_POINTS, WELL_PAST] = [192, 12];
/** The words for a place give this many weights. */
const MOST_NAMED = 4;

/** A point in words, as `u = -1, v = 0`. */
export function placeInWords(step: Step, point: Point, shown = indices(weightLabels(step).length)): string {
  const labels = weightLabels(step);
  const named = shown.slice(0, MOST_NAMED).map((k) => `${labels[k]} = ${formatNumber(point[k], 2)}`);
  return [...named, ...(shown.length > MOST_NAMED ? ["…"] : [])].join(", ");
}

/** From a `start` that is a whole state, at step `n` of a schedule. */
export function* farFieldOf(
  given: Step,
  start: Point,
  n: number,
  kernels: Kernels,
): Work<FarField & { readonly ground: Ground }> {
  const step = hasProcess(given) ? averaged(given, { keepsState: true }) : given;
  const count = weightLabels(step).length;
  const whole = (weights: Point) => [...weights, ...start.slice(count)];
  const ground = new Ground(step, start, n, kernels);
  const { field } = ground;
  const first = start.slice(0, count);
  const work = ALLOWANCE.search.attractors;
  const { flat, found } = searched(step, first, n, ground);
  const located = (at: Point) => ground.located(at, start);
  const [own, others] = [found.own && located(found.own), found.others.map(located)];
  const home =
    own && !ground.isInTarget(own) && !ground.profileBetween(first, own).some(({ isBarred }) => isBarred)
      ? own
      : undefined;
  const from = home ?? first;
  const unit = ground.stepSizesAt(from).map((size, k) => Math.max(size, 1e-3 * Math.abs(first[k] - from[k])));
  const isHeavy = hasHeavyNoise(step);
  const basinOf = (kind: Basin["kind"], at: Point, way: readonly ProfilePoint[]): Basin => {
    const { climb, depth } = wayOf(way);
    const barrier = way.find(({ action }) => action >= MOSTLY * climb)?.at ?? at;
    const leastClimb = isHeavy
      ? 0
      : Math.min(climb, home && climb > 0 ? ground.way(first, barrier).climb : climb);
    const isWorthIt =
      isHeavy || kind === "plateau" || kind === "runaway" || leastClimb / LEEWAY - depth < NEGLIGIBLE;
    return {
      kind,
      at: whole(at),
      barrier: whole(barrier),
      climb,
      depth,
      leastClimb,
      distance: at.reduce((most, x, k) => Math.max(most, Math.abs(x - from[k]) / unit[k]), 0),
      isNoiseFree: kind === "well" && field.at(at).variance.every((v, k) => v <= NOISE_FREE * unit[k] ** 2),
      matters: isWorthIt && leastClimb < UNDERFLOW,
    };
  };

  const wells = others.flatMap((at) => {
    const way = ground.profileBetween(from, at);
    if (ground.isInTarget(at) || way.at(-1)?.isBarred) return [];
    const well = basinOf("well", at, way);
    // A weight that no data moves, as a centre of k-means beyond all of it, rests anywhere. That is a well only if data can take it there.
    const isIdle = !well.isNoiseFree && field.at(at).variance.includes(0);
    if (isIdle && !isHeavy && !ground.mayLead(whole(from), well.at, RARITY.remote)) return [];
    return well.isNoiseFree || ground.pullsBack(at, from) ? [well] : [];
  });
  const distances = evenly(0, Math.asinh(FARTHEST), RAY_POINTS).map(Math.sinh);
  const rays = Math.min(
    2 * (flat?.basis.length ?? count),
    Math.max(2, Math.floor(work / (RAY_POINTS * field.work))),
  );
  let hasDied = false;
  const outer = indices(rays).flatMap((ray) => {
    const [axis, side] = [ray >> 1, ray % 2 ? 1 : -1];
    const line = unit.map((size, k) => (flat ? flat.units[k] * flat.basis[axis][k] : k === axis ? size : 0));
    const steps = Math.hypot(...line.map((length, k) => length / unit[k]));
    const direction = line.map((length) => (side * length) / steps);
    const profile = ground.profileAlong(from, direction, distances);
    const found = outerGroundOf(profile);
    hasDied ||=
      profile.length < RAY_POINTS &&
      isAtRest(
        field,
        from.map((x, k) => x + distances[profile.length] * direction[k]),
      );
    return found ? [basinOf(found.kind, profile[found.index].at, profile.slice(0, found.index + 1))] : [];
  });
  const dead = hasDied ? deadGroundOf(step, ground, { from: whole(from), unit, n }, kernels) : undefined;
  if (dead) outer.push({ ...basinOf("plateau", dead.at, dead.way), isDead: true });
  yield field.spent;
  return { home: home && basinOf("well", home, []), basins: [...wells, ...outer], ground };
}

function search(first: Point, { field, walls }: Ground) {
  const [flat, work] = [flatThrough(field, first), ALLOWANCE.search.attractors];
  const found = flat ? attractorsIn(flat, field, walls, work) : attractorsOf(field, first, walls, work);
  return { flat, found, spent: field.spent };
}

/** What a question adds to a step, and no search reads. */
const ASKED = new Set<string>(["targets", "expectations", "progress"] satisfies (keyof Step)[]);

const searches = new WeakMap<Step["H"], { terms: readonly unknown[]; result: ReturnType<typeof search> }>();

/** Every method of a report asks for the same one. Its work counts each time, so that no decision depends on which came first. */
function searched(step: Step, first: Point, n: number, ground: Ground): ReturnType<typeof search> {
  const rule = Object.entries(step).flatMap(([field, value]) => (ASKED.has(field) ? [] : [value]));
  const terms = [...rule, step.scheduled && n, ...first];
  if (!searches.get(step.H)?.terms.every((term, k) => term === terms[k]))
    searches.set(step.H, { terms, result: search(first, ground) });
  const { result } = searches.get(step.H)!;
  ground.field.spent = result.spent;
  return result;
}

/** On a line that leads out: what lies past the last barrier, unless that is a well, and the index of a point on it. */
function outerGroundOf(profile: readonly ProfilePoint[]): { kind: Basin["kind"]; index: number } | undefined {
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
