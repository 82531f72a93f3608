/**
 * Follows a chain's masses in time. A chain in steps takes Kolmogorov's step at first, and implicit time steps once they
 * are cheaper and as accurate. A chain in continuous time takes implicit ones, unless uniformisation is cheaper.
 */
import { addScaled, dot, sumOfMagnitudes, total } from "../numerics/arrays.ts";
import type { Work } from "../numerics/work.ts";
import { type Chain, TooLarge } from "./chain.ts";
import type { Dissection } from "./dissection.ts";
import { eliminate, type Factors } from "./elimination.ts";
import { arrivalStep, kolmogorovStep } from "./equations.ts";
import { type Reading, Segment, SERIES_TERMS, shiftFor, type Start } from "./segment.ts";
import type { Solver } from "./solver.ts";
import { periodOf } from "./space.ts";
import { uniformisationWork, uniformised } from "./uniformisation.ts";

/** Is told what each exit has absorbed, at ascending times. */
export type Observer = (time: number, absorbed: Float64Array, error?: Reading["error"]) => void;

/** Given the masses, the weight of an error on each node in the moments that will be read from them. */
type ErrorWeights = (mass: Float64Array) => Float64Array;

/** Error weights are of this order at most where most mass is, so they only count where a far tail carries a moment. */
const USUAL_WEIGHT = 10;
/** For a chain in steps, a shorter implicit step has no advantage over single ones. */
const SHORTEST_TIME_STEP = 16;
/** The fewest time steps in a full segment of continuous time. The first segment is no longer than this either. */
const SEGMENT = 8;
/**
 * A segment that lasts this many times longer than all before it may try time steps as much longer than are safe at its start.
 * Much longer ones would damp an oscillation before its error could be seen.
 */
const BOLDNESS = 4;
/** The most by which a time step grows or shrinks at once. */
const MOST_GROWTH = 256;
const ORDER = SERIES_TERMS - 1;
/** The error estimate, which is the series' last term, is a difference of masses, and so no smaller than their rounding. */
const FINEST_ACCURACY = 1e-13;
/** Single steps are reported in lots of about this much work. */
const LOT = 2e6;
/** The fewest single steps between two reviews of whether single steps are still the fastest way. */
const SHORTEST_WINDOW = 64;
/** A new time step is this share of the one whose error would just be allowed. */
const SAFETY = 0.8;
/** Implicit steps to the next time that is wanted cost about as much as so many eliminations. */
const USUAL_ELIMINATIONS = 8;

export class Flow implements Start {
  time: number;
  mass: Float64Array;
  readonly absorbed: Float64Array;
  /** The sum of the masses over all times so far. */
  readonly occupancy: Float64Array;
  /** An estimate of the mass that time steps and jumps have misplaced. */
  error = 0;
  /** In continuous time, ∫ t dF over the arrivals F that have been observed. */
  timeSum = 0;
  readonly #accuracy: number;
  readonly #errorWeights: ErrorWeights | undefined;
  /** 0 while it takes single steps. */
  #timeStep = 0;
  /** The longest time step that the last one showed to be accurate. */
  #safeTimeStep = 0;
  #hasFailed = false;
  #factors: { timeStep: number; factors: Factors } | undefined;
  #checkpoint: Pick<Start, "time" | "mass">;
  #arrival: { chain: Chain; step: ReturnType<typeof arrivalStep> } | undefined;

  /** `accuracy` is the share of the mass that one time step may misplace. */
  constructor({ time, mass, absorbed }: Start, accuracy: number, errorWeights?: ErrorWeights) {
    this.#errorWeights = errorWeights;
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
    if (isContinuous && !observe && this.time < end) yield* this.#uniformiseIfCheaper(solver, end);
    while (this.time < end) {
      if (isContinuous || (this.#timeStep > 0 && end - this.time >= SHORTEST_TIME_STEP))
        yield* this.#takeSegment(solver, end, observe);
      else if (this.time + 1 === this.time) this.time = end;
      else {
        const [{ time }, period] = [this.#checkpoint, periodOf(solver.chain.space)];
        const review = time + period * Math.ceil(Math.max(time, SHORTEST_WINDOW) / period);
        const lot = Math.ceil(LOT / solver.chain.generator.productWork);
        yield this.#takeSteps(
          solver.chain,
          Math.min(end, Math.max(review, this.time + 1), this.time + lot),
          observe,
        );
        if (this.time >= review && this.#timeStep === 0) yield* this.#review(solver, end, !observe);
      }
    }
  }

  /** Must be called before it advances on another chain, as under a schedule. */
  forgetChain(): void {
    this.#factors = undefined;
    this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }

  *#uniformiseIfCheaper(solver: Solver, end: number): Work<void> {
    const { chain } = solver;
    const work = uniformisationWork(chain, end - this.time);
    if (!(work <= solver.mostWork) || (yield* solver.dissection(work / USUAL_ELIMINATIONS))) return;
    const { mass, occupancy, error } = yield* uniformised(chain, this.mass, end - this.time);
    chain.absorbed.forEach((rates, exit) => (this.absorbed[exit] += dot(occupancy, rates)));
    addScaled(this.occupancy, 1, occupancy);
    [this.time, this.mass] = [end, mass];
    this.error += error;
  }

  #takeSteps(chain: Chain, end: number, observe?: Observer): number {
    if (this.#arrival?.chain !== chain) this.#arrival = { chain, step: arrivalStep(chain) };
    const { mass, absorbed } = this;
    const work = (end - this.time) * chain.generator.productWork;
    while (this.time < end) {
      this.#arrival.step(mass, absorbed);
      addScaled(this.occupancy, 1, mass);
      kolmogorovStep(chain, mass);
      this.time++;
      observe?.(this.time, absorbed);
    }
    return work;
  }

  /** Each time that the steps have doubled, skips ahead if the masses have settled, or turns to implicit steps if they pay. */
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
    } else if (periodOf(solver.chain.space) === 1) {
      // Masses that go round the layers of an epoch are not smooth in time, so they keep to single steps.
      const timeStep = powerOfTwo(this.time / 4);
      const stepping = timeStep * solver.chain.generator.productWork;
      const dissection = yield* solver.dissection(stepping);
      if (dissection && timeStepWork(dissection) < stepping) this.#timeStep = timeStep;
    }
    this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }

