/** The option `over` of `tune`: the best values of a few constants, the rate, the batch or the momentum. */
import { dependsOn } from "../../formula/rewrite.ts";
import { listed, quoted } from "../../formula/wording.ts";
import { ModelError } from "../../model/error.ts";
import { ruleWith, stepOf } from "../../model/lower/lower.ts";
import { spelling } from "../../model/read/names.ts";
import { settingSuggestion } from "../../model/read/schema.ts";
import { SETTABLE } from "../../model/read/settings.ts";
import type { Interval } from "../../model/step.ts";
import { placeOf } from "../../result/sweep.ts";
import { formatEstimate } from "../../result/text/format.ts";
import type { Best, Trials, TuneResult } from "../../result/tune.ts";
import type { Warning } from "../../result/types.ts";
import { type Dimension, dimensionOf } from "./dimension.ts";
import {
  belies,
  type Candidate,
  doubts,
  MISLED,
  noValue,
  Trier,
  type Tuning,
  unconfirmed,
  verified,
} from "./objective.ts";
import { type Found, SettingSearch, type Trial, USUAL_TRIALS } from "./search.ts";

export type Outcome = Pick<TuneResult, "method" | "search" | "best" | "baselines" | "trials" | "warnings"> & {
  /** One that can be asked, for the result's settings. */
  readonly sample: Candidate;
};

const MOST_SETTINGS = 4;
/** Against the usual number of trials: the least and the most that a search is allowed. */
const ALLOWED = [3, 20];
/** A method whose trials cost next to nothing scans so many times as densely. */
const DENSE = 3;
/** Where in the ranges a candidate that can be asked is looked for. */
const SAMPLES = [0.5, 0.25, 0.75, 0.1, 0.9, 0, 1];
/** A rate that may be 0 is searched by logarithms down to about this share of its greatest. */
const LEAST_RATE = 1e-4;

export function rateDimension(name: string, range: Interval): Dimension {
  return dimensionOf(name, range, false, range[0] === 0 ? -LEAST_RATE * range[1] : undefined);
}

function dimensionsOf({ model, options }: Tuning, over: Record<string, Interval>): Dimension[] {
  const rule = ruleWith(model, options);
  const entries = Object.entries(over);
  if (entries.length === 0 || entries.length > MOST_SETTINGS)
    throw new ModelError(`over takes from 1 to ${MOST_SETTINGS} names, not ${entries.length}.`);
  const isTaken = (name: string, value: number) => {
    try {
      return Boolean(stepOf(ruleWith(model, { ...options, set: { ...options.set, [name]: value } }), {}));
    } catch (error) {
      if (error instanceof ModelError) return false;
      throw error;
    }
  };
  return entries.map(([name, range]) => {
    const [spelt, settable] = [spelling(rule.names)(name), [...rule.constants.keys(), ...SETTABLE]];
    if (!settable.includes(spelt)) {
      const advice = settingSuggestion(name, settable, "names that can be tuned");
      throw new ModelError(`In over, ${quoted(name)} is no constant of this model. ${advice}`);
    }
    if (Object.hasOwn(options.set ?? {}, name))
      throw new ModelError(`${quoted(name)} is in both over and set. Leave it out of one.`);
    const isOwn = rule.constants.has(spelt);
    if (name === "rate" && !isOwn) return rateDimension(name, range);
    // A momentum acts through 1 / (1 − β).
    if (name === "momentum" && !isOwn) return dimensionOf(name, range, false, range[1] < 1 ? 1 : undefined);
    // A constant may be a size or the batch, and then the model takes only whole numbers for it.
    const [low, high] = [Math.ceil(range[0]), Math.floor(range[1])];
    const probe = Math.min(high, Math.max(low, 1));
    const isWhole =
      (name === "batch" && !isOwn) ||
      (isTaken(name, probe) && [-0.5, 0.5].every((d) => !isTaken(name, probe + d)));
    if (isWhole && low >= high)
      throw new ModelError(
        `In over, ${quoted(name)} is a whole number, so its range must hold at least two.`,
      );
    return dimensionOf(name, isWhole ? [low, high] : range, isWhole);
  });
}

