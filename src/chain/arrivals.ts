/** The distribution of the passage time: P(T ≤ n), followed in time until what is left of it is geometric. */
import { countUpTo, dot, total } from "../numerics/arrays.ts";
import { bisected } from "../numerics/crossings.ts";
import { greatestDivisor } from "../numerics/finite-chain.ts";
import type { Work } from "../numerics/work.ts";
import type { Chain } from "./chain.ts";
import type { Absorption } from "./first-passage.ts";
import type { Flow } from "./flow.ts";
import type { Solver } from "./solver.ts";
import { periodOf } from "./space.ts";

/** After the last reading, `mass` is still to arrive, and a share 1 − exp(−rate) of what is left does at each step. */
interface Tail {
  readonly mass: number;
  readonly rate: number;
}

/** So many bisections find a quantile to rounding. */
const HALVINGS = 50;

export class Arrivals {
  readonly times: number[] = [];
  readonly arrived: number[] = [];
  readonly #errors: number[] = [];
  tail: Tail | undefined;
  /** The relative error of the tail's mass and rate. */
  tailError = 0;

  /** `absorbed` has an entry for each target, and then the loss. */
  readonly record = (time: number, absorbed: Float64Array, error = 0): void => {
    this.#errors.push(error);
    this.times.push(time);
    this.arrived.push(total(absorbed.subarray(0, -1)));
  };

  get end(): number {
    return this.times[this.times.length - 1];
  }

  get latest(): number {
    return this.arrived[this.arrived.length - 1];
  }

  /** P(T ≤ n); undefined past the readings, if there is no tail. */
  at(n: number): number | undefined {
    const { times, arrived, tail } = this;
    if (n > this.end) return tail && this.latest - tail.mass * Math.expm1(-tail.rate * (n - this.end));
    const k = countUpTo(times, n) - 1;
    return times[k] === n ? arrived[k] : this.#between(k, n);
  }

  /** The error that implicit time steps have put into P(T ≤ n). It matters where that is tiny and rises fast. */
  errorAt(n: number): number {
    return this.#errors[countUpTo(this.times, n) - 1] ?? 0;
  }

  /** The real n at which the readings, joined, reach q. The least whole n with P(T ≤ n) ≥ q is the next above it. */
  reaching(q: number): number | undefined {
    const { times, tail } = this;
    const k = this.arrived.findIndex((value) => value >= q);
    if (k === 0) return times[0];
    if (k < 0) {
      if (!tail) return undefined;
      return q - this.latest < tail.mass
        ? this.end - Math.log1p((this.latest - q) / tail.mass) / tail.rate
        : Infinity;
    }
    return bisected((n) => this.#between(k - 1, n) >= q, [times[k - 1], times[k]], HALVINGS)[1];
  }

  /** Between readings k and k + 1: a line if they are one step apart, and else the cubic through the nearest four. */
  #between(k: number, n: number): number {
    const { times, arrived } = this;
    const count = Math.min(times[k + 1] - times[k] > 1 ? 4 : 2, times.length);
    const first = Math.max(0, Math.min(k + 1 - (count >> 1), times.length - count));
    let sum = 0;
    for (let i = first; i < first + count; i++) {
      let term = arrived[i];
      for (let j = first; j < first + count; j++) if (j !== i) term *= (n - times[j]) / (times[i] - times[j]);
      sum += term;
    }
    return sum;
  }
}

export interface Following {
  /** The steps at which the distribution must be known. */
  readonly at: readonly number[];
  /** The share of all arrivals that must be known as well, and the greatest quantile. */
  readonly share: number;
  readonly quantile: number;
  readonly accuracy: number;
}

/** Beyond a mean time this long, a shift of a few steps is within the error. */
const LONG = 1e5;
/** The same in epochs, which only single steps can follow. */
const LONG_IN_EPOCHS = 2000;
/** The accuracy of a tail that is only drawn, and from which no number is read. */
const PICTURE_ACCURACY = 0.02;
const ROUNDING_OF_RATES = 1e-11;
/** In units of the flow's accuracy: the mismatch allowed in a tail that is read, and a mass that counts as none. */
const [TAIL_ACCURACY, SPENT] = [30, 1e-3];
/** The margin by which a law must be geometric from the start: on its mismatch, and on the earliest step that is read. */
const MARGIN = 100;

