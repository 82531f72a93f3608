/** The tally of one run towards equilibrium, and the answer that it gives. */
import { weightLabels } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";
import { isFiniteSample } from "../../numerics/moments.ts";
import type { Notice, State } from "../../result/types.ts";
import type { Answer } from "../method.ts";
import { effortOf } from "../walkers.ts";
import { allowingFor, costMoments, costOf } from "./cost.ts";
import { byName } from "./estimates.ts";
import type { Halves, HalvesJob } from "./halves.ts";
import { type Resolution, StateHistograms } from "./histograms.ts";
import { type Seen, seenIn } from "./runs.ts";
import {
  type Caveat,
  type Doubt,
  halvesAgree,
  isAtRest,
  mergedSeries,
  type Series,
  stationaryFormula,
  stationaryWeight,
  type StationaryWeight,
  varianceIn,
} from "./stationarity.ts";
import { costDoubtOf, isNotable, type Unseen } from "./unseen.ts";
import { diverges, dominated, powerTails, undefinedFormulas, unseenCauses } from "./warnings.ts";

/** What is known beside the run itself. */
export interface Findings {
  /** The formulas that only rounding keeps from being finite. */
  readonly spoilt?: readonly string[];
  readonly exists: boolean | null;
  /** For each weight and formula. One that has none gets no estimate. */
  readonly doubts: readonly (Doubt | undefined)[];
  readonly costIndex: number;
  readonly ofCost?: Unseen;
  /** Whether the walkers that overflowed would have come back. */
  readonly isTransient?: boolean;
  /** Why there are estimates missing. */
  readonly notices: readonly Notice[];
}

export class LongRun {
  readonly job: HalvesJob;
  readonly walkers: number;
  readonly #histograms: StateHistograms;
  readonly #labels: readonly string[];
  readonly #formulas: readonly string[];
  /** For each weight, and then each formula. */
  #series: readonly Series[] = [];
  /** For each of `job.watched`. */
  #watched: readonly Series[] = [];
  #lostLate = 0;
  readonly #costs: Halves["costs"][] = [];

  constructor(job: HalvesJob, walkers: number, resolution: Resolution) {
    this.job = job;
    this.walkers = walkers;
    this.#histograms = new StateHistograms(resolution);
    this.#labels = weightLabels(job.step);
    this.#formulas = job.step.expectations.map(({ name }) => name);
  }

