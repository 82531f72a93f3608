/** What a method is asked, what it is given to work with, and what it gives back. */
import type { BackendChoice, Formulas, Precision } from "../kernel/backend.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import type { Answers, Notice, QuestionKind } from "../result/types.ts";

export type { Answers, QuestionKind };

/** A question with its options checked and their defaults filled in. */
export interface Question<K extends QuestionKind = QuestionKind> {
  readonly kind: K;
  /** Ascending whole steps, each once: the snapshots of `evolve`, the `within` of `passage`. */
  readonly at: readonly number[];
  /** How many simulated paths to keep. */
  readonly paths: number;
  /** Whether anyone looks at provisional answers. */
  readonly isWatched: boolean;
  /** Whether it is one of many in a search, whose winner is checked afresh. It may then skip the search for what no walker met. */
  readonly isTrial?: boolean;
  /** Whether an equilibrium may leave out its current and its modes, which only figures show. */
  readonly sparesSections?: boolean;
  /** Whether a passage is wanted from every start. */
  readonly maps: boolean;
  /** For a simulation of many weights: the cost of a state; and again under a coarser rule, if its mean is not exact. */
  readonly cost?: readonly Formulas[];
  /** Whether the cost was asked for, and so is given however long it takes. */
  readonly needsCost?: boolean;
  /** The longest that a simulated passage or equilibrium runs. */
  readonly steps: number | undefined;
  readonly tolerance: number;
  /** The same for `splitting`, which has a wider default: its work grows as the inverse square of its error. */
  readonly samplingTolerance: number;
  /** Nodes along each state variable, if the user fixed them. */
  readonly grid: readonly number[] | undefined;
  readonly walkers: number;
  readonly seed: number;
  readonly backend: BackendChoice;
  readonly precision: Precision;
  /** The work that this method may spend before it gives up: its part of the option `budget`, in nanoseconds. */
  readonly budget: number;
}

export interface Answer<K extends QuestionKind> {
  readonly result: Answers[K];
  readonly warnings: readonly Notice[];
}

export interface Update<K extends QuestionKind> {
  /** How far along the method thinks it is, from 0 to 1. */
  readonly done: number;
  /** A better answer than any before. The last one is final. */
  readonly answer?: Answer<K>;
  /** While it has no usable answer: the least work, from its start, that one will take. The default method goes by it. */
  readonly forecast?: number;
}

/** An answer that misses its tolerance is still usable while its relative errors are below this. */
export const USABLE_ERROR = 0.02;
/** The most state variables that any grid takes, and so that the method exact may be advised for. */
export const MOST_GRID_VARIABLES = 3;

/** Why a method does not fit, and what to use instead. */
export interface Refusal {
  readonly refusal: string;
}

export interface Method<K extends QuestionKind> {
  /** `work` is a rough count, in nanoseconds of one core. */
  plan(step: Step, question: Question<K>): Refusal | { readonly work: number };
  /** Yields at least every tenth of a second or so, which is where it can be cancelled. */
  solve(step: Step, question: Question<K>, host: Host): AsyncGenerator<Update<K>>;
}

/** A method's name stands for one of these: its way of answering each question that it can. */
export type Solvers = { readonly [K in QuestionKind]?: Method<K> };

/**
 * Work that any thread can do. `Job`, `Piece` and `Output` are plain data, and an output depends on its job and
 * piece alone. Workers find a task by its name in `host/tasks.ts`.
 */
export interface Task<Job, Piece, Output> {
  readonly name: string;
  /** Whether its pieces are few and long, so that none should wait for a busy worker while another thread may come free. */
  readonly isLong?: boolean;
  /** Called once for a job on each thread that takes part. */
  prepare(job: Job, kernels: Kernels): (piece: Piece) => Making<Output>;
}

/**
 * Long work, which yields every few milliseconds so that its thread can listen, and returns its output. What it
 * yields, if anything, says how far it has come, in a unit of its own.
 */
export type Sliced<Output> = Generator<number | void, Output, void>;

/** What a task makes of a piece: its output at once, or in slices that may also wait. */
export type Making<Output> = Output | Sliced<Output> | AsyncGenerator<number | void, Output, void>;

export function isSliced<Output>(
  output: Making<Output>,
): output is Sliced<Output> | AsyncGenerator<number | void, Output, void> {
  return Object.prototype.toString.call(output).endsWith("Generator]");
}

/** A piece's output, or how far a later piece has come meanwhile. */
export type News<Output> = { readonly output: Output } | { readonly reached: number };

export interface Host {
  /** Compiles on the calling thread, and keeps what it has compiled. */
  readonly kernels: Kernels;
  /**
   * The outputs for `pieces`, in their order. Only a few are in flight at once, and leaving the loop drops the
   * rest. `work`, in nanoseconds of one core, decides whether workers are worth starting.
   */
  map<Job, Piece, Output>(
    task: Task<Job, Piece, Output>,
    job: Job,
    pieces: Iterable<Piece>,
    work: number,
  ): AsyncGenerator<Output>;
  /** The same, for pieces that may be long: it also tells, ten times a second, of the one on the calling thread. */
  follow<Job, Piece, Output>(
    task: Task<Job, Piece, Output>,
    job: Job,
    pieces: Iterable<Piece>,
    work: number,
  ): AsyncGenerator<News<Output>>;
}
