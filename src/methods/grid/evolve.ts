/** Where the weights are after n steps, on one grid. */
import { Flow } from "../../chain/flow.ts";
import { Solver } from "../../chain/solver.ts";
import { atomsOf } from "../../estimate/atoms.ts";
import type { Quantities } from "../../estimate/convergence.ts";
import { type Witness, witnessed, witnessesOf } from "../../estimate/cross-check.ts";
import { describe, type Distribution, readingOf, undefinedFormulas } from "../../estimate/state.ts";
import { total } from "../../numerics/arrays.ts";
import type { SharedWork } from "../../numerics/work.ts";
import { percent } from "../../result/text/format.ts";
import type { Known, Snapshot } from "../../result/types.ts";
import { withHeavyNoise } from "./equilibrium/heavy-tails.ts";
import type { Opening } from "./initial-atoms.ts";
import type { Bulk } from "./mesh/grading.ts";
import type { Layout } from "./mesh/mesh.ts";
import type { Problem } from "./problem.ts";
import { GridReader } from "./readout.ts";
import type { Attempt, Findings, Setting } from "./scheme.ts";

/** Some of the snapshots. */
interface Portion {
  readonly quantities: Quantities;
  readonly snapshots: ((known: (key: string) => Known, isCutOff: boolean) => Snapshot)[];
}

/** With less mass left than this, rounding would decide what is said of it. */
const LEAST_REMAINDER = 1e-9;

export function evolveOn(problem: Problem<"evolve">): Attempt<"evolve"> {
  const early = new WeakMap<Opening, Portion>();
  let witnesses: Map<number, Witness> | undefined;
  return async function* (setting, layout) {
    const opening = yield* problem.open(setting);
    const atoms = early.get(opening) ?? fromAtoms(problem, opening);
    early.set(opening, atoms);
    const { step, question, scheme, host } = problem;
    const isChecked = scheme.takesSteps && !problem.isExactOn(setting);
    witnesses ??= yield* witnessesOf(
      step,
      question.at.filter((n) => isChecked && !opening.atoms.has(n)),
      host.kernels,
    );
    const { quantities, snapshots, ...rest } = yield* fromGrid(problem, opening, setting, layout, witnesses);
    return {
      ...rest,
      quantities: new Map([...atoms.quantities, ...quantities]),
      answer(known, effort, isCutOff) {
        const all = [...atoms.snapshots, ...snapshots].map((snapshot) => snapshot(known, isCutOff));
        const { diverged, step } = all[all.length - 1];
        const message = `${percent(diverged)} of the learners have run off to infinity by step ${step}. Try a lower rate.`;
        return {
          result: { snapshots: all, effort },
          warnings: [
            ...(diverged > 0 ? [{ code: "diverges", message }] : []),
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

function fromAtoms({ step, question, host }: Problem<"evolve">, opening: Opening): Portion {
  const quantities: Quantities = new Map();
  const reading = readingOf(
    step,
    question.tolerance,
    opening.cloud.columns.map(() => 0),
  );
  const snapshots = question.at.flatMap((n) => {
    const cloud = opening.atoms.get(n);
    if (!cloud) return [];
    const distribution = cloud.weights.length > 0 ? atomsOf(step, cloud, n, host.kernels) : undefined;
    const state = describe(distribution, reading, 0, `${n}`, quantities);
    let snapshot: Snapshot | undefined;
    return [
      (known: (key: string) => Known) =>
        (snapshot ??= { step: n, ...state(known), diverged: total(opening.absorbed[n]) }),
    ];
  });
  return { quantities, snapshots };
}

async function* fromGrid(
  problem: Problem<"evolve">,
  opening: Opening,
  setting: Setting,
  layout: Layout,
  witnesses: ReadonlyMap<number, Witness>,
): SharedWork<Portion & Findings> {
  const { step, question, host } = problem;
  const steps = question.at.filter((n) => !opening.atoms.has(n));
  const [quantities, snapshots, bulks]: [Quantities, Portion["snapshots"], Bulk[]] = [new Map(), [], []];
  let exposure: Float64Array[] = setting.space.axes.map(({ nodes }) => nodes.map(() => 0));
  if (steps.length === 0) return { quantities, snapshots, exposure, bulks, entries: 0, isFinal: true };

  const finest = layout.map((axis) => axis.finest);
  const reading = readingOf(step, question.tolerance, finest);
  const reader = new GridReader(step, setting.space, host.kernels);
  const last = steps[steps.length - 1];
  const flow = new Flow(yield* problem.place(opening, setting.space), setting.accuracy, (mass) =>
    reader.stakes(withHeavyNoise(reader.read(mass, last), step, last), last, finest),
  );
  const overflowed = total(flow.absorbed);
  const solver = step.scheduled ? undefined : new Solver(yield* problem.chain(setting), setting);
  let entries = solver?.chain.generator.entries ?? 0;
  for (const n of steps) {
    if (solver) yield* flow.advance(solver, n);
    else entries = Math.max(entries, yield* problem.followSchedule(setting, flow, n));
    const left = total(flow.mass);
    const distribution: Distribution | undefined =
      left > LEAST_REMAINDER ? witnessed(reader.read(flow.mass, n), witnesses.get(n), finest) : undefined;
    const tailed = distribution && withHeavyNoise(distribution, step, n);
    const state = describe(tailed, reading, flow.error / left, `${n}`, quantities);
    const lost = distribution ? Math.min(Math.max(total(flow.absorbed), 0), 1) : 1;
    quantities.set(`${n} diverged`, { value: lost, kind: "probability", goal: question.tolerance, error: 0 });
    // What leaves a range that mass hardly reaches has not overflowed: it is in the error.
    const isReal = (isCutOff: boolean) => lost > (isCutOff ? question.tolerance / 100 : question.tolerance);
    snapshots.push((known, isCutOff) => ({
      step: n,
      ...state(known),
      diverged: isReal(isCutOff) ? lost : overflowed,
    }));
    const here = reader.exposure(
      flow.occupancy.map((visits, node) => visits + flow.mass[node]),
      tailed,
      n,
      finest,
    );
    exposure = exposure.map((along, a) => along.map((amount, j) => Math.max(amount, here[a][j])));
    if (distribution) bulks.push(reader.bulkOf(distribution));
    yield reader.work;
  }
  return { quantities, snapshots, exposure, bulks, entries, isFinal: problem.isExactOn(setting) };
}
