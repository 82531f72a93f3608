/** A scheme's way of answering each question: find the domain, lay a mesh over it, and refine that. */
import { TooLarge } from "../../chain/chain.ts";
import { stateSize, type Step, weightLabels } from "../../model/step.ts";
import { Meter, type SharedWork } from "../../numerics/work.ts";
import { withFoci } from "../../quadrature/focus.ts";
import { lawsOf, quadratureSize } from "../../quadrature/nodes.ts";
import { spreadOver } from "../../result/parts.ts";
import type { Method, Question, QuestionKind, Refusal, Solvers, Update } from "../method.ts";
import { equilibriumSolver } from "./equilibrium/index.ts";
import { evolveSolver } from "./evolve.ts";
import { type Domain, domainOf, revised } from "./mesh/domain.ts";
import { meshOf, type MeshSizing } from "./mesh/grading.ts";
import { onKeptNodes, TooFewNodes } from "./mesh/kept-nodes.ts";
import { type Mesh, spaceAt, widened } from "./mesh/mesh.ts";
import { passageSolver } from "./passage/index.ts";
import { paysToScout } from "./passage/thinning.ts";
import { type GridSolver, Problem } from "./problem.ts";
import { GridRefinement } from "./refine.ts";
import { BeyondLimit, type Scheme, type Shortcut } from "./scheme.ts";

type SolverOf<K extends QuestionKind> = (problem: Problem<K>, domain: Domain) => GridSolver<K>;

/** `mesh` is the scheme's own. */
export type ShortcutOf = <K extends QuestionKind>(
  problem: Problem<K>,
  domain: Domain,
  mesh: Mesh,
) => SharedWork<Shortcut | undefined>;

export function gridSolvers(scheme: Scheme, shortcutOf?: ShortcutOf): Solvers {
  return {
    evolve: gridMethod(scheme, evolveSolver, shortcutOf),
    equilibrium: gridMethod(scheme, equilibriumSolver, shortcutOf),
    passage: gridMethod(scheme, passageSolver, shortcutOf),
  };
}

/** About how many nodes the third grid has, by the number of axes. */
const USUAL_NODES = [0, 400, 8000, 20_000];
/** A schedule has a chain for each step on each grid: about so many grids of that size, and steps of a passage. */
const [USUAL_LEVELS, USUAL_PASSAGE] = [10, 200];

function gridMethod<K extends QuestionKind>(
  scheme: Scheme,
  solverOf: SolverOf<K>,
  shortcutOf?: ShortcutOf,
): Method<K> {
  return {
    plan: (step, question) =>
      refusalOf(scheme, step, question) ?? { work: usualWork(scheme.simplified(step), question) },
    async *solve(step, question, host) {
      const given = new Problem(scheme.simplified(step), question, scheme, host);
      const meter = new Meter(question.budget);
      try {
        const domain = yield* withForecast<K, Domain | undefined>(
          meter.run(domainOf(given)),
          () => meter.spent,
        );
        if (!domain) throw new TooLarge();
        const problem = new Problem(focusedOn(domain, given), question, scheme, host);
        const solver = distrustingBlindChains(problem, solverOf(problem, domain));
        const mesh = yield* withForecast(meshFor(problem, domain, solver, meter), () => meter.spent);
        const shortcut = shortcutOf && (yield* meter.run(shortcutOf(problem, domain, mesh)));
        if (shortcut) {
          const own = new Problem(problem.step, question, shortcut.scheme, host);
          const kept = onKeptNodes(solverOf(own, domain), question, shortcut);
          if (yield* hasAnswered(new GridRefinement(own, kept, shortcut.mesh, meter))) return;
        }
        const isWeighed = mayDropNodes(problem, mesh);
        const kept = isWeighed ? onKeptNodes(solver, question) : solver;
        const refinement = new GridRefinement(problem, kept, mesh, meter);
        const scouts = isWeighed && domain.hasArrived && paysToScout(problem.step, question);
        yield* withForecast(refinement.run(scouts), () => refinement.forecast);
      } catch (error) {
        throw error instanceof TooLarge ? new BeyondLimit() : error;
      }
    },
  };
}

