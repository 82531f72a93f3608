/**
 * The second check of an answer that claims to be the rule's own: a short simulation, as far as one can reach. It shares
 * nothing with the method but the model. Its seed and its size are fixed, so it changes no digit from run to run.
 */
import { type Claim, claimsOfPassage, claimsOfState, type StateSample } from "../estimate/claims.ts";
import { advanced, checkingEnsemble, decisiveEvidence, shareEvidence } from "../estimate/cross-check.ts";
import { degreeIn, isCondition } from "../formula/measure.ts";
import { withCommas } from "../formula/wording.ts";
import { type Block, type Ensemble, OVERFLOWED } from "../kernel/ensemble.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { observe, sliceSteps } from "../kernel/walk/processor.ts";
import { expectationWork, passageWork, stepWork } from "../kernel/work.ts";
import type { Answer, QuestionKind } from "../methods/method.ts";
import { stateSize, type Step, variablesOf, weightCount, weightLabels } from "../model/step.ts";
import { columnsOf, indices, largestMagnitude } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import { spreadOver } from "../result/parts.ts";
import { formatCount, percent } from "../result/text/format.ts";
import type { Equilibrium, Evolution, Notice, Passage, State } from "../result/types.ts";
import { statesOf } from "./comparison.ts";

/** What a method claims of the rule itself. */
export interface Claimed {
  /** Otherwise only moments. */
  readonly hasDistribution: boolean;
  readonly tolerance: number;
}

/** The claims that stand or fall together. */
interface Group {
  readonly claims: readonly Claim[];
  readonly walkers: number;
  readonly when: string;
}

const WALKERS = { fewest: 60, most: 3840, ofPassage: 960 };
const MOST_SNAPSHOTS = 4;
/** An equilibrium is looked at after so many relaxation times, and at least so many steps. */
const MIXING = { relaxations: 16, steps: 64 };
/** Its walkers are looked at in turn, at the steps of an epoch, or else at so many. Most short periods divide that. */
const PHASES = 60;
/** Walkers count as still moving on from this evidence, which steady ones show in about 1 test of 70. */
const STEADY = 3;

/** The answer itself, or a copy with wider errors and a warning. */
export function* secondChecked<K extends QuestionKind>(
  answer: Answer<K>,
  step: Step,
  claimed: Claimed,
  kernels: Kernels,
): Work<Answer<K>> {
  if (WALKERS.fewest * COST.crossCheck.claims * weightCount(step) > ALLOWANCE.secondCheck[1]) return answer;
  const result = withOwnEstimates(answer.result);
  const checker = new Checker(step, claimed, kernels);
  const groups = yield* "arrives" in result
    ? checker.passage(result)
    : "snapshots" in result
      ? checker.evolution(result)
      : checker.equilibrium(result);
  const decisive = decisiveEvidence(groups.flatMap(({ claims }) => claims).length);
  const failed = groups.filter(({ claims }) => claims.some(({ evidence }) => evidence > decisive));
  if (failed.length === 0) return answer;
  const [{ claims, walkers, when }] = failed;
  const worst = claims.reduce((a, b) => (b.evidence > a.evidence ? b : a));
  const message = `A simulation of ${withCommas(walkers)} learners contradicts this answer${when}: ${worst.conflict()}. The errors have been widened to hold what they show. Use --method simulation.`;
  for (const claim of failed.flatMap((group) => group.claims)) claim.concede();
  const warnings = withDivergence(answer.warnings, statesOf(answer.result).at(-1), statesOf(result).at(-1));
  return { result, warnings: [{ code: "contradicted", message }, ...warnings] };
}

/** A copy that shares the arrays, and no estimate. */
function withOwnEstimates<T>(node: T): T {
  if (Array.isArray(node)) return node.map(withOwnEstimates) as T;
  if (typeof node !== "object" || node === null || ArrayBuffer.isView(node)) return node;
  return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, withOwnEstimates(item)])) as T;
}

/** Where the walkers have corrected the share that diverged, its warning is theirs too. */
function withDivergence(warnings: readonly Notice[], before?: State, after?: State): readonly Notice[] {
  if (!after || after.diverged === before?.diverged) return warnings;
  const message = `About ${percent(after.diverged)} of the learners overflow. Try a lower rate.`;
  const others = warnings.filter(({ code }) => code !== "diverges");
  return after.diverged > 0 ? [...others, { code: "diverges", message }] : others;
}

class Checker {
  readonly #step: Step;
  readonly #claimed: Claimed;
  readonly #ensemble: Ensemble;
  readonly #weights: number;
  readonly #allowance: number;
  /** The work of looking at one walker once, and testing it. */
  readonly #looking: number;

