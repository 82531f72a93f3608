/** Estimates and densities against time. */
import { dot, line, scale } from "@observablehq/plot";
import type { EvolveResult, MethodName } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, weightSpan } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import type { Snapshot, State } from "../../result/types.ts";
import { type Axis, LEAST_SNAPSHOTS, scaleOf, stepAxis, weightAxis, withMargin } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { heatLayer, HOW_TO_READ_SHADES, ranked } from "../layers/heat.ts";
import { bandLayer, finite, type Interval, withDeviation } from "../layers/intervals.ts";
import { targetBands } from "../layers/landscape.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { INK, LOOKS, PAPER } from "../theme.ts";
import type { Scale, Scales } from "../types.ts";
import { MOST_WEIGHTS, whichWeights } from "./densities.ts";
import type { StateResult } from "./weights.ts";

/** Up to this many are marked, to show that the lines between them are not computed. */
export const FEW_SNAPSHOTS = 15;
/** In a map of the density, fewer snapshots would show as stripes. */
const LEAST_COLUMNS = 12;
const CELLS = { across: 400, up: 160 };

/** A line inside a band. */
export interface Trend {
  method: MethodName;
  steps: number[];
  intervals: Interval[];
  /** Whether it is over the test rows. */
  isTest: boolean;
}

/** An equilibrium counts as a single step. */
export function trendsOf(part: StateResult, pick: (state: State) => Interval, isTest = false): Trend[] {
  return backToFront(answersOf(part))
    .map(({ method, answer }) => {
      const states = "snapshots" in answer ? answer.snapshots : [{ ...answer, step: Infinity }];
      return { method, steps: states.map(({ step }) => step), intervals: states.map(pick), isTest };
    })
    .filter((trend) => middleOf(trend).some(Number.isFinite));
}

export const middleOf = ({ intervals }: Trend) => intervals.map(([middle]) => middle);
const valuesOf = (trends: Trend[]) => trends.flatMap(({ intervals }) => intervals.flat());

/** Colours and dashes belong to the methods, so the test rows are told by rings. */
function testLayer(trend: Trend): Layer {
  const { colour, dash } = LOOKS[trend.method];
  const points = pointsOf(trend.steps, middleOf(trend));
  const every = Math.ceil(points.length / FEW_SNAPSHOTS);
  return {
    marks: [
      line(points, { stroke: colour, strokeWidth: 1, strokeDasharray: dash }),
      dot(
        points.filter((_, k) => k % every === 0),
        { r: 4, stroke: colour, fill: PAPER },
      ),
    ],
    key: { label: "test rows", colour: INK, shape: "ring" },
  };
}

/** With a margin where the steps are marked, so that the first and the last are not cut in half. */
export function timeAxisOf(steps: number[], xScale?: Scale): Axis {
  const x = stepAxis(steps, xScale);
  return steps.length > FEW_SNAPSHOTS ? x : withMargin(x);
}

/** For a caption. */
export function whichSteps(steps: number[]): string {
  return 1 < steps.length && steps.length <= FEW_SNAPSHOTS
    ? " Straight lines join the steps that were computed."
    : "";
}

export function trendPanels(trends: Trend[], y: Axis, xScale?: Scale, backdrop: Layer[] = []): Panel[] {
  if (trends.length === 0) return [];
  const bands = trends.map(({ method, steps, intervals }, k) => bandLayer(method, steps, intervals, k));
  const lines = trends.map((trend) =>
    trend.isTest ? testLayer(trend) : curveLayer(trend.method, pointsOf(trend.steps, middleOf(trend))),
  );
  const dots = trends
    .filter(({ steps, isTest }) => steps.length <= FEW_SNAPSHOTS && !isTest)
    .map((trend) => ({
      marks: dot(pointsOf(trend.steps, middleOf(trend)), { r: 3.5, fill: LOOKS[trend.method].colour }),
    }));
  const { steps } = trends.reduce((longest, trend) =>
    trend.steps.length > longest.steps.length ? trend : longest,
  );
  return [{ x: timeAxisOf(steps, xScale), y, layers: [...backdrop, ...bands, ...lines, ...dots] }];
}

export function spreadFigure(part: EvolveResult, { xScale, yScale }: Scales): Composition {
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
    }).filter(({ steps }) => steps.length >= LEAST_SNAPSHOTS);
    const y = weightAxis(weight, valuesOf(trends), yScale);
    return trendPanels(trends, y, xScale, targetBands(part.landscape, "y", y.span));
  });
  const band = hasQuantiles ? "runs from the 10 % point to the 90 % point" : "is ± one standard deviation";
  const caption = `The line is the mean; the band ${band}.${whichWeights(weights)}`;
  return { id: "evolve-spread", title: "Mean and spread over time", caption, panels };
}

/** For each column of the picture, the snapshot that is nearest on the axis. */
function shadesOf(snapshots: Snapshot[], weight: string, time: Axis, span: Span): Float64Array[] {
  const edges = evenly(...span, CELLS.up + 1);
  const across = scale({ x: { ...scaleOf(time), range: [0, CELLS.across] } });
  const places = snapshots.map(({ step }) => across.apply(step) as number);
  let nearest = 0;
  return Array.from({ length: CELLS.across }, (_, i) => {
    while ((places[nearest] + places[nearest + 1]) / 2 < i + 0.5) nearest += 1;
    const marginal = marginalOf(snapshots[nearest], weight);
    return marginal ? ranked([binned(marginal, edges)])[0] : new Float64Array(CELLS.up);
  });
}

/** One weight's density against time, when there are snapshots enough for a continuous picture. */
export function densityMapFigure(part: EvolveResult, { xScale }: Scales): Composition | undefined {
  const [weight, ...others] = part.model.weights;
  const answers = answersOf(part).filter(({ answer }) => answer.snapshots.length >= LEAST_COLUMNS);
  if (others.length > 0 || answers.length === 0) return undefined;
  const x = stepAxis(
    answers[0].answer.snapshots.map(({ step }) => step),
    xScale,
  );
  const states = answers.flatMap(({ answer }) => answer.snapshots);
  const y = { label: weight, span: weightSpan(states, weight) };
  const single = answers.filter(({ method }) => LOOKS[method].shape === "marker");
  const tracks = single.map(({ method, answer }) =>
    curveLayer(
      method,
      answer.snapshots.map(({ step, mean }) => [step, mean[weight]?.value ?? NaN]),
    ),
  );
  const panels = answers
    .filter((each) => !single.includes(each))
    .map(({ method, answer }) => ({
      title: method,
      x,
      y,
      layers: [
        ...targetBands(part.landscape, "y", y.span),
        heatLayer(method, shadesOf(answer.snapshots, weight, x, y.span)),
        ...tracks,
      ],
    }));
  const title = `The density of ${weight} over time`;
  return { id: "evolve-density-map", title, caption: HOW_TO_READ_SHADES, panels };
}
