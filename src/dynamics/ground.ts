/**
 * The ways between points of the weights, and how hard each is to follow. In the diffusion approximation, the time that is
 * spent along a line has the density exp(−φ) / v, where φ′ = −2 m / v for a step of mean m and variance v.
 */
import { type Kernels, pointwise } from "../kernel/kernels.ts";
import { type Interval, type Step, weightLabels } from "../model/step.ts";
import { evenly, indices, total } from "../numerics/arrays.ts";
import type { Point } from "../quadrature/frozen-step.ts";
import { inputsOf, targetIndex } from "../quadrature/transition.ts";
import { stepSizesAt } from "./attractors.ts";
import { hasHeavyNoise } from "./form.ts";
import { landingsOf, RARITY } from "./landings.ts";
import { type MeanStep, meanStepOf } from "./mean-step.ts";
import { canTravel } from "./reachable.ts";
import { stillPointNear } from "./still-points.ts";

export interface Way {
  /** About the logarithms of the steps that it takes to get there, and to get back. */
  readonly climb: number;
  readonly depth: number;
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

/** The points of a line between two places. */
const WAY_POINTS = 128;
/** No step jumps over a target that is this many steps wide. */
const THICK = 12;
/** A step this many times as long as the way from home overshoots, and no diffusion describes it. */
const OVERSHOOT = 2;
/** A step's variance counts as at least this share of its mean square. */
const LEAST_VARIANCE = 1e-3;

/** A way is level if φ rises by less than this. That is tried at so many even points, and at ever nearer ones. */
const [LEVEL, EVEN_POINTS, NEARER_POINTS] = [0.01, 8, 32];

/** A well may be a still point if its noise is below this share of the way there. That is tried for so many variables. */
const [QUIET, MOST_LOCATED] = [1e-5, 3];

export function wayOf(profile: readonly ProfilePoint[]): Way {
  const { action = 0, height = 0 } = profile.at(-1) ?? {};
  return { climb: action, depth: action - height };
}

/** Points may be whole states, of which the weights are read. Profiles hold the weights alone. */
export class Ground {
  readonly field: MeanStep;
  /** An interval for each weight. */
  readonly walls: readonly Interval[];
  readonly isInTarget: (point: Point) => boolean;
  readonly #step: Step;
  readonly #n: number;
  readonly #kernels: Kernels;

  /** With the momentum and `state` of this `start`, at step `n` of a schedule. */
  constructor(step: Step, start: Point, n: number, kernels: Kernels) {
    const count = weightLabels(step).length;
    const formulas = { inputs: inputsOf(step), outputs: [targetIndex(step)], parameters: step.parameters };
    const target = step.targets.length > 0 && pointwise(kernels, formulas);
    this.field = meanStepOf(step, n, kernels);
    this.walls = step.state
      .flatMap(({ labels, range, clipped }) =>
        labels.map((_, i): Interval => (clipped && range ? range[i] : [-Infinity, Infinity])),
      )
      .slice(0, count);
    this.isInTarget = (point) =>
      target && target([...this.#weightsOf(point), ...start.slice(count), n])[0] >= 0;
    this.#step = step;
    this.#n = n;
    this.#kernels = kernels;
  }

  #weightsOf(point: Point): Point {
    return point.slice(0, this.walls.length);
  }

  /** For each weight, the size of a step from there. */
  stepSizesAt(point: Point): Point {
    return stepSizesAt(this.field, this.#weightsOf(point));
  }

  /** The still point that a well stands for, if any. Descent stops short of it, where there is still a little noise. */
  located(well: Point, start: Point): Point {
    if (start.length > MOST_LOCATED) return well;
    const way = Math.hypot(...well.map((x, k) => x - start[k]));
    if (!(Math.sqrt(total(this.field.at(well).variance)) < QUIET * way)) return well;
    const landings = landingsOf(this.#step, this.#n, RARITY.usual, this.#kernels);
    const guess = [...well, ...start.slice(well.length)];
    const point = stillPointNear(
      guess,
      start,
      start.map(() => way),
      landings,
    );
    const isSame = point && well.every((x, k) => Math.abs(x - point[k]) < QUIET * way);
    return isSame ? this.#weightsOf(point) : well;
  }

  /** Along the straight line. Heavy noise need not climb. */
  way(from: Point, to: Point): Way {
    const way = wayOf(this.profileBetween(from, to));
    return hasHeavyNoise(this.#step) ? { ...way, climb: 0 } : way;
  }

  /** The fewest steps of the usual size, here or there, that lead from one point to the other. */
  stepsBetween(from: Point, to: Point): number {
    if (hasHeavyNoise(this.#step)) return 0;
    const [here, there] = [from, to].map((point) => this.stepSizesAt(point));
    return Math.max(...here.map((size, k) => Math.abs(to[k] - from[k]) / Math.max(size, there[k])));
  }

  /** Whether the mean step anywhere opposes the way. From one point of a level valley to another it does not. */
  pullsBack(from: Point, to: Point): boolean {
    const lengths = this.walls.map((_, k) => to[k] - from[k]);
    const factors = this.stepSizesAt(to).map((size, k) => lengths[k] / size ** 2);
    const square = total(factors.map((factor, k) => factor * lengths[k]));
    const shares = [
      ...indices(NEARER_POINTS).map((j) => 0.5 ** (j + 1) / EVEN_POINTS),
      ...indices(EVEN_POINTS - 1).map((j) => (j + 1) / EVEN_POINTS),
    ];
    return shares.some((share) => {
      const { mean, variance } = this.field.at(lengths.map((length, k) => from[k] + share * length));
      const drift = total(factors.map((factor, k) => factor * mean[k]));
      const diffusion = total(factors.map((factor, k) => factor ** 2 * variance[k]));
      return -2 * drift * share * square > LEVEL * diffusion;
    });
  }

  /**
   * False if no data leads the weights from one whole state to the other. Single steps cannot tell that where noise
   * reaches a weight only later, through `state` or another weight.
   */
  mayLead(from: Point, to: Point, rarity?: number): boolean {
    const { variance } = this.field.at(this.#weightsOf(from));
    const apart = indices(this.walls.length).filter((k) => to[k] !== from[k]);
    const isHidden =
      this.#step.state.some(({ role }) => role === "state") ||
      (apart.some((k) => variance[k] === 0) && total(variance) > 0);
    const end = from.map((x, k) => (k < this.walls.length ? to[k] : x));
    return apart.length === 0 || isHidden || canTravel(this.#step, from, end, this.#kernels, rarity);
  }

  profileBetween(from: Point, to: Point): ProfilePoint[] {
    const direction = this.walls.map((_, k) => to[k] - from[k]);
    return this.profileAlong(this.#weightsOf(from), direction, evenly(0, 1, WAY_POINTS));
  }

  /**
   * Along from + t · direction. The profile ends at a wall, where the step has no value, vanishes or overshoots, and for
   * one weight in a target that is too thick to jump over.
   */
  profileAlong(from: Point, direction: Point, ts: Float64Array): ProfilePoint[] {
    const { field, walls, isInTarget } = this;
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
      if (square > 0)
        profile.push({ at, height, action, time: Math.log((1 + t) / square) - height, isBarred });
      if (isBarred) break;
    }
    return profile;
  }
}
