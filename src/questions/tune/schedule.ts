/**
 * The option `schedule` of `tune`. The usual forms are searched first, and the best of them is then freed: in every rate
 * where the method has an adjoint, and else in a few knots.
 */
import type { Variable } from "../../formula/graph.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import { withCommas } from "../../formula/wording.ts";
import type { Adjoint } from "../../methods/adjoint.ts";
import { ModelError } from "../../model/error.ts";
import { packed, unpacked } from "../../model/read/portable.ts";
import { type Interval, isScheduled } from "../../model/step.ts";
import { brokenLine, evenly, indices } from "../../numerics/arrays.ts";
import { boxMinimum, simplexMinimum, type Valued } from "../../numerics/minimize.ts";
import { rawSourcesOf } from "../../quadrature/sources.ts";
import { spreadOver } from "../../result/parts.ts";
import { type Baseline, type BaselineName, type LearningCurve, scheduleKeys } from "../../result/tune.ts";
import type { Warning } from "../../result/types.ts";
import { budgetOf } from "../inquiry.ts";
import type { Traits } from "../methods.ts";
import { type Form, FORMS } from "./baselines.ts";
import {
  belies,
  type Candidate,
  methodFor,
  MISLED,
  noValue,
  posedAt,
  Trier,
  type Tuning,
  unconfirmed,
  verified,
} from "./objective.ts";
import { FAILED, type Found, SettingSearch, USUAL_TRIALS } from "./search.ts";
import { type Outcome, rateDimension } from "./settings.ts";

/** So many rates of so many digits fit in a model file. */
const [MOST_RATES, DIGITS] = [50_000, 7];
/** A model's first rate must be positive. It is at least this share of the greatest. */
const LEAST_FIRST = 1e-9;
/** About how many evaluations the baselines and the free form take together. */
const USUAL_EVALUATIONS = 600;
const MOST_ITERATIONS = 3000;
/** The relative error of an exact adjoint, and the gain below which its search stops. */
const EXACT = { error: 1e-10, gain: 1e-7 };
/** The search by any other stops at this share of its error. */
const GAIN = 0.02;
const MOST_REFINEMENT = 4;
/** Each knot multiplies the best baseline by at most e to this power, or divides it. */
const [KNOTS, KNOT_REACH] = [6, 3];
const CURVE_POINTS = { adjoint: 201, knots: 21 };

/** The objective of any schedule, as a search sees it. */
interface Surrogate {
  readonly by: "adjoint" | "knots";
  readonly traits: Traits;
  readonly walkers?: number;
  score(rates: Float64Array): Promise<Valued>;
  curve(rates: Float64Array, steps: number[]): Promise<number[]>;
  /** A local optimum near `start`. */
  freed(start: Float64Array): Promise<{ rates: Float64Array; hasConverged: boolean }>;
}

interface Design extends Tuning {
  readonly range: Interval;
  readonly steps: number;
  /** Counts one evaluation, and lets the search be cancelled. */
  readonly count: () => Promise<void>;
  /** The model under these very rates. */
  readonly under: (rates: Float64Array) => Candidate;
}

function rounded(rates: Float64Array, [low, high]: Interval): Float64Array {
  return rates.map((rate, n) =>
    Math.min(high, Math.max(low, n === 0 ? LEAST_FIRST * high : 0, Number(rate.toPrecision(DIGITS)))),
  );
}

async function byAdjoint(
  design: Design,
  refinement: number,
  near?: Float64Array,
): Promise<Surrogate | undefined> {
  const { range, goal, host, options, steps } = design;
  const { step, question } = posedAt(design, { set: { rate: range[1] } });
  const traits = methodFor(design, step, question);
  if (!traits.adjoint || isScheduled(step)) return undefined;
  const work = (await traits.adjoint())(
    {
      stepAt: (rates) => posedAt(design, design.under(rates)).step,
      question: { ...question, budget: question.budget / USUAL_EVALUATIONS },
      range,
      sign: goal.sign,
      refinement,
      near,
    },
    host,
  );
  let next = await work.next();
  for (; !next.done; next = await work.next()) await host.pause();
  const adjoint: Adjoint | undefined = next.value;
  if (!adjoint) return undefined;

  const [low, width] = [range[0], range[1] - range[0]];
  const [error, gain] = adjoint.isExact
    ? [EXACT.error, EXACT.gain]
    : [question.tolerance, GAIN * question.tolerance];
  async function valueOf(rates: Float64Array): Promise<number> {
    await design.count();
    const value = adjoint!.forward(rates);
    return Number.isFinite(value) ? value : Infinity;
  }
  return {
    by: "adjoint",
    traits,
    async score(rates) {
      const value = await valueOf(rates);
      return value < Infinity ? { value, error: error * Math.abs(value) } : FAILED;
    },
    async curve(rates, at) {
      const curve = new Float64Array(steps + 1);
      adjoint.forward(rates, curve);
      return at.map((n) => goal.sign * curve[n]);
    },
    async freed(start) {
      const ratesAt = (x: Float64Array) => x.map((u) => low + u * width);
      const first = await valueOf(start);
      // An error that falls through decades is nearer to a quadratic in its logarithm.
      const isLog = first > 0;
      const { x, hasConverged } = await boxMinimum(
        async (places, slopes) => {
          const rates = ratesAt(places);
          const value = await valueOf(rates);
          if (value === Infinity) return value;
          adjoint.backward(rates, slopes);
          const unit = isLog ? Math.abs(value) + first * EXACT.error : 1;
          for (let n = 0; n < steps; n++) slopes[n] *= width / unit;
          return isLog ? Math.sign(value) * Math.log1p(Math.abs(value) / (first * EXACT.error)) : value;
        },
        start.map((rate) => Math.min(1, Math.max(0, (rate - low) / width))),
        {
          gain: (value) => (isLog ? gain : gain * Math.abs(value)),
          evaluations: Math.min(MOST_ITERATIONS, budgetOf(options) / (8 * adjoint.work)),
        },
      );
      return { rates: ratesAt(x), hasConverged };
    },
  };
}