/** A quadrature is tried at so many of the pilot's states, and must have the mean step to this share of the tolerance. */
const FOCUS = { points: 8, share: 1 / 50 };

function focusedOn<K extends QuestionKind>({ sizing }: Domain, { step, question, host }: Problem<K>): Step {
  const points = spreadOver(sizing.visited, FOCUS.points);
  return withFoci(step, { points, n: sizing.n, accuracy: FOCUS.share * question.tolerance }, host.kernels);
}

async function* hasAnswered<K extends QuestionKind>(
  refinement: GridRefinement<K>,
): AsyncGenerator<Update<K>, boolean> {
  try {
    yield* withForecast(refinement.run(), () => refinement.forecast);
    return true;
  } catch (error) {
    if (error instanceof TooFewNodes || error instanceof TooLarge) return false;
    throw error;
  }
}

/** One axis has no corners to save, a lattice is exact, a map needs every start, and `--grid` asks for a whole box. */
function mayDropNodes<K extends QuestionKind>({ step, question, scheme }: Problem<K>, mesh: Mesh): boolean {
  const isContinuum = mesh.length > 1 && mesh.some(({ lattice }) => !lattice);
  return scheme.takesSubsets === true && isContinuum && !step.scheduled && !question.maps && !question.grid;
}

async function* withForecast<K extends QuestionKind, Result>(
  updates: AsyncGenerator<Update<K>, Result>,
  forecast: () => number | undefined,
): AsyncGenerator<Update<K>, Result> {
  try {
    for (let next = await updates.next(); ; next = await updates.next()) {
      if (next.done) return next.value;
      yield { ...next.value, forecast: forecast() };
    }
  } finally {
    await updates.return(undefined as never);
  }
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

async function* meshFor<K extends QuestionKind>(
  { step, question, host }: Problem<K>,
  domain: Domain,
  solver: GridSolver<K>,
  meter: Meter,
): AsyncGenerator<Update<K>, Mesh> {
  let { sizing } = domain;
  let mesh = meshOf(step, sizing, host.kernels);
  // Where the pilot stopped short, a coarse grid over a wide range shows where the mass goes later.
  for (let round = 0; round < MOST_REVISIONS && !domain.complete && question.kind !== "passage"; round++) {
    const openEnds = mesh.map(({ clipped }): [boolean, boolean] => [!clipped, !clipped]);
    const wide = widened(mesh, openEnds, mesh.length > 1 ? 4 : 30);
    const space = spaceAt(wide, 1);
    const setting = { mesh: wide, space, refinement: 1, accuracy: 1e-4, mostWork: meter.left };
    const summaries = (yield* meter.run(solver(setting)))?.summaries.filter((summary) =>
      summary.flat().every(Number.isFinite),
    );
    if (!summaries?.length) break;
    const before = mesh;
    sizing = revised(sizing, summaries);
    mesh = meshOf(step, sizing, host.kernels);
    const wasResolved = mesh.every(({ finest }, a) => finest * UNRESOLVED > before[a].finest);
    if (holds(before, summaries) && wasResolved) break;
  }
  return mesh;
}

/** A chain that lacks the same moves on every grid would converge, to a wrong answer. */
function distrustingBlindChains<K extends QuestionKind>(
  problem: Problem<K>,
  solver: GridSolver<K>,
): GridSolver<K> {
  return async function* (setting) {
    const solution = yield* solver(setting);
    if (!problem.blind.has(setting.space)) return solution;
    const unresolved = { quadrature: Infinity };
    const { quantities } = solution;
    const distrusted = [...quantities].map(([key, own]) => [key, { ...own, unresolved }] as const);
    return { ...solution, quantities: new Map(distrusted) };
  };
}

function holds(mesh: Mesh, summaries: MeshSizing["summaries"]): boolean {
  return mesh.every(({ core: [low, high] }, a) =>
    summaries.every((summary) => summary[a].every((x) => Math.abs(2 * x - low - high) <= 1.5 * (high - low))),
  );
}
