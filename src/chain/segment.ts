/**
 * Implicit time steps, each of which advances a chain by many of its own. With R = (I − g L)⁻¹, a mode that decays at
 * the rate −λ is multiplied by 1 − u in R, where λ = −u / (g (1 − u)). So Pᵐ, or exp(m L), is R times a power series in
 * u = I − R. Six terms, with g a fifth of the time step, give a method of order 5 that damps every fast mode (Nørsett's
 * restricted Padé approximation). All m up to the time step share the same six solves.
 *
 * A segment is a run of equal time steps. They commute with each other and with their own error, so the error of the
 * segment is that of its last time step times their number. An early error that has since decayed does not count.
 */
import { addScaled, dot, scaled, sumOfMagnitudes, total } from "../numerics/arrays.ts";
import { gauss } from "../numerics/gauss.ts";
import type { Chain } from "./chain.ts";
import type { Factors } from "./elimination.ts";

export const SERIES_TERMS = 6;
/** The g above, as a share of the time step. */
const RESOLVENT_SHARE = 0.2;
/** The absorbed mass is read at this many times within a time step. */
const READINGS = 16;

/** The masses on the nodes, and what each exit has absorbed. */
interface Masses {
  readonly mass: Float64Array;
  readonly absorbed: Float64Array;
}

export interface Start extends Masses {
  readonly time: number;
}

/** What each exit has absorbed by a whole step, and how far off the targets' sum may be. */
export interface Reading {
  readonly time: number;
  readonly absorbed: Float64Array;
  readonly error: number;
}

export class Segment implements Start {
  time: number;
  mass: Float64Array;
  readonly absorbed: Float64Array;
  readonly occupancy: Float64Array;
  readonly readings: Reading[] = [];
  /** In continuous time, ∫ t dF over the arrivals F of this segment. */
  timeSum = 0;
  /** The masses that the last time step misplaced. */
  misplaced: Float64Array = new Float64Array(0);
  /** The most that this segment has put into the error of a reading. */
  readingError = 0;
  readonly #chain: Chain;
  readonly #factors: Factors;
  readonly #timeStep: number;
  readonly #begin: number;
  readonly #rule = gauss("uniform", SERIES_TERMS / 2);

  constructor({ time, mass, absorbed }: Start, chain: Chain, factors: Factors, timeStep: number) {
    [this.time, this.#begin, this.mass, this.absorbed] = [time, time, mass, absorbed.slice()];
    this.occupancy = new Float64Array(mass.length);
    [this.#chain, this.#factors, this.#timeStep] = [chain, factors, timeStep];
  }

  /** Its length in time steps. */
  get length(): number {
    return (this.time - this.#begin) / this.#timeStep;
  }

  /** One time step, or as much of it as lies before `end`. */
  extend(end: number, isRead: boolean): void {
    const terms = seriesTerms(this.#chain, this.#factors, this.#timeStep, this.mass);
    const steps = Math.min(this.#timeStep, end - this.time);
    const weights = seriesWeights(this.#chain.clock, this.#timeStep, steps);
    if (isRead) this.#read(terms, steps);
    addScaled(this.occupancy, steps / 2, this.mass);
    this.mass = combine(terms, "mass", weights);
    addScaled(this.occupancy, steps / 2, this.mass);
    addScaled(this.absorbed, 1, combine(terms, "absorbed", weights));
    this.time = steps < this.#timeStep ? end : this.time + steps;
    this.misplaced = terms[SERIES_TERMS - 1].mass;
  }

  #read(terms: readonly Masses[], steps: number): void {
    const absorbedIn = (part: number) =>
      combine(terms, "absorbed", seriesWeights(this.#chain.clock, this.#timeStep, part));
    const end = this.time + steps;
    const error = sumOfMagnitudes(terms[SERIES_TERMS - 1].absorbed.subarray(0, -1)) / this.#timeStep;
    const spacing = Math.max(1, Math.floor(steps / READINGS));
    const times = Array.from(
      { length: Math.ceil(steps / spacing) },
      (_, k) => Math.floor(this.time) + (k + 1) * spacing,
    );
    for (const time of new Set([...times.filter((reading) => reading < end), Math.floor(end)])) {
      if (time <= this.time) continue;
      const absorbed = absorbedIn(time - this.time);
      addScaled(absorbed, 1, this.absorbed);
      // Earlier time steps were no longer than these, so none erred by more in a step.
      this.readings.push({ time, absorbed, error: error * time });
      this.readingError = Math.max(this.readingError, error * (time - this.#begin));
    }
    // Within a time step F is a polynomial of degree 5.
    const arrived = (part: number) => total(absorbedIn(part).subarray(0, -1));
    const { nodes, weights } = this.#rule;
    this.timeSum +=
      end * arrived(steps) - steps * total(nodes.map((x, k) => weights[k] * arrived(x * steps)));
  }
}

/** The shift of the factors that a time step of this length needs. */
export function shiftFor(timeStep: number): number {
  return 1 / (RESOLVENT_SHARE * timeStep);
}

/** R (I − R)ʲ applied to `mass`, for each j, with nothing absorbed before. */
function seriesTerms(chain: Chain, factors: Factors, timeStep: number, mass: Float64Array): Masses[] {
  const shift = shiftFor(timeStep);
  const terms: Masses[] = [];
  const rest = { mass: mass.slice(), absorbed: new Float64Array(chain.absorbed.length) };
  for (let j = 0; j < SERIES_TERMS; j++) {
    const visits = factors.forward(rest.mass);
    const absorbed = rest.absorbed.map((before, exit) => before + dot(visits, chain.absorbed[exit]));
    terms.push({ mass: scaled(visits, shift), absorbed });
    addScaled(rest.mass, -1, terms[j].mass);
    addScaled(rest.absorbed, -1, absorbed);
  }
  return terms;
}

/** The weights of `seriesTerms` that advance by `steps`: the exponential of the series of their logarithm. */
function seriesWeights(clock: Chain["clock"], timeStep: number, steps: number): number[] {
  const shift = shiftFor(timeStep);
  const growth = (j: number) => (clock === "steps" ? Math.expm1(j * Math.log1p(shift)) : j * shift);
  const weights = [1];
  for (let j = 1; j < SERIES_TERMS; j++) {
    weights.push(weights.reduce((sum, weight, i) => sum + weight * (1 - steps * growth(j - i)), 0) / j);
  }
  return weights;
}

function combine(terms: readonly Masses[], part: keyof Masses, weights: readonly number[]): Float64Array {
  const sum = new Float64Array(terms[0][part].length);
  terms.forEach((term, j) => addScaled(sum, weights[j], term[part]));
  return sum;
}
