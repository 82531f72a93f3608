/** When orbits arrive. One that has closed short of every target never does. */
import { stallOf } from "../../../../dynamics/stall.ts";
import { ROUNDING } from "../../../../estimate/error-terms.ts";
import type { Quantities } from "../../../../estimate/quantity.ts";
import { TIE } from "../../../../estimate/state.ts";
import { checkLost, sliceSteps } from "../../../../kernel/walk/processor.ts";
import type { Step } from "../../../../model/step.ts";
import { indices, runningTotal, total } from "../../../../numerics/arrays.ts";
import type { Work } from "../../../../numerics/work.ts";
import { percent } from "../../../../result/text/format.ts";
import { QUANTILES, quantilesOf, stepKey } from "../../../../result/types.ts";
import type { Answer, Question } from "../../../method.ts";
import { acrossCopies, CLOSED, effortOf, type Orbits, PATIENCE } from "./orbits.ts";

/** How one orbit ends. One that never arrives has an infinite time. */
interface End {
  readonly time: number;
  readonly target: number;
  readonly share: number;
}

export function* passage(orbits: Orbits, question: Question): Work<Answer<"passage">> {
  const { step, block, shares, copies, ensemble } = orbits;
  const ends = indices(block.count).map((k): End => ({
    time: Infinity,
    target: -1,
    share: shares[k % shares.length],
  }));
  const lost: number[] = [];
  const closure = yield* orbits.close(PATIENCE * question.budget, function* (until) {
    while (block.n < until && block.count > 0) {
      const steps = sliceSteps(ensemble.passageWork, block, until);
      yield steps * block.count * ensemble.passageWork;
      const { walkers, times, targets } = ensemble.pass(block, steps);
      walkers.forEach(
        (walker, i) => (ends[walker] = { ...ends[walker], time: times[i], target: targets[i] }),
      );
      lost.push(
        ...walkers.filter((walker, i) => times[i] === Infinity && walker < shares.length).subarray(0, 1),
      );
    }
  });
  checkLost(step, ensemble, Float64Array.from(lost), block.n);
  const waiting =
    closure === "closed"
      ? []
      : block.walkers.subarray(0, block.count).filter((walker) => walker < shares.length);
  const underWay = total(waiting.map((walker) => shares[walker]));
  const arrivals = indices(copies).map((copy) =>
    ends
      .slice(copy * shares.length, (copy + 1) * shares.length)
      .filter(({ time }) => time < Infinity)
      .sort((a, b) => a.time - b.time),
  );
  const read = arrivals.map((own) => passageQuantities(own, step, question, underWay, block.n));
  const { known, notices } = acrossCopies(read, question.tolerance);
  const sums = runningTotal(Float64Array.from(arrivals[0], ({ share }) => share));
  const points = new Map([[0, 0]]);
  arrivals[0].forEach(({ time }, k) => {
    if (time > 0 && !points.has(time - 1) && !points.has(time)) points.set(time - 1, sums[k - 1] ?? 0);
    points.set(time, Math.min(sums[k], 1));
  });
  const never = 1 - underWay - (sums.at(-1) ?? 0);
  const censored =
    closure === "stalled"
      ? stallOf(block.n)
      : `${percent(underWay)} of the learners are still under way at step ${block.n}. Raise --budget to follow them further.`;
  const trapped =
    sums.length === 0 && underWay === 0
      ? "No orbit leads to a target: the weights come to repeat themselves short of it, or overflow."
      : `${percent(never)} of the learners never arrive. The mean is that of the others.`;
  return {
    result: {
      arrives: known("arrives"),
      mean: known("mean"),
      quantiles: quantilesOf((q) => known(`${q}`)),
      within: Object.fromEntries(question.at.map((n) => [stepKey(n), known(`within ${n}`)])),
      targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, known(`target ${k}`)])),
      curve: { steps: Float64Array.from(points.keys()), arrived: Float64Array.from(points.values()) },
      effort: effortOf(orbits, question),
    },
    warnings: [
      ...(underWay > 0 ? [{ code: "censored", message: censored }] : []),
      ...(never > CLOSED ? [{ code: "never-arrives", message: trapped }] : []),
      ...notices,
    ],
  };
}

/** Of `arrivals` in the order of their times. A share is still `underWay` at the `last` step. */
function passageQuantities(
  arrivals: readonly End[],
  { targets }: Step,
  { at, tolerance }: Question,
  underWay: number,
  last: number,
): Quantities {
  const quantities: Quantities = new Map();
  const probability = (key: string, counts: (end: End) => boolean, truncation = underWay) => {
    const value = total(arrivals.filter(counts).map(({ share }) => share));
    quantities.set(key, {
      value,
      kind: "probability",
      goal: tolerance,
      errors: { truncation, rounding: ROUNDING * value },
    });
    return value;
  };
  const arrives = probability("arrives", () => true);
  targets.forEach((_, k) => probability(`target ${k}`, ({ target }) => target === k));
  for (const n of at) probability(`within ${n}`, ({ time }) => time <= n, n > last ? underWay : 0);
  const mean = arrives > 0 ? total(arrivals.map(({ time, share }) => time * share)) / arrives : Infinity;
  const errors = arrives > 0 ? { rounding: ROUNDING * mean } : {};
  if (underWay === 0) quantities.set("mean", { value: mean, kind: "time", goal: tolerance * mean, errors });
  for (const q of QUANTILES) {
    let sum = 0;
    const value =
      arrivals.find(({ share }) => (sum += share) >= Number(q) - TIE)?.time ??
      (underWay > 0 ? NaN : Infinity);
    quantities.set(q, { value, kind: "step", goal: 0.5, errors: {} });
  }
  return quantities;
}
