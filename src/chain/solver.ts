/** Linear systems in −L: by elimination where that is cheap or needed, and else by iteration with a checked residual. */
import { addScaled, largestMagnitude, sumOfMagnitudes } from "../numerics/arrays.ts";
import { gmres } from "../numerics/gmres.ts";
import { type Chain, productWork, type Work } from "./chain.ts";
import { dissect, type Dissection } from "./dissection.ts";
import { eliminate, type Factors } from "./elimination.ts";

export interface Solution {
  readonly x: Float64Array;
  /** The residual over the right-hand side: by the largest entry backwards, and by the sum forwards. */
  readonly residual: number;
}

export type Direction = "forward" | "backward";

/** No elimination is begun that would take more memory than this. */
const MOST_BYTES = 1.2e9;
/** About how many products an iteration takes. */
const TYPICAL_PRODUCTS = 150;
const ITERATION_ACCURACY = 1e-10;
/** A residual above this is worth an elimination. Iteration stalls there when times pass about 1e9 steps. */
const GOOD_RESIDUAL = 1e-6;
/** The numbers that an iteration's basis may hold. */
const BASIS_ROOM = 3e7;

export class Solver {
  readonly chain: Chain;
  #dissection: Dissection | undefined;
  #factors: Factors | undefined;
  readonly #mostWork: number;

  /** No elimination of more than `mostWork` is begun. */
  constructor(chain: Chain, mostWork: number) {
    this.chain = chain;
    this.#mostWork = mostWork;
  }

  /** The order of elimination, if that takes no more than `mostWork`. */
  *dissection(mostWork = Infinity): Work<Dissection | undefined> {
    const limit = Math.min(mostWork, this.#mostWork);
    if (!this.#dissection) {
      if (this.#leastWork() > limit) return undefined;
      this.#dissection = dissect(this.chain);
      yield 40 * productWork(this.chain);
    }
    const { work, bytes } = this.#dissection;
    return work <= limit && bytes <= MOST_BYTES ? this.#dissection : undefined;
  }

  /** About what two solutions by iteration cost. An elimination that costs less is preferred. */
  get iterationWork(): number {
    return 2 * TYPICAL_PRODUCTS * (productWork(this.chain) + 150 * this.chain.space.size);
  }

  /** x with −L x = b, or with −x L = b. */
  *solve(direction: Direction, b: Float64Array): Work<Solution> {
    if (!this.#factors) {
      const isCheap = (yield* this.dissection(this.iterationWork)) !== undefined;
      const iterated = isCheap ? undefined : yield* iterate(this.chain, direction, b);
      if (iterated && iterated.residual <= GOOD_RESIDUAL) return iterated;
      const dissection = yield* this.dissection();
      if (!dissection) return iterated ?? { x: b, residual: Infinity };
      this.#factors = yield* eliminate(this.chain, dissection, 0);
    }
    yield this.#dissection?.solveWork ?? 0;
    return { x: this.#factors[direction](b), residual: 0 };
  }

  /** A row of k moves ties k nodes together, so an elimination costs at least about k² for each row. */
  #leastWork(): number {
    const { values, size } = this.chain.generator;
    return (0.4 * values.length ** 2) / size + 60 * values.length;
  }
}

/** `extra` adds a term to the map, for a system that −L alone leaves singular. */
export function* iterate(
  chain: Chain,
  direction: Direction,
  b: Float64Array,
  extra?: (x: Float64Array, result: Float64Array) => void,
): Work<Solution> {
  const { generator, space } = chain;
  // Nodes differ widely in how fast they are left, so the unknowns are scaled by that.
  const holding = generator.diagonal.map((rate) => 1 / (Math.abs(rate) || 1));
  const unscaled = (y: Float64Array) => y.map((value, node) => -value * holding[node]);
  const apply = (x: Float64Array) => {
    const result = direction === "forward" ? generator.push(x, 0) : generator.pull(x, 0);
    extra?.(x, result);
    return result;
  };
  const restart = Math.max(20, Math.min(300, Math.floor(BASIS_ROOM / space.size)));
  const steps = gmres({
    apply: (y) => apply(unscaled(y)),
    rhs: b,
    accuracy: ITERATION_ACCURACY,
    restart,
    cycles: 8,
  });
  let step = steps.next();
  for (; !step.done; step = steps.next()) yield productWork(chain) + 3 * space.size * step.value;
  const x = unscaled(step.value).map((value) => -value);
  const residual = apply(x);
  addScaled(residual, 1, b);
  const size = direction === "forward" ? sumOfMagnitudes : largestMagnitude;
  return { x, residual: size(residual) / (size(b) || 1) };
}
