/**
 * What a run towards equilibrium cannot show by itself: whether its walkers have mixed, what they have not met, and which
 * moments exist. Probes and growth rates tell, and decide which estimates are given.
 */
import { placeInWords } from "../../dynamics/far-field.ts";
import { isAffineInWeights } from "../../dynamics/form.ts";
import { contracts } from "../../dynamics/growth-rates.ts";
import { tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import { AT_INFINITY } from "../../dynamics/linearised-step.ts";
import { distancesToGo, stallOf } from "../../dynamics/stall.ts";
import { finitePlaces } from "../../kernel/walk/block.ts";
import { stateSize } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import type { Work } from "../../numerics/work.ts";
import {
  drivenBy,
  type Settled,
  settledApart,
  settledProbes,
  stepsToForget,
  unaffected,
} from "./forgetting.ts";
import type { Findings, LongRun } from "./long-run.ts";
import { finiteMoments, type Probes, stateOf } from "./probes.ts";
import { hasMemory } from "./switches.ts";
import { areExponential, growthOf, isOverflowTransient, isPolynomial, leastIndices } from "./tails.ts";
import { spoiltByRounding } from "./underflow.ts";
import { NOTHING, together } from "./unseen.ts";
import { growing, levelGround, repelled, stillDriven, tooSlow, unsettled } from "./warnings.ts";
import { type Elsewhere, otherWells, rareOutcomes, rareRuns } from "./wells.ts";

export interface Mixing {
  readonly settled: Settled;
  /** The steps that the slowest direction needs, or 0 if the run's are enough. */
  readonly slow: number;
  readonly wells: Elsewhere;
}

/** Why a run is given up: the weights grow without bound, or a direction needs so many steps. */
export type Verdict = "grows" | { readonly slow: number };

/** Walkers that have come to rest stay there, whatever lies elsewhere. `work` is that of the ensemble's run. */
export function* mixingOf(probes: Probes, run: LongRun, work: number): Work<Mixing> {
  const settled = yield* settledProbes(probes, run.job.steps);
  if (run.isAtRest) return { settled, slow: 0, wells: { unseen: run.names.map(() => NOTHING), needed: 0 } };
  return {
    settled,
    slow: yield* stepsToForget(probes, settled),
    wells: yield* otherWells(probes, settled, work),
  };
}

/** For each weight and formula, whether a `state` that has not settled will yet change it. */
export function drivenIn(probes: Probes, { moving, job }: LongRun): Work<boolean[]> {
  const scalars = moving.map(({ scalar }) => scalar);
  return drivenBy(probes, scalars, job.steps);
}

/** Only an affine rule with no clock goes on as it has begun. A formula that may yet settle is waited for unless the weights grow. */
export function* hopelessRun(
  probes: Probes,
  run: LongRun,
  canWait: (steps: number) => boolean,
): Work<Verdict | undefined> {
  const { step, kernels } = probes;
  if (!isAffineInWeights(step)) return undefined;
  if ((yield* contracts(step, AT_INFINITY, 0, kernels)) === false) return "grows";
  if (run.moving.some(({ isClock }) => isClock)) return undefined;
  if (run.areSteady.slice(probes.weights).includes(false)) return undefined;
  const slow = yield* stepsToForget(probes, yield* settledProbes(probes, run.job.steps), stateSize(step));
  return slow > 0 && !canWait(slow) ? { slow } : undefined;
}

/** Whether walkers that stand still do so only because their moves are below their last digits. */
function* isStalled({ step, ensemble, kernels }: Probes, { end }: Settled): Work<boolean> {
  const places = finitePlaces(end);
  const state = end.state.map((column) => Float64Array.from(places, (at) => column[at]));
  const starts = ensemble.start(0, end.count).state;
  const scales = Float64Array.from(state, (own, k) => Math.max(...[own, starts[k]].map(largestMagnitude)));
  return !(yield* distancesToGo(step, state, scales, kernels));
}

export function* findingsOf(
  probes: Probes,
  run: LongRun,
  known: Mixing | undefined,
  work: number,
  verdict?: Verdict,
): Work<Findings> {
  const { step, kernels, weights } = probes;
  const { names, changing, walkers, job } = run;
  const none = { doubts: names.map(() => undefined), costIndex: Infinity };
  if (run.lost > 0 && (yield* isOverflowTransient(step, kernels)))
    return { ...none, exists: null, isTransient: true, notices: [] };
  if (run.lost === walkers) return { ...none, exists: false, notices: [] };
  if (verdict === "grows") return { ...none, exists: false, notices: [growing] };
  // Weights that follow a moving state may leave a formula of both steady, which `unaffected` tests.
  const areDriven = (yield* drivenIn(probes, run)).map(
    (is, i) => is && (i < weights || changing.length === 0),
  );
  const areSteady = run.areSteady.map((is, i) => is && !areDriven[i]);
  const whyNot = (left: string[], slow = verdict?.slow) => {
    if (slow) return tooSlow(left, slow);
    if (!areDriven.includes(true)) return unsettled(left, job.steps);
    const labels = step.state.flatMap((own) => own.labels);
    const drivers = run.moving.map(({ scalar }) => labels[scalar]);
    return stillDriven(left, drivers, job.steps);
  };
  if (!areSteady.includes(true)) return { ...none, exists: null, notices: whyNot(names) };

  const { settled, slow, wells } = known ?? (yield* mixingOf(probes, run, work));
  if (run.isAtRest && (yield* isStalled(probes, settled)))
    return { ...none, exists: null, notices: [{ code: "not-converged", message: stallOf(job.steps) }] };
  if (run.isAtRest && (yield* isRepelled(probes, settled)))
    return { ...none, exists: null, notices: [repelled] };
  const exists = (!areSteady.includes(false) && slow === 0) || null;
  const areGiven = exists ? areSteady : yield* givenAnyway(probes, settled, areSteady);
  const notices = exists
    ? []
    : whyNot(
        names.filter((_, i) => !areGiven[i]),
        changing.length === 0 ? slow : undefined,
      );
  if (!areGiven.includes(true)) return { ...none, exists, notices };

  const rare = yield* rareOutcomes(probes, settled, walkers);
  const runs = yield* rareRuns(probes, settled, run.seen, work);
  const growth = exists && !run.isAtRest ? yield* growthOf(step, kernels) : undefined;
  const indices = leastIndices(probes, Infinity, () => growth?.index ?? Infinity);
  const [ofNoise, isKnown] = [tailIndicesAfter(step, Infinity), isPolynomial(step)];
  const mayBeLogNormal = areExponential(step);
  const doubts = names.map((_, i) => {
    if (!areGiven[i]) return undefined;
    // The growth rates are those of the fastest direction, which a weight among several may not share.
    const lacking =
      i < weights ? Math.min(ofNoise[i], (weights === 1 && growth?.lacking) || Infinity) : Infinity;
    const isWhole = i < weights && isKnown && growth !== undefined;
    const unseen = [rare[i], runs[i]].reduce(together, wells.unseen[i]);
    return { unseen, index: indices[i], isWhole, lacking, mayBeLogNormal: mayBeLogNormal[i] };
  });
  const costIndex = indices[names.length];
  const ofCost = runs.at(names.length);
  const infinite = run.infinite.map((j) => [j, job.steps] as const);
  const found = { doubts, costIndex, ofCost, spoilt: yield* spoiltByRounding(probes, infinite, walkers) };
  if (!wells.plateau) return { ...found, exists, notices };
  return {
    ...found,
    exists: null,
    notices: [...notices, levelGround(placeInWords(step, wells.plateau))],
  };
}

/** The weights and formulas that have an equilibrium though the whole has not. A slow `state` shows only in `unaffected`. */
function* givenAnyway(probes: Probes, settled: Settled, areSteady: readonly boolean[]): Work<boolean[]> {
  const given = (yield* unaffected(probes, settled)).map((is, i) => is && areSteady[i]);
  if (hasMemory(probes.step) || given.every((is, i) => is === areSteady[i])) return given;
  return (yield* settledApart(probes, settled, areSteady)).map((is, i) => is || given[i]);
}

/** Whether walkers that began elsewhere rest on one point that repels. They came so near that rounding put them on it. */
function* isRepelled({ step, kernels, ensemble, weights }: Probes, { end }: Settled): Work<boolean> {
  const [first, point] = [stateOf(ensemble.start(0, 1), 0), stateOf(end, 0)];
  const isOne = end.state.slice(0, weights).every((column) => finiteMoments(column).m2 === 0);
  if (!isOne || point.slice(0, weights).every((x, i) => x === first[i])) return false;
  return (yield* contracts(step, { point }, 0, kernels)) === false;
}
