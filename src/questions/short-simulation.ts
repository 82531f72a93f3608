/** The size of a report's simulations: what takes about a second, given the model's time scale. */
import { passageWork, stepWork } from "../kernel/work.ts";
import type { Question } from "../methods/method.ts";
import { WALKER_STEP } from "../methods/simulation/blocks.ts";
import { evolveWork } from "../methods/simulation/evolve.ts";
import type { Step } from "../model/step.ts";
import { ALLOWANCE } from "../numerics/costs.ts";
import type { TimeScale } from "./time-scale.ts";

const LEAST_WALKERS = 32;
/** Room for the passage to take longer than the time scale's few walkers said. */
const HEADROOM = 1.5;
/** Where not all of those arrived, each walker gets this many times their steps. */
const FARTHER = 8;
/**
 * An equilibrium that has not settled says nothing, so it may take up to `mostWork` if that could be enough. Its pilot
 * of a thousand walkers doubles its run until that is a few times the time scale: for each of those, it `needs`
 * between so many walker-steps.
 */
const EQUILIBRATION = { needs: [6000, 12_000], mostWork: 4e9 };

/** An equilibrium trades walkers for steps by itself, so it needs only the budget. */
export function shortSimulation(
  step: Step,
  question: Question,
  timeScale: TimeScale,
): Pick<Question, "walkers" | "budget"> {
  const perStep = question.kind === "passage" ? passageWork(step) : stepWork(step);
  const passageSteps = Number.isFinite(timeScale.meanPassage)
    ? HEADROOM * timeScale.meanPassage!
    : FARTHER * timeScale.reach;
  const perWalker = {
    evolve: () => evolveWork(step, { at: question.at, walkers: 1 }),
    equilibrium: () => perStep * 2 * (question.steps ?? 0),
    passage: () => perStep * Math.min(passageSteps, question.steps ?? Infinity),
  }[question.kind]();
  const affordable = Number((ALLOWANCE.report / perWalker).toPrecision(2));
  const work =
    question.kind === "equilibrium"
      ? Math.max(ALLOWANCE.report, equilibrationWork(perStep, timeScale))
      : ALLOWANCE.report;
  return {
    walkers: Math.min(question.walkers, Math.max(LEAST_WALKERS, affordable)),
    budget: (work / perStep) * WALKER_STEP,
  };
}

function equilibrationWork(perStep: number, { at }: TimeScale): number {
  const [least, most] = EQUILIBRATION.needs.map((walkerSteps) => perStep * walkerSteps * (at.at(-1) ?? 0));
  return least <= EQUILIBRATION.mostWork ? Math.min(most, EQUILIBRATION.mostWork) : 0;
}
