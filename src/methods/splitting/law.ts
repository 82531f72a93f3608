/**
 * The law of the passage time T. Up to the run's last step L it is what the replicas saw. Beyond, the survivors leave
 * at the rates of the run's second half, λ in all and λₖ by the exit k:
 * P(L < T ≤ n, exit k) = S(L) · (λₖ / λ) · (1 − (1 − λ)^(n − L)).
 */
import { brokenLine, total } from "../../numerics/arrays.ts";
import { jackknife, type Jackknifed } from "./jackknife.ts";
import type { ReplicaJob } from "./replica.ts";
import { leaving, type Quarter, type Tally } from "./tally.ts";

/** An event that n independent trials never meet has, at 95 %, a probability under 3 / n. */
export const RULE_OF_THREE = 3;

/** With less than this share under way, the run has reached every quantile. */
const FEW_LEFT = 0.05;

/** Picks some ways of leaving out of a quarter's `exits`. */
export type Exit = (exits: Float64Array) => number;

export const ANY_TARGET: Exit = (exits) => total(exits.subarray(0, -1));
export const OVERFLOW: Exit = (exits) => exits[exits.length - 1];

/** Those still under way at L that will leave by an exit, and the rate at which they do. */
function tailOf([survival, by, all, timeAtRisk]: readonly number[]): { weight: number; rate: number } {
  return survival > 0 && by > 0
    ? { weight: survival * (by / all), rate: Math.min(1, all / timeAtRisk) }
    : { weight: 0, rate: 1 };
}

export class PassageLaw {
  readonly tallies: readonly Tally[];
  readonly steps: number;
  /** Of all the replicas together. */
  readonly walkers: number;
  readonly job: ReplicaJob;
  readonly #tails: number[][];
  readonly #window: readonly number[];

  /** `window` lists the quarters that give the rates. */
  constructor(tallies: readonly Tally[], job: ReplicaJob, window = [2, 3]) {
    this.tallies = tallies;
    this.job = job;
    this.walkers = job.walkers * tallies.length;
    this.steps = job.marks[job.marks.length - 1];
    this.#window = window;
    this.#tails = this.#tailsBy(ANY_TARGET);
  }

  /** The same, with the rates of the second quarter. */
  earlier(): PassageLaw {
    return new PassageLaw(this.tallies, this.job, [1]);
  }

  /** The mean of some part of a tally. */
  average(part: (tally: Tally) => number): Jackknifed {
    const rows = this.tallies.map((tally) => [part(tally)]);
    return jackknife(rows, ([mean]) => mean);
  }

  /** The probability of leaving by `exit` within the run. */
  seen(exit: Exit): Jackknifed {
    return this.average((tally) => exitsOf(tally, exit));
  }

  /** The probability of ever leaving by `exit`. */
  ever(exit: Exit): Jackknifed {
    const rows = this.#tailsBy(exit).map((tail, i) => [exitsOf(this.tallies[i], exit), ...tail]);
    return jackknife(rows, ([seen, ...tail]) => seen + tailOf(tail).weight);
  }

  /** E[T] among those that arrive. */
  mean(): Jackknifed {
    const rows = this.tallies.map((tally, i) => [exitsOf(tally, ANY_TARGET), tally.time, ...this.#tails[i]]);
    return jackknife(rows, ([seen, time, ...tail]) => {
      const { weight, rate } = tailOf(tail);
      return (time + weight * (this.steps + 1 / rate)) / (seen + weight);
    });
  }

  /** P(T ≤ n), as a broken line between marks. */
  within(n: number): Jackknifed {
    const rows = this.tallies.map(({ arrived }, i) => [
      brokenLine(this.job.marks, arrived, n),
      ...this.#tails[i],
    ]);
    return jackknife(rows, ([seen, ...tail]) => {
      const { weight, rate } = tailOf(tail);
      return n <= this.steps ? seen : seen - weight * Math.expm1((n - this.steps) * Math.log1p(-rate));
    });
  }

  /** The most that the survivors could add to the mean, relative to it, if they go on leaving as they do. */
  remainder(): number {
    const survival = this.average((tally) => tally.survival).value;
    if (survival === 0) return 0;
    const [all, timeAtRisk] = [2, 3].map((j) => total(this.#tails.map((tail) => tail[j])));
    return (survival * (this.steps + timeAtRisk / all)) / this.average(({ time }) => time).value;
  }

  /** Whether most have arrived, or the rate of leaving changes by less than a factor of 2. */
  isRoughlyKnown(): boolean {
    const ratio = this.earlier().mean().value / this.mean().value;
    return this.average(({ survival }) => survival).value < FEW_LEFT || (ratio > 1 / 2 && ratio < 2);
  }

  /**
   * By what share the rate of leaving may be too low for want of arrivals that no replica saw: three more, as heavy as
   * the walkers that lead. It is small where the leaders are light, and large where a target takes a rare jump, which
   * no splitting makes likelier.
   */
  unseen(): number {
    const late = this.tallies.flatMap(({ quarters }) => this.#window.map((k) => quarters[k]));
    const leader = total(late.map(({ lead }) => lead)) / ((late.length * this.steps) / 4);
    return leader > 0 ? (RULE_OF_THREE * leader) / total(late.map(leaving)) : 0;
  }

  #tailsBy(exit: Exit): number[][] {
    return this.tallies.map(({ survival, quarters }) => {
      const late = (part: (quarter: Quarter) => number) => total(this.#window.map((k) => part(quarters[k])));
      return [
        survival,
        late(({ exits }) => exit(exits)),
        late(leaving),
        late(({ timeAtRisk }) => timeAtRisk),
      ];
    });
  }
}

function exitsOf({ quarters }: Tally, exit: Exit): number {
  return total(quarters.map(({ exits }) => exit(exits)));
}