  constructor(step: Step, claimed: Claimed, kernels: Kernels) {
    [this.#step, this.#claimed] = [step, claimed];
    this.#ensemble = checkingEnsemble(step, kernels);
    this.#weights = weightLabels(step).length;
    this.#allowance = ALLOWANCE.secondCheck[stateSize(step) > 1 ? 1 : 0];
    this.#looking =
      expectationWork(step) + COST.crossCheck.claims * (this.#weights + step.expectations.length);
  }

  /** Snapshots from the first to the last within reach. Later ones have fewer walkers. */
  *evolution({ snapshots }: Evolution): Work<Group[]> {
    const perStep = stepWork(this.#step);
    const share = this.#allowance / Math.min(MOST_SNAPSHOTS, snapshots.length);
    const walkersFor = (steps: number) => walkersWithin(share, steps * perStep + this.#looking);
    const chosen = spreadOver(
      snapshots.filter(({ step }) => walkersFor(step) > 0),
      MOST_SNAPSHOTS,
    );
    if (chosen.length === 0) return [];
    const block = this.#ensemble.start(0, walkersFor(chosen[0].step));
    const sizes = this.#sizesOf(block);
    const groups: Group[] = [];
    for (const snapshot of chosen) {
      block.count = Math.min(block.count, walkersFor(snapshot.step - block.n));
      yield* advanced(this.#ensemble, block, snapshot.step);
      const sample = this.#sampleOf(
        observe(this.#ensemble, block, stateSize(this.#step)),
        block.count,
        sizes,
      );
      const claims = claimsOfState(snapshot, sample, this.#claimed);
      groups.push({ claims, walkers: block.count, when: ` at step ${formatCount(snapshot.step)}` });
      yield block.count * this.#looking;
    }
    return groups;
  }

  /** Only where the walkers have had time to mix, and have stopped moving on. */
  *equilibrium(state: Equilibrium): Work<Group[]> {
    const { exists, diverged, relaxation, isPoint } = state;
    if (!exists || diverged > 0 || isPoint || !relaxation) return [];
    const phases = this.#step.data.epochs?.period ?? PHASES;
    const half =
      phases *
      Math.ceil(Math.max(MIXING.steps, MIXING.relaxations * (relaxation.value + relaxation.error)) / phases);
    const walkers = walkersWithin(
      this.#allowance,
      (2 * half + phases) * stepWork(this.#step) + this.#looking,
    );
    if (walkers === 0) return [];
    const [ensemble, size] = [this.#ensemble, stateSize(this.#step)];
    const block = ensemble.start(0, walkers);
    const sizes = this.#sizesOf(block);
    yield* advanced(ensemble, block, half);
    const earlier = block.state.map((column) => column.slice(0, walkers));
    yield* advanced(ensemble, block, 2 * half);
    if (!earlier.every((column, k) => isSteady(column, block.state[k].subarray(0, walkers)))) return [];
    const kept = columnsOf(size, walkers);
    for (let phase = 0; phase < phases; phase++) {
      kept.forEach((column, k) => {
        for (let i = Math.ceil((phase * walkers) / phases); i * phases < (phase + 1) * walkers; i++)
          column[i] = block.state[k][i];
      });
      ensemble.advance(block, 1);
    }
    kept.forEach((column, k) => block.state[k].set(column));
    yield walkers * this.#looking;
    const sample = this.#sampleOf(observe(ensemble, block, size), walkers, sizes);
    return [{ claims: claimsOfState(state, sample, this.#claimed), walkers, when: "" }];
  }

  /** Fewer walkers go further, where that lets them see half of the passage. */
  *passage(passage: Passage): Work<Group[]> {
    const walkerSteps = this.#allowance / passageWork(this.#step);
    const median = passage.quantiles["0.5"]?.value ?? Infinity;
    const walkers = walkersWithin(walkerSteps, 2 * median + 1) || WALKERS.ofPassage;
    const block = this.#ensemble.start(0, walkers);
    const times = new Float64Array(walkers).fill(Infinity);
    const hits = this.#step.targets.map(() => 0);
    for (let left = walkerSteps; block.count > 0 && left >= walkers;) {
      const lanes = Math.max(block.count, WALKERS.fewest);
      const until = block.n + Math.max(1, Math.min(block.n + 16, Math.floor(left / lanes)));
      const steps = sliceSteps(this.#ensemble.passageWork, block, until);
      const exits = this.#ensemble.pass(block, steps);
      exits.walkers.forEach((walker, i) => {
        times[walker] = exits.times[i];
        if (exits.targets[i] !== OVERFLOWED) hits[exits.targets[i]]++;
      });
      left -= lanes * steps;
      yield lanes * steps * this.#ensemble.passageWork;
    }
    if (block.n === 0) return [];
    const claims = claimsOfPassage(passage, { times, hits, underWay: block.count, steps: block.n });
    return [{ claims, walkers, when: "" }];
  }

  #sizesOf({ state, count }: Block): number[] {
    return state.slice(0, this.#weights).map((column) => largestMagnitude(column.subarray(0, count)));
  }

  /** `columns` has the whole state, and then the expectations. They are copied, since the walkers go on. */
  #sampleOf(columns: readonly Float64Array[], walkers: number, sizes: readonly number[]): StateSample {
    const size = stateSize(this.#step);
    const state = columns.slice(0, size);
    const finite = indices(walkers).filter((i) => state.every((column) => Number.isFinite(column[i])));
    const ofFinite = (column: Float64Array) =>
      finite.length === walkers ? column.slice(0, walkers) : Float64Array.from(finite, (i) => column[i]);
    const weights = state.slice(0, this.#weights).map(ofFinite);
    const variables = variablesOf(this.#step);
    return {
      walkers,
      weights,
      sizes,
      formulas: this.#step.expectations.map(({ value }, k) => ({
        values: ofFinite(columns[size + k]),
        isCondition: isCondition(value),
        isQuadratic: degreeIn(value, variables) <= 2,
      })),
    };
  }
}

/** A multiple of the fewest, or none. */
function walkersWithin(allowance: number, perWalker: number): number {
  return WALKERS.fewest * Math.floor(Math.min(allowance / perWalker, WALKERS.most) / WALKERS.fewest);
}

/** Two sign tests: between two times, as many walkers have moved up as down, and as many outwards as inwards. */
function isSteady(before: Float64Array, after: Float64Array): boolean {
  const middle = (before.toSorted()[before.length >> 1] + after.toSorted()[after.length >> 1]) / 2;
  return [(x: number) => x, (x: number) => Math.abs(x - middle)].every((of) => {
    const signs = before.map((x, i) => Math.sign(of(after[i]) - of(x))).filter(Boolean);
    return shareEvidence(signs.filter((sign) => sign > 0).length, signs.length, 0.5, 0.5) < STEADY;
  });
}
