/** A scheme's way of answering each question: scout, lay out a grid, and refine it. */
import { TooLarge } from "../../chain/chain.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import { Meter } from "../../numerics/work.ts";
import { lawsOf, quadratureSize } from "../../quadrature/nodes.ts";
import type { Method, Question, QuestionKind, Refusal, Solvers, Update } from "../method.ts";
import { equilibriumOn } from "./equilibrium/index.ts";
import { evolveOn } from "./evolve.ts";
import { revised, scout, type Scouting } from "./mesh/domain.ts";
import { layoutOf, type Survey } from "./mesh/grading.ts";
import { type Layout, spaceAt, widened } from "./mesh/mesh.ts";
import { passageOn } from "./passage/index.ts";
import { Problem } from "./problem.ts";
import { Refinement } from "./refine.ts";
import { type Attempt, BeyondLimit, OffLattice, type Scheme } from "./scheme.ts";

type AttemptOf<K extends QuestionKind> = (problem: Problem<K>, scouting: Scouting) => Attempt<K>;

export function gridSolvers(scheme: Scheme): Solvers {
  return {
    evolve: gridMethod(scheme, evolveOn),
    equilibrium: gridMethod(scheme, equilibriumOn),
    passage: gridMethod(scheme, passageOn),
  };
}

/** About how many nodes the third grid has, by the number of axes. */
const USUAL_NODES = [0, 400, 8000, 20_000];
/** A schedule has a chain for each step on each grid: about so many grids of that size, and steps of a passage. */
const [USUAL_LEVELS, USUAL_PASSAGE] = [10, 200];

function gridMethod<K extends QuestionKind>(scheme: Scheme, attemptOf: AttemptOf<K>): Method<K> {
  const simplest = (step: Step) => scheme.simplified?.(step) ?? step;
  return {
    plan: (step, question) =>
      refusalOf(scheme, step, question) ?? { work: usualWork(simplest(step), question) },
    async *solve(step, question, host) {
      const problem = new Problem(simplest(step), question, scheme, host);
      const meter = new Meter(question.budget);
      try {
        const scouting = yield* meter.run(scout(problem));
        if (!scouting) throw new TooLarge();
        const { survey } = scouting;
        try {
          yield* refineFrom(problem, survey, scouting, attemptOf, meter);
        } catch (error) {
          if (!(error instanceof OffLattice)) throw error;
          yield* refineFrom(problem, { ...survey, lattices: [] }, scouting, attemptOf, meter);
        }
      } catch (error) {
        throw error instanceof TooLarge ? new BeyondLimit() : error;
      }
    },
  };
}

function refusalOf(scheme: Scheme, step: Step, { maps }: Question): Refusal | undefined {
  const count = stateSize(step);
  if (count > scheme.mostVariables) {
    const others = step.state.some(({ role }) => role !== "weight") ? ", counting momentum and state" : "";
    return {
      refusal: `The method ${scheme.name} has a grid of at most ${scheme.mostVariables} state variables, and this model has ${count}${others}. Use --method simulation.`,
    };
  }
  if (maps && (weightLabels(step).length > 2 || step.scheduled)) {
    return {
      refusal: "Maps are for one or two weights, and a rule that does not depend on n. Leave out maps.",
    };
  }
  return scheme.refusal(step);
}

function usualWork(step: Step, { kind, at }: Question): number {
  const count = stateSize(step);
  const chains = step.scheduled ? USUAL_LEVELS * (kind === "evolve" ? (at.at(-1) ?? 1) : USUAL_PASSAGE) : 1;
  return (
    chains *
    (5e6 + USUAL_NODES[count] * (2000 + quadratureSize(lawsOf(step.data.draws), 2) * (20 + 6 ** count)))
  );
}

const MOST_REVISIONS = 4;
/** A revision that narrows the finest cells by this factor has only seen a blur, and another may narrow them again. */
const UNRESOLVED = 100;

async function* refineFrom<K extends QuestionKind>(
  problem: Problem<K>,
  first: Survey,
  scouting: Scouting,
  attemptOf: AttemptOf<K>,
  meter: Meter,
): AsyncGenerator<Update<K>> {
  const { step, question, host } = problem;
  const attempt = doubting(problem, attemptOf(problem, scouting));
  let survey = first;
  let layout = layoutOf(step, survey, host.kernels);
  // Where the pilot stopped short, a coarse grid over a wide range shows where the mass goes later.
  for (let round = 0; round < MOST_REVISIONS && !scouting.complete && question.kind !== "passage"; round++) {
    const wide = widened(
      layout,
      layout.map(({ clipped }) => [!clipped, !clipped]),
      layout.length > 1 ? 4 : 30,
    );
    const setting = { space: spaceAt(wide, 1), refinement: 1, accuracy: 1e-4, mostWork: meter.left };
    const bulks = (yield* meter.run(attempt(setting, wide)))?.bulks.filter((bulk) =>
      bulk.flat().every(Number.isFinite),
    );
    if (!bulks?.length) break;
    const before = layout;
    survey = revised(survey, bulks);
    layout = layoutOf(step, survey, host.kernels);
    const wasResolved = layout.every(({ finest }, a) => finest * UNRESOLVED > before[a].finest);
    if (holds(before, bulks) && wasResolved) break;
  }
  const isDiffusive = !problem.scheme.takesSteps && layout.length > 1;
  yield* new Refinement(attempt, layout, question, meter, isDiffusive).run();
}

/** A chain that lacks the same moves on every grid would converge, to a wrong answer. */
function doubting<K extends QuestionKind>(problem: Problem<K>, attempt: Attempt<K>): Attempt<K> {
  return async function* (setting, layout) {
    const trial = yield* attempt(setting, layout);
    if (!problem.blind.has(setting.space)) return trial;
    const doubted = Array.from(trial.quantities, ([key, own]) => [key, { ...own, doubt: Infinity }] as const);
    return { ...trial, quantities: new Map(doubted) };
  };
}

function holds(layout: Layout, bulks: Survey["bulks"]): boolean {
  return layout.every(({ core: [low, high] }, a) =>
    bulks.every((bulk) => bulk[a].every((x) => Math.abs(2 * x - low - high) <= 1.5 * (high - low))),
  );
}
