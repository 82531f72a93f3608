/**
 * A run of equal strides. They commute with each other and with their own error, so the error of the whole run is
 * that of its last stride times their number. What a stride gets wrong while a point spreads out, and what then
 * fades, does not count.
 */
import { addScaled, sumOfMagnitudes, total } from "../numerics/arrays.ts";
import { gauss } from "../numerics/gauss.ts";
import type { Chain } from "./chain.ts";
import type { Factors } from "./elimination.ts";
import { combine, type Masses, STRIDE_TERMS, strideTerms, strideWeights } from "./stride.ts";

export interface Start extends Masses {
  readonly time: number;
}

/** What each exit has absorbed by a whole step, and how far off the targets' sum may be. */
export interface Reading {
  readonly time: number;
  readonly absorbed: Float64Array;
  readonly error: number;
}

/** A stride is read at this many times. */
const READINGS = 16;

export class Leg implements Start {
  time: number;
  mass: Float64Array;
  readonly absorbed: Float64Array;
  readonly occupancy: Float64Array;
  readonly readings: Reading[] = [];
  /** In continuous time, ∫ t dF over the arrivals F of this leg. */
  timeSum = 0;
  /** The masses that the last stride misplaced. */
  misplaced: Float64Array = new Float64Array(0);
  /** The most that this leg has put into the error of a reading. */
  readingError = 0;
  readonly #chain: Chain;
  readonly #factors: Factors;
  readonly #stride: number;
  readonly #begin: number;
  readonly #rule = gauss("uniform", STRIDE_TERMS / 2);

  constructor({ time, mass, absorbed }: Start, chain: Chain, factors: Factors, stride: number) {
    [this.time, this.#begin, this.mass, this.absorbed] = [time, time, mass, absorbed.slice()];
    this.occupancy = new Float64Array(mass.length);
    [this.#chain, this.#factors, this.#stride] = [chain, factors, stride];
  }

  /** Its length in strides. */
  get length(): number {
    return (this.time - this.#begin) / this.#stride;
  }

  /** One stride, or as much of it as lies before `end`. */
  extend(end: number, isRead: boolean): void {
    const terms = strideTerms(this.#chain, this.#factors, this.#stride, this.mass);
    const steps = Math.min(this.#stride, end - this.time);
    const weights = strideWeights(this.#chain.clock, this.#stride, steps);
    if (isRead) this.#read(terms, steps);
    addScaled(this.occupancy, steps / 2, this.mass);
    this.mass = combine(terms, "mass", weights);
    addScaled(this.occupancy, steps / 2, this.mass);
    addScaled(this.absorbed, 1, combine(terms, "absorbed", weights));
    this.time = steps < this.#stride ? end : this.time + steps;
    this.misplaced = terms[STRIDE_TERMS - 1].mass;
  }

  #read(terms: readonly Masses[], steps: number): void {
    const absorbedIn = (part: number) =>
      combine(terms, "absorbed", strideWeights(this.#chain.clock, this.#stride, part));
    const end = this.time + steps;
    const error = sumOfMagnitudes(terms[STRIDE_TERMS - 1].absorbed.subarray(0, -1)) / this.#stride;
    const spacing = Math.max(1, Math.floor(steps / READINGS));
    const times = Array.from(
      { length: Math.ceil(steps / spacing) },
      (_, k) => Math.floor(this.time) + (k + 1) * spacing,
    );
    for (const time of new Set([...times.filter((reading) => reading < end), Math.floor(end)])) {
      if (time <= this.time) continue;
      const absorbed = absorbedIn(time - this.time);
      addScaled(absorbed, 1, this.absorbed);
      // Earlier strides were no longer than these, so none erred by more in a step.
      this.readings.push({ time, absorbed, error: error * time });
      this.readingError = Math.max(this.readingError, error * (time - this.#begin));
    }
    // Within a stride F is a polynomial of degree 5.
    const arrived = (part: number) => total(absorbedIn(part).subarray(0, -1));
    const { nodes, weights } = this.#rule;
    this.timeSum +=
      end * arrived(steps) - steps * total(nodes.map((x, k) => weights[k] * arrived(x * steps)));
  }
}
