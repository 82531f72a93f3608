/** The cost, and the means that the user asked for: against the step, or side by side if there is only one time. */
import { dot, rect, text } from "@observablehq/plot";
import { type Span, spanOf } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { decibelsOf } from "../../result/quantities.ts";
import { counted, formatNumber, formatWithin } from "../../result/text/format.ts";
import { type Axis, curveAxis, namedAxis, valueAt } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { finite, type Interval, whiskerLayer, withError } from "../layers/intervals.ts";
import type { Panel } from "../panel.ts";
import { LOOKS, PAPER } from "../theme.ts";
import type { Scales } from "../types.ts";
import { middleOf, type Trend, trendPanels, trendsOf, whichSteps } from "./trends.ts";
import { momentsOf, type StateResult } from "./weights.ts";

const MOST_FORMULAS = 8;
/** With more values side by side, there is no room to write them out. */
const MOST_WRITTEN = 3;
const MOST_DIGITS = 6;
/** Half of a column's width, and the room for the digits above it, against the axes. */
const COLUMN = { half: 0.3, above: 0.25 };

/** "at n = 100" or "at equilibrium", if the result is of one time. */
function soleTime(part: StateResult): string | undefined {
  const moments = momentsOf(part, 2);
  return moments.length === 1 ? `at ${moments[0].when ?? "equilibrium"}` : undefined;
}

const stepsOf = (part: StateResult) => (part.command === "evolve" ? (part.settings.at ?? []) : []);

/** Each method's value as a column, with its bar and its digits. `isError` says whether the bar is an error. */
function valuePanel(trends: Trend[], y: Axis, isError: boolean): Panel {
  const layers = trends.flatMap(({ method, intervals, isTest }, k) => {
    const [[value, low, high]] = intervals;
    const ring = isTest ? dot([[k, value]], { r: 4, stroke: LOOKS[method].colour, fill: PAPER }) : null;
    const error = high - value;
    const written =
      isError && error >= 0
        ? formatWithin({ value, error }, MOST_DIGITS).replace(" ±", "\n±")
        : formatNumber(value, 3);
    const digits = text([[k, Math.max(value, high || value, 0)]], {
      text: [written],
      lineAnchor: "bottom",
      dy: -7,
    });
    const corners = { x1: k - COLUMN.half, x2: k + COLUMN.half, y1: 0, y2: value };
    const column = rect([0], { ...corners, fill: LOOKS[method].colour, fillOpacity: 0.2 });
    const { marks } = whiskerLayer(method, [k], [[value, low, high]]);
    return { marks: [column, marks, ring, trends.length <= MOST_WRITTEN ? digits : null] };
  });
  const names = trends.map(({ method, isTest }) => (isTest ? "test rows" : method));
  // From 0, or a bar of any length would fill the panel.
  const whole = y.log ? y : { ...y, span: spanOf([0, ...y.span], 0) };
  const span: Span = [whole.span[0], valueAt(whole, 1 + COLUMN.above)];
  return { x: namedAxis(names), y: { ...y, span }, layers };
}

/** On a log axis if they cover decades, or in decibels if the user asked. */
function powerPanels(
  part: StateResult,
  label: string,
  linear: Trend[],
  { xScale, yScale }: Scales,
  isError = false,
): Panel[] {
  const { decibels } = part.settings;
  const inUnits = (interval: Interval) =>
    decibels ? (interval.map((power) => (power > 0 ? decibelsOf(power) : NaN)) as Interval) : interval;
  const trends = linear.map((trend) => ({ ...trend, intervals: trend.intervals.map(inUnits) }));
  const curves = trends.map(middleOf);
  const bands = trends.flatMap(({ intervals }) => [1, 2].map((end) => intervals.map((each) => each[end])));
  const y = decibels
    ? curveAxis(`${label}, dB`, curves, bands, "linear")
    : curveAxis(label, curves, bands, yScale);
  if (!soleTime(part) || trends.length === 0) return trendPanels(trends, y, xScale);
  return [valuePanel(trends, y, isError && !decibels)];
}

export function costFigure(part: StateResult, scales: Scales): Composition {
  const trends = trendsOf(part, ({ cost }) => [
    finite(cost?.mean),
    finite(cost?.quantiles["0.1"]),
    finite(cost?.quantiles["0.9"]),
  ]);
  const tested = trendsOf(part, ({ cost }) => [finite(cost?.test), NaN, NaN], true);
  const when = soleTime(part);
  const [mean, spread] = when ? ["column", "bar"] : ["line", "band"];
  const rings = tested.length > 0 ? " Rings mark that over the test rows." : "";
  const sample = part.results.simulation?.effort.costWalkers;
  const band = sample
    ? ` The ${spread} runs from the 10 % point to the 90 % point of ${counted(sample, "simulated learner")}.`
    : "";
  return {
    id: `${part.command}-cost`,
    title: when ? `The cost ${when}` : "The learning curve",
    caption: `The ${mean} is the mean of the cost.${rings}${band}${whichSteps(stepsOf(part))}`,
    panels: powerPanels(part, "cost", [...trends, ...tested], scales),
    small: when !== undefined,
  };
}

const bare = (formula: string) => formula.replace(/\s/g, "");

/** Whether every method has it. */
export function hasCost(part: StateResult): boolean {
  return trendsOf(part, ({ cost }) => [finite(cost?.mean), NaN, NaN]).length === answersOf(part).length;
}

export function expectationFigure(part: StateResult, scales: Scales): Composition {
  const all = part.settings.expect;
  const testOf = (formula: string) => all.find((other) => bare(other) === `test(${bare(formula)})`);
  const paired = new Set(all.map(testOf));
  const formulas = all.filter((formula) => !paired.has(formula));
  const panels = formulas.slice(0, MOST_FORMULAS).flatMap((formula) => {
    const shown = [formula, testOf(formula)].filter((own) => own !== undefined);
    const trends = shown.flatMap((own) =>
      trendsOf(part, ({ expect }) => withError(expect[own]), own !== formula),
    );
    return powerPanels(part, "mean over all learners", trends, scales, true).map((panel) => ({
      ...panel,
      title: shown.join(" and "),
    }));
  });
  const when = soleTime(part);
  const omitted =
    formulas.length > MOST_FORMULAS ? ` The first ${MOST_FORMULAS} of ${formulas.length} are shown.` : "";
  return {
    id: `${part.command}-expectations`,
    title: `Expectations ${when ?? "over time"}`,
    caption: `The ${when ? "bar" : "band"} is the error of the estimate, not the spread among learners.${omitted}${whichSteps(stepsOf(part))}`,
    panels,
    small: when !== undefined,
  };
}

/** Whether the cost's own figure shows all that was asked for. */
export function asksOnlyCost(part: StateResult): boolean {
  const isShown = (formula: string) =>
    bare(formula) === "cost" || (bare(formula) === "test(cost)" && part.command === "evolve");
  return hasCost(part) && part.settings.expect.every(isShown);
}
