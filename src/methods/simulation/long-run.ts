/** The tally of one run towards equilibrium, and the answer that it gives. */
import { weightLabels } from "../../model/step.ts";
import { isFiniteSample } from "../../numerics/moments.ts";
import type { State } from "../../result/types.ts";
import type { Answer } from "../method.ts";
import { effortOf } from "../walkers.ts";
import { allowingFor, costOf } from "./cost.ts";
import { byName } from "./estimates.ts";
import type { Halves, HalvesJob } from "./halves.ts";
import { settledFormula, settledWeight, type SettledWeight, type Trouble } from "./settled.ts";
import { halvesAgree, isAtRest, mergedSettling, type Settling } from "./settling.ts";
import { type Resolution, Shapes } from "./shapes.ts";
import { diverges, dominated, powerTails, undefinedFormulas, unsettled } from "./warnings.ts";

export class LongRun {
  readonly job: HalvesJob;
  readonly #walkers: number;
  readonly #resolution: Resolution;
  readonly #shapes: Shapes;
  readonly #labels: readonly string[];
  readonly #formulas: readonly string[];
  /** For each weight, and then each formula. */
  #series: readonly Settling[] = [];
  #lostLate = 0;
  readonly #costs: Halves["costs"][] = [];

  constructor(job: HalvesJob, walkers: number, resolution: Resolution) {
    this.job = job;
    this.#walkers = walkers;
    this.#resolution = resolution;
    this.#shapes = new Shapes(resolution);
    this.#labels = weightLabels(job.step);
    this.#formulas = job.step.expectations.map(({ name }) => name);
  }

  add({ series, columns, costs, lostLate }: Halves): void {
    this.#series = series.map((one, i) => (this.#series[i] ? mergedSettling(this.#series[i], one) : one));
    this.#shapes.add(columns);
    this.#costs.push(costs);
    this.#lostLate += lostLate;
  }

  get lost(): number {
    return this.#walkers - this.#series[0].mean.level.count;
  }

  /** The weights and formulas that are still changing. A formula with no value has nothing to settle. */
  get changing(): string[] {
    return [...this.#labels, ...this.#formulas].filter((_, i) => {
      const series = this.#series[i];
      if (this.#lostLate > 0) return true;
      if (i >= this.#labels.length && !isFiniteSample(series.mean.level)) return false;
      return !halvesAgree(series, this.#series.length) && !isAtRest(series);
    });
  }

  /** As for a weight, half of the change between the halves is added. Where a variance is in doubt, so is the mean cost. */
  #cost(weights: readonly SettledWeight[]): Pick<State, "cost"> {
    const { costing, steps, precision } = this.job;
    if (!costing) return {};
    const blocks = weights.length > 0 ? this.#costs : [];
    const [early, late] = [0, 1].map((half) =>
      costOf(
        blocks.map((costs) => costs[half]),
        costing,
        steps,
        precision,
      ),
    );
    const cost = allowingFor(late, early, 1 / 2);
    return { cost: weights.some(({ trouble }) => trouble === "power tail") ? { ...cost, mean: null } : cost };
  }

  answer(): Answer<"equilibrium"> {
    const { job, lost, changing } = this;
    const [labels, walkers] = [this.#labels, this.#walkers];
    const exists = lost === walkers ? false : changing.length === 0 || null;
    const series = exists ? this.#series : [];
    const weights = series.slice(0, labels.length).map((one) => settledWeight(one, job));
    const formulas = series.slice(labels.length).map((one) => settledFormula(one, job));
    const all = [...weights, ...formulas];
    const troubled = (trouble: Trouble) =>
      [...labels, ...this.#formulas].filter((_, i) => all.at(i)?.trouble === trouble);
    const shapes = exists ? this.#shapes : new Shapes(this.#resolution);
    return {
      result: {
        exists,
        mean: byName(
          labels,
          weights.map(({ mean }) => mean),
        ),
        variance: byName(
          labels,
          weights.map(({ variance }) => variance),
        ),
        expect: byName(
          this.#formulas,
          formulas.map(({ mean }) => mean),
        ),
        ...this.#cost(weights),
        diverged: lost / walkers,
        ...shapes.read(
          labels,
          weights.map(({ slack }) => slack),
          job.precision,
        ),
        relaxation: null,
        tailIndex: null,
        effort: effortOf(job, walkers, job.steps),
      },
      warnings: [
        ...diverges(lost, walkers, job.steps),
        ...(exists === null ? [unsettled(changing, job.steps)] : []),
        ...powerTails(troubled("power tail")),
        ...dominated(troubled("dominated")),
        ...undefinedFormulas(troubled("undefined")),
      ],
    };
  }
}
