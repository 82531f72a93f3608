/** What splitting has to say beside its numbers. */
import { withCommas } from "../../formula/wording.ts";
import type { Estimate, Notice } from "../../result/types.ts";
import type { Verdict } from "./verdict.ts";

const BETTER_MEASURE = "--coordinate a formula that grows all along the way to the target";

/** A probability of overflow under this is not worth a warning. */
const LEAST_LOSS = 1e-6;

const rounded = (x: number) => String(Number(x.toPrecision(2)));

export function untold({ kind }: Verdict, steps: number): Notice {
  const run = `${withCommas(steps)} steps`;
  const unsure = `Too few learners make up the arrivals to bound the mean, as when a target takes one rare jump, or the measure of progress is poor. Give ${BETTER_MEASURE}, or use the method exact.`;
  const messages: Record<Verdict["kind"], string> = {
    barren: `No learner arrived in ${run}. The target may be out of reach. If it is not, give ${BETTER_MEASURE}.`,
    changing: `After ${run} the learners under way had not settled, so the mean is unknown. They may be gathering in another well: start them there, or make it a target. Or use the method exact.`,
    dominated: unsure,
    settled: unsure,
  };
  return { code: "not-converged", message: messages[kind] };
}

export function tooWide({ value, error }: Estimate, tolerance: number): Notice[] {
  if (error <= tolerance * value) return [];
  const message = `The budget ran out when the mean's relative error was ${rounded(error / value)}, short of the tolerance ${tolerance}. Raise --budget.`;
  return [{ code: "not-converged", message }];
}

/** `lost` is the probability of overflow: ever, or else within the run. */
export function overflows(lost: Estimate): Notice[] {
  if (lost.value <= LEAST_LOSS) return [];
  const share = `A share of about ${rounded(lost.value)} of the learners`;
  const diverges: Notice = { code: "diverges", message: `${share} overflow. A smaller rate may be stable.` };
  return lost.value > lost.error
    ? [diverges, { code: "never-arrives", message: `${share} never arrive.` }]
    : [diverges];
}
