/** From moments to the quantities of a `State`. */
import { covarianceFrom } from "../../estimate/covariance.ts";
import type { Quantities } from "../../estimate/quantity.ts";
import { gradient } from "../../formula/differentiate.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { type Expr, sizeOf } from "../../formula/graph.ts";
import { isCondition, workOf } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { pointwise } from "../../kernel/kernels.ts";
import { listedWeights, MOST_COVARIANCES } from "../../model/limits.ts";
import { parameterBindings, type Step, variablesOf, weightLabels } from "../../model/step.ts";
import { COST } from "../../numerics/costs.ts";
import {
  diagonalOf,
  type Matrix,
  principal,
  rowOf,
  rowsOf,
  squareRootColumns,
  times,
} from "../../numerics/matrix.ts";
import { cleanDot } from "../../numerics/null-space.ts";
import { joined } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { type Estimate, type Known, quantilesOf, type State } from "../../result/types.ts";
import type { Question } from "../method.ts";
import { jacobianOf, type Moments, ROUNDING, symmetric, variancesOf } from "./linear.ts";
import { curvatureOf } from "./modes/structure.ts";
import type { Tools } from "./noise/terms.ts";

/** The mean of one formula at a step. `size` is about the mean of its magnitude, and `unseen` what the quadrature may have missed. */
export type Expectation = (
  moments: Moments,
  n: number,
) => Estimate & { size: number; unseen?: number; isExact: boolean };

/** What a method knows of the distribution beyond its moments. */
export interface Law {
  /** One for each of the step's. */
  readonly expectations: readonly Expectation[];
  /** Each quantile, in deviations from the mean. */
  readonly scores?: Readonly<Record<string, number>>;
  readonly pictures?: (moments: Moments) => Pick<State, "marginals" | "joint">;
}

const varianceOf = ({ columns, values }: Matrix, i: number) => values[columns === 1 ? i : i * (columns + 1)];

function meanErrors({ mean, covariance, sizes, rounding, floor }: Moments): Float64Array {
  return variancesOf({ covariance }).map((variance, i) => {
    const deviation = Number.isFinite(variance) ? Math.sqrt(Math.abs(variance)) : 0;
    return floor.mean[i] + rounding * Math.max(sizes[i] || 0, Math.abs(mean[i])) + ROUNDING.first * deviation;
  });
}

/** The error of variance i: its own relative and absolute errors, and what an error in the mean and its rounding add. */
export function varianceErrorOf(
  { mean, covariance, rounding, unsolved, floor }: Moments,
  i: number,
  meanError: number,
): number {
  const variance = varianceOf(covariance, i);
  if (!Number.isFinite(variance)) return 0;
  const ofMean = meanError ** 2 + ROUNDING.step * Math.abs(mean[i]) * Math.sqrt(Math.max(variance, 0));
  return (2 * rounding + unsolved) * Math.abs(variance) + floor.covariance[i] + (ofMean || 0);
}

/** Gathers the quantities of one run. */
export class Reader {
  readonly quantities: Quantities = new Map();
  /** Whether all that it has read took exact means. */
  isExact = true;
  readonly #step: Step;
  readonly #law: Law;
  readonly #tolerance: number;
  readonly #weights: readonly string[];
  readonly #keepsCovariance: boolean;

  constructor(step: Step, law: Law, { tolerance, at }: Pick<Question, "tolerance" | "at">) {
    const labels = weightLabels(step);
    this.#weights = labels.slice(0, listedWeights(labels.length, at.length));
    this.#keepsCovariance = at.length * labels.length ** 2 <= MOST_COVARIANCES;
    this.#step = step;
    this.#law = law;
    this.#tolerance = tolerance;
  }

  /** Of one reading. */
  get work(): number {
    return COST.covariance.reading * this.#weights.length;
  }

  /** A normal law overflows with its mean. Otherwise a few runs may carry the mean off, and leave the rest. */
  get isNormal(): boolean {
    return this.#law.scores !== undefined;
  }

