/**
 * The Kolmogorov equation, p(n + 1) = p(n) P (Leen and Moody, eq. 4), or its like in continuous time. It takes
 * single steps at first, and strides once they are cheaper and as accurate.
 */
import { addScaled, sumOfMagnitudes } from "../numerics/arrays.ts";
import { type Chain, productWork, type Work } from "./chain.ts";
import type { Dissection } from "./dissection.ts";
import { eliminate, type Factors } from "./elimination.ts";
import type { Solver } from "./solver.ts";
import { combine, type Masses, shiftFor, STRIDE_TERMS, strideTerms, strideWeights } from "./stride.ts";

/** Is told what each exit has absorbed, at ascending times. */
export type Observer = (time: number, absorbed: Float64Array) => void;

export interface Start extends Masses {
  readonly time: number;
}

/** A stride is reported at this many times. */
const READINGS = 16;
/** Below this, the series of a chain in steps has no advantage. */
const SHORTEST_STRIDE = 16;
/** The first stride in continuous time: short enough to smooth a point before the first whole step. */
const FIRST_STRIDE = 2 ** -4;
/** The last term is a difference of masses, and so no smaller than their rounding. */
const FINEST_ACCURACY = 1e-13;
/** Single steps are reported in lots of about this much work. */
const LOT = 2e6;

export class Flow implements Start {
  time: number;
  mass: Float64Array;
  readonly absorbed: Float64Array;
  /** The sum of the masses over all times so far. */
  readonly occupancy: Float64Array;
  /** An estimate of the mass that strides and jumps have misplaced. */
  error = 0;
  readonly #accuracy: number;
  /** 0 while it takes single steps. */
  #stride = 0;
  #factors: { stride: number; factors: Factors } | undefined;
  #checkpoint: Pick<Start, "time" | "mass">;
  #absorbing: { chain: Chain; nodes: Int32Array[] } | undefined;

  /** `accuracy` is the share of the mass that one stride may misplace. */
  constructor({ time, mass, absorbed }: Start, accuracy: number) {
    this.time = time;
    this.mass = mass.slice();
    this.absorbed = absorbed.slice();
    this.occupancy = new Float64Array(mass.length);
    this.#accuracy = Math.max(accuracy, FINEST_ACCURACY);
    this.#checkpoint = { time, mass };
  }

  /** Advances to the whole step `end`. */
  *advance(solver: Solver, end: number, observe?: Observer): Work<void> {
    if (solver.chain.clock === "continuous") this.#stride ||= FIRST_STRIDE;
    while (this.time < end) {
      const shortest = solver.chain.clock === "steps" ? SHORTEST_STRIDE : 0;
      if (this.#stride > 0 && end - this.time >= shortest) yield* this.#takeStride(solver, end, observe);
      else if (this.time + 1 === this.time) this.time = end;
      else {
        const review = Math.max(2 * this.#checkpoint.time, this.#checkpoint.time + 64);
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
    const drift = windows * sumOfMagnitudes(change);
    if (mayJump && windows > 0 && drift <= this.#accuracy) {
      addScaled(this.occupancy, windows * window, this.mass);
      this.error += drift;
      this.time = end - ((end - this.time) % window);
    } else {
      const stride = 2 ** Math.floor(Math.log2(this.time / 4));
      const stepping = stride * productWork(solver.chain);
      const dissection = yield* solver.dissection(4 * stepping);
      if (dissection && strideWork(dissection) < stepping) this.#stride = stride;
    }
    this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }

  *#takeStride(solver: Solver, end: number, observe?: Observer): Work<void> {
    const { chain } = solver;
    const stride = this.#stride;
    const dissection = yield* solver.dissection();
    if (!dissection) throw new RangeError("The grid is too large to integrate over time. Lower --grid.");
    if (this.#factors?.stride !== stride) {
      this.#factors = undefined;
      this.#factors = { stride, factors: yield* eliminate(chain, dissection, shiftFor(stride)) };
    }
    const terms = strideTerms(chain, this.#factors.factors, stride, this.mass);
    yield strideWork(dissection);
    const steps = Math.min(stride, end - this.time);
    const weights = strideWeights(chain.clock, stride, steps);
    const error = sumOfMagnitudes(terms[STRIDE_TERMS - 1].mass);
    const allowed = this.#accuracy * Math.max(sumOfMagnitudes(this.mass), Math.sqrt(this.#accuracy));
    // What a stride gets wrong while a point spreads out, long before the first whole step, soon fades.
    const isSmoothing = this.time + stride <= 8 * FIRST_STRIDE;
    if (error > allowed && !isSmoothing) {
      const shorter = stride / 4;
      const cheaper = chain.clock === "continuous" || strideWork(dissection) < shorter * productWork(chain);
      this.#stride = cheaper && (chain.clock === "continuous" || shorter >= SHORTEST_STRIDE) ? shorter : 0;
      if (this.#stride === 0) this.#checkpoint = { time: this.time, mass: this.mass.slice() };
      return;
    }
    if (observe) this.#report(chain, terms, steps, observe);
    addScaled(this.occupancy, steps / 2, this.mass);
    this.mass = combine(terms, "mass", weights);
    addScaled(this.occupancy, steps / 2, this.mass);
    addScaled(this.absorbed, 1, combine(terms, "absorbed", weights));
    this.time = steps < stride ? end : this.time + steps;
    if (!isSmoothing) this.error += error;
    const growth = 2 ** Math.floor(Math.log2(0.8 * (allowed / error) ** (1 / (STRIDE_TERMS - 1))));
    // A new stride needs a new elimination, which must pay for itself.
    if (growth >= (dissection.work > 8 * strideWork(dissection) ? 4 : 2))
      this.#stride *= Math.min(growth, 256);
  }

  #report(chain: Chain, terms: readonly Masses[], steps: number, observe: Observer): void {
    const spacing = Math.max(1, Math.floor(steps / READINGS));
    const times = Array.from(
      { length: Math.ceil(steps / spacing) },
      (_, k) => Math.floor(this.time) + (k + 1) * spacing,
    );
    const end = this.time + steps;
    for (const time of new Set([...times.filter((reading) => reading < end), Math.floor(end)])) {
      if (time <= this.time) continue;
      const absorbed = combine(terms, "absorbed", strideWeights(chain.clock, this.#stride, time - this.time));
      addScaled(absorbed, 1, this.absorbed);
      observe(time, absorbed);
    }
  }
}

function strideWork({ solveWork }: Dissection): number {
  return 1.5 * STRIDE_TERMS * solveWork;
}

function nonzeroPlaces(values: Float64Array): Int32Array {
  return Int32Array.from(values.keys()).filter((place) => values[place] !== 0);
}
