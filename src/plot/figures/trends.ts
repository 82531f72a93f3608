/** Estimates and densities against time. */
import { dot, line, scale } from "@observablehq/plot";
import type { EvolveResult, MethodName } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, spanOf, weightSpan } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { decibelsOf } from "../../result/quantities.ts";
import { counted } from "../../result/text/format.ts";
import type { Snapshot } from "../../result/types.ts";
import { type Axis, LEAST_SNAPSHOTS, scaleOf, stepAxis, valueAxis, weightAxis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { heatLayer, HOW_TO_READ_SHADES, ranked } from "../layers/heat.ts";
import { bandLayer, finite, type Interval, withDeviation, withError } from "../layers/intervals.ts";
import { targetBands } from "../layers/landscape.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { INK, LOOKS, PAPER } from "../theme.ts";
import { MOST_WEIGHTS, whichWeights } from "./densities.ts";

const MOST_FORMULAS = 8;
/** Up to this many are marked, to show that the lines between them are not computed. */
const FEW_SNAPSHOTS = 15;
/** In a map of the density, fewer snapshots would show as stripes. */
const LEAST_COLUMNS = 12;
const CELLS = { across: 400, up: 160 };

/** A line inside a band. */
interface Trend {
  method: MethodName;
  steps: number[];
  intervals: Interval[];
  /** Whether it is over the test rows. */
  isTest: boolean;
}

function trendsOf(part: EvolveResult, pick: (snapshot: Snapshot) => Interval, isTest = false): Trend[] {
  return backToFront(answersOf(part))
    .filter(({ answer }) => answer.snapshots.length >= LEAST_SNAPSHOTS)
    .map(({ method, answer: { snapshots } }) => ({
      method,
      steps: snapshots.map(({ step }) => step),
      intervals: snapshots.map(pick),
      isTest,
    }))
    .filter((trend) => middleOf(trend).some(Number.isFinite));
}

const middleOf = ({ intervals }: Trend) => intervals.map(([middle]) => middle);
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

function trendPanels(trends: Trend[], y: Axis, backdrop: Layer[] = []): Panel[] {
  if (trends.length === 0) return [];
  const bands = trends.map(({ method, steps, intervals }, k) => bandLayer(method, steps, intervals, k));
  const lines = trends.map((trend) =>
    trend.isTest ? testLayer(trend) : curveLayer(trend.method, pointsOf(trend.steps, middleOf(trend))),
  );
  const dots = trends
    .filter(({ steps, isTest }) => steps.length <= FEW_SNAPSHOTS && !isTest)
    .map((trend) => ({
      marks: dot(pointsOf(trend.steps, middleOf(trend)), { fill: LOOKS[trend.method].colour }),
    }));
  return [{ x: stepAxis(trends[0].steps), y, layers: [...backdrop, ...bands, ...lines, ...dots] }];
}

export function spreadFigure(part: EvolveResult): Composition {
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
  return { id: "evolve-spread", title: "Mean and spread over time", caption, panels };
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

export function costFigure(part: EvolveResult): Composition {
  const trends = trendsOf(part, ({ cost }) => [
    finite(cost?.mean),
    finite(cost?.quantiles["0.1"]),
    finite(cost?.quantiles["0.9"]),
  ]);
  const tested = trendsOf(part, ({ cost }) => [finite(cost?.test), NaN, NaN], true);
  const rings = tested.length > 0 ? " The one with rings is that over the test rows." : "";
  const sample = part.results.simulation?.effort.costWalkers;
  const band = sample
    ? ` The band runs from the 10 % point to the 90 % point of ${counted(sample, "simulated learner")}.`
    : "";
  return {
    id: "evolve-cost",
    title: "The learning curve",
    caption: `The line is the mean of the cost.${rings}${band}`,
    panels: powerPanels(part, "cost", [...trends, ...tested], (trend) => valuesOf([trend])),
  };
}

export function expectationFigure(part: EvolveResult): Composition {
  const all = part.settings.expect;
  const bare = (formula: string) => formula.replace(/\s/g, "");
  const testOf = (formula: string) => all.find((other) => bare(other) === `test(${bare(formula)})`);
  const paired = new Set(all.map(testOf));
  const panels = all
    .filter((formula) => !paired.has(formula))
    .slice(0, MOST_FORMULAS)
    .flatMap((formula) => {
      const shown = [formula, testOf(formula)].filter((own) => own !== undefined);
      const trends = shown.flatMap((own) =>
        trendsOf(part, ({ expect }) => withError(expect[own]), own !== formula),
      );
      return powerPanels(part, "mean over all learners", trends).map((panel) => ({
        ...panel,
        title: shown.join(" and "),
      }));
    });
  const caption = "The band is the error of the estimate, not the spread among learners.";
  return { id: "evolve-expectations", title: "Expectations over time", caption, panels };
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
export function densityMapFigure(part: EvolveResult): Composition | undefined {
  const [weight, ...others] = part.model.weights;
  const answers = answersOf(part).filter(({ answer }) => answer.snapshots.length >= LEAST_COLUMNS);
  if (others.length > 0 || answers.length === 0) return undefined;
  const x = stepAxis(answers[0].answer.snapshots.map(({ step }) => step));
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
        ...targetBands(part.landscape, "y"),
        heatLayer(method, shadesOf(answer.snapshots, weight, x, y.span)),
        ...tracks,
      ],
    }));
  const title = `The density of ${weight} over time`;
  return { id: "evolve-density-map", title, caption: HOW_TO_READ_SHADES, panels };
}
