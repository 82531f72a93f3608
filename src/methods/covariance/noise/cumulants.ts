/**
 * The mean over the data where uₖ = Uₖ ξ̃ and vₖ = Vₖ ξ̃, for ξ̃ = (ξ, 1) and independent ξ of mean 0 and variance 1:
 * ⟨Ã⟩ = Σₖ Uₖ Vₖᵀ, and the noise is Σₖₗ Uₖ Φ(Vₖᵀ S Vₗ) Uₗᵀ, with Φ(W)ₐᵦ = Σ Cov(ξ̃ₐ ξ̃ᵢ, ξ̃ᵦ ξ̃ⱼ) Wᵢⱼ.
 */
import { sizeOf } from "../../../formula/graph.ts";
import { workOf } from "../../../formula/measure.ts";
import { addScaled } from "../../../numerics/arrays.ts";
import { identity, type Matrix, plus, rowsOf, transposed, zeros } from "../../../numerics/matrix.ts";
import type { Factors } from "./factors.ts";
import type { Leaves } from "./leaves.ts";
import { type Averaging, rowsAbout, type Tools } from "./terms.ts";

/** A slope is read over this many deviations, against which the offset's rounding vanishes. */
const FAR = 2 ** 64;

export function byCumulants(factors: Factors, leaves: Leaves, { kernels, algebra }: Tools): Averaging {
  const { rank, term, context, parameters } = factors;
  const outputs = [leaves.u, leaves.v];
  const evaluate = kernels.evaluator({
    inputs: [term, ...context, ...leaves.variables],
    outputs,
    parameters,
  });
  const count = leaves.mean.length;
  const points = Array.from(leaves.mean, (mean, j) =>
    new Float64Array(count + 1).fill(mean).fill(mean + FAR * leaves.deviation[j], j, j + 1),
  );
  const work = (count + 1) * (workOf(outputs) + 4 * count);

  function coefficients(inputs: readonly number[]): Matrix[] {
    const both = outputs.map(({ shape }) => zeros(sizeOf(shape), count + 1));
    const rows = both.flatMap(rowsOf);
    evaluate([...inputs, ...points], count + 1, rows);
    for (const row of rows) for (let j = 0; j < count; j++) row[j] = (row[j] - row[count]) / FAR;
    algebra.charge(work);
    return both;
  }

  return {
    isExact: true,
    work: 20 * rank ** 2 * count * (count + sizeOf(leaves.u.shape)),
    *at(values) {
      const terms = rowsOf(identity(rank)).map((pick) => coefficients([...pick, ...values]));
      const mean = terms.map(([u, v]) => algebra.across(u, v)).reduce((a, b) => plus(a, b));
      const turned = terms.map(([, v]) => transposed(v));
      yield algebra.bill();
      return {
        mean,
        *noise(origin, second) {
          const moved = turned.map((v) => rowsAbout(origin, v));
          const sum = zeros(mean.rows);
          for (const [k, [left]] of terms.entries()) {
            for (const [l, [right]] of terms.entries()) {
              const inner = fourthMoments(algebra.sandwich(moved[k], second, moved[l]), leaves);
              addScaled(sum.values, 1, algebra.sandwich(left, inner, right).values);
              yield algebra.bill();
            }
          }
          return sum;
        },
      };
    },
  };
}

/** Φ(W): Wick's pairings, and what skewness and excess add where three or four indices agree. */
function fourthMoments(w: Matrix, { skewness, excess }: Leaves): Matrix {
  const last = w.rows - 1;
  const at = (i: number, j: number) => i * w.columns + j;
  const result = transposed(w);
  let trace = 0;
  for (let a = 0; a < last; a++) trace += w.values[at(a, a)];
  for (let a = 0; a < last; a++) {
    const [own, mixed] = [w.values[at(a, a)], w.values[at(a, last)] + w.values[at(last, a)]];
    result.values[at(a, a)] += trace + w.values[at(last, last)] + excess[a] * own + skewness[a] * mixed;
    result.values[at(a, last)] += skewness[a] * own;
    result.values[at(last, a)] += skewness[a] * own;
  }
  result.values[at(last, last)] = trace;
  return result;
}
