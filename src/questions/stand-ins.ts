/**
 * The default method, once it is under way. A method that forecasts no usable answer soon is paused, and a stand-in is
 * tried. If that does no better, the first goes on. So the answer that is kept has always been run to its end, and
 * naming its method gives the same digits.
 */
import { withCommas } from "../formula/wording.ts";
import { LEAST_BLOCK } from "../kernel/walk/block.ts";
import { sliceSteps } from "../kernel/walk/processor.ts";
import { BeyondLimit } from "../methods/grid/scheme.ts";
import { type Answer, type Question, type QuestionKind, USABLE_ERROR } from "../methods/method.ts";
import { WALKER_STEP } from "../methods/simulation/blocks.ts";
import { ModelError } from "../model/error.ts";
import { total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { formatNumber } from "../result/text/format.ts";
import type { Known, MethodName, Settings } from "../result/types.ts";
import { type Chosen, fitting, isForSimulation, mayTakeShortcut, plannedWork } from "./choose.ts";
import { type AnyAnswer, statesOf } from "./comparison.ts";
import type { Inquiry } from "./inquiry.ts";
import { defaultMethod } from "./methods.ts";
import { finished, type Listener } from "./solve.ts";

export type Runner<K extends QuestionKind> = (chosen: Chosen<K>, listen?: Listener<K>) => Promise<Answer<K>>;

export interface Outcome<K extends QuestionKind> {
  readonly name: MethodName;
  readonly answer: Answer<K>;
  /** The options in which its question differed from the user's. */
  readonly changes?: Partial<Pick<Settings, "walkers" | "budget">>;
}

interface StandIn<K extends QuestionKind> {
  readonly chosen: Chosen<K>;
  /** It is tried when the forecast of the first method is more work than this. */
  readonly patience: number;
  readonly changes?: Outcome<K>["changes"];
  /** A sentence on why it is not a plain simulation. */
  readonly reason?: string;
}

/** As shares of the budget. Splitting is slow and coarse itself, so a grid gets longer before it. */
const PATIENCE = { shortcut: 1 / 30, fallback: 1 / 20, rare: 1 / 3 };
/** The share of the budget for a simulation that might never settle, or that has fewer walkers so that all arrive. */
const TRIAL = 1 / 8;
/** The walkers that show how rare arrivals are, and their share of a simulation's steps. */
const PROBE = { walkers: 2 * LEAST_BLOCK, share: 1 / 64 };
/** Fewer arrivals than this tell no rate. */
const FEWEST_ARRIVALS = 4;
/** With fewer walkers, a mean time is known less well than splitting knows it. */
const FEWEST_WALKERS = 400;
/** Room for a passage to take longer than the probe's few walkers said. */
const HEADROOM = 1.5;
/** The warnings with which a method gives up. All others come with a finding. */
const GIVING_UP = ["not-converged", "censored", "contradicted"];

/** Thrown into a paused method, which ends it. */
class Replaced extends Error {}

export async function answerByDefault<K extends QuestionKind>(
  first: Chosen<K>,
  inquiry: Inquiry,
  run: Runner<K>,
): Promise<Outcome<K>> {
  const { question } = first;
  const outcomeOf = async ({ chosen, changes, reason }: StandIn<K>, why?: string): Promise<Outcome<K>> => {
    const answer = await run(chosen);
    const turn =
      why && `${why}, so ${chosen.name} answered in its place. --method ${first.name} insists on it.`;
    const message = [turn, reason].filter(Boolean).join(" ");
    const warnings = message ? [{ code: "default-method", message }, ...answer.warnings] : answer.warnings;
    return { name: chosen.name, answer: { ...answer, warnings }, changes };
  };
  if (first.traits.basis === "ensemble")
    return outcomeOf((await samplerFor(question, inquiry)) ?? { chosen: first, patience: 0 });

  const tried: Outcome<K>[] = [];
  let standIns: StandIn<K>[] | undefined;
  /** Tries those whose patience this forecast exhausts, until one has a usable answer. */
  async function turn(forecast: number, why: string): Promise<boolean> {
    standIns ??= await standInsFor(first, inquiry);
    while (standIns.length > 0 && forecast >= standIns[0].patience) {
      const outcome = await outcomeOf(standIns.shift()!, why).catch(unlessRefused);
      if (!outcome) continue;
      tried.unshift(outcome);
      if (isUsable(outcome.answer) && !lacksMeanTime(outcome.answer.result)) return true;
    }
    return false;
  }

  let own: Outcome<K>;
  try {
    const answer = await run(first, async ({ forecast = 0, done }) => {
      const why = `The method ${first.name} would not have had a usable answer soon`;
      if (done < 1 && forecast > PATIENCE.shortcut * question.budget && (await turn(forecast, why)))
        throw new Replaced();
    });
    own = { name: first.name, answer };
  } catch (error) {
    if (error instanceof Replaced) return tried[0];
    if (!(error instanceof BeyondLimit)) throw error;
    const why = `Even the coarsest grid of ${first.name} was too large`;
    if (await turn(Infinity, why)) return tried[0];
    const [simulation] = fitting(inquiry.step, question, [defaultMethod("fallback").name]).chosen;
    if (tried.length === 0 && !simulation) throw error;
    return tried.length > 0 ? bestOf(tried) : outcomeOf({ chosen: simulation, patience: 0 }, why);
  }
  // A sample cannot have seen the rare share that carries a mean.
  if (isUsable(own.answer) || own.answer.warnings.some(({ code }) => code === "rare-share")) return own;
  await turn(Infinity, `The method ${first.name} found no usable answer`);
  return bestOf([own, ...tried]);
}

function unlessRefused(error: unknown): undefined {
  if (error instanceof ModelError) return undefined;
  throw error;
}

/** In the order in which they are tried. */
async function standInsFor<K extends QuestionKind>(
  { name, question }: Chosen<K>,
  inquiry: Inquiry,
): Promise<StandIn<K>[]> {
  const { step } = inquiry;
  const shortcut = defaultMethod("shortcut").name;
  const exact = name !== shortcut && mayTakeShortcut(step, question) ? [shortcut] : [];
  const patience = PATIENCE.shortcut * question.budget;
  const sampler = await samplerFor(question, inquiry, true);
  return [
    ...fitting(step, question, exact).chosen.map((chosen) => ({ chosen, patience })),
    ...(sampler ? [sampler] : []),
  ];
}

/** The simulation that suits the question, or splitting. One that `isTrial` must not take long to fail. */
async function samplerFor<K extends QuestionKind>(
  question: Question<K>,
  inquiry: Inquiry,
  isTrial = false,
): Promise<StandIn<K> | undefined> {
  const { kind, budget, walkers } = question;
  const by = (part: "fallback" | "rare", own: Question<K>, more?: Partial<StandIn<K>>) => {
    const [chosen] = fitting(inquiry.step, own, [defaultMethod(part).name]).chosen;
    return chosen ? { chosen, patience: PATIENCE[part] * budget, ...more } : undefined;
  };
  const plain = by("fallback", question);
  if (kind === "evolve") {
    const work = plannedWork(defaultMethod("fallback"), inquiry.step, question);
    return plain && work <= budget ? { ...plain, patience: Math.max(plain.patience, work) } : undefined;
  }
  if (isForSimulation(question)) return plain;
  if (kind === "equilibrium") {
    const changes = { budget: (TRIAL * budget) / 1e9 };
    return (isTrial && by("fallback", { ...question, budget: 1e9 * changes.budget }, { changes })) || plain;
  }
  const steps = budget / WALKER_STEP;
  const mean = await finished(probedMean(inquiry, PROBE.share * steps), inquiry);
  if (mean === undefined || HEADROOM * mean * walkers <= steps) return plain;
  const fewer = Number(((TRIAL * steps) / mean).toPrecision(1));
  if (fewer < FEWEST_WALKERS)
    return by("rare", question, { reason: "Arrivals are too rare for a plain simulation." }) ?? plain;
  const reason = `A passage takes about ${formatNumber(Number(mean.toPrecision(1)))} steps, so the simulation has ${withCommas(fewer)} walkers, which can all arrive within the budget.`;
  return by("fallback", { ...question, walkers: fewer }, { changes: { walkers: fewer }, reason });
}

/**
 * The mean time to arrive or overflow, as the time at risk over the number of exits. It is infinite if next to none
 * leave, and undefined if many leave early and the rest stay, so that no run would be long enough.
 */
function* probedMean({ step, host }: Inquiry, walkerSteps: number): Work<number | undefined> {
  const ensemble = host.kernels.ensemble({ ...step, expectations: [] }, { precision: "f64", seed: 0 });
  const block = ensemble.start(0, PROBE.walkers);
  const last = Math.ceil(walkerSteps / PROBE.walkers);
  const exits: number[] = [];
  while (block.count > 0 && block.n < last) {
    const steps = Math.min(block.n + 1, sliceSteps(ensemble.passageWork, block, last));
    yield steps * block.count * ensemble.passageWork;
    exits.push(...ensemble.pass(block, steps).times.map((time) => Math.min(time, block.n)));
  }
  if (exits.length < FEWEST_ARRIVALS) return Infinity;
  const isStalled = block.count > 0 && !exits.some((time) => time > last / 4);
  return isStalled ? undefined : (total(exits) + block.count * last) / exits.length;
}

/** The error of each mean, variance and expectation against its scale, from 0 to 1. A verdict of no equilibrium has none. */
function relativeErrors(answer: AnyAnswer): number[] {
  const against = (estimate: Known, scale = 0) => {
    if (!estimate || estimate.error === Infinity) return 1;
    return estimate.error === 0 ? 0 : Math.min(1, estimate.error / (scale || Math.abs(estimate.value)));
  };
  if ("arrives" in answer) return [against(answer.mean)];
  if ("exists" in answer && answer.exists === false) return [0];
  return statesOf(answer).flatMap(({ mean, variance, expect }) => [
    ...Object.entries(mean).map(([name, own]) => against(own, leastDeviation(variance[name]))),
    ...[...Object.values(variance), ...Object.values(expect)].map((own) => against(own)),
  ]);
}

const leastDeviation = (variance: Known) =>
  variance ? Math.sqrt(Math.max(0, variance.value - variance.error)) : 0;

function isUsable({ result, warnings }: Answer<QuestionKind>): boolean {
  const warns = (code: string) => warnings.some((warning) => warning.code === code);
  // That far-out weights decide the moments is a finding, as long as the quantiles stand.
  const givesUp = GIVING_UP.some(warns) || (warns("range-too-small") && lacksQuantiles(result));
  return !givesUp || relativeErrors(result).every((error) => error <= USABLE_ERROR);
}

function lacksQuantiles(answer: AnyAnswer): boolean {
  const all =
    "arrives" in answer
      ? [answer.quantiles]
      : statesOf(answer).flatMap(({ quantiles }) => Object.values(quantiles));
  return all.some(({ "0.1": low, "0.5": median, "0.9": high }) => {
    const breadth = (high?.value ?? Infinity) - (low?.value ?? 0);
    return median !== null && median.error > breadth / 4;
  });
}

const lacksMeanTime = (answer: AnyAnswer) => "arrives" in answer && relativeErrors(answer)[0] === 1;

/** The one with the smallest errors. Of equals, a usable one, and else the earlier. */
function bestOf<K extends QuestionKind>(outcomes: readonly Outcome<K>[]): Outcome<K> {
  const errorOf = ({ answer }: Outcome<K>) => total(relativeErrors(answer.result));
  const rankOf = ({ answer }: Outcome<K>) => Number(!isUsable(answer));
  return outcomes.toSorted((a, b) => errorOf(a) - errorOf(b) || rankOf(a) - rankOf(b))[0];
}