  *#takeSegment(solver: Solver, end: number, observe?: Observer): Work<void> {
    const { chain } = solver;
    const dissection = yield* solver.dissection();
    if (!dissection) throw new TooLarge();
    // A point that has spread for m time steps has an error of about m^−5 in the last.
    const count = chain.clock === "steps" ? 1 : Math.ceil(Math.max(SEGMENT, this.#accuracy ** (-1 / ORDER)));
    const timeStep = (this.#timeStep = this.#nextTimeStep(dissection, end - this.time, count));
    if (this.#factors?.timeStep !== timeStep) {
      this.#factors = undefined;
      this.#factors = { timeStep, factors: yield* eliminate(chain, dissection, shiftFor(timeStep)) };
    }
    const segment = new Segment(this, chain, this.#factors.factors, timeStep);
    for (let taken = 0; taken < count && segment.time < end; taken++) {
      segment.extend(end, observe !== undefined);
      yield timeStepWork(dissection);
    }
    const allowed = this.#accuracy * Math.max(sumOfMagnitudes(this.mass), Math.sqrt(this.#accuracy));
    const stepError = this.#sizeOf(segment.misplaced, segment.mass);
    const excess = Math.max(stepError, segment.readingError / count) / allowed;
    const safeFor = (ratio: number) =>
      timeStep * Math.min(powerOfTwo(SAFETY / ratio ** (1 / ORDER)), MOST_GROWTH) || timeStep;
    if (excess > 1)
      return this.#shorten(chain, dissection, Math.max(safeFor(excess), timeStep / MOST_GROWTH));
    this.#safeTimeStep = safeFor(stepError / allowed);
    for (const { time, absorbed, error } of segment.readings) observe?.(time, absorbed, error);
    [this.time, this.mass] = [segment.time, segment.mass];
    this.absorbed.set(segment.absorbed);
    addScaled(this.occupancy, 1, segment.occupancy);
    this.timeSum += segment.timeSum;
    this.error += stepError * segment.length;
  }

  /** The norm of an error in `mass`. It is weighted, since a negligible mass far out can carry a variance. */
  #sizeOf(error: Float64Array, mass: Float64Array): number {
    const sizes = error.map(Math.abs);
    return Math.max(
      total(sizes),
      this.#errorWeights ? dot(sizes, this.#errorWeights(mass)) / USUAL_WEIGHT : 0,
    );
  }

  /** A new time step needs a new elimination, which must pay for itself. */
  #nextTimeStep(dissection: Dissection, ahead: number, count: number): number {
    if (this.#timeStep === 0) return powerOfTwo(Math.min(ahead, SEGMENT) / count);
    const bold = Math.min(BOLDNESS * this.#safeTimeStep, powerOfTwo(ahead / count));
    const mayBeBold = count > 1 && this.time > 0 && !this.#hasFailed && bold * count >= BOLDNESS * this.time;
    const longest = powerOfTwo(2 * Math.max(ahead, this.time));
    const timeStep = Math.max(Math.min(this.#safeTimeStep, longest), mayBeBold ? bold : 0);
    const saved = Math.max(ahead, this.time) * (1 / this.#timeStep - 1 / Math.min(timeStep, ahead));
    return !this.#factors || saved * timeStepWork(dissection) > dissection.work
      ? Math.max(timeStep, this.#timeStep)
      : this.#timeStep;
  }

  /** After a segment that erred too much. A chain in steps may go back to single ones. */
  #shorten(chain: Chain, dissection: Dissection, timeStep: number): void {
    const paysOff =
      timeStep >= SHORTEST_TIME_STEP && timeStepWork(dissection) < timeStep * chain.generator.productWork;
    this.#timeStep = this.#safeTimeStep = chain.clock === "continuous" || paysOff ? timeStep : 0;
    this.#hasFailed ||= this.time > 0;
    if (this.#timeStep === 0) this.#checkpoint = { time: this.time, mass: this.mass.slice() };
  }
}

/** The greatest power of two that is no more than `x`. */
function powerOfTwo(x: number): number {
  return 2 ** Math.floor(Math.log2(x));
}

function timeStepWork({ solveWork }: Dissection): number {
  return 1.5 * SERIES_TERMS * solveWork;
}