export async function tuneSettings(tuning: Tuning, over: Record<string, Interval>): Promise<Outcome> {
  const dimensions = dimensionsOf(tuning, over);
  const named = (values: readonly number[]) =>
    Object.fromEntries(dimensions.map(({ name }, i) => [name, values[i]]));
  const usual = USUAL_TRIALS[dimensions.length];
  const { trier, sample } = firstAskable(
    tuning,
    SAMPLES.map((u) => ({ set: named(dimensions.map((dimension) => dimension.valueAt(u))) })),
    usual,
  );
  async function searched() {
    const search = new SettingSearch(
      dimensions,
      (values) => {
        tuning.tell(
          `trial ${trier.count + 1} by ${trier.traits.name}`,
          0.9 * -Math.expm1(-trier.count / usual),
        );
        return trier.score({ set: named(values) });
      },
      Math.min(ALLOWED[1] * usual, Math.max(ALLOWED[0] * usual, trier.affordable)),
    );
    const found = await search.run({ density: trier.traits.basis === "recursion" ? DENSE : 1 });
    if (!found) throw noValue(tuning, "setting", trier.mistake);
    tuning.tell("checking the best", 0);
    return { search, found, final: await verified(tuning, { set: named(found.best.values) }, trier.traits) };
  }
  let { search, found, final } = await searched();
  // A sample is drawn to rates whose rare bursts it has not met.
  trier.isCareful = trier.walkers !== undefined && doubts(final, found.best);
  if (trier.isCareful) ({ search, found, final } = await searched());
  const misled = final.score.value < Infinity && belies(final, found.best) ? [MISLED] : [];
  const onBound: Best["onBound"] = Object.fromEntries(
    dimensions.flatMap(({ name, range }, i) => {
      const end = range.indexOf(found.best.values[i]);
      return end < 0 ? [] : [[name, end === 0 ? "low" : "high"]];
    }),
  );
  const shown = ({ values, value, error }: Trial) =>
    `${placeOf(named(values))}, with ${formatEstimate({ value: tuning.goal.sign * value, error })}`;
  const { traits, count, walkers } = trier;
  return {
    sample,
    method: final.method,
    search: {
      by: "settings",
      method: traits.name,
      evaluations: count,
      failures: search.trials.filter(({ value }) => value === Infinity).length,
      ...(walkers && { walkers }),
    },
    best: { settings: found.settings, objective: final.objective, onBound },
    trials: trialsOf(search.trials, dimensions, tuning.goal.sign),
    warnings: [
      ...unconfirmed(final),
      ...misled,
      ...replacedSchedule(tuning, over),
      ...noticesOf(found, onBound, shown),
      ...final.warnings,
    ],
  };
}

function replacedSchedule({ model, options }: Tuning, over: Record<string, Interval>): Warning[] {
  if (!Object.hasOwn(over, "rate")) return [];
  const rule = ruleWith(model, options);
  if (rule.constants.has(spelling(rule.names)("rate"))) return [];
  const { rate, n } = stepOf(rule, {});
  const message =
    "The model's rate is a schedule, and each trial put a constant rate in its place. To keep the schedule, give its constants in over.";
  return dependsOn([rate], [n]) ? [{ code: "schedule-replaced", message }] : [];
}

/** Throws the first one's mistake if there is none. */
function firstAskable(tuning: Tuning, samples: readonly Candidate[], trials: number) {
  const mistakes: ModelError[] = [];
  for (const sample of samples) {
    try {
      return { sample, trier: new Trier(tuning, sample, trials) };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      mistakes.push(error);
    }
  }
  throw mistakes[0];
}

function trialsOf(trials: readonly Trial[], dimensions: readonly Dimension[], sign: number): Trials {
  const column = (of: (trial: Trial) => number) => Float64Array.from(trials, of);
  return {
    settings: Object.fromEntries(dimensions.map(({ name }, i) => [name, column(({ values }) => values[i])])),
    values: column(({ value }) => (value < Infinity ? sign * value : NaN)),
    errors: column(({ value, error }) => (value < Infinity ? error : NaN)),
  };
}

function noticesOf(
  { settings, rival, besideFailure, isCut, isRough }: Found,
  onBound: Best["onBound"],
  shown: (trial: Trial) => string,
): Warning[] {
  const notices: Warning[] = Object.entries(onBound).map(([name, end]) => ({
    code: "on-bound",
    message: `The best ${name}, ${settings[name].value}, is the ${end} end of its range. A better one may lie beyond.`,
  }));
  if (rival)
    notices.push({
      code: "several-optima",
      message: `There is another local optimum at about ${shown(rival)}.${rival.isTied ? " It cannot be told from the best, so the errors span both." : ""}`,
    });
  if (isRough && !isCut)
    notices.push({
      code: "not-converged",
      message:
        "The objective has more dips than the trials could resolve, so a better one may exist, and the errors span what is not ruled out. Narrow the ranges, or tune fewer names.",
    });
  if (besideFailure.length > 0)
    notices.push({
      code: "beside-failure",
      message: `Next to the best ${listed([...besideFailure])} lie values that diverge, or for which the method found no bound. Leave a margin, or ask the question there to see why.`,
    });
  if (isCut)
    notices.push({
      code: "not-converged",
      message:
        "The search ran out of trials, so each setting's error spans its whole range. Narrow the ranges, tune fewer names, or raise --budget.",
    });
  return notices;
}
