/** Where the weights are after n steps, on one grid. */
import { Flow } from "../../chain/flow.ts";
import { Solver } from "../../chain/solver.ts";
import { onNodes, periodOf } from "../../chain/space.ts";
import type { QuantileSummary } from "../../dynamics/pilot.ts";
import { atomsOf } from "../../estimate/atoms.ts";
import { crossChecked, type Sample } from "../../estimate/lumps.ts";
import type { Estimates, Quantities } from "../../estimate/quantity.ts";
import { describe, type Distribution, readingOf, undefinedFormulas } from "../../estimate/state.ts";
import { AMPLIFIED } from "../../estimate/twins.ts";
import { total } from "../../numerics/arrays.ts";
import type { SharedWork } from "../../numerics/work.ts";
import { percent } from "../../result/text/format.ts";
import type { Notice, Snapshot } from "../../result/types.ts";
import { addAmplifiedRounding } from "./amplified-rounding.ts";
import { collapseGuard, type CollapseGuard } from "./collapse.ts";
import { withHeavyNoise } from "./equilibrium/heavy-tails.ts";
import type { InitialAtoms } from "./initial-atoms.ts";
import type { Domain } from "./mesh/domain.ts";
import type { Findings, GridSolver, Problem, Setting } from "./problem.ts";
import { GridReader } from "./readout.ts";
import { lossOverflows, strayNotice, withoutStrays } from "./strays.ts";

/** Some of the snapshots. */
interface Portion {
  readonly quantities: Quantities;
  readonly notices: readonly Notice[];
  /** `strays` is the share that has left the range without overflowing, if that is more than the errors hold. */
  readonly snapshots: ((known: Estimates, isCutOff: boolean) => { snapshot: Snapshot; strays?: number })[];
}

/** With less mass left than this, rounding would decide what is said of it. */
const LEAST_REMAINDER = 1e-9;
/** Up to so many steps in epochs, it is cheaper to move only the layers that hold mass than to build their chain and skip ahead. */
const FEW_STEPS = 4096;

export function evolveSolver(problem: Problem<"evolve">, domain: Domain): GridSolver<"evolve"> {
  const guard = collapseGuard(problem, domain, { guardsQuantiles: true });
  const early = new WeakMap<InitialAtoms, Portion>();
  let samples: Map<number, Sample> | undefined;
  return async function* (setting) {
    const initial = yield* problem.initialAtoms(setting);
    const atoms = early.get(initial) ?? fromAtoms(problem, initial);
    early.set(initial, atoms);
    const { step, question, scheme, host } = problem;
    const checked = problem.isExactOn(setting) ? [] : question.at.filter((n) => !initial.atoms.has(n));
    samples ??= scheme.samples ? yield* scheme.samples(step, checked, host.kernels) : new Map();
    const { quantities, snapshots, notices, ...rest } = yield* fromGrid(
      problem,
      initial,
      setting,
      samples,
      guard,
    );
    return {
      ...rest,
      quantities: new Map([...atoms.quantities, ...quantities]),
      answer(known, effort, isCutOff) {
        const read = [...atoms.snapshots, ...snapshots].map((snapshot) => snapshot(known, isCutOff));
        const all = read.map(({ snapshot }) => snapshot);
        const astray = read.findLast(({ strays }) => strays);
        const { diverged, step } = all[all.length - 1];
        const message = `${percent(diverged)} of the learners have run off to infinity by step ${step}. Try a lower rate.`;
        return {
          result: { snapshots: all, effort },
          warnings: [
            ...(diverged > 0 ? [{ code: "diverges", message }] : []),
            ...(astray ? [strayNotice(astray.strays!, astray.snapshot.step)] : []),
            ...atoms.notices.slice(-1),
            ...notices.slice(-1),
            ...undefinedFormulas(all),
            ...(all.some(isHeavy) ? [HEAVY] : []),
          ],
        };
      },
    };
  };
}

const isHeavy = ({ variance }: Snapshot) =>
  Object.values(variance).some((estimate) => estimate?.value === Infinity);
const HEAVY = {
  code: "heavy-tails",
  message: "The noise has so heavy a tail that the variance is infinite. Go by the quantiles.",
};

function fromAtoms({ step, question, host }: Problem<"evolve">, initial: InitialAtoms): Portion {
  const quantities: Quantities = new Map();
  const notices: Notice[] = [];
  const finest = initial.cloud.columns.map(() => 0);
  const reading = readingOf(step, question.tolerance, finest);
  const snapshots = question.at.flatMap((n) => {
    const cloud = initial.atoms.get(n);
    if (!cloud) return [];
    const distribution = cloud.weights.length > 0 ? atomsOf(step, cloud, n, host.kernels) : undefined;
    const state = describe(distribution, reading, {}, `${n}`, quantities);
    const twins = distribution && initial.twins.get(n);
    const asked = { step, tolerance: question.tolerance };
    if (twins && addAmplifiedRounding({ atom: cloud, twins, n }, quantities, asked, host.kernels))
      notices.push(AMPLIFIED);
    let snapshot: Snapshot | undefined;
    return [
      (known: Estimates) => ({
        snapshot: (snapshot ??= { step: n, ...state(known), diverged: total(initial.absorbed[n]) }),
      }),
    ];
  });
  return { quantities, snapshots, notices };
}

