/** Where the weights settle, on one grid: solve for the stationary masses, judge whether they are an equilibrium, and read them. */
import { alongAxes, type Axis, cellOf, coordinatesOf } from "../../../chain/space.ts";
import type { Basin } from "../../../dynamics/far-field.ts";
import { type Measure, stepSizes } from "../../../dynamics/step-size.ts";
import { change } from "../../../estimate/convergence.ts";
import { crossChecked, type Sample } from "../../../estimate/lumps.ts";
import type { Estimates, Quantities } from "../../../estimate/quantity.ts";
import { describe, type Distribution, readingOf, undefinedFormulas } from "../../../estimate/state.ts";
import { scaled, total } from "../../../numerics/arrays.ts";
import { once, type SharedWork } from "../../../numerics/work.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import { formatNumber, percent } from "../../../result/text/format.ts";
import type { Equilibrium, Known, Notice } from "../../../result/types.ts";
import { collapseGuard, type CollapseGuard } from "../collapse.ts";
import type { Domain } from "../mesh/domain.ts";
import type { Mesh } from "../mesh/mesh.ts";
import type { GridSolution, GridSolver, Problem, Setting } from "../problem.ts";
import { GridReader } from "../readout.ts";
import { atRest, StillPoints, type Trap, unresolvedBeside } from "./absorbing.ts";
import {
  type FarGrowth,
  farGrowthOf,
  type Losses,
  type NonExistence,
  awaitsFinerGrid,
  nonExistenceOf,
  UNHELD,
} from "./existence.ts";
import { endlessDescent, endlessWells, porousEdges, stalled, unjoinedBasin } from "./far-ground.ts";
import { finiteMoments, type IsFinite, unseenMass, withHeavyTails } from "./heavy-tails.ts";
import { continuumShare, dynamicsOf, modeTimesOf, relaxationOf } from "./relaxation.ts";
import { IGNORED_LOSS, stationarySolution, type StationarySolution } from "./stationary.ts";

/** Mass on an end of the range is weighed as this many visits: a wall also changes what lies before it. */
const VISITS = 30;
/** Under a tail this heavy, the steps that throw a far weight back to the middle need a quadrature of their own. */
const HEAVY_INDEX = 5;
/** A smaller share of the learners is not reported as lost. */
const LEAST_LOST = 1e-9;
/** Against the tolerance: more mass than this on the ends of the widest range leaves it open whether anything holds it. */
const HELD = 0.05;
/** A distribution whose bulk spans no more cells than this is an unresolved peak. */
const PEAK_CELLS = 4;

/** What is known of the rule, whatever the grid. */
interface Rule {
  readonly problem: Problem<"equilibrium">;
  readonly domain: Domain;
  readonly measure: Measure;
  readonly stillPoints: StillPoints;
  readonly far: FarGrowth;
  readonly isFinite: IsFinite;
  readonly guard: CollapseGuard;
  readonly sample: Sample | undefined;
}

/** What later grids need to know of an earlier one. */
interface Earlier extends Losses {
  readonly mesh: Mesh;
  readonly hasMixed: boolean;
  readonly modeTimes: readonly number[];
  readonly hasTraps: boolean;
  readonly relaxation: number;
  readonly isPoint: boolean;
}

/** One grid's stationary masses. */
interface Solved {
  readonly setting: Setting;
  readonly solution: StationarySolution;
  readonly traps: readonly Trap[];
  readonly losses: Losses;
  readonly reader: GridReader;
  readonly onGrid: Distribution;
  /** The same, if it is all on noise-free points, and how many those are. */
  readonly points: { readonly atoms: Distribution; readonly count: number } | undefined;
}

type Found = GridSolution<"equilibrium"> & { readonly isPoint: boolean; readonly work: number };

