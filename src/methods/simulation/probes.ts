/**
 * Probes are a few real walkers, in f64 on the calling thread, that are set out from places which the ensemble did not
 * visit. A copy of a block draws the same data as the original, so the difference within a pair of walkers is the effect
 * of the place alone.
 */
import type { Formulas, Precision } from "../../kernel/backend.ts";
import type { Block, Ensemble } from "../../kernel/ensemble.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { joinedBlock } from "../../kernel/walk/block.ts";
import { advanceTo, observe } from "../../kernel/walk/processor.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import { type Moments, momentsOf } from "../../numerics/moments.ts";
import type { Work } from "../../numerics/work.ts";
import type { Point } from "../../quadrature/frozen-step.ts";
import type { EnsembleJob } from "../walkers.ts";

export class Probes {
  readonly step: Step;
  readonly kernels: Kernels;
  readonly ensemble: Ensemble;
  /** How many scalars of the state are weights. */
  readonly weights: number;
  readonly seed: number;
  /** That of the sample. */
  readonly precision: Precision;
  readonly #cost: Formulas | undefined;

  constructor({ step, seed, precision, backend, costing }: EnsembleJob, kernels: Kernels) {
    this.seed = seed;
    this.precision = precision;
    this.#cost = costing?.rules[0];
    this.step = step;
    this.kernels = kernels;
    this.ensemble = kernels.ensemble(step, {
      precision: "f64",
      seed,
      ...(precision === "f64" && { backend }),
    });
    this.weights = weightLabels(step).length;
  }

  *run(block: Block, until: number): Work<Block> {
    let from = block.n;
    for (const n of advanceTo(this.ensemble, block, until)) {
      yield (n - from) * block.count * this.ensemble.work;
      from = n;
    }
    return block;
  }

  /** One column for each weight, and then each formula. */
  look(block: Block): Float64Array[] {
    return observe(this.ensemble, block, this.weights).map((column) => column.slice(0, block.count));
  }

  /** Undefined if the sample is not costed. */
  cost({ state, n, count }: Block): Float64Array | undefined {
    if (!this.#cost) return undefined;
    const costs = new Float64Array(count);
    this.kernels.evaluator(this.#cost)([...state, n], count, [costs]);
    return costs;
  }

  /** The same walkers with these weights. Their momentum and `state` stay. */
  placed(block: Block, at: Point): Block {
    const copy = copyOf(block);
    for (let i = 0; i < this.weights; i++) copy.state[i].fill(at[i]);
    return copy;
  }
}

export const copyOf = (block: Block): Block => joinedBlock([block]);

export const stateOf = ({ state }: Block, walker: number): number[] => state.map((column) => column[walker]);

/** Of the finite values. */
export const finiteMoments = (values: Float64Array): Moments => momentsOf(values.filter(Number.isFinite));

/** Within each pair: the difference of the values, and of their squared distances from the mean of `own`. */
export function differencesOf(
  own: Float64Array,
  other: Float64Array,
): Record<"mean" | "square", Float64Array> {
  const centre = finiteMoments(own).mean;
  return {
    mean: other.map((x, k) => x - own[k]),
    square: other.map((x, k) => (x - own[k]) * (x + own[k] - 2 * centre)),
  };
}

/** Does a method's side work, which can be cancelled but shows no progress. */
export function* meanwhile<Result>(work: Work<Result>): Generator<{ done: number }, Result> {
  for (let next = work.next(); ; next = work.next()) {
    if (next.done) return next.value;
    yield { done: 0 };
  }
}
