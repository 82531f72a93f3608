/** From moments to the quantities of a `State`. */
import type { Quantities } from "../../estimate/convergence.ts";
import { isCondition } from "../../formula/measure.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { diagonalOf } from "../../numerics/matrix.ts";
import { type Estimate, type Known, quantilesOf, type State } from "../../result/types.ts";
import { type Moments, ROUNDING } from "./linear.ts";

/** The mean of one formula at a step. `size` is about the mean of its magnitude. */
export type Expectation = (moments: Moments, n: number) => Estimate & { size: number; isExact: boolean };

/** What a method knows of the distribution beyond its moments. */
export interface Law {
  /** One for each of the step's. */
  readonly expectations: readonly Expectation[];
  /** Each quantile, in deviations from the mean. */
  readonly scores?: Readonly<Record<string, number>>;
  readonly pictures?: (moments: Moments) => Pick<State, "marginals" | "joint">;
}

export type Described = (known: (key: string) => Known) => Omit<State, "diverged">;

/** The rounding of one mean reaches the others, so each is held against the largest, and against its own spread. */
export function meanErrors({ mean, covariance, rounding, floor }: Moments, step: Step): Float64Array {
  const largest = largestMagnitude(mean.subarray(0, weightLabels(step).length).filter(Number.isFinite));
  return diagonalOf(covariance).map((variance, i) => {
    const deviation = Number.isFinite(variance) ? Math.sqrt(Math.abs(variance)) : 0;
    return floor.mean + rounding * Math.max(largest, Math.abs(mean[i])) + ROUNDING.first * deviation;
  });
}

/** Gathers the quantities of one run. */
export class Reader {
  readonly quantities: Quantities = new Map();
  /** Whether all that it has read took exact means. */
  isExact = true;
  readonly #step: Step;
  readonly #law: Law;
  readonly #tolerance: number;

  constructor(step: Step, law: Law, tolerance: number) {
    this.#step = step;
    this.#law = law;
    this.#tolerance = tolerance;
  }

  /** A normal law overflows with its mean. Otherwise a few runs may carry the mean off, and leave the rest. */
  get isNormal(): boolean {
    return this.#law.scores !== undefined;
  }

  read(moments: Moments, n: number): Described {
    const weights = weightLabels(this.#step);
    const { expectations } = this.#step;
    const { scores, pictures } = this.#law;
    const errors = meanErrors(moments, this.#step);
    weights.forEach((_, i) => this.#addWeight(moments, i, errors[i], `${n} ${i}`));
    expectations.forEach(({ value: formula }, k) => {
      const { value, error, size, isExact } = this.#law.expectations[k](moments, n);
      const [kind, scale] = isCondition(formula) ? (["probability", 1] as const) : (["real", size] as const);
      this.quantities.set(`${n} expect ${k}`, { value, error, kind, goal: this.#tolerance * scale });
      this.isExact &&= isExact;
    });
    const drawn = pictures?.(moments);
    return (known) => {
      const byWeight = <T>(of: (prefix: string) => T) =>
        Object.fromEntries(weights.map((name, i) => [name, of(`${n} ${i}`)]));
      return {
        mean: byWeight((prefix) => known(`${prefix} mean`)),
        variance: byWeight((prefix) => known(`${prefix} variance`)),
        quantiles: byWeight((prefix) => quantilesOf((q) => (scores ? known(`${prefix} ${q}`) : null))),
        expect: Object.fromEntries(expectations.map(({ name }, k) => [name, known(`${n} expect ${k}`)])),
        ...drawn,
      };
    };
  }

  #addWeight(
    { mean, covariance, rounding, unsolved, floor }: Moments,
    i: number,
    error: number,
    prefix: string,
  ): void {
    const variance = covariance.values[i * (mean.length + 1)];
    const deviation = Math.sqrt(Math.max(variance, 0));
    const goal = this.#tolerance * Math.max(deviation || 0, this.#tolerance * Math.abs(mean[i]));
    const relative = 2 * rounding + unsolved;
    const doubt =
      relative * Math.abs(variance) +
      floor.covariance +
      (error ** 2 + ROUNDING.step * Math.abs(mean[i]) * deviation || 0);
    const varianceError = Number.isFinite(variance) ? doubt : 0;
    this.quantities.set(`${prefix} mean`, { value: mean[i], kind: "real", goal, error });
    this.quantities.set(`${prefix} variance`, {
      value: variance,
      kind: "size",
      goal: goal ** 2 / this.#tolerance,
      error: varianceError,
    });
    const deviationError = Math.min(Math.sqrt(varianceError), varianceError / deviation || 0);
    for (const [q, score] of Object.entries(this.#law.scores ?? {})) {
      const value = deviation < Infinity ? mean[i] + score * deviation : NaN;
      this.quantities.set(`${prefix} ${q}`, {
        value,
        kind: "real",
        goal,
        error: error + Math.abs(score) * deviationError,
      });
    }
  }
}