export function equilibriumSolver(
  problem: Problem<"equilibrium">,
  domain: Domain,
): GridSolver<"equilibrium"> {
  const compiled = once(() => stepSizes(problem.step, 0, problem.host.kernels));
  const measure: Measure = (points) => compiled()(points);
  const history: Earlier[] = [];
  let rule: Rule | undefined;

  return async function* (setting): SharedWork<GridSolution<"equilibrium">> {
    const { mesh, refinement } = setting;
    if (!rule) {
      const far = yield* farGrowthOf(problem, domain, scalesOf(mesh)[0]);
      const isFinite = finiteMoments(problem, far, domain.sizing.start);
      const { step, scheme, host } = problem;
      const samples =
        scheme.samples && !problem.isExactOn(setting)
          ? yield* scheme.samples(step, [Infinity], host.kernels)
          : undefined;
      rule = {
        sample: samples?.get(Infinity),
        problem,
        domain,
        measure,
        far,
        isFinite,
        guard: collapseGuard(problem, domain),
        stillPoints: new StillPoints(problem, domain, measure),
      };
    }
    const traps = yield* rule.stillPoints.trapsOn(setting);
    // A single point that attracts strongly gets all the mass without a trap, and then the grid shows how fast.
    const mayDoWithout = traps.length === 1 && !history.some(({ hasTraps }) => hasTraps);
    let solved = yield* solve(rule, setting, mayDoWithout ? [] : traps, history);
    if (mayDoWithout && !solved.points) solved = yield* solve(rule, setting, traps, history);

    const { solution, losses } = solved;
    const nonExistence =
      endlessDescent(problem, domain, setting, solution.mass) ??
      stalled(problem, setting.space, restingPlacesOf(solved)) ??
      (solved.points ? undefined : endlessWells(problem, domain, setting, rule.far)) ??
      nonExistenceOf([...history, losses], rule.far);
    const coarser = history.findLast((earlier) => earlier.refinement < refinement);
    let found = nonExistence
      ? withoutEquilibrium(problem, solved, nonExistence)
      : readEquilibrium(rule, solved, coarser);
    // The next grid then covers the same range, and is compared with the numbers of this one.
    if (mesh.length > 1 && nonExistence && awaitsFinerGrid(nonExistence, [...history, losses])) {
      const { quantities, occupation, work } = readEquilibrium(rule, solved, coarser);
      found = { ...found, quantities, occupation, work: found.work + work };
    }
    const relaxation = found.quantities.get("relaxation")?.value ?? NaN;
    const hasTraps = solved.traps.length > 0;
    const { hasMixed } = solution;
    const modeTimes = modeTimesOf(solution);
    // A grid that is coarser than the first only gives the others an error.
    if (refinement >= 1)
      history.push({ ...losses, mesh, hasMixed, modeTimes, hasTraps, relaxation, isPoint: found.isPoint });
    yield found.work;
    return found;
  };
}

async function* solve(
  { problem, domain, far, stillPoints }: Rule,
  setting: Setting,
  traps: readonly Trap[],
  history: readonly Earlier[],
): SharedWork<Solved> {
  const { mesh, space } = setting;
  const covering = history.filter((earlier) => isWithin(mesh, earlier.mesh));
  const earlier = covering.findLast(({ hasMixed }) => hasMixed) ?? covering.at(-1);
  const sealed = yield* stationarySolution(problem, setting, {
    mayLoseEarly: far.hasOverflows || mesh.length === 1,
    mayRunOff:
      !far.returns &&
      history.every(({ loss }) => loss >= IGNORED_LOSS) &&
      domain.far.basins.some(isLikelyRunaway),
    modeTimes: earlier?.modeTimes,
    mixes: earlier?.hasMixed === true,
    sealed: traps.map(({ node }) => node),
    middle: far.index < HEAVY_INDEX ? mesh[0].anchor : undefined,
  });
  const solution = { ...sealed, mass: atRest(sealed.mass, traps, space) };
  const reader = new GridReader(problem.step, space, problem.host.kernels);
  const onGrid = reader.read(solution.mass, 0);
  let points = stillPoints.inTraps(sealed.mass, traps);
  const atoms = points ? undefined : yield* stillPoints.asPoint(onGrid, setting);
  if (atoms) points = { atoms, count: 1 };
  return { setting, solution, traps, losses: lossesOf(sealed, setting), reader, onGrid, points };
}

/** A climb is only an estimate, and may be half as high. */
const isLikelyRunaway = ({ kind, leastClimb }: Basin) =>
  kind === "runaway" && Math.exp(-leastClimb / 2) > IGNORED_LOSS;

const scalesOf = (mesh: Mesh) => mesh.map(({ core }) => Math.min(Math.max(...core.map(Math.abs)), 1e50));

function isWithin(mesh: Mesh, other: Mesh): boolean {
  return other.every(({ range: [low, high] }, a) => mesh[a].range.every((x) => x >= low && x <= high));
}

function lossesOf({ mass, leak, modes }: StationarySolution, { mesh, space, refinement }: Setting): Losses {
  const atEnds = alongAxes(space, mass).flatMap((along, a) =>
    [along[0], along[along.length - 1]].filter(
      (_, side) => !mesh[a].clipped && !Number.isFinite(mesh[a].bounds[side]),
    ),
  );
  const loss = leak * Math.max(modes[0]?.time ?? 1, 1);
  return { refinement, leak, loss, atEnds: total(atEnds) };
}

