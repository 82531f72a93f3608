/** The tally of one run towards equilibrium, and the answer that it gives. */
import type { Precision } from "../../kernel/backend.ts";
import type { Step } from "../../model/step.ts";
import { boundedMean, boundedVariance } from "../../numerics/confidence.ts";
import { isFiniteSample, standardDeviation } from "../../numerics/moments.ts";
import { momentExists } from "../../numerics/tail.ts";
import type { Known } from "../../result/types.ts";
import { weightLabels } from "../labels.ts";
import type { Answer } from "../method.ts";
import { expectationOf, isDominated, meanOf, roundingOf, varianceSlack, widened } from "./estimates.ts";
import type { Halves, HalvesJob } from "./halves.ts";
import { effortOf } from "./run.ts";
import { halvesAgree, isAtRest, mergedSettling, motionOf, type Settling } from "./settling.ts";
import { type Resolution, Shapes } from "./shapes.ts";
import { diverges, dominated, powerTails, undefinedFormulas, unsettled } from "./warnings.ts";

export class LongRun {
  readonly job: HalvesJob;
  readonly walkers: number;
  readonly #resolution: Resolution;
  readonly #shapes: Shapes;
  #series: readonly Settling[] = [];
  #lostLate = 0;

  constructor(job: HalvesJob, walkers: number, resolution: Resolution) {
    this.job = job;
    this.walkers = walkers;
    this.#resolution = resolution;
    this.#shapes = new Shapes(resolution);
  }

  add({ series, columns, lostLate }: Halves): void {
    this.#series = series.map((one, i) => (this.#series[i] ? mergedSettling(this.#series[i], one) : one));
    this.#shapes.add(columns);
    this.#lostLate += lostLate;
  }

  get lost(): number {
    return this.walkers - this.#series[0].mean.level.count;
  }

  /** The weights and formulas that are still changing. A formula with no value has nothing to settle. */
  get changing(): string[] {
    const weights = weightLabels(this.job.step).length;
    return namesOf(this.job.step).filter((_, i) => {
      const series = this.#series[i];
      if (this.#lostLate > 0) return true;
      if (i >= weights && !isFiniteSample(series.mean.level)) return false;
      return !halvesAgree(series, this.#series.length) && !isAtRest(series);
    });
  }

  answer(): Answer<"equilibrium"> {
    const { step, steps, precision } = this.job;
    const [labels, names, { lost, changing, walkers }] = [weightLabels(step), namesOf(step), this];
    const exists = lost === walkers ? false : changing.length === 0 || null;
    const estimates = exists
      ? this.#series.map((series, i) => estimatesOf(series, i < labels.length, steps, precision))
      : [];
    const named = (key: "mean" | "variance", from: number, to?: number) =>
      Object.fromEntries(
        names.slice(from, to).map((name, i) => [name, estimates.at(from + i)?.[key] ?? null]),
      );
    const troubled = (trouble: Estimates["trouble"]) =>
      names.filter((_, i) => estimates.at(i)?.trouble === trouble);
    const shapes = exists ? this.#shapes : new Shapes(this.#resolution);
    return {
      result: {
        exists,
        mean: named("mean", 0, labels.length),
        variance: named("variance", 0, labels.length),
        expect: named("mean", labels.length),
        diverged: lost / walkers,
        ...shapes.read(
          labels,
          estimates.map(({ slack }) => slack),
          precision,
        ),
        relaxation: null,
        tailIndex: null,
        effort: effortOf(this.job, walkers, steps),
      },
      warnings: [
        ...diverges(lost, walkers, steps),
        ...(exists === null ? [unsettled(changing, steps)] : []),
        ...powerTails(troubled("power tail")),
        ...dominated(troubled("dominated")),
        ...undefinedFormulas(troubled("undefined")),
      ],
    };
  }
}

function namesOf(step: Step): string[] {
  return [...weightLabels(step), ...step.expectations.map(({ name }) => name)];
}

interface Estimates {
  readonly mean: Known;
  readonly variance: Known;
  /** What is left of the transient, and rounding. */
  readonly slack: number;
  readonly trouble?: "power tail" | "dominated" | "undefined";
}

/**
 * From the second half. A walker forgets its past within a half, so what is left of the transient is well under the
 * change between the halves: half of that change is added to each error.
 */
function estimatesOf(series: Settling, isWeight: boolean, steps: number, precision: Precision): Estimates {
  const { mean, variance, square, largest } = series;
  if (!isFiniteSample(mean.level)) return { mean: null, variance: null, slack: 0, trouble: "undefined" };
  const atRest = isAtRest(series);
  const shift = roundingOf(mean.level, steps, precision) + (atRest ? motionOf(series) : 0);
  const slack = shift + Math.abs(mean.change.mean) / 2;
  const [hasMean, hasVariance] = [1, 2].map((order) =>
    atRest ? "yes" : momentExists(largest, mean.level.count, order),
  );
  // What is left of the motion at rest is in the slack, however uneven it is among the walkers.
  const average = atRest ? boundedMean : meanOf;
  const value = variance.level.mean + standardDeviation(mean.level) ** 2;
  const error = Math.max(average(square.level)?.error ?? Infinity, boundedVariance(mean.level).error);
  const spread = widened(
    { value, error },
    Math.abs(square.change.mean) / 2 + varianceSlack(Math.sqrt(value), shift),
  );
  const centre = widened((isWeight ? average : expectationOf)(mean.level), slack);
  const [exists, shown] = isWeight ? [hasVariance, square.level] : [hasMean, mean.level];
  const unbounded = (isWeight ? spread : centre)?.error === Infinity && isDominated(shown, 1);
  return {
    mean:
      hasMean === "yes"
        ? centre
        : hasMean === "no" && !isWeight && mean.level.low >= 0
          ? { value: Infinity, error: 0 }
          : null,
    variance: hasVariance === "yes" ? spread : hasVariance === "no" ? { value: Infinity, error: 0 } : null,
    slack,
    trouble: exists === "yes" ? (unbounded ? "dominated" : undefined) : "power tail",
  };
}
