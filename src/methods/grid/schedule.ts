/**
 * Follows masses under a rule that changes with n. A chain would serve one step only, so where a scheme can, it moves the
 * masses without one. And where only the rate changes, and slowly, a ladder of chains at fixed rates serves many steps.
 */
import { type Chain, MOST_ENTRIES } from "../../chain/chain.ts";
import { arrivalStep } from "../../chain/equations.ts";
import type { Flow, Observer } from "../../chain/flow.ts";
import { Solver } from "../../chain/solver.ts";
import type { Space } from "../../chain/space.ts";
import type { Evaluator } from "../../kernel/backend.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import type { Step } from "../../model/step.ts";
import { addScaled, scaled } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import type { SharedWork } from "../../numerics/work.ts";
import {
  type Mixture,
  pushedBy,
  RateLadder,
  resolvesArrivals,
  RUNGS,
  stepByRate,
  suitsLadder,
} from "./ladder.ts";
import type { ChainBuilder, Pushed } from "./scheme.ts";

export interface Watch {
  readonly observe: Observer;
  isOver(): boolean;
}

/** What is to be followed, and how its chains are built. */
interface Course {
  readonly step: Step;
  readonly clock: Chain["clock"];
  readonly builderFor: (step: Step) => ChainBuilder;
  /** No later step will be asked for. */
  readonly last: number;
}

/** What it needs of a level's setting. */
interface Level {
  readonly space: Space;
  readonly refinement: number;
  readonly accuracy: number;
  readonly mostWork: number;
}

/** Whether the ladder pays is decided anew after so many steps, from the rates of so many. */
const [STRETCH, AHEAD] = [64, 512];
/** Building a chain costs about so many steps without one. */
const CHAIN_COST = 3;
/** Six rungs are about so many times as accurate as their difference from four shows. */
const ARRIVAL_SLACK = 30;

export class Schedule {
  isBlind = false;
  readonly #course: Course;
  readonly #setting: Level;
  readonly #builder: ChainBuilder;
  /** The rate at each step, if nothing else changes. It then stands for `n` in the builder. */
  readonly #rateAt: Evaluator | undefined;
  #ladder: RateLadder | undefined;
  #taken = 0;
  /** How many numbers its latest chain held. */
  #entries = 0;
  /** Of the last step without the ladder, and of a product with one of its chains, near that rate. */
  #work = { step: 0, product: 0, rate: 1 };

  constructor(course: Course, setting: Level, kernels: Kernels) {
    const { step, clock, builderFor } = course;
    const byRate =
      step.scheduled && clock === "steps" && suitsLadder(step, setting.space) ? stepByRate(step) : undefined;
    [this.#course, this.#setting, this.#builder] = [course, setting, builderFor(byRate ?? step)];
    this.#rateAt =
      byRate && kernels.evaluator({ inputs: [step.n], outputs: [step.rate], parameters: step.parameters });
  }

  /** How many numbers it cannot do without. */
  get entries(): number {
    return this.#builder.push ? this.#setting.space.size : this.#entries;
  }

  /** To `end`, or until the watch is over. */
  async *advance(flow: Flow, end: number, watch?: Watch): SharedWork<void> {
    const goesOn = () => flow.time < end && !watch?.isOver();
    while (goesOn() && this.#course.clock === "continuous") {
      const solver = new Solver(yield* this.#chainAt(flow.time), this.#setting);
      flow.forgetChain();
      yield* flow.advance(solver, flow.time + 1, watch?.observe);
    }
    while (goesOn()) {
      const ahead = this.#argumentsFrom(flow.time);
      const ladder = yield* this.#ladderFor(ahead);
      // The first steps show what one costs, as their masses spread.
      for (const at of ahead.subarray(0, Math.min(STRETCH, this.#taken + 1))) {
        if (!goesOn()) return;
        const mixture = ladder && (yield* ladder.mixtureAt(at));
        const { mass, absorbed, isBlind, work } =
          mixture && this.#trusts(mixture, flow)
            ? pushedBy(mixture, flow.mass)
            : yield* this.#pushed(at, flow.mass);
        addScaled(flow.occupancy, 1, flow.mass);
        addScaled(flow.absorbed, 1, absorbed);
        [flow.mass, flow.time] = [mass, flow.time + 1];
        this.#taken++;
        this.isBlind ||= isBlind;
        watch?.observe(flow.time, flow.absorbed);
        yield work + COST.exact.scheduledStep;
      }
    }
  }

  #trusts(mixture: Mixture, { mass, absorbed, time }: Flow): boolean {
    if (absorbed.length === 1) return true;
    const usual = scaled(absorbed, 1 / (time + 1));
    return resolvesArrivals(mixture, mass, usual, ARRIVAL_SLACK * this.#setting.accuracy);
  }

  /** What the builder takes for step n and those after it. */
  #argumentsFrom(n: number): Float64Array {
    const steps = new Float64Array(Math.min(AHEAD, this.#course.last - n)).map((_, k) => n + k);
    const rates = steps.slice();
    this.#rateAt?.([steps], steps.length, [rates]);
    return rates;
  }

  /** Undefined unless it is the cheaper way through these rates. */
  async *#ladderFor(ahead: Float64Array): SharedWork<RateLadder | undefined> {
    const stop = ahead.findIndex((rate) => !(rate > 0 && rate < Infinity));
    if (!this.#rateAt || this.#taken === 0 || (stop >= 0 && stop < STRETCH)) return undefined;
    const ladder = (this.#ladder ??= new RateLadder(this.#builder, ahead[0], this.#setting.refinement));
    // A chain at a lower rate has shorter rows.
    const product = () => this.#work.product * Math.min(1, ahead[0] / this.#work.rate);
    const paysFor = (rates: Float64Array) =>
      CHAIN_COST * ladder.missing(rates, this.#entries) * this.#work.step <
      rates.length * (this.#work.step - RUNGS * product());
    const pays = () =>
      paysFor(stop < 0 ? ahead : ahead.subarray(0, stop)) && RUNGS * this.#entries <= MOST_ENTRIES;
    if (!pays()) return undefined;
    const { generator } = (yield* ladder.rungAt(ladder.below(ahead[0]))).chain;
    this.#entries = generator.entries;
    [this.#work.product, this.#work.rate] = [generator.productWork, ahead[0]];
    return pays() ? ladder : undefined;
  }

  async *#chainAt(at: number): SharedWork<Chain> {
    const chain = yield* this.#builder.chainAt(at);
    this.#entries = chain.generator.entries;
    return chain;
  }

  /** One step, as the scheme itself takes it. */
  async *#pushed(at: number, mass: Float64Array): SharedWork<Pushed> {
    const work = this.#builder.push?.(at, mass) ?? this.#pushedByChain(at, mass);
    this.#work.step = COST.exact.scheduledStep;
    for (let next = await work.next(); ; next = await work.next()) {
      if (next.done) return next.value;
      this.#work.step += next.value;
      yield next.value;
    }
  }

  async *#pushedByChain(at: number, mass: Float64Array): SharedWork<Pushed> {
    const chain = yield* this.#chainAt(at);
    return pushedBy([{ chain, arrive: arrivalStep(chain), weight: 1 }], mass);
  }
}
