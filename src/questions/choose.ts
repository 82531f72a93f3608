/** Which methods answer a question, and with what share of the budget. A method's own `plan` decides whether it fits. */
import { degreeIn } from "../formula/measure.ts";
import { listed } from "../formula/wording.ts";
import type { Method, Question, QuestionKind } from "../methods/method.ts";
import { isGridMethod } from "../methods/whole-solve.ts";
import { ModelError } from "../model/error.ts";
import { stateSize, type Step } from "../model/step.ts";
import { continuousOf } from "../quadrature/nodes.ts";
import type { MethodName } from "../result/types.ts";
import { WALKERS } from "./inquiry.ts";
import { METHODS } from "./methods.ts";

export interface Chosen<K extends QuestionKind> {
  readonly name: MethodName;
  readonly method: Method<K>;
  readonly question: Question<K>;
  /** Whether its answer has been found beforehand. */
  readonly isSolved?: boolean;
  /** What takes its place if it turns out to be beyond the limit on work. Without this, that is a refusal. */
  readonly standIns?: readonly Chosen<K>[];
}

interface Choice<K extends QuestionKind> {
  readonly chosen: Chosen<K>[];
  /** Why each of the others does not fit. */
  readonly refusals: string[];
}

/** `moments` gives no quantiles or densities. So it is the default only past these: nanoseconds, and state variables. */
const LONG_SIMULATION = 1e10;
const QUICK_GRID = 2;
/** A plan counts one grid, or under a schedule all of them. An error bar takes three, and some widening. */
const REFINING = 4;

function solverOf<K extends QuestionKind>(name: MethodName, kind: K): Method<K> | undefined {
  return METHODS.find((entry) => entry.name === name)?.solvers[kind];
}

/** In nanoseconds; infinite if the method does not fit. */
function plannedWork(name: MethodName, step: Step, question: Question): number {
  const plan = solverOf(name, question.kind)?.plan(step, question);
  return plan && "work" in plan ? plan.work : Infinity;
}

/** The grid methods divide the question's share. A simulation has a budget of its own, in walker-steps. */
export function fitting<K extends QuestionKind>(
  step: Step,
  question: Question<K>,
  names: readonly MethodName[],
  simulationBudget = question.budget,
): Choice<K> {
  const choice: Choice<K> = { chosen: [], refusals: [] };
  const sharers = names.filter((name) => name !== "simulation").length;
  for (const name of names) {
    const method = solverOf(name, question.kind);
    const own = { ...question, budget: name === "simulation" ? simulationBudget : question.budget / sharers };
    const plan = method?.plan(step, own) ?? { refusal: notAnswered(name, question.kind) };
    if ("refusal" in plan) choice.refusals.push(plan.refusal);
    else if (method) choice.chosen.push({ name, method, question: own });
  }
  return choice;
}

function notAnswered(name: MethodName, kind: QuestionKind): string {
  const able = METHODS.filter(({ solvers }) => solvers[kind]).map((entry) => entry.name);
  return `The method ${name} does not answer ${kind}. Use ${listed(able, "or")}.`;
}

/** All of those named, or the best that fits. */
export function choose<K extends QuestionKind>(
  step: Step,
  question: Question<K>,
  names: readonly MethodName[] | undefined,
): Chosen<K>[] {
  const { chosen, refusals } = fitting(step, question, names ?? defaultNames(step, question));
  if (refusals.length > 0) throw new ModelError(refusals[0]);
  if (question.maps && !chosen.some(({ name }) => isGridMethod(name))) {
    const [reason = "Add exact to the methods."] = fitting(step, question, ["exact"]).refusals;
    throw new ModelError(`maps come from a grid method. ${reason}`);
  }
  checkPaths(
    question.paths,
    chosen.map(({ name }) => name),
  );
  if (names || question.maps || question.grid) return chosen;
  const standIns = chosen.length > 1 ? [] : fitting(step, question, ["simulation"]).chosen;
  return chosen.map((each) => ({ ...each, standIns }));
}

/** A simulation comes along where paths are wanted, and gives the refusal where nothing fits. */
function defaultNames(step: Step, question: Question): MethodName[] {
  const isOnGrid = isGridPromising("exact", step, question);
  const isSlow = isOnGrid
    ? !isForGrid(question) && stateSize(step) > QUICK_GRID
    : plannedWork("simulation", step, question) > LONG_SIMULATION;
  const usual = isOnGrid ? "exact" : "simulation";
  if (isSlow && !isForSimulation(question) && doMomentsSpare(usual, step, question)) return ["moments"];
  if (!isOnGrid) return ["simulation"];
  return question.paths > 0 ? ["exact", "simulation"] : ["exact"];
}

/** Whether a grid method fits, and is wanted or should reach an error bar within the question's limit on work. */
export function isGridPromising(name: MethodName, step: Step, question: Question): boolean {
  const work = plannedWork(name, step, question) * (step.scheduled ? 1 : REFINING);
  return isForGrid(question) ? work < Infinity : work <= question.budget;
}

function isForGrid({ grid, maps }: Question): boolean {
  return grid !== undefined || maps;
}

/** It goes by values, and not by what was given, so that a result's settings make the same choice again. */
function isForSimulation({ paths, walkers, steps, backend, precision }: Question): boolean {
  return paths > 0 || walkers !== WALKERS || steps !== undefined || backend !== "auto" || precision !== "f64";
}

/** Whether `moments` is exact, and less work. The means of what is no polynomial in continuous data would be sampled. */
function doMomentsSpare(usual: MethodName, step: Step, question: Question): boolean {
  const continuous = continuousOf(step.data.draws);
  return (
    plannedWork("moments", step, question) < plannedWork(usual, step, question) &&
    step.state.every(({ next }) => degreeIn(next, continuous) < Infinity)
  );
}

export function checkPaths(paths: number, names: readonly MethodName[]): void {
  if (paths > 0 && !names.includes("simulation")) {
    throw new ModelError(
      `paths come from a simulation. Add it to the methods: ${[...names, "simulation"].join()}.`,
    );
  }
}
