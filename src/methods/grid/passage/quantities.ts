/** The numbers of a passage on one grid, with the errors that this grid alone shows: the solver's, and rounding. */
import { periodOf } from "../../../chain/space.ts";
import { ROUNDING } from "../../../estimate/error-terms.ts";
import type { Quantities } from "../../../estimate/quantity.ts";
import { TIE } from "../../../estimate/state.ts";
import { total } from "../../../numerics/arrays.ts";
import { QUANTILES } from "../../../result/types.ts";
import type { Unbounded } from "./rare-share.ts";
import type { FirstPassage } from "./solve.ts";

/** A long time is a product of many rounded probabilities. */
export function roundingOf(time: number): number {
  return ROUNDING * (1 + Math.log1p(Math.abs(time))) * Math.abs(time);
}

/** The solver's error in P(T ≤ n): that of the time steps, and past them that of the geometric tail. */
export function arrivalError({ arrivals, flowError, solveError, system }: FirstPassage, n: number): number {
  const value = arrivals.at(n) ?? NaN;
  const late = n > arrivals.end ? (arrivals.tail?.mass ?? 0) : 0;
  const stepping = Math.max(flowError * Math.min(1, 10 * value), Math.min(flowError, arrivals.errorAt(n)));
  // Arrivals come in bursts within an epoch, which a geometric tail smooths out.
  const lag = system ? periodOf(system.solver.chain.space) - 1 : 0;
  const rate = arrivals.tail?.rate ?? 0;
  const ripple = lag && late && (late - (value - arrivals.latest)) * Math.min(1, lag * rate);
  return stepping + ripple + 2 * (arrivals.tailError + solveError) * Math.min(late, value);
}

export function quantitiesOf(
  solution: FirstPassage,
  at: readonly number[],
  tolerance: number,
  unbounded?: Unbounded,
): Quantities {
  const { arrivals, targets, timeSum, underWay, solveError } = solution;
  const quantities: Quantities = new Map();
  const probability = (key: string, value: number, solver: number, truncation = 0) => {
    const errors = { solver, truncation, rounding: ROUNDING * Math.abs(value) };
    quantities.set(key, { value, kind: "probability", goal: tolerance, errors, isEvent: key !== "arrives" });
  };
  const arrives = total(targets);
  const undecided = unbounded?.mayArrive ? Math.max(1 - arrives, 0) : underWay;
  probability("arrives", arrives, solveError * arrives, undecided);
  targets.forEach((value, k) =>
    probability(`target ${k}`, value, value === 0 ? 0 : solveError * arrives, undecided),
  );
  if (underWay === 0) {
    const value = arrives === 0 ? Infinity : timeSum / arrives;
    const errors =
      arrives === 0 ? {} : { solver: 2 * solveError * Math.abs(value), rounding: roundingOf(value) };
    quantities.set("mean", {
      value,
      kind: "time",
      goal: tolerance * Math.abs(value),
      errors: unbounded ? { truncation: Infinity } : errors,
    });
  }
  for (const n of at) probability(`within ${n}`, arrivals.at(n) ?? NaN, arrivalError(solution, n));
  for (const q of QUANTILES) {
    const reaching = (shift: number) => arrivals.reaching(Number(q) - TIE + shift);
    const value = arrives + undecided < Number(q) - TIE ? Infinity : reaching(0);
    if (!Number.isFinite(value) && arrives + undecided >= Number(q) - TIE && undecided > 0) continue;
    if (value === undefined || value === Infinity) {
      quantities.set(q, { value: value ?? NaN, kind: "step", goal: 0, errors: {} });
      continue;
    }
    const errors = {
      solver: value - (reaching(-arrivalError(solution, value)) ?? 0),
      rounding: value > 2 ** 32 ? roundingOf(value) : 0,
    };
    // It is a whole number, and on a level stretch of the curve it is as good as it can be once its probability is.
    const goal = Math.max(tolerance * value, 0.5, value - (reaching(-tolerance) ?? 0));
    // Any error of up to one step can show as ± 1.
    quantities.set(q, { value, kind: "step", goal, errors, lenience: Math.max(1, 1 / goal) });
  }
  return quantities;
}
