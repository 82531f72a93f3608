/**
 * What methods ask of a back end to simulate a `Step`. A walker's path depends on the seed, the precision and its
 * own number alone: not on the block that it is in, nor on how its steps are divided among calls.
 */
import type { Cells } from "../numerics/histogram.ts";
import type { Moments } from "../numerics/moments.ts";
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

/** Long work. It yields wherever it may be given up, and what it yields, if anything, says how far it has come. */
export type Running<Output = void> = AsyncGenerator<number | void, Output, void>;

/** All that a caller may read of a block: the steps taken, and how many walkers it holds. */
export type BlockHandle = Readonly<Pick<Block, "n" | "count">>;

/** Walkers that have left a block: one for each entry, or as many as `counts` says. */
export interface Exits {
  /** The first n in a target, or Infinity after an overflow. */
  readonly times: Float64Array;
  /** An index into `step.targets`, or `OVERFLOWED`. */
  readonly targets: Int32Array;
  readonly counts?: Float64Array;
}

/** The numbers of the first few walkers that stopped being finite, for `Ensemble.breakdown` to replay. */
interface Losses {
  readonly lost: Float64Array;
}

/**
 * One interface to walkers on the processor and on the GPU. The walkers stay where they run, and only reductions of
 * them come back, so every call may wait. `onProcessor` and `DeviceEnsemble` implement it.
 */
export interface AsyncEnsemble<Handle extends BlockHandle = BlockHandle> {
  /** Walkers `first` … `first + count − 1`, at n = 0. */
  start(first: number, count: number): Running<Handle>;
  resume(block: Block): Handle;
  /** A copy of the first `count` walkers, or of all. */
  save(block: Handle, count?: number): Promise<Block>;
  /** Runs to the step `until`, heedless of targets. Yields the step that it has reached. */
  advance(block: Handle, until: number): Running;
  /** Takes some steps towards `until`. Walkers that arrive or overflow leave the block. */
  round(block: Handle, until: number): Running<Exits & Losses>;
  /** Over the finite walkers: the moments of the first `elements` of the state, and then of the expectations. */
  moments(block: Handle, elements: number): Running<{ readonly moments: Moments[] } & Losses>;

  // The calls below read what `moments` has found, so it must have been called since the last step.

  /** The first `elements` of the state, of the finite walkers in the places `from` … `to − 1`. */
  values(block: Handle, elements: number, from: number, to: number): Promise<Float64Array[]>;
  /** The expectations of the first `count` walkers. Present only if they are not evaluated in f64. */
  expectations?(block: Handle, count: number): Promise<Float64Array[]>;
  /** Histograms of the first elements, from the place `from` on. Present only if `values` is costly. */
  histograms?(block: Handle, from: number, edges: readonly Float64Array[]): Running<Cells[]>;
  /** The same for the first two elements together, row by row. */
  joint?(block: Handle, from: number, edges: readonly Float64Array[]): Running<Uint32Array>;
}
