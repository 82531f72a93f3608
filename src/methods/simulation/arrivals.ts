/** The tally of a passage, and the answer that it gives. */
import { type Exits, OVERFLOWED } from "../../kernel/ensemble.ts";
import { boundedMean, boundedProportion, UNSEEN } from "../../numerics/confidence.ts";
import { Histogram } from "../../numerics/histogram.ts";
import { merged, momentsOf, momentsOfCounts, NO_MOMENTS } from "../../numerics/moments.ts";
import {
  type ArrivalCurve,
  type Known,
  type Notice,
  type Passage,
  quantilesOf,
  stepKey,
} from "../../result/types.ts";
import { isDominated, meanOf, widened } from "./estimates.ts";
import type { Missed } from "./traps.ts";
import { censored, diverges, dominated, neverArrives, rounded, trapped } from "./warnings.ts";

/** Each step has a cell of its own at first; later a cell is this share of its step wide. */
const CELL_WIDTH = 1 / 1024;
/** The same for the points of the curve. */
const CURVE_SPACING = 1 / 256;

export class Arrivals {
  #times = NO_MOMENTS;
  #lost = 0;
  readonly #at: readonly number[];
  readonly #edges: Float64Array;
  readonly #histogram: Histogram;
  readonly #targets: readonly string[];
  readonly #hits: number[];

  constructor(targets: readonly string[], at: readonly number[], longest: number) {
    const edges = [...at];
    for (let n = 0; n <= longest; n += Math.max(1, Math.floor(n * CELL_WIDTH))) edges.push(n);
    this.#at = at;
    this.#edges = Float64Array.from(edges).sort();
    // Beside the steps of a walker that arrives late, a longer search costs nothing.
    this.#histogram = new Histogram(this.#edges, [0, edges.length]);
    this.#targets = targets;
    this.#hits = targets.map(() => 0);
  }

  /** The step of the last arrival so far. */
  get latest(): number {
    return Math.max(0, this.#times.high);
  }

  get lost(): number {
    return this.#lost;
  }

  /** The mean time of those that have arrived, if any has. */
  get mean(): number | undefined {
    return this.#times.count > 0 ? this.#times.mean : undefined;
  }

  add({ times, targets, counts }: Exits): void {
    const lostBefore = this.#lost;
    for (let i = 0; i < targets.length; i++) {
      if (targets[i] === OVERFLOWED) this.#lost += counts ? counts[i] : 1;
      else this.#hits[targets[i]] += counts ? counts[i] : 1;
    }
    const ofArrived = (column: Float64Array) =>
      this.#lost > lostBefore ? column.filter((_, i) => targets[i] !== OVERFLOWED) : column;
    const [finite, repeats] = [ofArrived(times), counts && ofArrived(counts)];
    this.#times = merged(this.#times, repeats ? momentsOfCounts(finite, repeats) : momentsOf(finite));
    if (repeats) this.#histogram.addCells({ counts: repeats, lows: finite, highs: finite });
    else this.#histogram.add(finite);
  }

  /** For `walkers` in all, of which those not yet added were under way after `steps`. Any time may be off by the share `stretch`. */
  read(
    walkers: number,
    steps: number,
    stretch: number,
    missed: Missed,
  ): { passage: Omit<Passage, "effort">; warnings: Notice[] } {
    const arrived = this.#times.count;
    const underWay = walkers - arrived - this.#lost;
    const astray = missed.isTransient ? this.#lost / walkers : 0;
    const ranking = this.#histogram
      .ranking()
      .followedBy(steps + 1, Infinity, underWay)
      .followedBy(Infinity, Infinity, this.#lost);
    const slack = (n: number) => (n > 0 && n < Infinity ? n * stretch : 0);
    const time = (estimate: Known, round = (x: number) => x) =>
      estimate && widened(estimate, { rounding: round(slack(estimate.value)) });
    const by = (n: number) => {
      const [early, late] = [-1, 1].map((side) => ranking.countUpTo(n + side * Math.round(slack(n))));
      const { value, error } = boundedProportion(ranking.countUpTo(n), walkers);
      return { value, error: Math.min(error + (late - early) / walkers + astray, 1) };
    };
    const within = (n: number): Known => (n > steps && underWay > 0 ? null : by(n));
    const share = (hits: number) =>
      widened(boundedProportion(hits, walkers), { transient: underWay / walkers, unseen: astray });
    return {
      passage: {
        arrives: underWay > 0 ? by(steps) : widened(boundedProportion(arrived, walkers), { unseen: astray }),
        mean:
          underWay > 0 || astray === 1
            ? null
            : arrived > 0
              ? time(widened(meanOf(this.#times), { unseen: missed.error }))
              : { value: Infinity, error: 0 },
        restrictedMean: time(widened(this.#restrictedMean(walkers, steps), { unseen: astray * steps })),
        quantiles: quantilesOf((q) =>
          q + astray < 1 ? time(ranking.quantile(q, astray), Math.round) : null,
        ),
        within: Object.fromEntries(this.#at.map((n) => [stepKey(n), within(n)])),
        targets: Object.fromEntries(this.#targets.map((name, i) => [name, share(this.#hits[i])])),
        curve: this.#curve(underWay > 0 ? steps : this.latest, (n) => ranking.countUpTo(n) / walkers),
      },
      warnings: [
        ...censored(underWay, walkers, steps),
        ...diverges(this.#lost, walkers, steps, missed.isTransient),
        ...rounded(stretch),
        ...(missed.isTransient ? [] : neverArrives(this.#lost, walkers)),
        ...trapped(missed.cause),
        ...dominated(underWay === 0 && isDominated(this.#times, 1) ? ["the passage time"] : []),
      ],
    };
  }

  /** Those that have not arrived count as `steps`. A share too small to be drawn may have arrived at once. */
  #restrictedMean(walkers: number, steps: number): Known {
    const others = walkers - this.#times.count;
    const late = others > 0 ? momentsOfCounts(Float64Array.of(steps), Float64Array.of(others)) : NO_MOMENTS;
    const { value, error } = boundedMean(merged(this.#times, late));
    return { value, error: Math.min(steps, error + (UNSEEN * value) / walkers) };
  }

  #curve(end: number, arrivedBy: (n: number) => number): ArrivalCurve {
    const points: number[] = [];
    for (const n of this.#edges) {
      if (n < end && n - (points.at(-1) ?? -1) >= Math.max(1, Math.floor(n * CURVE_SPACING))) points.push(n);
    }
    const steps = Float64Array.from([...points, end]);
    return { steps, arrived: steps.map(arrivedBy) };
  }
}
