/**
 * One weighted ensemble (Huber and Kim, 1996). Its walkers take a few steps, those that arrive or overflow leave, and
 * the rest are resampled towards the target. Nothing is put back at the start, so its clock is the learners' own.
 */
import { type Block, type Departures, type Ensemble, OVERFLOWED } from "../../kernel/ensemble.ts";
import { countUpTo, runningTotal, total } from "../../numerics/arrays.ts";
import { randomWords } from "../../numerics/random.ts";
import type { Sliced, Task } from "../method.ts";
import type { EnsembleJob } from "../simulation/blocks.ts";
import { checkLost } from "../simulation/breakdown.ts";
import { binned, type Binning, lags } from "./bins.ts";
import { type Order, orderOf } from "./order.ts";
import { FEWEST, resampled } from "./resample.ts";
import { addToProfile, cutsOf, type Quarter, type Tally } from "./tally.ts";

/** Each replica has this many walkers' numbers to itself: every copy takes a new one, and so a new stream of data. */
const NUMBERS_PER_REPLICA = 2 ** 40;
/** The levels that a walker should move between two resamplings. Fewer waste work, and more leave gaps in the bins. */
const STRIDE = 1.5;
/** How much of the way to the interval that would have done so is taken each time. */
const ADAPTATION = 0.25;
/** A quarter has at least this many resamplings. */
const FEWEST_INTERVALS = 16;
/** How many times a replica looks whether an overflow was really a mistake in the model. A look is slow. */
const CHECKS = 2;

/** The step's expectations are the measures of progress. */
export interface ReplicaJob extends EnsembleJob {
  /** The last of them ends the run. */
  readonly marks: Float64Array;
  readonly cuts: readonly Float64Array[];
  readonly mostWalkers: number;
  /** Of one walker, in nanoseconds. */
  readonly work: { readonly step: number; readonly resampling: number };
}

export const replicasTask: Task<ReplicaJob, number, Tally> = {
  name: "splitting/replicas",
  prepare(job, kernels) {
    const ensemble = kernels.ensemble(job.step, job);
    return (index) => new Replica(job, ensemble, index).run();
  },
};

class Replica {
  readonly #job: ReplicaJob;
  readonly #ensemble: Ensemble;
  readonly #random: () => number;
  readonly #arrivals: Float64Array;
  #block: Block;
  /** Gives a new block of these walkers the state and n that they began their interval with. */
  #place: ((block: Block) => void) | undefined;
  /** The number of the interval's first walker. */
  #first: number;
  /** By number, from `#first`. They sum to 1. */
  #weights: Float64Array;
  /** The level that each began its interval at, if it was ahead; else 0. */
  #levels: Uint16Array;
  #orders: Order[] = [];
  #interval = 1;
  #survival = 1;
  #time = 0;
  #walkers = 0;
  #work = 0;
  #checks = CHECKS;

  constructor(job: ReplicaJob, ensemble: Ensemble, index: number) {
    const words = randomWords(randomWords(job.seed)() + index);
    const count = Math.min(job.mostWalkers, FEWEST);
    this.#job = job;
    this.#ensemble = ensemble;
    this.#random = () => words() / 2 ** 32;
    this.#arrivals = new Float64Array(job.marks.length);
    this.#first = index * NUMBERS_PER_REPLICA;
    this.#block = ensemble.start(this.#first, count);
    this.#weights = new Float64Array(count).fill(1 / count);
    this.#levels = new Uint16Array(count);
  }

