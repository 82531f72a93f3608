/** The answer and its warnings: the whole law of T if the replicas have settled, and else only its part within their run. */
import { withCommas } from "../../formula/wording.ts";
import { formatNumber } from "../../result/text/format.ts";
import {
  type Estimate,
  type Known,
  type Notice,
  type Passage,
  quantilesOf,
  stepKey,
} from "../../result/types.ts";
import { MOST_GRID_VARIABLES } from "../method.ts";
import { isResolved, type Jackknifed } from "./jackknife.ts";
import { ANY_TARGET, type Exit, type PassageLaw, RULE_OF_THREE } from "./law.ts";
import { MARK_SPACING, marksUpTo } from "./tally.ts";
import type { Verdict } from "./verdict.ts";

/** A weighted ensemble is worth at least this share of its size in independent learners, for events that are not rare. */
const EFFECTIVE_SHARE = 1 / 8;
/** The curve ends after this many mean times, with points this share of their step apart. */
const [CURVE_MEANS, CURVE_SPACING] = [12, 1 / 32];
/** No quantile is looked for beyond this many. */
const LATEST_MEANS = 1e12;
const BETTER_MEASURE = "--coordinate a formula that grows all along the way to the target";

/** A probability of overflow under this is not worth a warning. */
const LEAST_LOSS = 1e-6;
/** A warning names at most so many variables. */
const MOST_NAMED = 3;

const rounded = (x: number) => String(Number(x.toPrecision(2)));

function paceInWords(factor: number): string {
  if (factor === 0) return "are not seen to arrive";
  if (factor === Infinity) return "leave at once";
  return `leave at ${formatNumber(factor, 2)} times the rate that the run shows`;
}

/** The replicas' spread says nothing of an outcome that few of them saw, so that gets a wider error. */
export function probabilityOf({ value, error, spread }: Jackknifed, { walkers }: PassageLaw): Estimate {
  const unseen = RULE_OF_THREE / (EFFECTIVE_SHARE * walkers);
  const isSeen = isResolved(spread, Math.min(value, 1 - value));
  return { value: Math.min(1, value), error: Math.min(1, isSeen ? error : error + unseen) };
}

/** The least whole n up to `last` at which `holds`, which then goes on holding; or else infinity. */
function firstStep(holds: (n: number) => boolean, last: number): number {
  if (!holds(last)) return Infinity;
  let [low, high] = [-1, last];
  for (;;) {
    const middle = Math.floor(low < 1 ? high / 2 : Math.max(low + 1, Math.sqrt(low) * Math.sqrt(high)));
    if (middle <= low || middle >= high) return high;
    if (holds(middle)) high = middle;
    else low = middle;
  }
}

/** `mean` is null unless the law holds beyond the run. */
export function passageOf(
  law: PassageLaw,
  mean: Known,
  targets: readonly string[],
  at: readonly number[],
): Omit<Passage, "effort"> {
  const last = mean
    ? Math.min(Number.MAX_VALUE, law.steps + Math.ceil(LATEST_MEANS * mean.value))
    : law.steps;
  // Beyond the run, P(T ≤ n) rests on the same rate as the mean, so its error is widened by the same factor.
  const { error: sampled } = law.mean();
  const widening = mean && sampled > 0 ? mean.error / sampled : 1;
  const within = (n: number): Estimate => {
    const { value, error } = probabilityOf(law.within(n), law);
    return { value, error: n > law.steps ? error * widening : error };
  };
  const missed = law.average(({ survival }) => survival).value * Math.min(1, law.unseen());
  /** The survivors may leave by an exit that was not seen. */
  function ever(exit: Exit, unseen = 0): Known {
    const { value, error } = probabilityOf(law.ever(exit), law);
    return mean && { value, error: error + unseen };
  }

  /** P(T ≤ n) cannot be more than it is at the end of the run. */
  function capped(n: number): Known {
    if (n > law.steps) return mean && within(n);
    const [own, end] = [within(n), within(law.steps)];
    return { value: own.value, error: Math.min(own.error, end.value + end.error) };
  }

  function quantile(q: number): Known {
    const [low, value, high] = [1, 0, -1].map((side) =>
      firstStep((n) => {
        const arrived = within(n);
        return arrived.value + side * arrived.error >= q;
      }, last),
    );
    if (mean && low === Infinity) return { value: Infinity, error: 0 };
    if (high === Infinity) return null;
    const betweenMarks = Math.floor(Math.min(value, law.steps) * MARK_SPACING);
    return { value, error: Math.max(value - low, high - value) + betweenMarks };
  }

  const steps = marksUpTo(mean ? Math.ceil(CURVE_MEANS * mean.value) : law.steps, [], CURVE_SPACING);
  return {
    arrives: ever(ANY_TARGET),
    mean,
    quantiles: quantilesOf(quantile),
    within: Object.fromEntries(at.map((n) => [stepKey(n), capped(n)])),
    targets: Object.fromEntries(targets.map((name, k) => [name, ever((exits) => exits[k], missed)])),
    curve: { steps, arrived: steps.map((n) => Math.min(1, law.within(n).value)) },
  };
}

