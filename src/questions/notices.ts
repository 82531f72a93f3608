/** What a user must be told beside the numbers, whichever method found them. */
import { listed } from "../formula/wording.ts";
import type { Answer, QuestionKind } from "../methods/method.ts";
import { labelOf, quantitiesOf, type Quantity } from "../result/quantities.ts";
import { formatCount, percent } from "../result/text/format.ts";
import type { Notice } from "../result/types.ts";
import { type AnyAnswer, statesOf } from "./comparison.ts";
import type { Traits } from "./methods.ts";

/** These warnings say nothing of why a number is missing. */
const REMARKS = [
  "default-method",
  "mean-start",
  "no-detailed-balance",
  "no-tail-index",
  "several-equilibria",
  "singular-density",
];
const MOST_NAMED = 3;
/** Further weights have quantiles only where a simulation can afford their histograms. */
const ALWAYS_RANKED = 2;

/** From the first answer that shows learners with T = 0. */
export function startInTarget(answers: readonly AnyAnswer[]): Notice[] {
  const shares = answers.flatMap((answer) =>
    "arrives" in answer ? (answer.mean?.value === 0 ? 1 : (answer.curve?.arrived[0] ?? 0)) : [],
  );
  const share = shares.find((own) => own > 0);
  if (!share) return [];
  const subject =
    percent(share) === percent(1) ? "The start lies" : `${percent(share)} of the learners start`;
  const message = `${subject} in a target, where T is 0. For the time to get there from elsewhere, change --start or --target.`;
  return [{ code: "starts-in-target", message }];
}

/** The numbers that a method should have given, and has left out or left without a bound. */
function unboundedIn(answer: AnyAnswer, { distributions }: Pick<Traits, "distributions">): Quantity[] {
  const later = new Set(Object.keys(statesOf(answer).at(0)?.mean ?? {}).slice(ALWAYS_RANKED));
  return quantitiesOf(answer).filter(({ kind, name = "", level, estimate }) => {
    if (estimate) return estimate.error === Infinity;
    if (kind === "quantile" && later.has(name)) return false;
    // These are given where they come cheaply.
    if (kind === "relaxation" || kind === "tailIndex" || kind === "cost") return false;
    return level === undefined || distributions !== "none";
  });
}

/** The safety net: no number goes missing in silence. A method knows the cause best, so this speaks only if it has not. */
export function explained<K extends QuestionKind>(answer: Answer<K>, traits: Traits): Answer<K> {
  const { result, warnings } = answer;
  if (warnings.some(({ code }) => !REMARKS.includes(code))) return answer;
  const missing = unboundedIn(result, traits);
  if (missing.length === 0) return answer;
  const labels = [...new Set(missing.map(labelOf))];
  const named = labels.length > MOST_NAMED ? [...labels.slice(0, MOST_NAMED), "more"] : labels;
  const [{ kind, step }] = missing;
  const when = step === undefined || kind === "within" ? "" : ` at step ${formatCount(step)}`;
  const message = `There is no bound on ${listed(named)}${when}. ${causeOf(result, traits)}`;
  return { result, warnings: [...warnings, { code: "no-bound", message }] };
}

const CAUSES: Record<Traits["basis"], string> = {
  grid: "Successive grids did not settle on a value. Raise --budget, or use --method simulation.",
  ensemble: "The sample is too small to bound it. Raise --walkers.",
  "weighted-ensemble": "The replicas did not see enough of it. Raise --budget, or lower --tolerance.",
  recursion: "Its recursion gave no finite value. Use --method simulation.",
};

function causeOf(answer: AnyAnswer, { basis }: Traits): string {
  const states = statesOf(answer);
  if (states.some(({ diverged }) => diverged === 1)) return "All learners have overflowed. Try a lower rate.";
  const isHeavy = states.some(({ variance }) =>
    Object.values(variance).some((own) => own?.value === Infinity),
  );
  return isHeavy
    ? "The tails are so heavy that the variance is infinite. Go by the quantiles."
    : CAUSES[basis];
}
