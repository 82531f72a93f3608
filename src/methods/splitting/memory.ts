/**
 * Whether one rate of leaving holds for all the survivors, and for ever. A steady rate does not show it. If a variable
 * keeps its value, each value may have a rate of its own, and the mean time is then E[1/λ] and not 1/E[λ]. And a `state`
 * that counts may change the rule long after the run. Both are tested by replicas that start from such values.
 */
import { indices, total } from "../../numerics/arrays.ts";
import { momentsOf, standardDeviation } from "../../numerics/moments.ts";
import { jackknife, type Jackknifed } from "./jackknife.ts";
import { FEWEST_REPLICAS } from "./job.ts";
import type { PassageLaw } from "./law.ts";
import type { Runner, Running } from "./probes.ts";
import { leaving } from "./tally.ts";
import type { Trail } from "./trails.ts";
import type { Verdict } from "./verdict.ts";

/** Correlations over half a run. Above the first an element is probed; above the second no longer run would forget it. */
const [LASTING, FROZEN] = [0.5, 0.98];
const MOST_LASTING = 4;
/** A probe takes more replicas only while its rate differs from the answer's by more than `FACTOR`. */
const STAGES = [4, 12, FEWEST_REPLICAS];
/** Two equal classes whose rates are this far on either side of their mean lengthen the mean time by 7 %. */
const FACTOR = 1.3;
/** A drifting state is probed at times at least this factor apart, at most so many, up to so many mean times. */
const [SPACING, MOST_TIMES, MEANS] = [4, 12, 3];
/** A drift counts if it is this many times its error. */
const CLEAR = 2;
/** A state has come to rest when less than this share of its way is left. */
const AT_REST = 1e-3;

type State = readonly number[];

/** For replicas that have settled at this `mean`. */
export async function* memoryVerdict(
  law: PassageLaw,
  mean: number,
  run: Runner,
): Running<Verdict | undefined> {
  const { step, elements } = law.job;
  const trails = law.tallies.flatMap(({ trail }) => trail ?? []);
  if (trails.length < 2) return undefined;
  const owners = step.state.flatMap(({ role, labels }) => labels.map((label) => ({ role, label })));
  const paths = trails.flatMap((trail) => trail.paths);
  const ends = paths.map(({ after }) => after);

  const lasting = elements
    .map((element) => ({ element, correlation: correlationOf(paths, element) }))
    .filter(({ correlation }) => correlation > LASTING)
    .toSorted((a, b) => b.correlation - a.correlation)
    .slice(0, MOST_LASTING);
  for (const { element, correlation } of lasting) {
    const sorted = ends.toSorted((a, b) => a[element] - b[element]);
    for (const state of [sorted[0], sorted.at(-1)!]) {
      const factor = yield* rateFactor(law, [state], run);
      if (factor === undefined) continue;
      const [name, value] = [owners[element].label, state[element]];
      return { kind: "mixed", name, value, factor, isFinal: correlation > FROZEN };
    }
  }

  // A weight that drifts is the survey's to find.
  const drifts = elements.flatMap((k) =>
    ["weight", "process"].includes(owners[k].role) ? [] : (driftOf(trails, k) ?? []),
  );
  const quarter = law.steps / 4;
  const spacing = Math.max(SPACING, ((MEANS * mean) / law.steps) ** (1 / MOST_TIMES));
  for (let time = law.steps; drifts.length > 0 && time < MEANS * mean;) {
    time *= spacing;
    const later = ends.map((state) => [...state]);
    for (const { element, gain, decay } of drifts) {
      const quarters = decay < 1 ? (decay * (1 - decay ** (time / quarter))) / (1 - decay) : time / quarter;
      for (const state of later) state[element] += gain * quarters;
    }
    const factor = yield* rateFactor(law, later, run);
    const names = drifts.map(({ element }) => owners[element].label);
    if (factor !== undefined) return { kind: "ageing", names, time: law.steps + time, factor, isFinal: true };
    if (drifts.every(({ decay }) => decay ** (time / quarter) < AT_REST)) break;
  }
  return undefined;
}

/** Of an element, between the middle of the run and its end. It is 0 if all the survivors agree. */
function correlationOf(paths: Trail["paths"], element: number): number {
  const varianceOf = (part: (path: Trail["paths"][number]) => number) => {
    const origin = part(paths[0]);
    return standardDeviation(momentsOf(Float64Array.from(paths, (path) => part(path) - origin))) ** 2;
  };
  const [early, late] = [
    varianceOf(({ before }) => before[element]),
    varianceOf(({ after }) => after[element]),
  ];
  const change = varianceOf(({ before, after }) => after[element] - before[element]);
  return early > 0 && late > 0 ? (early + late - change) / (2 * Math.sqrt(early) * Math.sqrt(late)) : 0;
}

/** If an element's mean moves one way: its `gain` in the last quarter, and the factor by which each next gain is less. */
function driftOf(trails: readonly Trail[], element: number) {
  const gains = trails.map(({ means }) => [1, 2].map((k) => means[k][element] - means[k - 1][element]));
  const [early, late] = [0, 1].map((k) => jackknife(gains, (means) => means[k]));
  const isClear = ({ value, error }: Jackknifed) => Math.abs(value) > CLEAR * error;
  if (!isClear(early) || !isClear(late) || early.value * late.value < 0) return undefined;
  const { value, error } = jackknife(gains, ([a, b]) => b / a);
  return { element, gain: late.value, decay: value + CLEAR * error < 1 ? value : 1 };
}

/** Over the second half of a run. */
function rateOf({ tallies }: PassageLaw): Jackknifed {
  const rows = tallies.map(({ quarters }) => {
    const late = quarters.slice(2);
    return [total(late.map(leaving)), total(late.map(({ timeAtRisk }) => timeAtRisk))];
  });
  return jackknife(rows, ([left, time]) => left / time);
}

/** How many times as fast as the answer's survivors learners leave from `states`, if that clearly differs from 1. */
async function* rateFactor(
  law: PassageLaw,
  states: readonly State[],
  run: Runner,
): Running<number | undefined> {
  const { walkers, seed } = law.job;
  const picked = indices(walkers).map((i) => states[Math.floor((i * states.length) / walkers)]);
  const start = {
    columns: states[0].map((_, k) => Float64Array.from(picked, (state) => state[k])),
    weights: new Float64Array(walkers).fill(1 / walkers),
  };
  const usual = rateOf(law);
  let own = usual;
  for (const replicas of STAGES) {
    own = rateOf(yield* run({ ...law.job, start, seed: seed + replicas }, replicas));
    // If none lasts to the second half, they leave faster than the run can measure.
    if (Number.isNaN(own.value)) return states.length > 1 ? Infinity : undefined;
    if (own.value < FACTOR * usual.value && usual.value < FACTOR * own.value) return undefined;
  }
  return Math.abs(own.value - usual.value) > own.error + usual.error ? own.value / usual.value : undefined;
}
