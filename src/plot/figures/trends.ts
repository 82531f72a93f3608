/** Estimates against time. */
import { areaY, dot } from "@observablehq/plot";
import type { EvolveResult, MethodName } from "../../index.ts";

import { answersOf } from "../../result/parts.ts";
import type { Known, Snapshot } from "../../result/types.ts";
import { type Axis, stepAxis, valueAxis, weightAxis } from "../axis.ts";
import { compose, type Figure } from "../figure.ts";
import { targetBands } from "../layers/landscape.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LOOKS } from "../theme.ts";
import { MOST_WEIGHTS, whichWeights } from "./states.ts";

/** Fewer make no curve. */
const LEAST_SNAPSHOTS = 4;
const MOST_FORMULAS = 8;
/** Up to this many are marked, to show that the lines between them are not computed. */
const FEW_SNAPSHOTS = 15;

/** A line inside a band. NaN leaves a gap. */
interface Trend {
  method: MethodName;
  steps: number[];
  middle: number[];
  low: number[];
  high: number[];
}

const finite = (estimate: Known, errors = 0) => {
  const value = estimate ? estimate.value + (errors && errors * estimate.error) : NaN;
  return Number.isFinite(value) ? value : NaN;
};

function trendsOf(
  part: EvolveResult,
  pick: (snapshot: Snapshot) => [middle: number, low: number, high: number],
): Trend[] {
  return backToFront(answersOf(part))
    .filter(({ answer }) => answer.snapshots.length >= LEAST_SNAPSHOTS)
    .map(({ method, answer: { snapshots } }) => {
      const [middle, low, high] = [0, 1, 2].map((k) => snapshots.map((snapshot) => pick(snapshot)[k]));
      return { method, steps: snapshots.map(({ step }) => step), middle, low, high };
    });
}

/** Only the hindmost band is filled: two tints would mix to a colour of neither method. */
function bandLayer({ method, steps, low, high }: Trend, depth: number): Layer {
  const { colour, shape } = LOOKS[method];
  const edge = shape === "line" && { stroke: colour, strokeWidth: 0.7 };
  const look = { fillOpacity: depth === 0 ? 0.2 : 0, ...edge };
  return { marks: areaY(steps, { x: steps, y1: low, y2: high, fill: colour, ...look }) };
}

function trendPanels(trends: Trend[], y: Axis, backdrop: Layer[] = []): Panel[] {
  if (!trends.some(({ middle }) => middle.some(Number.isFinite))) return [];
  const lines = trends.map(({ method, steps, middle }) => curveLayer(method, pointsOf(steps, middle)));
  const dots = trends
    .filter(({ steps }) => steps.length <= FEW_SNAPSHOTS)
    .map(({ method, steps, middle }) => ({
      marks: dot(pointsOf(steps, middle), { fill: LOOKS[method].colour }),
    }));
  return [
    { x: stepAxis(trends[0].steps), y, layers: [...backdrop, ...trends.map(bandLayer), ...lines, ...dots] },
  ];
}

export function spreadFigure(part: EvolveResult): Figure[] {
  const { weights } = part.model;
  const panels = weights.slice(0, MOST_WEIGHTS).flatMap((weight) => {
    const trends = trendsOf(part, ({ mean, quantiles: { [weight]: points } }) => [
      finite(mean[weight]),
      finite(points["0.1"]),
      finite(points["0.9"]),
    ]);
    const y = weightAxis(
      weight,
      trends.flatMap(({ middle, low, high }) => [...middle, ...low, ...high]),
    );
    return trendPanels(trends, y, targetBands(part.landscape, "y"));
  });
  const caption = `The line is the mean; the band runs from the 10 % point to the 90 % point.${whichWeights(weights)}`;
  return compose({ id: "evolve-spread", title: "Mean and spread over time", caption, panels });
}

export function expectationFigure(part: EvolveResult): Figure[] {
  const panels = part.settings.expect.slice(0, MOST_FORMULAS).flatMap((formula) => {
    const trends = trendsOf(part, ({ expect: { [formula]: estimate } }) => [
      finite(estimate),
      finite(estimate, -1),
      finite(estimate, 1),
    ]);
    const y = valueAxis(
      "mean over all learners",
      trends.flatMap(({ middle }) => middle),
    );
    return trendPanels(trends, y).map((panel) => ({ ...panel, title: formula }));
  });
  const caption = "The band is the error of the estimate, not the spread among learners.";
  return compose({ id: "evolve-expectations", title: "Expectations over time", caption, panels });
}
