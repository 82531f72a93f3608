/** What takes more than moments to know of a state: quantiles, marginals and the joint density. */
import type { Precision } from "../../kernel/backend.ts";
import { concatenated, total } from "../../numerics/arrays.ts";
import { Histogram } from "../../numerics/histogram.ts";
import { quantilesOf, type State } from "../../result/types.ts";
import { widened } from "./estimates.ts";
import { JointHistogram } from "./joint.ts";
import { marginalOf } from "./marginal.ts";
import { EPSILON } from "./rounding.ts";

/** The cells of all histograms together, over weights and snapshots. */
const ALL_CELLS = 2 ** 21;
const MOST_CELLS = 2048;
const LEAST_CELLS = 128;
const MARGINALS = 8;
const JOINT_SIDE = 64;

export interface Resolution {
  /** How many of the first weights have a histogram. */
  readonly weights: number;
  readonly cells: number;
  readonly jointSide: number;
}

/** `affordable` is how many weights could be binned in the time that it takes to step them all. */
export function resolutionFor(
  weights: number,
  states: number,
  walkers: number,
  affordable: number,
): Resolution {
  const fitting = Math.max(2, Math.floor(ALL_CELLS / (LEAST_CELLS * states)));
  const binned = Math.min(weights, fitting, Math.max(MARGINALS, Math.floor(affordable)));
  // A cell of the joint density should hold a few walkers.
  const side = Math.min(JOINT_SIDE, Math.sqrt(ALL_CELLS / states), Math.max(8, Math.sqrt(walkers) / 4));
  return {
    weights: binned,
    cells: Math.min(MOST_CELLS, Math.floor(ALL_CELLS / (binned * states))),
    jointSide: weights === 2 ? Math.floor(side) : 0,
  };
}

interface Tallies {
  readonly histograms: readonly Histogram[];
  readonly joint: JointHistogram | undefined;
}

/** The first walkers are kept until there are enough of them to place the cells. */
export class Shapes {
  readonly #resolution: Resolution;
  #pilot: (readonly Float64Array[])[] = [];
  #tallies: Tallies | undefined;

  constructor(resolution: Resolution) {
    this.#resolution = resolution;
  }

  /** The histograms, once their cells have been placed. */
  get placed(): Tallies | undefined {
    return this.#tallies;
  }

  /** One column for each weight that has a histogram. */
  add(columns: readonly Float64Array[]): void {
    if (this.#tallies) return tally(this.#tallies, columns);
    if (columns[0].length > 0) this.#pilot.push(columns);
    if (total(this.#pilot.map(([column]) => column.length)) < this.#resolution.cells) return;
    this.#tallies = this.#tallyPilot();
    this.#pilot = [];
  }

  /** `slack` is, for each weight, an error that no sample shows. */
  read(
    labels: readonly string[],
    slack: readonly number[],
    precision: Precision,
  ): Pick<State, "quantiles" | "marginals" | "joint"> {
    const tallies = this.#tallies ?? (this.#pilot.length > 0 ? this.#tallyPilot() : undefined);
    const samples = tallies?.histograms.map((histogram) => histogram.ranking()) ?? [];
    const quantiles = labels.map((label, i) => [
      label,
      quantilesOf((q) => widened(samples.at(i)?.quantile(q) ?? null, slack[i])),
    ]);
    const marginals = samples
      .slice(0, MARGINALS)
      .map((sample, i) => [labels[i], marginalOf(sample, EPSILON[precision])]);
    const joint = tallies?.joint?.surface();
    return {
      quantiles: Object.fromEntries(quantiles),
      ...(tallies && { marginals: Object.fromEntries(marginals) }),
      ...(joint && { joint }),
    };
  }

  #tallyPilot(): Tallies {
    const { cells, jointSide } = this.#resolution;
    const pilot = this.#pilot[0].map((_, i) => concatenated(this.#pilot.map((columns) => columns[i])));
    const tallies = {
      histograms: pilot.map((column) => Histogram.fittedTo(column.subarray(0, cells))),
      joint: jointSide > 0 ? new JointHistogram(pilot, jointSide) : undefined,
    };
    tally(tallies, pilot);
    return tallies;
  }
}

function tally({ histograms, joint }: Tallies, columns: readonly Float64Array[]): void {
  histograms.forEach((histogram, i) => histogram.add(columns[i]));
  joint?.add(columns);
}