/** `variables` is the size of the state, which decides whether a grid can take the model. */
export function noMean(verdict: Verdict, steps: number, variables: number): Notice {
  const grid = variables <= MOST_GRID_VARIABLES ? " Or use the method exact." : "";
  return { code: "not-converged", message: whyNoMean(verdict, `${withCommas(steps)} steps`, grid) };
}

function whyNoMean(verdict: Verdict, run: string, grid: string): string {
  const longer = `Raise --budget, or --steps if you gave it.${grid}`;
  switch (verdict.kind) {
    case "unreached":
      return `No learner arrived in ${run}, though some were still getting further. ${longer}`;
    case "stalled":
      return `No learner arrived in ${run}, and none was getting further. The target may be out of reach. If it is not, give ${BETTER_MEASURE}, or raise --budget.`;
    case "changing":
      return verdict.along
        ? `After ${run} the learners were still gaining ground along ${verdict.along}. That may open an easier route or lead into a well, so the mean is unknown. ${longer}`
        : `After ${run} the learners under way had not settled, so the mean is unknown. They may be gathering in another well: start them there, or make it a target. ${longer}`;
    case "unfollowed":
      return `A second set of replicas found that ${verdict.along} matters, and the budget ran out before that could be followed. So the mean is unknown. Raise --budget.`;
    case "trapped": {
      const { place, share, time } = verdict;
      const some =
        share < 1 / 2 ? `A share of about ${formatNumber(share, 1)} of the learners` : "Many of the learners";
      if (time === Infinity)
        return `${some} climb onto ${place}, from which the mean time back is infinite. So is the mean. Make that ground a target to get their share and the time of the others.`;
      const stay =
        time > 0 ? `need some ${formatNumber(time, 1)} steps from there` : `stay there for more than ${run}`;
      return `${some} get to ${place}, and ${stay}. They may carry the mean, so it has no upper bound. Make that place a target to get their share, and --start there to get their time.`;
    }
    case "mixed": {
      const { name, value, factor } = verdict;
      return `Learners keep their value of ${name} for longer than the run of ${run}, and those with ${name} = ${formatNumber(value, 3)} ${paceInWords(factor)}. No one rate of escape holds for all, so the mean is unknown. Start ${name} at each of its values in turn: if it keeps them until arrival, the mean is the average of those means.${grid}`;
    }
    case "ageing": {
      const names = verdict.names.slice(0, MOST_NAMED).join(", ");
      return `The state ${names} is still drifting after ${run}. Where that leads by step ${formatNumber(verdict.time, 1)}, learners ${paceInWords(verdict.factor)}. The rate of escape does not last, so the mean is unknown. Use simulation, or hold ${names} fixed to get the mean time at each value.`;
    }
    case "jumps": {
      const cause = `One step in ${formatNumber(1 / verdict.probability, 1)} draws ${verdict.words}, and splitting cannot make that likelier.`;
      const effect =
        verdict.rate > 0
          ? `It alone brings learners to a target in some ${formatNumber(1 / verdict.rate, 1)} steps`
          : "It throws learners to where they stay for long, and they may carry the mean";
      return `${cause} ${effect}, so the mean is unknown. Make that outcome likelier in the model and extrapolate.${grid}`;
    }
    default:
      return `Too few learners make up the arrivals to bound the mean, as when a target takes one rare jump, or the measure of progress is poor. Give ${BETTER_MEASURE}, or raise --budget.${grid}`;
  }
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
