/**
 * What methods ask of a back end to simulate a `Step`. A walker's path depends on the seed, the precision and its
 * own number alone: not on the block that it is in, nor on how its steps are divided among calls.
 */
import type { BackendName, Precision } from "./backend.ts";

export interface EnsembleOptions {
  readonly precision: Precision;
  /** A whole number, at most 2^53 in size. */
  readonly seed: number;
  /** From `Kernels.backendFor`. Default: `wasm`. */
  readonly backend?: BackendName;
}

/** What a run will ask of its ensembles, on all threads together. */
export interface Load {
  readonly call: "advance" | "pass";
  /** Of those calls, in nanoseconds of one core in WebAssembly. */
  readonly work: number;
}

/**
 * Walkers that have all taken the same number of steps. It is plain data that holds all there is to know of them:
 * `structuredClone` saves a block, and any `Ensemble` of the same step and precision, on any thread, resumes it.
 */
export interface Block {
  /** The steps taken so far. */
  n: number;
  /** How many walkers it holds: the first `count` entries of each column. Only `pass` lowers it. */
  count: number;
  /** Each walker's number. */
  readonly walkers: Float64Array;
  /** One column for each element of each state variable, in the order of their labels. */
  readonly state: readonly Float64Array[];
  /** The words of the walkers' random generators. In f64 a walker has two entries in each column. */
  readonly generator: readonly Uint32Array[];
}

/** The `target` of a walker whose state stopped being finite before it arrived. */
export const OVERFLOWED = -1;

/** The walkers that left a block, in an order that depends on the block and the steps asked for alone. */
export interface Departures {
  readonly walkers: Float64Array;
  /** The first n at which it was in a target: 0 if it started in one. Infinity if it overflowed. */
  readonly times: Float64Array;
  /** An index into `step.targets`, or `OVERFLOWED`. */
  readonly targets: Int32Array;
}

/** The step that took a walker from a finite state to one that is not. */
export interface Breakdown {
  /** The value of `step.n` in that step. */
  readonly n: number;
  /** One value for each element of each state variable, before the step and after it. */
  readonly before: Float64Array;
  readonly after: Float64Array;
  /** What was drawn in that step, for each of `step.data.draws`. */
  readonly draws: readonly Float64Array[];
}

/**
 * Every call is synchronous and takes as long as its work, so ask for a tenth of a second at a time. Blocks may be
 * of any size; a few thousand walkers hide the cost of a call, and of the last few to arrive.
 */
export interface Ensemble {
  /** `stepWork` at this precision: a rough cost of one step of one walker, in nanoseconds of one core. */
  readonly work: number;
  /** The same for `pass`, which also evaluates the targets. */
  readonly passageWork: number;
  /**
   * Walkers `first` … `first + count − 1`, at n = 0. They may take the memory of `spent`, a block from an earlier
   * `start` that is needed no more.
   */
  start(first: number, count: number, spent?: Block): Block;
  /** Takes `steps` more steps, in place, heedless of targets. A walker that overflows stays, as NaN or ±Infinity. */
  advance(block: Block, steps: number): void;
  /** One column for each of `step.expectations`, at the block's state and n, in f64. */
  expectations(block: Block): Float64Array[];
  /**
   * Takes `steps` more steps, in place, and removes each walker that is in a target at any n from `block.n` to
   * `block.n + steps`, both included, or that overflows first. Those that stay change their order. It returns early
   * when the block is empty, and adds `steps` to `block.n` in any case.
   */
  pass(block: Block, steps: number): Departures;
  /**
   * Replays one walker for at most `steps`. Undefined if it stays finite, or does not even start so. `place` may
   * give its new block another state and n first.
   */
  breakdown(walker: number, steps: number, place?: (block: Block) => void): Breakdown | undefined;
}