/** Checks are this far apart: a multiple of the short periods that a chain may have, and about a quarter of the time. */
function checkAfter(time: number, period: number): number {
  const stride = (12 * period) / greatestDivisor(12, period);
  return time + stride * Math.ceil((time + 1) / (4 * stride));
}

/**
 * The tail is geometric once the survivors' mean time to go, p · τ / p · h, has stopped changing and agrees with the
 * rate at which they arrive. A steady rate alone would not do: it is steady too while mass waits in a shallow well.
 */
export function* follow(
  solver: Solver,
  flow: Flow,
  absorption: Absorption,
  wanted: Following,
  arrivals: Arrivals,
): Work<void> {
  const { at, accuracy } = wanted;
  const left = () => dot(flow.mass, absorption.arrives);
  const all = arrivals.latest + left();
  const enough = Math.max(wanted.share * all, wanted.quantile < all ? wanted.quantile : 0);
  const period = periodOf(solver.chain.space);
  let steadyChecks = 0;
  let before = { time: flow.time, arrived: arrivals.latest, mass: left(), toGo: NaN };
  while (arrivals.latest < enough || flow.time < (at.at(-1) ?? 0)) {
    const check = checkAfter(flow.time, period);
    for (const stop of [...at.filter((n) => n > flow.time && n < check), check]) {
      yield* flow.advance(solver, stop, arrivals.record);
    }
    const now = {
      time: flow.time,
      arrived: arrivals.latest,
      mass: left(),
      toGo: dot(flow.mass, absorption.time) / left(),
    };
    const rate = rateFor(solver.chain, now.toGo);
    const predicted = -before.mass * Math.expm1(-rate * (now.time - before.time));
    const mismatch = Math.max(
      Math.abs((now.arrived - before.arrived) / predicted - 1),
      Math.abs(now.toGo / before.toGo - 1),
    );
    const isSpent = Math.abs(now.mass) <= SPENT * accuracy * all;
    // In a periodic chain the time to go also depends on the phase, by about a period.
    const phase = now.toGo > (period > 1 ? LONG_IN_EPOCHS * period : LONG) ? (4 * period) / now.toGo : 0;
    const isAnswered = now.arrived >= Math.min(wanted.quantile, all) && now.time >= (at.at(-1) ?? 0);
    const allowed = Math.max(
      isAnswered ? PICTURE_ACCURACY : TAIL_ACCURACY * accuracy,
      absorption.error,
      phase,
      ROUNDING_OF_RATES,
    );
    steadyChecks = mismatch <= allowed ? steadyChecks + 1 : 0;
    if (steadyChecks === 2 || isSpent || !Number.isFinite(now.mass)) {
      arrivals.tail = { mass: Math.max(now.mass, 0), rate: rate > 0 ? rate : Infinity };
      arrivals.tailError = isSpent ? 1 : mismatch;
      return;
    }
    before = now;
  }
}

/**
 * A rare escape from one well is geometric from the start, which its second moment shows without a single step: for a
 * geometric law, p · (−L⁻¹ τ) is the mean's square, and a law that is nearly so is no further from it than they differ.
 * Returns whether that settled the tail. It cannot for steps so early that the time to leave the start matters.
 */
export function* assumeGeometric(
  solver: Solver,
  start: Float64Array,
  absorption: Absorption,
  { at, accuracy }: Following,
  arrivals: Arrivals,
): Work<boolean> {
  const mass = dot(start, absorption.arrives);
  const toGo = dot(start, absorption.time) / mass;
  if (!solver.isFactored || toGo < LONG || at.some((n) => n < toGo / MARGIN)) return false;
  const { x: second } = yield* solver.solve("backward", absorption.time);
  const mismatch = Math.abs(dot(start, second) / mass / toGo / toGo - 1);
  if (!(mismatch <= accuracy / MARGIN)) return false;
  arrivals.tail = { mass, rate: rateFor(solver.chain, toGo) };
  arrivals.tailError = MARGIN * mismatch + ROUNDING_OF_RATES;
  return true;
}

/** The rate of the geometric, or exponential, law of this mean. */
function rateFor({ clock }: Chain, mean: number): number {
  return clock === "steps" ? -Math.log1p(-1 / mean) : 1 / mean;
}