/** Where the mass has come to rest on points, or apart: a place for each. */
function restingPlacesOf({ setting, solution: { equilibria }, traps, points }: Solved): Point[] {
  if (points?.count === 1) return [setting.mesh.map((_, axis) => points.atoms.moments(axis).mean)];
  const columns = equilibria.length > 1 ? coordinatesOf(setting.space) : undefined;
  const placeOf = (node: number) => traps.find((trap) => trap.node === node)?.point;
  return columns ? equilibria.map((node) => placeOf(node) ?? columns.map((column) => column[node])) : [];
}

function withoutEquilibrium(
  problem: Problem<"equilibrium">,
  { setting, solution, losses }: Solved,
  { exists, warning, isProved, spreads }: NonExistence,
): Found {
  const visits = solution.mass.map(() => (isProved ? 0 : Math.max(1, losses.loss / IGNORED_LOSS)));
  const nothing = describe(undefined, readingOf(problem.step, 0, []), {}, "", new Map())(() => null);
  const diverged = exists === null ? 0 : 1;
  return {
    quantities: new Map(),
    occupation: alongAxes(setting.space, visits),
    entries: solution.chain.generator.entries,
    summaries: [],
    loss: spreads ? 1 : losses.loss,
    isFinal: isProved || problem.isExactOn(setting),
    isPoint: false,
    work: 0,
    answer: (_, effort) => ({
      result: { exists, ...nothing, diverged, relaxation: null, tailIndex: null, effort },
      warnings: [warning],
    }),
  };
}

function readEquilibrium(rule: Rule, solved: Solved, coarser: Earlier | undefined): Found {
  const { problem, domain, far, measure } = rule;
  const { step, question, scheme } = problem;
  const { kernels } = problem.host;
  const { setting, solution, traps, losses, reader, onGrid, points } = solved;
  const { mesh, space, refinement } = setting;
  const finest = mesh.map((axis) => axis.finest);
  const checked = crossChecked(onGrid, rule.sample, finest, Infinity);
  const distribution = points?.atoms ?? withHeavyTails(checked, rule.isFinite, step, scalesOf(mesh), kernels);
  const isPoint = points?.count === 1;

  const index = points || far.index <= 0 ? Infinity : far.index;
  const cutOff = index < HEAVY_INDEX ? continuumShare(index, space.axes[0].nodes, onGrid) : 0;
  // How fast mass gets into an absorbing node depends on the size of its cell.
  const slowest = traps.length > 0 ? undefined : solution.modes[0];
  const relaxation = relaxationOf(slowest, cutOff, question.tolerance);
  // A point ends the refinement before that has told how the time changes with the grid.
  const unresolved = {
    discretisation: isPoint ? 4 * change(coarser?.relaxation ?? NaN, relaxation.value) : 0,
  };
  const quantities: Quantities = new Map([["relaxation", { ...relaxation, unresolved }]]);

  // What is lost on the way has run off only if far weights do. Otherwise it would have come back to some equilibrium.
  const runsOff = far.returns === false || (far.returns === null && far.hasOverflows);
  const strayed = runsOff || solution.equilibria.length <= 1 ? 0 : solution.lost || 0;
  const unjoined = points ? undefined : unjoinedBasin(problem, domain, setting, solution);
  const beside = besideStillPoints(rule, solved);
  const unseen = points ? 0 : losses.loss + unseenMass(onGrid, space, far, measure);
  const misplaced = {
    solver: solution.misplaced,
    truncation: unseen + strayed,
    discretisation: beside.within + (scheme.unresolved?.(domain.sizing, space, solution.mass) ?? 0),
  };
  const state = describe(
    distribution,
    readingOf(step, question.tolerance, finest),
    misplaced,
    "settled",
    quantities,
  );
  const gathered = points ? [] : rule.guard(setting, solution.mass, 0, "settled", quantities);
  const visits = solution.mass.map((mass) => (points ? 0 : visitsUnder(far.index) * mass));
  const occupation = reader.occupation(visits, distribution, 0, finest);
  for (const along of occupation)
    [0, along.length - 1].forEach((end, side) => (along[end] += strayed + 4 * beside.beyond[side]));
  // A move that goes astray is felt for a relaxation time. So the nodes between two wells are kept, however empty.
  const isPlain =
    setting.isWeighed && !points && !unjoined && rule.stillPoints.known.length + traps.length === 0;
  const mayDrop = isPlain && solution.equilibria.length <= 1 && relaxation.value > 0 && !(solution.lost > 0);
  const lasting = scaled(solution.mass, Math.max(VISITS, relaxation.value));
  const worth = mayDrop && reader.worth(lasting, solution.mass, reader.errorWeights(distribution, 0, finest));
  return {
    quantities,
    occupation,
    isHeld: mesh.length === 1 && far.returns === true && index < Infinity,
    worth: worth ? { ...worth, withheld: solution.chain.withheld, displaced: 0 } : undefined,
    entries: solution.chain.generator.entries,
    summaries: [reader.summaryOf(isPoint ? distribution : onGrid)],
    // A finer grid does not resolve a point any better, but a single one may show a point by chance.
    isFinal: problem.isExactOn(setting) || (isPoint && coarser?.isPoint === true),
    isPoint,
    work: reader.work,
    async answer(estimates, effort, isCutOff) {
      if (isCutOff && !points && !far.returns && VISITS * losses.atEnds > HELD * question.tolerance)
        return withoutEquilibrium(problem, solved, { exists: null, warning: UNHELD }).answer(
          estimates,
          effort,
          isCutOff,
        );
      const known: Estimates = (key) => (unjoined ? unbounded(estimates(key)) : estimates(key));
      const result: Equilibrium = {
        exists: true,
        ...state(known),
        diverged: runsOff && solution.lost > LEAST_LOST ? Math.min(solution.lost, 1) : 0,
        relaxation: ifTelling(known("relaxation")),
        tailIndex: ifTelling({ value: index, error: index < Infinity ? far.error : 0 }),
        isPoint,
        ...(points || traps.length > 0 || question.sparesSections
          ? {}
          : dynamicsOf(solution, reader, onGrid)),
        effort,
      };
      const box = mesh.map(({ core }) => core);
      // A peak that the cells do not resolve looks rough, whatever its shape.
      const isResolved = ({ nodes }: Axis, axis: number) =>
        cellOf(nodes, onGrid.quantile(axis, 0.9)) - cellOf(nodes, onGrid.quantile(axis, 0.1)) > PEAK_CELLS;
      const roughness = () => (space.axes.some(isResolved) ? reader.roughness(solution.mass) : 0);
      const own = points
        ? []
        : await scheme.equilibriumWarnings({ step, box, refinement, roughness }, kernels);
      const ground = [...(unjoined ? [unjoined] : []), ...(points ? [] : porousEdges(problem, domain))];
      return {
        result,
        warnings: [
          ...ground,
          ...gathered,
          ...warningsOf(result, solution.equilibria.length),
          ...undefinedFormulas([result]),
          ...own,
        ],
      };
    },
  };
}

