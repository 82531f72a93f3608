/** What replicas can say of a passage: all of it if they have settled, and else only what happened within their run. */
import { type Estimate, type Known, type Passage, quantilesOf, stepKey } from "../../result/types.ts";
import { isClear, type Jackknifed } from "./jackknife.ts";
import { ANY_TARGET, type Exit, type PassageLaw, RULE_OF_THREE } from "./law.ts";
import { MARK_SPACING, marksUpTo } from "./tally.ts";

/** A weighted ensemble is worth at least this share of its size in independent learners, for events of the bulk. */
const BULK = 1 / 8;
/** The curve ends after this many mean times, with points this share of their step apart. */
const [CURVE_MEANS, CURVE_SPACING] = [12, 1 / 32];
/** No quantile is looked for beyond this many. */
const LATEST_MEANS = 1e12;

/** The replicas' spread says nothing of an outcome that few of them saw, so that gets a wider error. */
export function probabilityOf({ value, error, spread }: Jackknifed, { walkers }: PassageLaw): Estimate {
  const unseen = RULE_OF_THREE / (BULK * walkers);
  const isSeen = isClear(spread, Math.min(value, 1 - value));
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
  // Beyond the run, P(T ≤ n) rests on the same rate as the mean, and has the same doubt about it.
  const { error: sampled } = law.mean();
  const widening = mean && sampled > 0 ? mean.error / sampled : 1;
  const within = (n: number): Estimate => {
    const { value, error } = probabilityOf(law.within(n), law);
    return { value, error: n > law.steps ? error * widening : error };
  };
  const missed = law.average(({ survival }) => survival).value * Math.min(1, law.unseen());
  /** The survivors may leave by an exit that was not seen. */
  function ever(exit: Exit, doubt = 0): Known {
    const { value, error } = probabilityOf(law.ever(exit), law);
    return mean && { value, error: error + doubt };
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
