/** An `Ensemble` on the processor, run in slices between which its thread can listen. */
import { notANumber } from "../../model/lower/not-a-number.ts";
import type { Step } from "../../model/step.ts";
import { momentsOf } from "../../numerics/moments.ts";
import { type AsyncEnsemble, type Block, type Ensemble, OVERFLOWED } from "../ensemble.ts";
import { finitePlaces, joinedBlock, LEAST_BLOCK, picked, walkersWithNaN } from "./block.ts";

/** In nanoseconds: the work between two chances to cancel. */
const SLICE = 1e7;

/** The steps of the block's next slice on the way to step `until`, when one costs a walker `work`. */
export function sliceSteps(work: number, block: Block, until: number): number {
  return Math.min(until - block.n, Math.ceil(SLICE / (work * Math.max(block.count, LEAST_BLOCK))));
}

/** Yields the step that it has reached. */
export function* advanceTo(ensemble: Ensemble, block: Block, until: number): Generator<number, void, void> {
  while (block.n < until) {
    ensemble.advance(block, sliceSteps(ensemble.work, block, until));
    yield block.n;
  }
}

/** The first `elements` of the state, and then the expectations. */
export function observe(ensemble: Ensemble, block: Block, elements: number): Float64Array[] {
  return [...block.state.slice(0, elements), ...ensemble.expectations(block)];
}

/* oxlint-disable require-yield -- A call that takes one slice at most has nothing to yield. */
export function onProcessor(ensemble: Ensemble): AsyncEnsemble<Block & { finite?: Uint32Array }> {
  return {
    async *start(first, count) {
      return ensemble.start(first, count);
    },
    resume: (block) => block,
    save: (block, count = block.count) => Promise.resolve(joinedBlock([{ ...block, count }])),
    async *advance(block, until) {
      yield* advanceTo(ensemble, block, until);
    },
    async *round(block, until) {
      const { walkers, times, targets } = ensemble.pass(
        block,
        sliceSteps(ensemble.passageWork, block, until),
      );
      const hasLost = targets.includes(OVERFLOWED);
      const lost = hasLost ? walkers.filter((_, i) => targets[i] === OVERFLOWED) : new Float64Array(0);
      return { times, targets, lost };
    },
    async *moments(block, elements) {
      const places = (block.finite = finitePlaces(block));
      return {
        moments: observe(ensemble, block, elements).map((column) => momentsOf(picked(column, places))),
        lost: walkersWithNaN(block, places),
      };
    },
    values({ state, count, finite }, elements, from, to) {
      const places = to - from === count ? finite! : finite!.filter((place) => place >= from && place < to);
      return Promise.resolve(state.slice(0, elements).map((column) => picked(column, places).slice()));
    },
  };
}

/** A replay uses one lane of the kernel, so only a few of a block's walkers get one. */
export const REPLAYS = 2;

/** Throws if one of the first of these walkers, all lost within `steps`, became NaN with no overflow to blame. */
export function checkLost(
  step: Step,
  ensemble: Ensemble,
  walkers: Float64Array,
  steps: number,
  place?: (block: Block) => void,
): void {
  for (const walker of walkers.subarray(0, REPLAYS)) {
    const breakdown = ensemble.breakdown(walker, steps, place);
    if (!breakdown?.after.some(Number.isNaN)) continue;
    const mistake = notANumber(step, breakdown.before, breakdown.n, breakdown.draws);
    if (mistake) throw mistake;
  }
}