  *run(): Sliced<Tally> {
    const { marks, cuts, step } = this.#job;
    const steps = marks[marks.length - 1];
    const quarters: Quarter[] = [];
    for (const end of [1, 2, 3, 4].map((k) => Math.ceil((k * steps) / 4))) {
      const profiles = cuts.map(({ length }) => new Float64Array(length + 1));
      const quarter = { exposure: 0, exits: new Float64Array(step.targets.length + 1), profiles };
      quarters.push(quarter);
      while (this.#block.n < end && this.#survival > 0) {
        this.#interval = Math.max(1, Math.min(this.#interval, steps / 4 / FEWEST_INTERVALS));
        this.#advance(Math.min(Math.round(this.#interval), end - this.#block.n), quarter);
        yield;
      }
    }
    return {
      arrived: runningTotal(this.#arrivals),
      time: this.#time,
      survival: this.#survival,
      quarters,
      cuts: this.#orders.map(cutsOf),
      walkers: this.#walkers,
      work: this.#work,
    };
  }

  #advance(steps: number, quarter: Quarter): void {
    const { work, cuts } = this.#job;
    const block = this.#block;
    this.#walkers = Math.max(this.#walkers, block.count);
    this.#work += block.count * (steps * work.step + work.resampling);
    const arrived = this.#record(this.#ensemble.pass(block, steps), steps, quarter);

    const weights = new Float64Array(block.count);
    for (let i = 0; i < block.count; i++) weights[i] = this.#weights[block.walkers[i] - this.#first];
    const kept = total(weights);
    this.#survival *= kept;
    if (this.#survival === 0) return;
    for (let i = 0; i < block.count; i++) weights[i] /= kept;
    quarter.exposure += this.#survival * steps;
    this.#orders = this.#ensemble.expectations(block).map(orderOf);
    quarter.profiles.forEach((profile, i) =>
      addToProfile(profile, cuts[i], this.#orders[i], weights, this.#survival * steps),
    );

    const binning = binned(this.#orders, weights, arrived);
    this.#adapt(binning, steps);
    this.#resample(binning, weights);
  }

  /** Tallies those that left in the last `steps`, and returns the share of the ensemble that arrived. */
  #record({ walkers, times, targets }: Departures, steps: number, quarter: Quarter): number {
    const { step, marks } = this.#job;
    const began = this.#block.n - steps;
    let arrived = 0;
    walkers.forEach((walker, i) => {
      const share = this.#weights[walker - this.#first];
      const weight = share * this.#survival;
      const isLost = targets[i] === OVERFLOWED;
      quarter.exits[isLost ? step.targets.length : targets[i]] += weight;
      quarter.exposure += weight * (isLost ? (steps + 1) / 2 : times[i] - began);
      if (isLost) return;
      this.#arrivals[countUpTo(marks, times[i] - 1)] += weight;
      this.#time += weight * times[i];
      arrived += share;
    });
    if (this.#checks > 0 && targets.includes(OVERFLOWED)) {
      this.#checks--;
      checkLost(
        step,
        this.#ensemble,
        walkers.filter((_, i) => targets[i] === OVERFLOWED),
        steps,
        this.#place,
      );
    }
    return arrived;
  }

  /** A walker's level diffuses, so the interval goes as the square of how far it moves. */
  #adapt({ levels }: Binning, steps: number): void {
    const { walkers, count } = this.#block;
    let [moved, counted] = [0, 0];
    for (let i = 0; i < count; i++) {
      const before = this.#levels[walkers[i] - this.#first];
      if (before === 0) continue;
      moved += Math.abs(levels[i] - before);
      counted++;
    }
    const ideal = steps * ((STRIDE * (counted + 1)) / (moved + 1)) ** 2;
    this.#interval += ADAPTATION * (Math.min(ideal, 4 * this.#interval) - this.#interval);
  }

  #resample(binning: Binning, weights: Float64Array): void {
    const next = resampled(binning, weights, this.#orders[0].places, this.#job.mostWalkers, this.#random);
    const { parents } = next;
    const { state, n } = this.#block;
    const first = this.#first + this.#weights.length;
    this.#place = (block) => {
      const offset = block.walkers[0] - first;
      block.n = n;
      block.state.forEach((column, j) => {
        const from = state[j];
        for (let i = 0; i < block.count; i++) column[i] = from[parents[offset + i]];
      });
    };
    this.#levels = new Uint16Array(parents.length);
    for (let i = 0; i < parents.length; i++)
      if (!lags(binning.ends[parents[i]])) this.#levels[i] = binning.levels[parents[i]];
    [this.#first, this.#weights] = [first, next.weights];
    this.#block = this.#ensemble.start(first, parents.length);
    this.#place(this.#block);
  }
}
