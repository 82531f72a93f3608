/**
 * The far basins that a simulation may not have visited, and how hard each is to reach. Chances come from the diffusion
 * approximation of `dynamics/far-field.ts`, with room to err. They decide how far an error is widened, and never a value.
 */
import { stepSizesAt } from "../../dynamics/attractors.ts";
import { type Basin, farFieldOf, profileAlong } from "../../dynamics/far-field.ts";
import { type MeanStep, meanStepOf } from "../../dynamics/mean-step.ts";
import { canTravel } from "../../dynamics/reachable.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { stepWork } from "../../kernel/work.ts";
import type { Interval, Step } from "../../model/step.ts";
import { addScaled, dot, evenly, indices, lengthOf, scaled, spanOf, total } from "../../numerics/arrays.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { standardDeviation } from "../../numerics/moments.ts";
import { randomWords } from "../../numerics/random.ts";
import { once, type Work } from "../../numerics/work.ts";
import type { Point } from "../../quadrature/frozen-step.ts";
import { isUnbounded, lawsOf } from "../../quadrature/nodes.ts";
import { finiteMoments, type Probes, stateOf } from "./probes.ts";

/** The share by which a climb may be too high, or a depth too shallow, and a factor e² beside that. */
const [LEEWAY, SLACK] = [0.25, 2];
/** Two places whose times differ by more than e^40 are told apart in any case. */
const MOST_LEEWAY = 40;
const WAY_POINTS = 128;
/** A direction is conserved if the mean step has less than this share along it, at more points than there are weights. */
const [CONSERVED, SPARE_POINTS, MOST_CONSERVING] = [1e-12, 24, 64];
/** The least that a search evaluates of exemplars: two lines of 192 points, with a sample of 512 at each. */
const LEAST_SEARCH = 2 * 192 * 512;

/** About the logarithms of the steps that it takes to get to a place, and to get back. */
export type Way = Pick<Basin, "climb" | "depth">;

/** At most about this share of the learners make such a climb in a step. */
export const chanceOf = (climb: number): number => Math.min(1, Math.exp(SLACK - (1 - LEEWAY) * climb));

/** At most about this much time is spent in a place for each step at home. */
export const worthOf = ({ climb, depth }: Way): number =>
  Math.exp(SLACK + depth - climb + Math.min(LEEWAY * (depth + climb), MOST_LEEWAY));

/** Whether the step is affine in the weights and in all that sees them. Such a rule has one basin. */
export function isAffine({ state }: Step): boolean {
  const moving = state.filter(({ role }) => role !== "state");
  for (let i = 0; i < moving.length; i++)
    moving.push(
      ...state.filter((own) => !moving.includes(own) && dependsOn([own.next], [moving[i].variable])),
    );
  const variables = moving.map(({ variable }) => variable);
  return moving.every(({ next }) => degreeIn(next, variables) <= 1);
}

export class Basins {
  readonly #probes: Probes;
  readonly #n: number;
  readonly #field: () => MeanStep;

  /** At step `n` of a schedule. */
  constructor(probes: Probes, n: number) {
    this.#probes = probes;
    this.#n = n;
    this.#field = once(() => meanStepOf(probes.step, n, probes.kernels));
  }

  /** Whether there may be any, and a search costs little, or no more than a tenth of a run of this `work`. */
  areWorthSeeking(work: number): boolean {
    const { step } = this.#probes;
    const search = (LEAST_SEARCH * stepWork(step)) / step.data.batch;
    return !isAffine(step) && search <= Math.max(ALLOWANCE.search.attractors, work / 10);
  }