  add({ series, columns, costs, lostLate }: Halves): void {
    const before = [...this.#series, ...this.#watched];
    const all = series.map((one, i) => (before[i] ? mergedSeries(before[i], one) : one));
    this.#watched = all.splice(all.length - this.job.watched.length);
    this.#series = all;
    this.#histograms.add(columns);
    this.#costs.push(costs);
    this.#lostLate += lostLate;
  }

  get lost(): number {
    return this.walkers - this.#series[0].mean.level.count;
  }

  /** Of the weights, and then of the formulas. */
  get names(): string[] {
    return [...this.#labels, ...this.#formulas];
  }

  /** For each weight and formula. A formula with no value has nothing to settle. */
  get areSteady(): boolean[] {
    return this.#series.map((series, i) => {
      if (this.#lostLate > 0) return false;
      if (i >= this.#labels.length && !isFiniteSample(series.mean.level)) return true;
      return halvesAgree(series, this.#series.length) || isAtRest(series);
    });
  }

  /** The indices of the formulas that are not finite for some walker. */
  get infinite(): number[] {
    const series = this.#series.slice(this.#labels.length);
    return series.flatMap(({ mean }, j) => (isFiniteSample(mean.level) ? [] : [j]));
  }

  /** The weights and formulas that are still changing. */
  get changing(): string[] {
    const { areSteady } = this;
    return this.names.filter((_, i) => !areSteady[i]);
  }

  /** The watched scalars of the state that are still changing. A clock is one that all the walkers share. */
  get moving(): { scalar: number; isClock: boolean }[] {
    const count = this.#series.length + this.#watched.length;
    return this.#watched.flatMap((series, j) => {
      const { low, high } = series.mean.level;
      return halvesAgree(series, count) || isAtRest(series)
        ? []
        : [{ scalar: this.job.watched[j], isClock: low === high }];
    });
  }

  /** For each weight and formula, and then the cost. No value lies more than √looks deviations from its walker's mean. */
  get seen(): Seen[] {
    const series = this.#series.map((own) => {
      const { count, mean, reach } = seenIn(own.mean.level);
      const swing = Math.sqrt(this.job.looks) * largestMagnitude(own.largest);
      return { count, mean, deviation: Math.sqrt(varianceIn(own)), reach: reach + swing };
    });
    const costs = this.job.costing ? this.#costs.map((halves) => halves[1]) : [];
    return costs.length > 0 ? [...series, seenIn(costMoments(costs))] : series;
  }

  get isAtRest(): boolean {
    return this.#series.slice(0, this.#labels.length).every(isAtRest);
  }

  /** As for a weight, half of the change between the halves is added. Under a power tail the mean cost is left out. */
  #cost(
    weights: readonly (StationaryWeight | undefined)[],
    { doubts, costIndex, ofCost }: Findings,
  ): Pick<State, "cost"> {
    const { costing } = this.job;
    if (!costing) return {};
    const blocks = weights.every(Boolean) ? this.#costs : [];
    const unseen = doubts.slice(0, weights.length).flatMap((doubt) => doubt?.unseen ?? []);
    const doubt = costDoubtOf(costIndex, unseen, this.#series.map(varianceIn), ofCost);
    const inHalf = (half: number) => blocks.map((costs) => costs[half]);
    const [early, late] = [0, 1].map((half) => costOf(inHalf(half), costing, this.job, doubt));
    const cost = allowingFor(late, early, "transient", 1 / 2);
    return {
      cost: weights.some((weight) => weight?.caveat === "power tail") ? { ...cost, mean: null } : cost,
    };
  }

  answer(findings: Findings): Answer<"equilibrium"> {
    const { job, lost, names } = this;
    const { exists, doubts, notices } = findings;
    const [labels, walkers, series] = [this.#labels, this.walkers, this.#series];
    const weights = labels.map((_, i) => doubts[i] && stationaryWeight(series[i], doubts[i], job));
    const formulas = doubts
      .slice(labels.length)
      .map((doubt, i) => doubt && stationaryFormula(series[labels.length + i], doubt, job));
    const all = [...weights, ...formulas];
    const namesWith = (caveat: Caveat) => names.filter((_, i) => all.at(i)?.caveat === caveat);
    const { quantiles, ...densities } = this.#histograms.read(
      labels,
      weights.map((weight) => weight?.quantiles),
      job,
    );
    const notable = doubts.flatMap((doubt, i) =>
      doubt && isNotable(doubt.unseen, varianceIn(series[i])) ? [[names[i], doubt.unseen] as const] : [],
    );
    return {
      result: {
        exists,
        mean: byName(labels, (i) => weights.at(i)?.mean),
        variance: byName(labels, (i) => weights.at(i)?.variance),
        expect: byName(this.#formulas, (i) => formulas.at(i)?.mean),
        ...this.#cost(weights, findings),
        diverged: lost / walkers,
        quantiles,
        ...(exists && densities),
        relaxation: null,
        tailIndex: null,
        effort: effortOf(job, walkers, job.steps),
      },
      warnings: [
        ...diverges(lost, walkers, job.steps, findings.isTransient),
        ...notices,
        ...unseenCauses(notable),
        ...powerTails(namesWith("power tail")),
        ...dominated(namesWith("dominated")),
        ...undefinedFormulas(namesWith("undefined"), findings.spoilt),
      ],
    };
  }
}