const unbounded = (estimate: Known): Known => estimate && { ...estimate, error: Infinity };

/** The mass that the cells beside noise-free points miss: within the range, and beyond each of its ends. */
function besideStillPoints(
  { stillPoints, domain: { sizing, edges } }: Rule,
  { setting: { space }, solution, points }: Solved,
): { within: number; beyond: number[] } {
  const shareAt = (place: number) => {
    const point = stillPoints.known.find(({ at }) => at[0] === place);
    // Who gets away from the only equilibrium comes back to it.
    const isMoot =
      !point || space.axes.length > 1 || (point.attracts ? solution.equilibria.length <= 1 : points);
    return isMoot ? 0 : unresolvedBeside(point, solution.mass, space, sizing.start[0]);
  };
  return { within: total(edges.foci.map(({ at }) => shareAt(at))), beyond: edges.bounds[0].map(shareAt) };
}

/** Under a tail x^−α, what lies past an end adds k / (α − k) times as much to the moment of order k as the end does. */
export function visitsUnder(index: number): number {
  const order = Math.ceil(index) - 1;
  return VISITS + (order >= 1 && order < Infinity ? ((VISITS / 3) * order) / (index - order) : 0);
}

const ifTelling = (estimate: Known): Known => (estimate && estimate.error < estimate.value ? estimate : null);

function warningsOf({ mean, variance, tailIndex, diverged }: Equilibrium, equilibria: number): Notice[] {
  const isHeavy = Object.values(variance).some((estimate) => estimate?.value === Infinity);
  const falling = tailIndex
    ? `The tails fall as x^−${formatNumber(tailIndex.value, 3)}`
    : "The tails are heavy";
  const isUntold = !isHeavy && Object.values(variance).includes(null);
  const notes: [boolean, string, string][] = [
    [
      isUntold,
      "heavy-tails",
      `${falling}, which is too near the limit to tell whether the variance is finite. Go by the quantiles.`,
    ],
    [
      isHeavy,
      "heavy-tails",
      `${falling}, so ${Object.values(mean).includes(null) ? "there is no mean, and " : ""}the variance is infinite. Go by the quantiles.`,
    ],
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
