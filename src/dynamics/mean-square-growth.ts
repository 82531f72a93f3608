/**
 * Λ(2) / 2 without sampling. Where M is a matrix that is drawn anew at each step, E[v vᵀ] obeys a linear recursion, and
 * Λ(2) is the logarithm of the spectral radius of E[M ⊗ M]. A batch's mean has the moments that one exemplar gives it, so
 * every outcome of finite data counts, however rare.
 */
import { gridError } from "../estimate/convergence.ts";
import { mul } from "../formula/build.ts";
import { hasKinks } from "../formula/measure.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { stateSize, type Step, variablesOf } from "../model/step.ts";
import { dot, indices, largestMagnitude, scaled } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { averager } from "../quadrature/outcomes.ts";
import { overFewestDraws } from "../quadrature/sources.ts";
import type { Estimate } from "../result/types.ts";
import { hasHeavyNoise, isAffine } from "./form.ts";
import { linearised, matrixEntries, type Site } from "./linearised-step.ts";

const MOST_VARIABLES = 4;
/** An error takes three refinements of the quadrature: the first of these sets whose work is within the allowance. */
const REFINEMENTS = [
  [2, 4, 8],
  [1, 2, 4],
];
/** The spectral radius is read off the matrix to the power 2 to this. */
const SQUARINGS = 48;

/** Undefined where it does not apply: to many variables, to a kink or a delay line, to Student data, and to a quadrature past the allowance. */
export function* meanSquareGrowth(step: Step, site: Site, kernels: Kernels): Work<Estimate | undefined> {
  const [size, variables] = [stateSize(step), variablesOf(step)];
  const isLinear = site.point ? step.state.every(({ next }) => !hasKinks(next, variables)) : isAffine(step);
  if (size > MOST_VARIABLES || !isLinear || hasHeavyNoise(step)) return undefined;
  const { state, parameters } = linearised(step, site);
  if (!state.every((own) => own.scaled)) return undefined;

  const { outputs: entries, draws, exemplars } = overFewestDraws(matrixEntries(state), step);
  const outputs = [...entries, ...entries.flatMap((a) => entries.map((b) => mul(a, b)))];
  const rates: number[] = [];
  const meanAt = (refinement: number) =>
    averager({ inputs: [], draws, outputs, parameters }, refinement, kernels);
  const each = COST.quadrature.value + COST.quadrature.factor * outputs.length;
  const refinements = REFINEMENTS.find((own) => {
    const finest = meanAt(own[2]);
    return finest.isExact || finest.size * each <= ALLOWANCE.meanSquareGrowth;
  });
  if (!refinements) return undefined;
  let cutting = 1;
  for (const refinement of refinements) {
    const mean = meanAt(refinement);
    // A rule that is cut about a pole or a switch costs more than its size tells, as the last one has shown.
    if (!mean.isExact && cutting * mean.size * each > ALLOWANCE.meanSquareGrowth) return undefined;
    const means = mean.means([], 1).map(([value]) => value);
    cutting = 1 + mean.fitting() / (mean.size * each);
    yield mean.size * each + mean.fitting();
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
