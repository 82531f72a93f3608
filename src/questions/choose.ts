/** Which methods answer a question, and with what share of the budget. A method's own `plan` decides whether it fits. */
import { listed } from "../formula/wording.ts";
import type { Method, Question, QuestionKind } from "../methods/method.ts";
import { ModelError } from "../model/error.ts";
import { hasProcess, stateSize, type Step } from "../model/step.ts";
import type { MethodName } from "../result/types.ts";
import { WALKERS } from "./inquiry.ts";
import { hasManyWeights, sizeRefusal } from "./many-weights.ts";
import { defaultMethod, METHODS, type Traits, traitsOf } from "./methods.ts";

export interface Chosen<K extends QuestionKind> {
  readonly name: MethodName;
  readonly traits: Traits;
  readonly method: Method<K>;
  readonly question: Question<K>;
  /** Whether its answer has been found beforehand. */
  readonly isSolved?: boolean;
  /** If it has no usable answer: whether another method takes its place, or it is left out. A named one stays. */
  readonly failing?: "replaced" | "left out";
}

interface Choice<K extends QuestionKind> {
  readonly chosen: Chosen<K>[];
  /** Why each of the others does not fit. */
  readonly refusals: string[];
}

/** The shortcut gives no quantiles or densities, so it only replaces a longer simulation, in nanoseconds, than this. */
const LONG_SIMULATION = 1e10;
/** It replaces a grid in more state variables than this, or of more work. */
const QUICK_GRID = { variables: 2, work: 2e9 };
/** Where the data has a memory, it is taken whenever it is less work than this. */
const QUICK_PROCESS = 3e9;
/** From so many rows on, a table is large. */
const LARGE_TABLE = 1000;
/** A plan counts one grid, or under a schedule all of them. An error bar takes three, and some widening. */
export const REFINING = 4;

const isEnsemble = (name: MethodName) => traitsOf(name).basis === "ensemble";

/** In nanoseconds; infinite if the method does not fit. */
export function plannedWork<K extends QuestionKind>(
  traits: Traits,
  step: Step,
  question: Question<K>,
): number {
  const method: Method<K> | undefined = traits.solvers[question.kind];
  const plan = sizeRefusal(traits, step) ?? method?.plan(step, question);
  return plan && "work" in plan ? plan.work : Infinity;
}

/** The methods divide the question's budget, except an ensemble, which has one of its own. */
export function fitting<K extends QuestionKind>(
  step: Step,
  question: Question<K>,
  names: readonly MethodName[],
  ensembleBudget = question.budget,
): Choice<K> {
  const choice: Choice<K> = { chosen: [], refusals: [] };
  const sharers = names.filter((name) => !isEnsemble(name)).length;
  for (const name of names) {
    const traits = traitsOf(name);
    const method: Method<K> | undefined = traits.solvers[question.kind];
    const own = { ...question, budget: isEnsemble(name) ? ensembleBudget : question.budget / sharers };
    const plan = sizeRefusal(traits, step) ??
      method?.plan(step, own) ?? { refusal: notAnswered(name, question.kind) };
    if ("refusal" in plan) choice.refusals.push(plan.refusal);
    else if (method) choice.chosen.push({ name, traits, method, question: own });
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
  const wanted = names ?? defaultNames(step, question);
  const { chosen, refusals } = fitting(step, question, wanted);
  if (refusals.length > 0) throw new ModelError(refusals[0]);
  if (question.maps && !chosen.some(({ traits }) => traits.basis === "grid")) {
    const { name } = defaultMethod("preferred");
    const [reason = `Add ${name} to the methods.`] = fitting(step, question, [name]).refusals;
    throw new ModelError(`maps come from a grid method. ${reason}`);
  }
  checkPaths(question.paths, wanted);
  if (names || question.maps || question.grid) return chosen;
  return chosen.with(0, { ...chosen[0], failing: "replaced" });
}

/** The fallback comes along where paths are wanted, and gives the refusal where nothing fits. */
function defaultNames(step: Step, question: Question): MethodName[] {
  const [preferred, shortcut, fallback] = (["preferred", "shortcut", "fallback"] as const).map(defaultMethod);
  if (hasManyWeights(step) && shortcut.solvers[question.kind]) return [shortcut.name];
  const usual = isGridPromising(preferred, step, question) ? preferred : fallback;
  const isSlow =
    usual === preferred
      ? stateSize(step) > QUICK_GRID.variables || gridWork(preferred, step, question) > QUICK_GRID.work
      : step.scheduled || hasLargeTable(step) || plannedWork(fallback, step, question) > LONG_SIMULATION;
  const toBeat = Math.max(
    isSlow ? plannedWork(usual, step, question) : 0,
    hasProcess(step) ? QUICK_PROCESS : 0,
  );
  const takesShortcut =
    toBeat > 0 && mayTakeShortcut(step, question) && plannedWork(shortcut, step, question) < toBeat;
  if (takesShortcut) return [shortcut.name];
  return usual === preferred && question.paths > 0 ? [preferred.name, fallback.name] : [usual.name];
}

/** Whether the shortcut is exact here, and nothing is asked that only a grid or a simulation heeds. */
export function mayTakeShortcut(step: Step, question: Question): boolean {
  const { isExactFor } = defaultMethod("shortcut");
  return !isForGrid(question) && !isForSimulation(question) && isExactFor?.(step) === true;
}

function hasLargeTable({ data: { draws, epochs } }: Step): boolean {
  if (epochs) return epochs.rows >= LARGE_TABLE;
  return draws.some(({ law }) => law.kind === "index" && law.count >= LARGE_TABLE);
}

function gridWork(traits: Traits, step: Step, question: Question): number {
  return plannedWork(traits, step, question) * (step.scheduled ? 1 : REFINING);
}

/** Whether a grid method fits, and is wanted or should reach an error bar within the question's budget. */
export function isGridPromising(traits: Traits, step: Step, question: Question): boolean {
  const work = gridWork(traits, step, question);
  return isForGrid(question) ? work < Infinity : work <= question.budget;
}

function isForGrid({ grid, maps }: Question): boolean {
  return grid !== undefined || maps;
}

/** It goes by values, and not by what was given, so that a result's settings make the same choice again. */
export function isForSimulation({ paths, walkers, steps, backend, precision }: Question): boolean {
  return paths > 0 || walkers !== WALKERS || steps !== undefined || backend !== "auto" || precision !== "f64";
}

export function checkPaths(paths: number, names: readonly MethodName[]): void {
  if (paths > 0 && !names.some(isEnsemble)) {
    const wider = [...names, defaultMethod("fallback").name];
    throw new ModelError(`paths come from a simulation. Add it to the methods: ${wider.join()}.`);
  }
}
