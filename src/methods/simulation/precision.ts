/**
 * A simulation in f32 is checked against a small one in f64. f32 underflows below 1e-38 and overflows beyond 3e38, and
 * either may change the rule itself, which no estimate of rounding sees. Where the two differ by more than chance allows,
 * the answer is that in f64.
 */
import { stepWork } from "../../kernel/work.ts";
import { boundedProportion, Z } from "../../numerics/confidence.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { keyOf, labelOf, quantitiesOf, type Quantity } from "../../result/quantities.ts";
import type { Known } from "../../result/types.ts";
import type { Answer, Answers, Method, QuestionKind } from "../method.ts";
import { unlikeF64 } from "./warnings.ts";

/** The check has this share of the walkers, unless that is costly, and never fewer than the least. */
const [SHARE, LEAST_WALKERS] = [1 / 16, 256];
/** How often two right answers may be said to differ. */
const FALSE_ALARMS = 1e-4;

export function checkedInF64<K extends QuestionKind>(method: Method<K>): Method<K> {
  return {
    plan: (step, question) => method.plan(step, question),
    async *solve(step, question, host) {
      if (question.precision === "f64") return yield* method.solve(step, question, host);
      let [rough, fine]: (Answer<K> | undefined)[] = [];
      for await (const update of method.solve(step, question, host)) {
        rough = update.answer ?? rough;
        if (update.done < 1) yield update;
      }
      const { walkers: ran = 1, steps = 1 } = rough!.result.effort;
      const affordable = ALLOWANCE.precision / (Math.max(1, steps) * stepWork(step));
      const walkers = Math.min(
        question.walkers,
        Math.max(LEAST_WALKERS, Math.floor(Math.min(SHARE * ran, affordable))),
      );
      const budget = question.budget * (question.kind === "passage" ? walkers / question.walkers : SHARE);
      const small = {
        ...question,
        precision: "f64",
        backend: "wasm",
        walkers,
        budget,
        isWatched: false,
      } as const;
      for await (const update of method.solve(step, small, host)) {
        fine = update.answer ?? fine;
        yield { done: 1 };
      }
      const apart = firstApart(rough!.result, fine!.result);
      const answer = apart
        ? { result: fine!.result, warnings: [...fine!.warnings, ...unlikeF64(labelOf(apart))] }
        : rough;
      yield { done: 1, answer };
    },
  };
}

/** Bonferroni's rule allows for how many are compared. */
function firstApart(rough: Answers[QuestionKind], fine: Answers[QuestionKind]): Quantity | undefined {
  const own = new Map(quantitiesOf(rough).map((quantity) => [keyOf(quantity), withError(quantity, rough)]));
  const bars = Math.sqrt(2 * Math.log(own.size / FALSE_ALARMS)) / Z;
  const [steps, fewer] = [rough, fine].map(({ effort }) => effort.steps ?? 0);
  return quantitiesOf(fine).find((quantity) => {
    const [a, b] = [own.get(keyOf(quantity)), withError(quantity, fine)];
    if (!a || !b || a.value === b.value || quantity.kind === "restrictedMean") return false;
    // The run that lasted longer may well have more arrivals.
    if (quantity.kind === "arrives" && (a.value - b.value) * (steps - fewer) > 0) return false;
    return Math.abs(a.value - b.value) > bars * (a.error + b.error) && Number.isFinite(a.value + b.value);
  });
}

/** The share that has diverged is given with no error. */
function withError({ kind, estimate }: Quantity, { effort: { walkers = 1 } }: Answers[QuestionKind]): Known {
  return kind === "diverged" && estimate
    ? boundedProportion(Math.round(estimate.value * walkers), walkers)
    : estimate;
}