function byKnots(design: Design): Surrogate {
  const { range, steps, goal } = design;
  const falling = evenly(range[1], (range[0] + range[1]) / 2, steps);
  const trier = new Trier(design, design.under(falling), USUAL_EVALUATIONS);
  const places = evenly(0, steps - 1, KNOTS);
  async function score(rates: Float64Array): Promise<Valued> {
    await design.count();
    return trier.score(design.under(rates));
  }
  return {
    by: "knots",
    traits: trier.traits,
    walkers: trier.walkers,
    score,
    async curve(rates, at) {
      const answer = await trier.answer(design.under(rates), { at });
      const snapshots = answer && "snapshots" in answer ? answer.snapshots : [];
      return at.map((_, k) => snapshots[k]?.expect[goal.formula]?.value ?? NaN);
    },
    async freed(start) {
      const tried = async (knots: number[]) => {
        const factorAt = (n: number) => Math.exp(KNOT_REACH * (2 * brokenLine(places, knots, n) - 1));
        const rates = rounded(
          start.map((rate, n) => rate * factorAt(n)),
          range,
        );
        return { ...(await score(rates)), rates };
      };
      let left = USUAL_EVALUATIONS / 2;
      const limits = { size: 0.1, least: 1e-3, suffices: () => left <= 0 };
      const { rates } = await simplexMinimum(
        (knots) => (left--, tried(knots)),
        Array(KNOTS).fill(0.5),
        limits,
      );
      return { rates, hasConverged: true };
    },
  };
}

interface Fitted {
  readonly form: Form;
  readonly found: Found;
  readonly rates: Float64Array;
}

/** The best of each form that has one, the best first. */
async function fittedForms({ range, steps }: Design, surrogate: Surrogate): Promise<Fitted[]> {
  const shares = evenly(0, 1, steps);
  const fitted: Fitted[] = [];
  for (const form of FORMS) {
    const ratesOf = (ends: readonly number[]) => shares.map((t) => form.rateAt(ends, t));
    const search = new SettingSearch(
      form.ends.map((name) => rateDimension(name, range)),
      async (ends) => {
        const rates = ratesOf(ends);
        return rates[0] > 0 || rates[1] > 0 ? surrogate.score(rates) : FAILED;
      },
      10 * USUAL_TRIALS[form.ends.length],
    );
    // Each form comes near to the best constant, so it begins there, and with the ends of the form before it.
    const guesses = fitted.map(({ found: { best } }) => [
      best.values[0],
      best.values[1] ?? Math.max(range[0], 0.99 * best.values[0]),
    ]);
    const found = await search.run({ density: 1, dips: guesses.length > 0 ? 1 : undefined, guesses });
    if (found) fitted.push({ form, found, rates: ratesOf(found.best.values) });
  }
  return fitted.sort((a, b) => a.found.best.value - b.found.best.value);
}

async function curveOf({ steps }: Design, surrogate: Surrogate, rates: Float64Array): Promise<LearningCurve> {
  // The last rate is that of the step before the end.
  const spread = spreadOver(indices(steps + 1), CURVE_POINTS[surrogate.by]);
  const at = [...new Set([...spread.slice(0, -1), steps - 1, steps])];
  return {
    steps: Float64Array.from(at),
    rates: Float64Array.from(at, (n) => rates[n] ?? NaN),
    objective: Float64Array.from(await surrogate.curve(rates, at)),
  };
}

function stepsOf({ goal, options }: Tuning, range: Interval): number {
  if (goal.kind !== "evolve")
    throw new ModelError(
      `A schedule is designed for a number of steps, so it goes with evolve, not ${goal.kind}. To tune a schedule's formula, give its constants in over.`,
    );
  if (range[0] < 0) throw new ModelError("The rates of a schedule are at least 0, so its range must be too.");
  if (Object.hasOwn(options.set ?? {}, "rate"))
    throw new ModelError("schedule replaces the rate, so leave the rate out of set.");
  const steps = options.at![0];
  if (steps < 2 || steps > MOST_RATES)
    throw new ModelError(
      `A free schedule has from 2 to ${withCommas(MOST_RATES)} steps, not ${withCommas(steps)}. For any other number, write the rate as a formula of n, and give its constants in over.`,
    );
  return steps;
}

