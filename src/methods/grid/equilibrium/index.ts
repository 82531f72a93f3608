/** Where the weights settle, on one grid: solve for the stationary masses, judge whether they are an equilibrium, and read them. */
import { alongAxes } from "../../../chain/space.ts";
import { type Measure, stepSizes } from "../../../dynamics/step-size.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { change } from "../../../estimate/convergence.ts";
import type { Quantities } from "../../../estimate/quantity.ts";
import { describe, readingOf, undefinedFormulas } from "../../../estimate/state.ts";
import { stateSize } from "../../../model/step.ts";
import { total } from "../../../numerics/arrays.ts";
import { once, type SharedWork } from "../../../numerics/work.ts";
import { formatNumber, percent } from "../../../result/text/format.ts";
import type { Equilibrium, Known, Notice } from "../../../result/types.ts";
import type { Domain } from "../mesh/domain.ts";
import type { Mesh } from "../mesh/mesh.ts";
import type { GridSolution, GridSolver, Problem, Setting } from "../problem.ts";
import { GridReader } from "../readout.ts";
import { asPoint, lingering, type Stillness, trapFinder } from "./absorbing.ts";
import { type Losses, type NonExistence, nonExistenceOf } from "./existence.ts";
import { unseenMass, withHeavyTails } from "./heavy-tails.ts";
import { continuumShare, dynamicsOf, relaxationOf } from "./relaxation.ts";
import { IGNORED_LOSS, stationarySolution, type StationarySolution } from "./stationary.ts";

/** Mass on an end of the range is weighed as this many visits: a wall also changes what lies before it. */
const VISITS = 30;
const UNKNOWN_TAIL: Tail = { index: NaN, error: 0, isExplosive: false };
/** Under a tail this heavy, the steps that throw a far weight back to the middle need a quadrature of their own. */
const HEAVY_INDEX = 5;

/** What later grids need to know of an earlier one. */
interface Earlier extends Losses {
  readonly mesh: Mesh;
  readonly hasMixed: boolean;
  readonly relaxation: number;
  readonly isPoint: boolean;
}

/** One grid's stationary masses, and what is known of the rule beside. */
interface Solved {
  readonly setting: Setting;
  readonly solution: StationarySolution;
  readonly stillness: Stillness;
  readonly tail: Tail;
  readonly losses: Losses;
  readonly measure: Measure;
}

export function equilibriumSolver(
  problem: Problem<"equilibrium">,
  { hasOverflows }: Domain,
): GridSolver<"equilibrium"> {
  const { step, scheme, host } = problem;
  const compiled = once(() => stepSizes(step, 0, host.kernels));
  const measure: Measure = (points) => compiled()(points);
  const findTraps = trapFinder(step, measure, host.kernels);
  const history: Earlier[] = [];
  let tail = stateSize(step) === 1 ? undefined : UNKNOWN_TAIL;

  return async function* (setting): SharedWork<GridSolution<"equilibrium">> {
    const { mesh, refinement } = setting;
    tail ??= yield* scheme.tail(step, scaleOf(mesh), host.kernels);
    const stillness = yield* findTraps(setting, mesh);
    const solution = yield* stationarySolution(problem, setting, {
      hasOverflows: hasOverflows || mesh.length === 1,
      mixes: isWithin(mesh, history.findLast(({ hasMixed }) => hasMixed)?.mesh),
      traps: stillness.traps,
      middle: tail.index < HEAVY_INDEX ? mesh[0].anchor : undefined,
    });
    const losses = lossesOf(solution, tail, refinement);
    const solved = { setting, solution, stillness, tail, losses, measure };
    const nonExistence = nonExistenceOf([...history, losses], tail, hasOverflows);
    const coarser = history.findLast((earlier) => earlier.refinement < refinement);
    const found = nonExistence
      ? withoutEquilibrium(problem, solved, nonExistence)
      : readEquilibrium(problem, solved, coarser);
    const relaxation = found.quantities.get("relaxation")?.value ?? NaN;
    history.push({ ...losses, mesh, hasMixed: solution.hasMixed, relaxation, isPoint: found.isPoint });
    yield found.work;
    return found;
  };
}

type Found = GridSolution<"equilibrium"> & { readonly isPoint: boolean; readonly work: number };

const scaleOf = ([{ core }]: Mesh) => Math.min(Math.max(...core.map(Math.abs)), 1e50);

function isWithin(mesh: Mesh, other: Mesh | undefined): boolean {
  return (
    other?.every(({ range: [low, high] }, a) => mesh[a].range.every((x) => x >= low && x <= high)) ?? false
  );
}

function lossesOf({ chain, mass, leak, modes }: StationarySolution, tail: Tail, refinement: number): Losses {
  const atEnds = () => total(alongAxes(chain.space, mass).map((along) => along[0] + along[along.length - 1]));
  const spreads = tail.index <= tail.error && atEnds() > IGNORED_LOSS;
  return { refinement, leak, loss: leak * Math.max(modes[0]?.time ?? 1, 1), spreads };
}