  read(moments: Moments, n: number): (known: (key: string) => Known) => Omit<State, "diverged"> {
    const weights = this.#weights;
    const { expectations } = this.#step;
    const { scores, pictures } = this.#law;
    const errors = meanErrors(moments);
    weights.forEach((_, i) => this.#addWeight(moments, i, errors[i], `${n} ${i}`));
    expectations.forEach(({ value: formula }, k) => {
      const { value, error, size, unseen = 0, isExact } = this.#law.expectations[k](moments, n);
      const [kind, scale] = isCondition(formula) ? (["probability", 1] as const) : (["real", size] as const);
      this.quantities.set(`${n} expect ${k}`, {
        value,
        errors: { [isExact ? "rounding" : "quadrature"]: error },
        unresolved: { quadrature: unseen },
        kind,
        goal: this.#tolerance * scale,
      });
      this.isExact &&= isExact;
    });
    const drawn = pictures?.(moments);
    const { columns, values } = moments.covariance;
    const covariance =
      this.#keepsCovariance &&
      columns > 1 &&
      covarianceFrom(weights.length, (i, j) => ({ value: values[i * columns + j], error: 0 }));
    return (known) => {
      const byWeight = <T>(of: (prefix: string) => T) =>
        Object.fromEntries(weights.map((name, i) => [name, of(`${n} ${i}`)]));
      return {
        mean: byWeight((prefix) => known(`${prefix} mean`)),
        variance: byWeight((prefix) => known(`${prefix} variance`)),
        ...(covariance && { covariance }),
        quantiles: byWeight((prefix) => quantilesOf((q) => (scores ? known(`${prefix} ${q}`) : null))),
        expect: Object.fromEntries(expectations.map(({ name }, k) => [name, known(`${n} expect ${k}`)])),
        ...drawn,
      };
    };
  }

  #addWeight(moments: Moments, i: number, error: number, prefix: string): void {
    const { mean, covariance } = moments;
    const variance = varianceOf(covariance, i);
    const deviation = Math.sqrt(Math.max(variance, 0));
    const goal = this.#tolerance * Math.max(deviation || 0, this.#tolerance * Math.abs(mean[i]));
    const varianceError = varianceErrorOf(moments, i, error);
    this.quantities.set(`${prefix} mean`, {
      value: mean[i],
      kind: "real",
      goal,
      errors: { rounding: error },
    });
    this.quantities.set(`${prefix} variance`, {
      value: variance,
      kind: "size",
      goal: goal ** 2 / this.#tolerance,
      errors: { solver: varianceError },
    });
    const deviationError = Math.min(Math.sqrt(varianceError), varianceError / deviation || 0);
    for (const [q, score] of Object.entries(this.#law.scores ?? {})) {
      const value = deviation < Infinity ? mean[i] + score * deviation : NaN;
      this.quantities.set(`${prefix} ${q}`, {
        value,
        kind: "real",
        goal,
        errors: { rounding: error, solver: Math.abs(score) * deviationError },
      });
    }
  }
}

/** The mean of a formula of at most the second degree: f(m) + ½ tr(f″ C). */
export function quadraticMean(step: Step, formula: Expr, { kernels, algebra }: Tools): Expectation {
  const variables = variablesOf(step);
  const slopes = joined(gradient(formula, variables));
  const formulas = { inputs: inputsOf(step), parameters: step.parameters };
  const valueAt = pointwise(kernels, { ...formulas, outputs: [formula, slopes] });
  const curvatureAt = jacobianOf(slopes, variables, formulas, kernels);
  const changes = dependsOn([formula], [step.n]);
  const work = workOf([slopes]);
  let curvature: Matrix | undefined;
  return (whole, n) => {
    const origin = [...new Float64Array(whole.mean.length), n];
    if (!curvature || changes) {
      curvature = curvatureAt(origin);
      algebra.charge(work * whole.mean.length);
    }
    const { settled } = whole;
    const coefficients = settled ? [valueAt(origin).slice(1), ...rowsOf(curvature)] : [];
    // The formula is the same all along v if f′(0) v = 0 and f″ v = 0.
    const isLevel = settled?.along.every((v) => coefficients.every((row) => cleanDot(row, v) === 0));
    const moments = settled && isLevel ? settled.moments : whole;
    const { mean, covariance, rounding, unsolved, floor } = moments;
    const point = [...mean.map((x) => x || 0), n];
    const [atMean, ...slope] = valueAt(point);
    algebra.charge(2 * work + 4 * curvature.values.length);
    const beyond = withoutFiniteMean(moments, slope, curvature);
    if (beyond !== undefined) return { value: beyond, error: 0, size: 0, isExact: true };
    let [value, size, error] = [atMean, Math.abs(atMean), 0];
    const errors = meanErrors(moments).map((x) => x || 0);
    for (let i = 0, k = 0; i < mean.length; i++) {
      if (slope[i] !== 0) error += Math.abs(slope[i]) * errors[i];
      for (let j = 0; j < mean.length; j++, k++) {
        const half = curvature.values[k] / 2;
        if (half === 0) continue;
        value += half * covariance.values[k];
        size += Math.abs(half * covariance.values[k]);
        error +=
          Math.abs(half) *
          (Math.sqrt(floor.covariance[i]) * Math.sqrt(floor.covariance[j]) + errors[i] * errors[j]);
      }
    }
    return { value, size, error: error + (rounding + unsolved) * size, isExact: true };
  };
}

/** The same from the variances alone, for a formula in which no two weights multiply each other. */
export function separableMean(step: Step, formula: Expr, { algebra }: Tools): Expectation {
  const variables = variablesOf(step);
  const slopes = joined(gradient(formula, variables));
  const changes = dependsOn([formula], [step.n]);
  let curvature: Float64Array | undefined;
  return (moments, n) => {
    if (!curvature || changes) curvature = curvatureOf(step, formula, n)!;
    const { mean, rounding, unsolved } = moments;
    const bindings = new Map(parameterBindings(step)).set(step.n.name, Float64Array.of(n));
    let first = 0;
    for (const { name, shape } of variables)
      bindings.set(
        name,
        mean.subarray(first, (first += sizeOf(shape))).map((x) => x || 0),
      );
    const [[atMean], slope] = evaluate([formula, slopes], bindings);
    algebra.charge(COST.covariance.evaluated * workOf([formula, slopes]));
    const [variances, errors] = [variancesOf(moments), meanErrors(moments)];
    let [value, size, error, beyond] = [atMean, Math.abs(atMean), 0, 0];
    for (let i = 0; i < mean.length; i++) {
      const half = curvature[i] / 2;
      if (half === 0 && slope[i] === 0) continue;
      const term = half === 0 ? 0 : half * variances[i];
      if (Math.abs(term) === Infinity) beyond += term;
      value += Number.isNaN(mean[i]) ? NaN : term;
      size += Math.abs(term);
      error += (Math.abs(slope[i]) + Math.abs(half) * errors[i]) * errors[i];
    }
    if (beyond !== 0 || Number.isNaN(value))
      return { value: beyond || NaN, error: 0, size: 0, isExact: true };
    return { value, size, error: error + (rounding + unsolved) * size, isExact: true };
  };
}

/** Infinite if the formula grows as the square in all directions of infinite variance; NaN if it needs what is unknown. */
function withoutFiniteMean(
  { mean, covariance }: Moments,
  slope: number[],
  curvature: Matrix,
): number | undefined {
  const variances = diagonalOf(covariance);
  const curved = [...mean.keys()].filter((i) => rowOf(curvature, i).some((x) => x !== 0));
  const infinite = curved.filter((i) => variances[i] === Infinity);
  if (infinite.length > 0) {
    const block = symmetric(principal(curvature, infinite));
    const sign = Math.sign(block.values[0]);
    return squareRootColumns(times(block, sign).values, block.rows)?.length === block.rows
      ? sign * Infinity
      : NaN;
  }
  const isUnknown =
    curved.some((i) => Number.isNaN(variances[i] + mean[i])) ||
    mean.some((x, i) => Number.isNaN(x) && slope[i] !== 0);
  return isUnknown ? NaN : undefined;
}
