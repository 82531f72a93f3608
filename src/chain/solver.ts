/** Linear systems in −L: by elimination where that is cheap or needed, and else by iteration with a checked residual. */
import { COST } from "../numerics/costs.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import { dissect, type Dissection } from "./dissection.ts";
import { type Direction, eliminate, type Factors } from "./elimination.ts";
import { iterate, type Solution } from "./iteration.ts";
import { type Preconditioner, preconditionerOf } from "./lumping.ts";

export type { Solution };

/** An elimination counts no more steps than this, so that a very deep well cannot overflow it. */
export const LONGEST_TIME = 1e250;
/** No elimination is begun that would take more memory than this. */
const MOST_BYTES = 1.2e9;
/** About how many products an iteration takes, without a preconditioner and with one. */
const TYPICAL_PRODUCTS = { plain: 400, preconditioned: 130 };
/** In a chain that takes more steps than this to leave, iteration may well stall above the accuracy. */
const SLOW = 1e7;
/** In two and three variables, an elimination usually takes at least this many times its least work. */
const USUAL_EXCESS = 2;
/** A residual within this many times the accuracy is not worth an elimination. */
export const NEAR_ENOUGH = 10;

export class Solver {
  readonly chain: Chain;
  #dissection: Dissection | undefined;
  #factors: Factors | undefined;
  #lumping: { readonly preconditioner: Preconditioner | undefined } | undefined;
  readonly mostWork: number;
  /** The residual that will do. Iteration cannot reach it once times pass about 1e10 steps. */
  readonly accuracy: number;

  /** No elimination of more than `mostWork` is begun. */
  constructor(chain: Chain, { mostWork, accuracy }: { mostWork: number; accuracy: number }) {
    this.accuracy = accuracy;
    this.chain = chain;
    this.mostWork = mostWork;
  }

  /** For the same chain, after it has been changed, or to another accuracy. */
  afresh(accuracy = this.accuracy): Solver {
    return new Solver(this.chain, { mostWork: this.mostWork, accuracy });
  }

  /** The order of elimination, if that takes no more than `mostWork`. */
  *dissection(mostWork = Infinity): Work<Dissection | undefined> {
    const limit = Math.min(mostWork, this.mostWork);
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
    return 2 * TYPICAL_PRODUCTS.plain * (this.chain.generator.productWork + 10 * this.chain.space.size);
  }

  /** Whether a further solution costs next to nothing. */
  get isFactored(): boolean {
    return this.#factors !== undefined;
  }

  /** x with −L x = b, or with −x L = b. */
  *solve(direction: Direction, b: Float64Array): Work<Solution> {
    if (!this.#factors) {
      const iterated = yield* this.#iterated(direction, b);
      if (iterated && iterated.residual <= NEAR_ENOUGH * this.accuracy) return iterated;
      const dissection = yield* this.dissection();
      if (!dissection) return iterated ?? { x: b, residual: Infinity };
      this.#factors = yield* eliminate(this.chain, dissection, 1 / LONGEST_TIME);
    }
    yield this.#dissection?.solveWork ?? 0;
    return { x: this.#factors[direction](b), residual: 0 };
  }

  /** The best that iteration gives; undefined where an elimination is cheaper, or has become so. */
  *#iterated(direction: Direction, b: Float64Array): Work<Solution | undefined> {
    const { chain, accuracy, iterationWork } = this;
    // In continuous time the rates differ by many powers of ten, and iteration goes at the pace of the fastest.
    if (chain.clock === "continuous")
      return (yield* this.dissection()) ? undefined : yield* iterate(chain, direction, b, accuracy);
    const brief = (iterationWork * TYPICAL_PRODUCTS.preconditioned) / TYPICAL_PRODUCTS.plain;
    if (yield* this.#isCheaperThan(chain.space.axes.length > 1 ? brief : iterationWork)) return undefined;
    const { preconditioner } = (this.#lumping ??= {
      preconditioner: yield* preconditionerOf(chain, 1 / LONGEST_TIME),
    });
    const isSlow = !preconditioner || preconditioner.longestTime > SLOW;
    if (isSlow && (yield* this.dissection(iterationWork))) return undefined;
    const aids = direction === "backward" ? { preconditioner } : {};
    return yield* this.#raced(iterate(chain, direction, b, accuracy, aids), isSlow ? 0 : brief);
  }

  /**
   * Gives an iteration up once it has cost half as much as an elimination would: it may well need as much again. Up to the
   * `usual` work it is left alone, since even to price an elimination is dear.
   */
  *#raced(iteration: Work<Solution>, usual: number): Work<Solution | undefined> {
    for (let next = iteration.next(), spent = 0; ; next = iteration.next()) {
      if (next.done) return next.value;
      yield next.value;
      spent += next.value;
      if (spent > usual && (yield* this.#isCheaperThan(2 * spent))) return undefined;
    }
  }

  /** Of an elimination. It finds no order for one that is unlikely to be. */
  *#isCheaperThan(work: number): Work<boolean> {
    const likely = this.#leastWork() * (this.chain.space.axes.length > 1 ? USUAL_EXCESS : 1);
    return (this.#dissection !== undefined || likely <= work) && (yield* this.dissection(work)) !== undefined;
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
