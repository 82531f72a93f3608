/**
 * One interface to walkers on the processor and on the GPU. The walkers stay where they run, and only reductions of
 * them come back, so every call may wait. `onProcessor` and `DeviceEnsemble` implement it.
 */
import type { Cells } from "../numerics/histogram.ts";
import type { Moments } from "../numerics/moments.ts";
import type { Block } from "./ensemble.ts";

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
