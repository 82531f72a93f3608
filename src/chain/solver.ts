/** Linear systems in −L: by elimination where that is cheap or needed, and else by iteration with a checked residual. */
import { addScaled, largestMagnitude, scaled, sumOfMagnitudes } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { gmres } from "../numerics/krylov.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import { dissect, type Dissection } from "./dissection.ts";
import { eliminate, type Factors } from "./elimination.ts";

export interface Solution {
  readonly x: Float64Array;
  /** The residual over the right-hand side: by the largest entry backwards, and by the sum forwards. */
  readonly residual: number;
}

export type Direction = "forward" | "backward";

/** An elimination counts no more steps than this, so that a very deep well cannot overflow it. */
export const LONGEST_TIME = 1e250;
/** No elimination is begun that would take more memory than this. */
const MOST_BYTES = 1.2e9;
/** About how many products an iteration takes. */
const TYPICAL_PRODUCTS = 400;
/** The ω of `iterate`. It is below 1, so that no power of a periodic chain is I. */
const LAZINESS = 0.9;
/** How often an iteration starts again from its residual. */
const MOST_ROUNDS = 8;
/** An iteration's basis may hold this many numbers, within these bounds on its vectors. */
const BASIS = { numbers: 3e7, fewest: 20, most: 120 };
/** How many steps of the chain make one product of an iteration. */
const STEPS = { fewest: 2, most: 24 };
/**
 * GMRES measures its residual in the Euclidean norm, so a round aims `AIM` times below the accuracy. It never tries to
 * lower the residual by a factor beyond `DEEPEST_FALL`.
 */
const [AIM, DEEPEST_FALL] = [30, 1e-9];
/** A residual within this many times the accuracy is not worth an elimination. */
const NEAR_ENOUGH = 10;

export class Solver {
  readonly chain: Chain;
  #dissection: Dissection | undefined;
  #factors: Factors | undefined;
  readonly #mostWork: number;
  /** The residual that will do. Iteration cannot reach it once times pass about 1e10 steps. */
  readonly accuracy: number;

  /** No elimination of more than `mostWork` is begun. */
  constructor(chain: Chain, { mostWork, accuracy }: { mostWork: number; accuracy: number }) {
    this.accuracy = accuracy;
    this.chain = chain;
    this.#mostWork = mostWork;
  }

  /** For the same chain, after it has been changed. */
  afresh(): Solver {
    return new Solver(this.chain, { mostWork: this.#mostWork, accuracy: this.accuracy });
  }

  /** The order of elimination, if that takes no more than `mostWork`. */
  *dissection(mostWork = Infinity): Work<Dissection | undefined> {
    const limit = Math.min(mostWork, this.#mostWork);
    if (!this.#dissection) {
      if (this.#leastWork() > limit) return undefined;
      this.#dissection = dissect(this.chain);
      yield COST.elimination.ordering * this.chain.generator.productWork;
    }
    const { work, bytes } = this.#dissection;
    return work <= limit && bytes <= MOST_BYTES ? this.#dissection : undefined;
  }

  /** About what two solutions by iteration cost. An elimination that costs less is preferred. */
  get iterationWork(): number {
    return 2 * TYPICAL_PRODUCTS * (this.chain.generator.productWork + 10 * this.chain.space.size);
  }

  /** Whether a further solution costs next to nothing. */
  get isFactored(): boolean {
    return this.#factors !== undefined;
  }

  /** x with −L x = b, or with −x L = b. */
  *solve(direction: Direction, b: Float64Array): Work<Solution> {
    if (!this.#factors) {
      // In continuous time the rates differ by many powers of ten, and iteration goes at the pace of the fastest.
      const limit = this.chain.clock === "steps" ? this.iterationWork : Infinity;
      const isCheap = (yield* this.dissection(limit)) !== undefined;
      const iterated = isCheap ? undefined : yield* iterate(this.chain, direction, b, this.accuracy);
      if (iterated && iterated.residual <= NEAR_ENOUGH * this.accuracy) return iterated;
      const dissection = yield* this.dissection();
      if (!dissection) return iterated ?? { x: b, residual: Infinity };
      this.#factors = yield* eliminate(this.chain, dissection, 1 / LONGEST_TIME);
    }
    yield this.#dissection?.solveWork ?? 0;
    return { x: this.#factors[direction](b), residual: 0 };
  }

  /** A row of k moves ties k nodes together, so an elimination costs at least about k² for each row; and more in a plane. */
  #leastWork(): number {
    const [{ entries }, { axes, size }] = [this.chain.generator, this.chain.space];
    const fill = axes.length > 1 ? 0.5 * entries ** 1.5 : 0;
    return (
      Math.max((COST.elimination.product * entries ** 2) / size, fill) + 3 * COST.elimination.gather * entries
    );
  }
}

/**
 * GMRES, on the chain taken several steps at a time: with Q = I + ω L, −L (I + Q + … + Qᵐ⁻¹) ω = I − Qᵐ. Products are
 * cheap beside keeping a long basis orthogonal. `extra` adds a term to L, for a system that L alone leaves singular.
 */
export function* iterate(
  chain: Chain,
  direction: Direction,
  b: Float64Array,
  accuracy: number,
  extra?: (x: Float64Array, result: Float64Array) => void,
): Work<Solution> {
  const { generator, space } = chain;
  const pace = LAZINESS / (chain.clock === "steps" ? 1 : largestMagnitude(generator.diagonal));
  const steps = Math.max(
    STEPS.fewest,
    Math.min(STEPS.most, Math.round((COST.orthogonalising * space.size) / chain.generator.productWork)),
  );
  const product = new Float64Array(space.size);
  const apply = (x: Float64Array) => {
    generator[direction === "forward" ? "push" : "pull"](x, 0, product);
    extra?.(x, product);
    return product;
  };
  /** Qᵐ y; and its sum over the steps before, into `sum`. */
  const advanced = (y: Float64Array, sum?: Float64Array) => {
    const x = y.slice();
    for (let step = 0; step < steps; step++) {
      if (sum) addScaled(sum, pace, x);
      addScaled(x, pace, apply(x));
    }
    return x;
  };
  const change = (y: Float64Array) => {
    const result = scaled(advanced(y), -1);
    addScaled(result, 1, y);
    return result;
  };
  const most = Math.max(BASIS.fewest, Math.min(BASIS.most, Math.floor(BASIS.numbers / space.size)));
  const size = direction === "forward" ? sumOfMagnitudes : largestMagnitude;
  const x = new Float64Array(space.size);
  let [rest, residual] = [b, 1];
  for (
    let round = 0, before = Infinity;
    round < MOST_ROUNDS && residual > accuracy && residual < before / 2;
    round++
  ) {
    const progress = gmres(change, rest, Math.max(accuracy / (AIM * residual), DEEPEST_FALL), most);
    let next = progress.next();
    for (; !next.done; next = progress.next())
      yield steps * chain.generator.productWork + 4 * space.size * next.value;
    advanced(next.value, x);
    rest = apply(x).slice();
    addScaled(rest, 1, b);
    [before, residual] = [round === 0 ? Infinity : residual, size(rest) / (size(b) || 1)];
  }
  return { x, residual };
}