function withoutEquilibrium(
  problem: Problem<"equilibrium">,
  { setting, solution, losses }: Solved,
  { exists, warning }: NonExistence,
): Found {
  const visits = solution.mass.map(() => Math.max(1, losses.loss / IGNORED_LOSS));
  const nothing = describe(undefined, readingOf(problem.step, 0, []), {}, "", new Map())(() => null);
  const diverged = exists === null ? 0 : 1;
  return {
    quantities: new Map(),
    occupation: alongAxes(setting.space, visits),
    entries: solution.chain.generator.entries,
    summaries: [],
    loss: losses.spreads ? 1 : losses.loss,
    isFinal: problem.isExactOn(setting),
    isPoint: false,
    work: 0,
    answer: (_, effort) => ({
      result: { exists, ...nothing, diverged, relaxation: null, tailIndex: null, effort },
      warnings: [warning],
    }),
  };
}

function readEquilibrium(
  problem: Problem<"equilibrium">,
  solved: Solved,
  coarser: Earlier | undefined,
): Found {
  const { step, question, scheme } = problem;
  const { kernels } = problem.host;
  const { setting, solution, stillness, tail, losses, measure } = solved;
  const { mesh, space, refinement } = setting;
  const reader = new GridReader(step, space, kernels);
  const onGrid = reader.read(solution.mass, 0);
  const point = asPoint(step, onGrid, { mesh, space, measure, isSole: solution.equilibria <= 1 }, kernels);
  const distribution = point ?? withHeavyTails(onGrid, tail, step, scaleOf(mesh), kernels);

  const index = point || tail.index <= 0 ? Infinity : tail.index;
  const cutOff = index < HEAVY_INDEX ? continuumShare(index, space.axes[0].nodes, onGrid) : 0;
  // How fast mass gets into an absorbing node depends on the size of its cell.
  const slowest = stillness.traps.length > 0 ? undefined : solution.modes[0];
  const relaxation = relaxationOf(slowest, cutOff, question.tolerance);
  // A point ends the refinement before that has told how the time changes with the grid.
  const unresolved = { discretisation: point ? 4 * change(coarser?.relaxation ?? NaN, relaxation.value) : 0 };
  const quantities: Quantities = new Map([["relaxation", { ...relaxation, unresolved }]]);

  const finest = mesh.map((axis) => axis.finest);
  const misplaced = {
    solver: solution.misplaced,
    truncation: losses.loss + (point ? 0 : unseenMass(onGrid, space, tail, measure)),
    discretisation: point ? 0 : lingering(solution.mass, stillness, space),
  };
  const reading = readingOf(step, question.tolerance, finest);
  const state = describe(distribution, reading, misplaced, "settled", quantities);
  const visits = solution.mass.map((mass) => visitsUnder(tail.index) * mass);
  return {
    quantities,
    occupation: reader.occupation(visits, distribution, 0, finest),
    entries: solution.chain.generator.entries,
    summaries: [reader.summaryOf(point ?? onGrid)],
    // A finer grid does not resolve a point any better, but a single one may show a point by chance.
    isFinal: problem.isExactOn(setting) || (point !== undefined && coarser?.isPoint === true),
    isPoint: point !== undefined,
    work: reader.work,
    async answer(known, effort) {
      const result: Equilibrium = {
        exists: true,
        ...state(known),
        diverged: solution.lost > 1e-9 ? Math.min(solution.lost, 1) : 0,
        relaxation: ifTelling(known("relaxation")),
        tailIndex: ifTelling({ value: index, error: index < Infinity ? tail.error : 0 }),
        isPoint: point !== undefined,
        ...(point || stillness.traps.length > 0 ? {} : dynamicsOf(solution, reader, onGrid)),
        effort,
      };
      const box = mesh.map(({ core }) => core);
      const roughness = () => reader.roughness(solution.mass);
      const own = point
        ? []
        : await scheme.equilibriumWarnings({ step, box, refinement, roughness }, kernels);
      return {
        result,
        warnings: [...warningsOf(result, solution.equilibria), ...undefinedFormulas([result]), ...own],
      };
    },
  };
}

/** Under a tail x^−α, what lies past an end adds k / (α − k) times as much to the moment of order k as the end does. */
export function visitsUnder(index: number): number {
  const order = Math.ceil(index) - 1;
  return VISITS + (order >= 1 && order < Infinity ? ((VISITS / 3) * order) / (index - order) : 0);
}

const ifTelling = (estimate: Known): Known => (estimate && estimate.error < estimate.value ? estimate : null);

function warningsOf({ variance, tailIndex, diverged }: Equilibrium, equilibria: number): Notice[] {
  const isHeavy = Object.values(variance).some((estimate) => estimate?.value === Infinity);
  const falling = tailIndex
    ? `The tails fall as x^−${formatNumber(tailIndex.value, 3)}`
    : "The tails are heavy";
  const notes: [boolean, string, string][] = [
    [isHeavy, "heavy-tails", `${falling}, so the variance is infinite. Go by the quantiles.`],
    [
      equilibria > 1,
      "several-equilibria",
      `The weights end in one of ${equilibria} separate equilibria. This is their mixture, from this start.`,
    ],
    [
      diverged > 0,
      "diverges",
      `${percent(diverged)} of the learners run off to infinity before they settle.`,
    ],
  ];
  return notes.flatMap(([applies, code, message]) => (applies ? [{ code, message }] : []));
}