  /** Seen from the first of these walkers. A climb is the lesser of that from home and that from their starts. */
  *around(starts: Block): Work<{ home: Basin | undefined; others: Basin[] }> {
    const { step, kernels } = this.#probes;
    const { home, basins } = yield* farFieldOf(step, stateOf(starts, 0), this.#n, kernels);
    if (basins.length === 0) return { home, others: [] };
    const kept = this.#conserving(stateOf(starts, 0), basins);
    const others = basins.map((basin) => ({
      ...basin,
      at: kept(basin.at),
      climb: this.#isJumping ? 0 : Math.min(basin.climb, this.#climbFrom(starts, basin.barrier)),
    }));
    return { home: home && { ...home, at: kept(home.at) }, others };
  }

  /**
   * Moves a point to where the sums of weights that the rule conserves are those of the `start`. With collinear features
   * a search finds attractors all along a valley, which no learner can travel.
   */
  #conserving(start: Point, basins: readonly Basin[]): (point: Point) => Point {
    const { weights } = this.#probes;
    if (weights === 1 || weights > MOST_CONSERVING) return (point) => point;
    const random = randomWords(weights);
    const extents = indices(weights).map((i) =>
      Math.max(...basins.map(({ at }) => Math.abs(at[i] - start[i]))),
    );
    const units = stepSizesAt(this.#field(), start.slice(0, weights));
    const drifts = indices(weights + SPARE_POINTS).flatMap((k) => {
      const point = extents.map(
        (extent, i) => start[i] + (extent / 10 ** (k % 4) + units[i]) * (random() / 2 ** 31 - 1),
      );
      const drift = this.#field()
        .at(point)
        .mean.map((m, i) => m / units[i]);
      const length = lengthOf(drift);
      return length > 0 && length < Infinity ? [scaled(drift, 1 / length)] : [];
    });
    const basis = drifts.length > weights ? spanOf(drifts, CONSERVED) : undefined;
    if (!basis || basis.length === weights) return (point) => point;
    return (point) => {
      const [offset, kept] = [
        Float64Array.from(units, (unit, i) => (point[i] - start[i]) / unit),
        new Float64Array(weights),
      ];
      for (const vector of basis) addScaled(kept, dot(offset, vector), vector);
      return point.map((x, i) => (i < weights ? start[i] + kept[i] * units[i] : x));
    };
  }

  /** Whether any data leads from these starts to the barrier. A start that is drawn may lie anywhere. */
  canFall(starts: Block, barrier: Point): boolean {
    return this.#probes.step.startDraws.length > 0 || this.mayLead(stateOf(starts, 0), barrier);
  }

  /**
   * False if no data leads the weights from one point to the other. Single steps cannot tell that where noise reaches a
   * weight only later, through `state` or another weight.
   */
  mayLead(from: Point, to: Point): boolean {
    const { step, kernels, weights } = this.#probes;
    const { variance } = this.#field().at(from.slice(0, weights));
    const apart = indices(weights).filter((i) => to[i] !== from[i]);
    const isHidden =
      step.state.some(({ role }) => role === "state") ||
      (apart.some((i) => variance[i] === 0) && total(variance) > 0);
    const end = from.map((x, i) => (i < weights ? to[i] : x));
    return apart.length === 0 || isHidden || canTravel(step, from, end, kernels);
  }

  /** Along the straight line. */
  way(from: Point, to: Point): Way {
    const { weights } = this.#probes;
    const walls = indices(weights).map((): Interval => [-Infinity, Infinity]);
    const ground = { field: this.#field(), walls, isInTarget: () => false };
    const direction = indices(weights).map((i) => to[i] - from[i]);
    const ts = evenly(0, 1, WAY_POINTS);
    // The profile ends where a step overshoots, and what lies beyond is not reached by climbing.
    const last = profileAlong(ground, from.slice(0, weights), direction, ts).at(-1);
    const { action = 0, height = 0 } = last ?? {};
    return { climb: this.#isJumping ? 0 : action, depth: action - height };
  }

  /** The fewest steps of the usual size, here or there, that lead from one point to the other. */
  stepsBetween(from: Point, to: Point): number {
    const { weights } = this.#probes;
    const [here, there] = [from, to].map((point) => stepSizesAt(this.#field(), point.slice(0, weights)));
    return this.#isJumping
      ? 0
      : Math.max(...here.map((size, i) => Math.abs(to[i] - from[i]) / Math.max(size, there[i])));
  }

  /** Heavy noise crosses any barrier in one jump. */
  get #isJumping(): boolean {
    return this.#probes.step.data.draws.some(({ law }) => law.kind === "student");
  }

  /** From the nearest start. One that is drawn without bounds may also lie at the barrier, z deviations out. */
  #climbFrom(starts: Block, barrier: Point): number {
    const { weights, step } = this.#probes;
    const spreads = starts.state.slice(0, weights).map(finiteMoments);
    const squared = (point: Point) =>
      total(
        spreads.map((own, i) => (own.m2 > 0 ? ((point[i] - barrier[i]) / standardDeviation(own)) ** 2 : 0)),
      );
    const points = indices(starts.count).map((walker) => stateOf(starts, walker));
    const nearest = points.reduce((a, b) => (squared(b) < squared(a) ? b : a));
    const drawn = isUnbounded(lawsOf(step.startDraws)) && squared(spreads.map(({ mean }) => mean)) / 2;
    return Math.min(this.way(nearest, barrier).climb, drawn || Infinity);
  }
}