async function* fromGrid(
  problem: Problem<"evolve">,
  initial: InitialAtoms,
  setting: Setting,
  samples: ReadonlyMap<number, Sample>,
  guard: CollapseGuard,
): SharedWork<Portion & Findings> {
  const { step, question, host } = problem;
  const steps = question.at.filter((n) => !initial.atoms.has(n));
  const quantities: Quantities = new Map();
  const snapshots: Portion["snapshots"] = [];
  const summaries: QuantileSummary[] = [];
  const notices: Notice[] = [];
  let occupation: Float64Array[] = setting.space.axes.map(({ nodes }) => nodes.map(() => 0));
  if (steps.length === 0)
    return { quantities, snapshots, notices, occupation, summaries, entries: 0, isFinal: true };

  const finest = setting.mesh.map((axis) => axis.finest);
  const reading = readingOf(step, question.tolerance, finest);
  const reader = new GridReader(step, setting.space, host.kernels);
  const last = steps[steps.length - 1];
  const deposited = yield* problem.deposit(initial, setting.space);
  // A chance may rise through a hundred decades on its way, and time steps need not keep the digits of each.
  const nodes = problem.nodesOver(setting.space);
  const folded = (masses: Float64Array) => problem.folded(setting.space, masses);
  const flow = new Flow(deposited, setting.accuracy, (mass) => {
    const distribution = withHeavyNoise(reader.read(folded(mass), last), step, last);
    const weights = reader.errorWeights(distribution, last, finest, setting.accuracy);
    return nodes.layers ? onNodes(nodes, weights) : weights;
  });
  const overflowed = total(flow.absorbed);
  const isStepwise = step.scheduled || (periodOf(nodes) > 2 && last <= FEW_STEPS);
  const solver = isStepwise ? undefined : new Solver(yield* problem.chain(setting), setting);
  let entries = solver?.chain.generator.entries ?? 0;
  let worth = setting.isWeighed ? { nodes: new Float64Array(setting.space.size), least: 1 } : undefined;
  for (const n of steps) {
    if (solver) yield* flow.advance(solver, n);
    else entries = Math.max(entries, yield* problem.followSchedule(setting, flow, n));
    const [mass, occupancy] = [folded(flow.mass), folded(flow.occupancy)];
    const left = total(mass);
    const distribution: Distribution | undefined =
      left > LEAST_REMAINDER ? crossChecked(reader.read(mass, n), samples.get(n), finest, n) : undefined;
    const tailed = distribution && withHeavyNoise(distribution, step, n);
    const state = describe(tailed, reading, { solver: flow.error / left }, `${n}`, quantities);
    notices.push(...guard(setting, mass, n, `${n}`, quantities));
    const lost = distribution ? Math.min(Math.max(total(flow.absorbed), 0), 1) : 1;
    quantities.set(`${n} diverged`, {
      value: lost,
      kind: "probability",
      goal: question.tolerance,
      errors: {},
    });
    // What leaves a range that mass hardly reaches has not overflowed: it is in the error.
    const isReal = (isCutOff: boolean) => lost > (isCutOff ? question.tolerance / 100 : question.tolerance);
    const isAstray =
      isReal(true) &&
      lost - overflowed > question.tolerance / 100 &&
      !(yield* lossOverflows(problem.walked, setting.space, occupancy, n, host.kernels));
    const without = isAstray ? withoutStrays(distribution, reading, lost - overflowed) : undefined;
    snapshots.push((known, isCutOff) => {
      if (!isReal(isCutOff)) return { snapshot: { step: n, ...state(known), diverged: overflowed } };
      return without
        ? { snapshot: { step: n, ...without(state(known)), diverged: overflowed }, strays: lost - overflowed }
        : { snapshot: { step: n, ...state(known), diverged: lost } };
    });
    const visits = occupancy.map((count, node) => count + mass[node]);
    const here = reader.occupation(visits, tailed, n, finest);
    if (isReal(true)) worth = undefined;
    const own = worth && reader.worth(visits, mass, reader.errorWeights(tailed, n, finest));
    worth = own && { ...own, nodes: worth!.nodes.map((before, node) => Math.max(before, own.nodes[node])) };
    occupation = occupation.map((along, a) => along.map((amount, j) => Math.max(amount, here[a][j])));
    if (distribution) summaries.push(reader.summaryOf(distribution));
    yield reader.work;
  }
  return {
    quantities,
    snapshots,
    notices,
    occupation,
    summaries,
    entries,
    isFinal: problem.isExactOn(setting),
    worth: worth && { ...worth, withheld: solver?.chain.withheld, displaced: deposited.displaced },
  };
}