export async function tuneSchedule(tuning: Tuning, given: Interval): Promise<Outcome> {
  const steps = stepsOf(tuning, given);
  const { step } = posedAt(tuning, { set: { rate: given[1] } });
  // An update that uses the rate may divide by it.
  const usesRate = dependsOn(rawSourcesOf(step), [step.rate as Variable]);
  const range: Interval = [Math.max(given[0], usesRate ? LEAST_FIRST * given[1] : 0), given[1]];
  const portable = packed(tuning.model);
  const { definition } = portable;
  let [evaluations, task] = [0, "searching the usual forms"];
  const tell = () => tuning.tell(task, 0.8 * -Math.expm1(-evaluations / USUAL_EVALUATIONS));
  const design: Design = {
    ...tuning,
    range,
    steps,
    count: () => (evaluations++, tell(), tuning.host.pause()),
    under(own) {
      const rates = [...own].with(0, Math.max(own[0], LEAST_FIRST * range[1]));
      const { constant, rate } = scheduleKeys(rates, tuning.model.definition);
      const constants = { ...(definition.constants as object), [constant]: rates };
      return { model: unpacked({ ...portable, definition: { ...definition, constants, rate } }), set: {} };
    },
  };

  let surrogate = (await byAdjoint(design, 1)) ?? byKnots(design);
  for (let refinement = 2; ; refinement *= 2) {
    const fitted = await fittedForms(design, surrogate);
    if (fitted.length === 0) throw noValue(tuning, "schedule");
    task = "freeing the rates";
    const { rates: free, hasConverged } = await surrogate.freed(fitted[0].rates);
    const rates = rounded(free, range);
    const seen = await surrogate.score(rates);
    task = "checking the best";
    tell();
    const final = await verified(tuning, design.under(rates), surrogate.traits);
    const isMisled = belies(final, seen);
    const finer =
      isMisled && surrogate.by === "adjoint" && refinement <= MOST_REFINEMENT
        ? await byAdjoint(design, refinement, rates)
        : undefined;
    if (finer) {
      surrogate = finer;
      continue;
    }

    let best = { ...final, rates };
    const warnings = [...(isMisled ? [MISLED] : []), ...(hasConverged ? [] : [UNFINISHED])];
    const baselines: Partial<Record<BaselineName, Baseline>> = {};
    for (const [k, { form, found, rates: own }] of FORMS.flatMap((each) =>
      fitted.filter((one) => one.form === each),
    ).entries()) {
      tuning.tell(`checking the best ${form.name} schedule`, 0.8 + (0.2 * k) / FORMS.length);
      const formula = form.formula(found.best.values, steps - 1);
      const checked = await verified(tuning, { set: { rate: formula } }, surrogate.traits);
      baselines[form.name] = {
        settings: form.settings?.(found.settings, steps - 1) ?? found.settings,
        objective: checked.objective,
        formula,
        curve: await curveOf(design, surrogate, own),
      };
      if (checked.score.value === Infinity) warnings.push(unsound(form.name));
      if (checked.score.value + checked.score.error >= best.score.value - best.score.error) continue;
      const kept = rounded(own, range);
      best = { ...(await verified(tuning, design.under(kept), surrogate.traits)), rates: kept };
    }
    const { by, traits, walkers } = surrogate;
    return {
      sample: { set: { rate: range[1] } },
      method: best.method,
      search: { by, method: traits.name, evaluations, ...(walkers && { walkers }) },
      best: {
        settings: {},
        objective: best.objective,
        onBound: {},
        schedule: [...best.rates],
        curve: await curveOf(design, surrogate, best.rates),
      },
      baselines,
      warnings: [...unconfirmed(best), ...warnings, ...onBounds(best.rates, given), ...best.warnings],
    };
  }
}

const UNFINISHED: Warning = {
  code: "not-converged",
  message:
    "The schedule was still improving when the search ended. Its objective holds, but a better one exists.",
};

const unsound = (name: BaselineName): Warning => ({
  code: "diverges",
  message: `Checked afresh, the best ${name} schedule diverges or has no bound.`,
});

/** No rate can be below 0, so that bound hides nothing. */
function onBounds(rates: Float64Array, range: Interval): Warning[] {
  return range.flatMap((end, side) => {
    const count = rates.filter((rate) => rate === end).length;
    const message = `${withCommas(count)} of the ${withCommas(rates.length)} rates ${count === 1 ? "is" : "are"} at the ${side === 0 ? "low" : "high"} end of the range, ${end}. A wider range may do better.`;
    return end > 0 && count > 0 ? [{ code: "on-bound", message }] : [];
  });
}
