/** Rare passages, by weighted ensembles. docs/splitting.md says how it works, and what its errors cover. */
import type { Solvers } from "../method.ts";
import { budgetOf, firstJob, leastWork, SplittingRun } from "./run.ts";

const SCHEDULED =
  "The method splitting needs a rule that does not change with n, since it carries a steady rate of escape on to all later steps. Use simulation or exact, or fix the rate with --set rate=….";
const TOO_COSTLY =
  "One step of this model, with the test of its targets, is too costly for splitting to finish within its budget. Raise --budget, or use simulation with few walkers.";

export const splitting: Solvers = {
  passage: {
    plan(step, question) {
      if (step.scheduled) return { refusal: SCHEDULED };
      const work = budgetOf(question);
      return leastWork(firstJob(step, question)) > work ? { refusal: TOO_COSTLY } : { work };
    },
    solve: (step, question, host) => new SplittingRun(step, question, host).solve(),
  },
};
