/**
 * Short runs from places that a few learners get to, which tell whether those few could carry the mean: from a trap, and
 * from wherever a rare outcome of the data throws them. Splitting makes no such outcome likelier, so the replicas
 * themselves may never draw it.
 */
import type { Kernels } from "../../kernel/kernels.ts";
import { stateSize } from "../../model/step.ts";
import { columnsOf, indices, normalised, total } from "../../numerics/arrays.ts";
import { drawsGiven, type RareCause, rareCausesOf } from "../../quadrature/rare-outcomes.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import type { Update } from "../method.ts";
import { LEAST_WORTH } from "./directions.ts";
import { FEWEST_REPLICAS } from "./job.ts";
import { ANY_TARGET, type PassageLaw } from "./law.ts";
import type { ReplicaJob } from "./replica.ts";
import type { Walkers } from "./resample.ts";
import { marksUpTo } from "./tally.ts";
import { matters, occupancyOf } from "./traps.ts";
import type { Verdict } from "./verdict.ts";

export type Running<Result> = AsyncGenerator<Update<"passage">, Result>;
/** Runs so many replicas of a job. */
export type Runner = (job: ReplicaJob, replicas: number) => Running<PassageLaw>;

const [REPLICAS, WALKERS] = [3, 512];
/** A trap holds learners if more than the first share stay for a run, and for good if the second stay for half of one. */
const [STAYING, ALL_STAYING] = [0.05, 0.995];
/** An outcome is probed if the heavy walkers draw it fewer than 100 times in so many runs like this one. */
const RUNS = 4;
/** Longer replicas could see an outcome that each draws once in so many steps. */
const LONGEST = 8192;
/** Learners are astray where they are this many times as frequent as without the outcome; and count from this share on. */
const [EXCESS, LEAST_ASTRAY] = [4, 0.02];
/** Those that are astray get this many times as long to come back. */
const GRACE = 16;

/** The first trap that the run follows, that holds some learners but not most, and that could change the mean. */
export async function* trapVerdict(law: PassageLaw, run: Runner): Running<Verdict | undefined> {
  const { cuts, directions } = law.job;
  const mean = law.mean().value || Infinity;
  for (const [k, { name: place, trap }] of directions.entries()) {
    if (!trap) continue;
    const { share, holdsMost, willHoldMost } = occupancyOf(law, cuts.length + k, mean);
    if (trap.kind === "plateau" && share > 0)
      return { kind: "trapped", place, share, time: Infinity, isFinal: true };
    if (holdsMost || !matters(share, trap.longest, mean)) continue;
    const start = {
      columns: trap.at.map((x) => new Float64Array(WALKERS).fill(x)),
      weights: new Float64Array(WALKERS).fill(1 / WALKERS),
    };
    const probe = yield* run({ ...law.job, start, walkers: WALKERS }, REPLICAS);
    const [{ early, held }, time] = [occupancyOf(probe, cuts.length + k, mean), probe.mean().value];
    if (held < STAYING || !matters(share, Math.min(trap.longest, time || Infinity), mean)) continue;
    const isFinal = !willHoldMost && held > ALL_STAYING * early && law.isRoughlyKnown();
    return { kind: "trapped", place, share, time: probe.isRoughlyKnown() ? time : NaN, isFinal };
  }
  return undefined;
}

/** The first outcome of the data that the replicas hardly draw, and that could change the mean. */
export async function* jumpVerdict(
  law: PassageLaw,
  start: readonly number[],
  kernels: Kernels,
  run: Runner,
): Running<Verdict | undefined> {
  const { job, steps, tallies } = law;
  const clouds = tallies.flatMap(({ cloud }) => cloud ?? []);
  const isLate = law.average(({ survival }) => survival).value > 1 / 2;
  const states = isLate ? clouds.map(({ heaviest }) => heaviest) : [start];
  const mean = law.mean().value || Infinity;
  const heavy = isLate ? total(clouds.map(({ size }) => size)) / clouds.length : job.walkers;
  const draws = RUNS * FEWEST_REPLICAS * heavy * Math.min(steps / 2, mean);
  for (const cause of rareCausesOf(job.step, draws, states[0])) {
    const { probability, words } = cause;
    const landed = landings(job, cause, states, kernels);
    const thrown = { ...job, start: landed, walkers: Math.max(WALKERS, landed.weights.length) };
    const probe = yield* run(thrown, REPLICAS);
    const isFinal = probability * heavy * LONGEST < 1;
    // About steps / mean of them would have arrived in any case.
    const rate = probability * (probe.seen(ANY_TARGET).value - (2 * steps) / mean);
    if (rate * mean > LEAST_WORTH) return { kind: "jumps", words, probability, rate, isFinal };
    const astray = astrayShare(probe, law);
    if (astray < LEAST_ASTRAY) continue;
    const isSoonBack =
      probability * astray * GRACE * steps < LEAST_WORTH &&
      astrayShare(yield* run({ ...thrown, marks: marksUpTo(GRACE * steps) }, 1), law) < LEAST_ASTRAY;
    if (!isSoonBack) return { kind: "jumps", words, probability, rate: 0, isFinal };
  }
  return undefined;
}

/** Where one step takes learners from `states`, given that the `cause` occurs in it. */
function landings(
  { step }: ReplicaJob,
  cause: RareCause,
  states: readonly (readonly number[])[],
  kernels: Kernels,
): Walkers {
  const { size, weights, columns: data } = drawsGiven(step, cause);
  const from = states[0].map((_, k) => Float64Array.from(indices(size), (i) => states[i % states.length][k]));
  const columns = columnsOf(stateSize(step), size);
  kernels.evaluator({
    inputs: [...inputsOf(step), ...step.data.draws.map(({ variable }) => variable)],
    outputs: step.state.map(({ next }) => next),
    parameters: step.parameters,
  })([...from, 0, ...data], size, columns);
  return { columns, weights: normalised(weights) };
}

/** The share of a probe's learners that end where those of the `usual` run seldom are, by any measure. */
function astrayShare(probe: PassageLaw, usual: PassageLaw): number {
  const shareIn = ({ tallies, steps }: PassageLaw, measure: number, cell: number) =>
    total(tallies.map(({ quarters }) => quarters[3].profiles[measure][cell])) / tallies.length / (steps / 4);
  const shares = usual.tallies[0].quarters[3].profiles.map((cells, k) =>
    total(cells.map((_, cell) => Math.max(0, shareIn(probe, k, cell) - EXCESS * shareIn(usual, k, cell)))),
  );
  const survivalOf = ({ tallies }: PassageLaw) => total(tallies.map((own) => own.survival)) / tallies.length;
  return Math.max(survivalOf(probe) - EXCESS * survivalOf(usual), ...shares);
}
