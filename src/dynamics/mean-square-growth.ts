/**
 * Λ(2) / 2 without sampling. Where M is a matrix that is drawn anew at each step, E[v vᵀ] obeys a linear recursion, and
 * Λ(2) is the logarithm of the spectral radius of E[M ⊗ M]. A batch's mean has the moments that one exemplar gives it, so
 * every outcome of finite data counts, however rare.
 */
import { gridError } from "../estimate/convergence.ts";
import { elements, mul, numbers } from "../formula/build.ts";
import { hasKinks } from "../formula/measure.ts";
import { substitute } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { stateSize, type Step, variablesOf } from "../model/step.ts";
import { dot, indices, largestMagnitude, scaled } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { averager } from "../quadrature/outcomes.ts";
import { overFewestDraws } from "../quadrature/sources.ts";
import type { Estimate } from "../result/types.ts";
import { hasHeavyNoise, isAffine } from "./form.ts";
import { linearised, type Site } from "./linearised-step.ts";

const MOST_VARIABLES = 4;
const REFINEMENTS = [2, 4, 8];
/** The spectral radius is read off the matrix to the power 2 to this. */
const SQUARINGS = 48;

/** Undefined where it does not apply: to many variables, to a kink or a delay line, and to Student data. */
export function* meanSquareGrowth(step: Step, site: Site, kernels: Kernels): Work<Estimate | undefined> {
  const [size, variables] = [stateSize(step), variablesOf(step)];
  const isLinear = site.point ? step.state.every(({ next }) => !hasKinks(next, variables)) : isAffine(step);
  if (size > MOST_VARIABLES || !isLinear || hasHeavyNoise(step)) return undefined;
  const { state, parameters } = linearised(step, site);
  if (!state.every((own) => own.scaled)) return undefined;

  // Entry j · size + i is M's in row i and column j.
  const whole = indices(size).flatMap((column) => {
    let first = 0;
    const unit = state.map(({ variable: { name, shape }, labels }) => {
      const values = Float64Array.from(labels, (_, i) => Number(first + i === column));
      first += labels.length;
      return [name, numbers(values, shape)] as const;
    });
    return substitute(
      state.map(({ next }) => next),
      new Map(unit),
    ).flatMap(elements);
  });
  const { outputs: entries, draws, exemplars } = overFewestDraws(whole, step);
  const outputs = [...entries, ...entries.flatMap((a) => entries.map((b) => mul(a, b)))];
  const rates: number[] = [];
  for (const refinement of REFINEMENTS) {
    const mean = averager({ inputs: [], draws, outputs, parameters }, refinement, kernels);
    const means = mean.means([], 1).map(([value]) => value);
    yield mean.size * (COST.quadrature.value + COST.quadrature.factor * outputs.length);
    const product = (a: number, b: number) => {
      const square = means[a] * means[b];
      return square + (means[(a + 1) * entries.length + b] - square) / exemplars;
    };
    const pairs = indices(size).flatMap((i) => indices(size).map((k) => [i, k]));
    const rows = pairs.map(([i, k]) =>
      Float64Array.from(pairs, ([j, l]) => product(j * size + i, l * size + k)),
    );
    rates.push(logSpectralRadius(rows) / 2);
    if (mean.isExact) return { value: rates[0], error: 0 };
  }
  return { value: rates[rates.length - 1], error: gridError(rates, { ratio: 2 }) };
}

/** By Gelfand's formula, with the matrix squared again and again. */
function logSpectralRadius(matrix: readonly Float64Array[]): number {
  let [rows, logarithm] = [matrix, 0];
  for (let k = 0; k < SQUARINGS; k++) {
    const norm = Math.max(...rows.map(largestMagnitude));
    if (!(norm > 0 && norm < Infinity)) return Math.log(norm);
    logarithm += Math.log(norm) / 2 ** k;
    const unit = rows.map((row) => scaled(row, 1 / norm));
    const columns = unit.map((_, j) => Float64Array.from(unit, (row) => row[j]));
    rows = unit.map((row) => row.map((_, j) => dot(row, columns[j])));
  }
  return logarithm;
}
