/** Estimates against time. */
import { dot } from "@observablehq/plot";
import type { EvolveResult, MethodName } from "../../index.ts";
import { spanOf } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { decibelsOf } from "../../result/text/decibels.ts";
import { counted } from "../../result/text/format.ts";
import type { Snapshot } from "../../result/types.ts";
import { type Axis, LEAST_SNAPSHOTS, stepAxis, valueAxis, weightAxis } from "../axis.ts";
import { compose, type Composition } from "../figure.ts";
import { bandLayer, finite, type Interval, withDeviation, withError } from "../layers/intervals.ts";
import { targetBands } from "../layers/landscape.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LOOKS } from "../theme.ts";
import { MOST_WEIGHTS, whichWeights } from "./states.ts";

const MOST_FORMULAS = 8;
/** Up to this many are marked, to show that the lines between them are not computed. */
const FEW_SNAPSHOTS = 15;

/** A line inside a band. */
interface Trend {
  method: MethodName;
  steps: number[];
  intervals: Interval[];
}

function trendsOf(part: EvolveResult, pick: (snapshot: Snapshot) => Interval): Trend[] {
  return backToFront(answersOf(part))
    .filter(({ answer }) => answer.snapshots.length >= LEAST_SNAPSHOTS)
    .map(({ method, answer: { snapshots } }) => ({
      method,
      steps: snapshots.map(({ step }) => step),
      intervals: snapshots.map(pick),
    }))
    .filter((trend) => middleOf(trend).some(Number.isFinite));
}

const middleOf = ({ intervals }: Trend) => intervals.map(([middle]) => middle);
const valuesOf = (trends: Trend[]) => trends.flatMap(({ intervals }) => intervals.flat());

function trendPanels(trends: Trend[], y: Axis, backdrop: Layer[] = []): Panel[] {
  if (trends.length === 0) return [];
  const bands = trends.map(({ method, steps, intervals }, k) => bandLayer(method, steps, intervals, k));
  const lines = trends.map((trend) => curveLayer(trend.method, pointsOf(trend.steps, middleOf(trend))));
  const dots = trends
    .filter(({ steps }) => steps.length <= FEW_SNAPSHOTS)
    .map((trend) => ({
      marks: dot(pointsOf(trend.steps, middleOf(trend)), { fill: LOOKS[trend.method].colour }),
    }));
  return [{ x: stepAxis(trends[0].steps), y, layers: [...backdrop, ...bands, ...lines, ...dots] }];
}

export function spreadFigure(part: EvolveResult): Composition[] {
  const { weights } = part.model;
  const hasQuantiles = answersOf(part).every(({ answer }) =>
    answer.snapshots.some(({ quantiles }) => quantiles[weights[0]]["0.1"]),
  );
  const panels = weights.slice(0, MOST_WEIGHTS).flatMap((weight) => {
    const trends = trendsOf(part, (state) => {
      const points = state.quantiles[weight];
      return hasQuantiles
        ? [finite(state.mean[weight]), finite(points["0.1"]), finite(points["0.9"])]
        : withDeviation(state, weight);
    });
    return trendPanels(trends, weightAxis(weight, valuesOf(trends)), targetBands(part.landscape, "y"));
  });
  const band = hasQuantiles ? "runs from the 10 % point to the 90 % point" : "is ± one standard deviation";
  const caption = `The line is the mean; the band ${band}.${whichWeights(weights)}`;
  return compose({ id: "evolve-spread", title: "Mean and spread over time", caption, panels });
}

/** On a log axis if they cover decades, or in decibels if the user asked. */
function powerPanels({ settings }: EvolveResult, label: string, linear: Trend[], pick = middleOf): Panel[] {
  if (!settings.decibels) return trendPanels(linear, valueAxis(label, linear.flatMap(pick)));
  const trends = linear.map((trend) => ({
    ...trend,
    intervals: trend.intervals.map(
      (interval) => interval.map((power) => (power > 0 ? decibelsOf(power) : NaN)) as Interval,
    ),
  }));
  return trendPanels(trends, { label: `${label}, dB`, span: spanOf(trends.flatMap(pick)) });
}

export function costFigure(part: EvolveResult): Composition[] {
  const trends = trendsOf(part, ({ cost }) => [
    finite(cost?.mean),
    finite(cost?.quantiles["0.1"]),
    finite(cost?.quantiles["0.9"]),
  ]);
  const sample = part.results.simulation?.effort.costWalkers;
  const band = sample
    ? ` The band runs from the 10 % point to the 90 % point of ${counted(sample, "simulated learner")}.`
    : "";
  return compose({
    id: "evolve-cost",
    title: "The learning curve",
    caption: `The line is the mean of the cost.${band}`,
    panels: powerPanels(part, "cost", trends, (trend) => valuesOf([trend])),
  });
}

export function expectationFigure(part: EvolveResult): Composition[] {
  const panels = part.settings.expect.slice(0, MOST_FORMULAS).flatMap((formula) => {
    const trends = trendsOf(part, ({ expect }) => withError(expect[formula]));
    return powerPanels(part, "mean over all learners", trends).map((panel) => ({ ...panel, title: formula }));
  });
  const caption = "The band is the error of the estimate, not the spread among learners.";
  return compose({ id: "evolve-expectations", title: "Expectations over time", caption, panels });
}
