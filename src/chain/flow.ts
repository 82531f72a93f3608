/**
 * The Kolmogorov equation, p(n + 1) = p(n) P (Leen and Moody, eq. 4), or its like in continuous time. A chain in
 * steps takes single ones at first, and strides once they are cheaper and as accurate.
 */
import { addScaled, dot, sumOfMagnitudes, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { type Chain, productWork, TooLarge } from "./chain.ts";
import type { Dissection } from "./dissection.ts";
import { eliminate, type Factors } from "./elimination.ts";
import { Leg, type Reading, type Start } from "./segment.ts";
import type { Solver } from "./solver.ts";
import { shiftFor, STRIDE_TERMS } from "./stride.ts";

/** Is told what each exit has absorbed, at ascending times. */
export type Observer = (time: number, absorbed: Float64Array, error?: Reading["error"]) => void;

/** Given the masses, how much that on each node matters to what will be read from them. */
export type Stakes = (mass: Float64Array) => Float64Array;

/** In the bulk the stakes are of this order at most, so they only count where a far tail carries a moment. */
const USUAL_STAKES = 10;
/** Below this, the series of a chain in steps has no advantage. */
const SHORTEST_STRIDE = 16;
/** The fewest strides in a full leg of continuous time. The first leg is no longer than this either. */
const LEG = 16;
/**
 * A leg that lasts this many times longer than all before it may try strides as much longer than are safe at its start.
 * Much longer ones would damp an oscillation before its error could be seen.
 */
const BOLDNESS = 4;
/** The most by which a stride grows or shrinks at once. */
const MOST_GROWTH = 256;
const ORDER = STRIDE_TERMS - 1;
/** The last term is a difference of masses, and so no smaller than their rounding. */
const FINEST_ACCURACY = 1e-13;
/** Single steps are reported in lots of about this much work. */
const LOT = 2e6;
/** The fewest single steps between two looks for a faster way on. */
const SHORTEST_WINDOW = 64;
/** A new stride is this share of the one whose error would just be allowed. */
const SAFETY = 0.8;

export class Flow implements Start {
  time: number;
  mass: Float64Array;
  readonly absorbed: Float64Array;
  /** The sum of the masses over all times so far. */
  readonly occupancy: Float64Array;
  /** An estimate of the mass that strides and jumps have misplaced. */
  error = 0;
  /** In continuous time, ∫ t dF over the arrivals F that have been observed. */
  timeSum = 0;
  readonly #accuracy: number;
  readonly #stakes: Stakes | undefined;
  /** 0 while it takes single steps. */
  #stride = 0;
  /** The longest stride that the last one showed to be accurate. */
  #safeStride = 0;
  #hasFailed = false;
  #factors: { stride: number; factors: Factors } | undefined;
  #checkpoint: Pick<Start, "time" | "mass">;
  #absorbing: { chain: Chain; nodes: Int32Array[] } | undefined;

  /** `accuracy` is the share of the mass that one stride may misplace. */
  constructor({ time, mass, absorbed }: Start, accuracy: number, stakes?: Stakes) {
    this.#stakes = stakes;
    this.time = time;
    this.mass = mass.slice();
    this.absorbed = absorbed.slice();
    this.occupancy = new Float64Array(mass.length);
    this.#accuracy = Math.max(accuracy, FINEST_ACCURACY);
    this.#checkpoint = { time, mass };
  }

  /** Advances to the whole step `end`. */
  *advance(solver: Solver, end: number, observe?: Observer): Work<void> {
    const isContinuous = solver.chain.clock === "continuous";
    while (this.time < end) {
      if (isContinuous || (this.#stride > 0 && end - this.time >= SHORTEST_STRIDE))
        yield* this.#takeLeg(solver, end, observe);
      else if (this.time + 1 === this.time) this.time = end;
      else {
        const review = Math.max(2 * this.#checkpoint.time, this.#checkpoint.time + SHORTEST_WINDOW);
        const lot = Math.ceil(LOT / productWork(solver.chain));
        yield this.#takeSteps(
          solver.chain,
          Math.min(end, Math.max(review, this.time + 1), this.time + lot),
          observe,
        );
        if (this.time >= review && this.#stride === 0) yield* this.#review(solver, end, !observe);
      }
    }
  }

  /** For a chain that differs from the last one. */
  forgetChain(): void {
    this.#factors = undefined;
    this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }

  #takeSteps(chain: Chain, end: number, observe?: Observer): number {
    if (this.#absorbing?.chain !== chain)
      this.#absorbing = { chain, nodes: chain.absorbed.map(nonzeroPlaces) };
    const { mass, absorbed } = this;
    const work = (end - this.time) * productWork(chain);
    while (this.time < end) {
      this.#absorbing.nodes.forEach((nodes, exit) => {
        const rates = chain.absorbed[exit];
        let flux = 0;
        for (let k = 0; k < nodes.length; k++) flux += mass[nodes[k]] * rates[nodes[k]];
        absorbed[exit] += flux;
      });
      addScaled(this.occupancy, 1, mass);
      chain.generator.push(mass, 1, mass);
      this.time++;
      observe?.(this.time, absorbed);
    }
    return work;
  }

  /** Each time that the steps have doubled, looks for a faster way on. */
  *#review(solver: Solver, end: number, mayJump: boolean): Work<void> {
    const window = this.time - this.#checkpoint.time;
    const change = this.mass.slice();
    addScaled(change, -1, this.#checkpoint.mass);
    // No later window changes the masses more than this one did. Whole windows also keep a periodic chain's phase.
    const windows = Math.floor((end - this.time) / window);
    const drift = windows * this.#sizeOf(change, this.mass);
    if (mayJump && windows > 0 && drift <= this.#accuracy) {
      addScaled(this.occupancy, windows * window, this.mass);
      this.error += drift;
      this.time = end - ((end - this.time) % window);
    } else {
      const stride = powerOfTwo(this.time / 4);
      const stepping = stride * productWork(solver.chain);
      const dissection = yield* solver.dissection(stepping);
      if (dissection && strideWork(dissection) < stepping) this.#stride = stride;
    }
    this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }

  *#takeLeg(solver: Solver, end: number, observe?: Observer): Work<void> {
    const { chain } = solver;
    const dissection = yield* solver.dissection();
    if (!dissection) throw new TooLarge();
    // A point that has spread for m strides has an error of about m^−5 in the last.
    const count = chain.clock === "steps" ? 1 : Math.ceil(Math.max(LEG, this.#accuracy ** (-1 / ORDER)));
    const stride = (this.#stride = this.#nextStride(dissection, end - this.time, count));
    if (this.#factors?.stride !== stride) {
      this.#factors = undefined;
      this.#factors = { stride, factors: yield* eliminate(chain, dissection, shiftFor(stride)) };
    }
    const leg = new Leg(this, chain, this.#factors.factors, stride);
    for (let taken = 0; taken < count && leg.time < end; taken++) {
      leg.extend(end, observe !== undefined);
      yield strideWork(dissection);
    }
    const allowed = this.#accuracy * Math.max(sumOfMagnitudes(this.mass), Math.sqrt(this.#accuracy));
    const strideError = this.#sizeOf(leg.misplaced, leg.mass);
    const excess = Math.max(strideError, leg.readingError / count) / allowed;
    const safeFor = (ratio: number) =>
      stride * Math.min(powerOfTwo(SAFETY / ratio ** (1 / ORDER)), MOST_GROWTH) || stride;
    if (excess > 1) return this.#shorten(chain, dissection, Math.max(safeFor(excess), stride / MOST_GROWTH));
    this.#safeStride = safeFor(strideError / allowed);
    for (const { time, absorbed, error } of leg.readings) observe?.(time, absorbed, error);
    [this.time, this.mass] = [leg.time, leg.mass];
    this.absorbed.set(leg.absorbed);
    addScaled(this.occupancy, 1, leg.occupancy);
    this.timeSum += leg.timeSum;
    this.error += strideError * leg.length;
  }

  /** Of an error in `mass`. A variance can grow without end on masses that sum to nothing. */
  #sizeOf(error: Float64Array, mass: Float64Array): number {
    const sizes = error.map(Math.abs);
    return Math.max(total(sizes), this.#stakes ? dot(sizes, this.#stakes(mass)) / USUAL_STAKES : 0);
  }

  /** A new stride needs a new elimination, which must pay for itself. */
  #nextStride(dissection: Dissection, ahead: number, count: number): number {
    if (this.#stride === 0) return powerOfTwo(Math.min(ahead, LEG) / count);
    const bold = Math.min(BOLDNESS * this.#safeStride, powerOfTwo(ahead / count));
    const mayBeBold = count > 1 && this.time > 0 && !this.#hasFailed && bold * count >= BOLDNESS * this.time;
    const longest = powerOfTwo(2 * Math.max(ahead, this.time));
    const stride = Math.max(Math.min(this.#safeStride, longest), mayBeBold ? bold : 0);
    const saved = Math.max(ahead, this.time) * (1 / this.#stride - 1 / Math.min(stride, ahead));
    return !this.#factors || saved * strideWork(dissection) > dissection.work
      ? Math.max(stride, this.#stride)
      : this.#stride;
  }

  /** After a leg that erred too much. A chain in steps may go back to single ones. */
  #shorten(chain: Chain, dissection: Dissection, stride: number): void {
    const paysOff = stride >= SHORTEST_STRIDE && strideWork(dissection) < stride * productWork(chain);
    this.#stride = this.#safeStride = chain.clock === "continuous" || paysOff ? stride : 0;
    this.#hasFailed ||= this.time > 0;
    if (this.#stride === 0) this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }
}

/** The greatest that is no more than `x`. */
function powerOfTwo(x: number): number {
  return 2 ** Math.floor(Math.log2(x));
}

function strideWork({ solveWork }: Dissection): number {
  return 1.5 * STRIDE_TERMS * solveWork;
}

function nonzeroPlaces(values: Float64Array): Int32Array {
  return Int32Array.from(values.keys()).filter((place) => values[place] !== 0);
}
