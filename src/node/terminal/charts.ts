/** Small plots in block characters, each of the first method that has a distribution to show. */
import type { EquilibriumResult, EvolveResult, MethodName, PassageResult } from "../../index.ts";
import { brokenLine, evenly, largestMagnitude, runningTotal } from "../../numerics/arrays.ts";
import { LEAST_SNAPSHOTS, pastLowStart, scaleFor, stepAxis } from "../../plot/axis.ts";
import { LOOKS } from "../../plot/theme.ts";
import {
  anyArrive,
  arrivalsBetween,
  binned,
  extentOf,
  marginalOf,
  type Span,
  spanOf,
  timeAxis,
  timeEdges,
  weightSpan,
} from "../../result/binning.ts";
import { isPoint, isSingular } from "../../result/equilibrium.ts";
import { answersOf, type Part, spreadOver } from "../../result/parts.ts";
import { decibelsOf } from "../../result/quantities.ts";
import { formatCount, formatNumber, oneLine } from "../../result/text/format.ts";
import { FEW_WEIGHTS, type Known, type Maps, type State } from "../../result/types.ts";
import type { Style } from "./style.ts";
import { widest } from "./tables.ts";

const BLOCKS = " ▁▂▃▄▅▆▇█";
const EIGHTHS = BLOCKS.length - 1;
/** A bin under this share of the highest is left blank; any other shows, however low. */
const VISIBLE = 0.01;
const TALL = 4;
const MOST = { columns: 64, steps: 6, weights: 2, formulas: 2 };
const LONGEST_FORMULA = 24;
/** Columns from one tick to the next, at least. */
const SPACING = 9;

interface Chart {
  title: string;
  method: MethodName;
  /** Each is scaled to its own peak. */
  strips: { label: string; bins: Float64Array }[];
  span: Span;
  log?: boolean;
}

/** Upright bars, `height` lines tall, from the top line down. */
function bars(bins: Float64Array, height: number): string[] {
  const peak = largestMagnitude(bins);
  const levels = Array.from(bins, (bin) =>
    bin > VISIBLE * peak ? Math.max(1, Math.round((bin / peak) * height * EIGHTHS)) : 0,
  );
  return Array.from({ length: height }, (_, line) => {
    const floor = (height - 1 - line) * EIGHTHS;
    return levels.map((level) => BLOCKS[Math.min(EIGHTHS, Math.max(0, level - floor))]).join("");
  });
}

function draw({ title, method, strips, span, log = false }: Chart, style: Style): string[] {
  const margin = widest(strips.map(({ label }) => label));
  const line = (label: string, text: string) => (margin > 0 ? `${label.padStart(margin)}  ${text}` : text);
  const body = strips.flatMap(({ label, bins }) =>
    bars(bins, strips.length > 1 ? 1 : TALL).map((text, i) =>
      line(i === 0 ? label : "", style.paint(LOOKS[method].terminal, text.trimEnd())),
    ),
  );
  const axis = axisLines(span, strips[0].bins.length, log).map((text) => line("", style.paint("dim", text)));
  return [style.paint("dim", `${oneLine(title, style.width - 20)}, by ${method}`), ...body, ...axis];
}

function weightCharts(
  part: Part,
  method: MethodName,
  states: { label: string; state: State }[],
  columns: number,
): Chart[] {
  const all = states.map(({ state }) => state);
  return part.model.weights.slice(0, MOST.weights).flatMap((weight) => {
    const span = weightSpan(all, weight);
    const strips = states.flatMap(({ label, state }) => {
      const marginal = marginalOf(state, weight);
      return marginal ? [{ label, bins: binned(marginal, evenly(...span, columns + 1)) }] : [];
    });
    return strips.length > 0 ? [{ title: `distribution of ${weight}`, method, strips, span }] : [];
  });
}

/** A mean against the step. The bars run from its least value to its greatest, on the scale that its figure has. */
function curveCharts(
  { settings }: Part,
  method: MethodName,
  subject: string,
  course: [step: number, mean: number | undefined][],
  columns: number,
): Chart[] {
  const known = course.filter(([, mean = NaN]) => Number.isFinite(mean) && (!settings.decibels || mean > 0));
  if (known.length < LEAST_SNAPSHOTS) return [];
  const [steps, means] = [known.map(([step]) => step), known.map(([, mean]) => mean!)];
  const isLog = settings.decibels || scaleFor(pastLowStart(means)) === "log";
  const heights = isLog ? means.map(decibelsOf) : means;
  const shown = settings.decibels ? heights : isLog ? pastLowStart(means) : means;
  const [floor] = spanOf(heights.slice(-shown.length));
  const { span: whole, log } = stepAxis(steps);
  const [first, last] = whole;
  const span: Span = [log ? Math.max(1, first) : first, last];
  const places = log
    ? evenly(Math.log(span[0]), Math.log(last), columns).map(Math.exp)
    : evenly(...span, columns);
  const unit = settings.decibels ? " dB" : isLog ? ", log scale" : "";
  const ends = extentOf(shown).map((end) => formatNumber(end, 3));
  const bins = places.map((n) => Math.max(0, brokenLine(steps, heights, n) - floor) || 0);
  const title = `${subject} against the step (${ends.join(" to ")}${unit})`;
  return [{ title, method, strips: [{ label: "", bins }], span, log }];
}

/** What was asked for leads. Beside such curves, one or two of many weights would add nothing. */
function evolveCharts(part: EvolveResult, columns: number): Chart[][] {
  return answersOf(part).map(({ method, answer: { snapshots } }) => {
    const curve = (subject: string, pick: (state: State) => Known | undefined) =>
      curveCharts(
        part,
        method,
        subject,
        snapshots.map((state) => [state.step, pick(state)?.value]),
        columns,
      );
    const asked = part.settings.expect.slice(0, MOST.formulas);
    const curves = [
      ...asked.flatMap((formula) =>
        curve(`mean of ${oneLine(formula, LONGEST_FORMULA)}`, ({ expect }) => expect[formula]),
      ),
      ...(asked.includes("cost") ? [] : curve("mean cost", ({ cost }) => cost?.mean)),
    ];
    if (curves.length > 0 && part.model.weights.length > FEW_WEIGHTS) return curves;
    const states = spreadOver(snapshots, MOST.steps).map((state) => ({
      label: `n = ${formatCount(state.step)}`,
      state,
    }));
    return [...curves, ...weightCharts(part, method, states, columns)];
  });
}

function accumulated(chart: Chart): Chart {
  return {
    ...chart,
    title: chart.title.replace("distribution", "distribution function"),
    strips: chart.strips.map(({ label, bins }) => ({ label, bins: runningTotal(bins) })),
  };
}

function equilibriumCharts(part: EquilibriumResult, columns: number): Chart[][] {
  if (isPoint(part)) return [];
  return answersOf(part).map(({ method, answer }) => {
    const charts = weightCharts(part, method, [{ label: "", state: answer }], columns);
    return isSingular(part) ? charts.map(accumulated) : charts;
  });
}

function mapCharts(
  { model }: Part,
  method: MethodName,
  { axes: [starts], mean, targets }: Maps,
  columns: number,
): Chart[] {
  const span = spanOf(starts, 0);
  const chart = (subject: string, values: Float64Array): Chart => ({
    title: `${subject} (0 to ${formatNumber(largestMagnitude(values), 3)}) against the start of ${model.weights[0]}`,
    method,
    strips: [{ label: "", bins: evenly(...span, columns).map((x) => brokenLine(starts, values, x)) }],
    span,
  });
  const times = mean.values.map((steps) => (steps < Infinity ? steps : 0));
  const [first, ...others] = Object.entries(targets);
  const chances = others.length > 0 ? [chart(`P(${first[0]} first)`, first[1].values)] : [];
  return [chart("mean of T", times), ...chances];
}

function passageCharts(part: PassageResult, columns: number): Chart[][] {
  return answersOf(part).map(({ method, answer: { curve, maps } }) => {
    const mapped = maps?.axes.length === 1 ? mapCharts(part, method, maps, columns) : [];
    if (!curve || !anyArrive(curve)) return mapped;
    const axis = timeAxis([curve]);
    const edges = timeEdges(axis, columns);
    const span: Span = axis.log ? axis.span : [edges[0] + 0.5, edges[edges.length - 1] + 0.5];
    const strips = [{ label: "", bins: arrivalsBetween(curve, edges) }];
    return [{ title: "distribution of T", method, strips, span, log: axis.log }, ...mapped];
  });
}

function chartsByMethod(part: Part, columns: number): Chart[][] {
  if (part.command === "evolve") return evolveCharts(part, columns);
  return part.command === "passage" ? passageCharts(part, columns) : equilibriumCharts(part, columns);
}

/** The lines of each chart. */
export function chartsOf(part: Part, style: Style): string[][] {
  const columns = Math.min(MOST.columns, style.width - 18);
  const charts = chartsByMethod(part, columns).find((found) => found.length > 0) ?? [];
  return charts.map((chart) => draw(chart, style));
}

/** At most `count` multiples of 1, 2 or 5 times a power of ten. */
function roundValues([low, high]: Span, count: number, least = 0): number[] {
  const rough = Math.max(least, (high - low) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const stride = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / stride);
  return Array.from({ length: Math.floor(high / stride) - first + 1 }, (_, k) => (first + k) * stride);
}

/** A rule of `columns` characters with ticks at round values, and their labels below it. */
function axisLines(span: Span, columns: number, log: boolean): string[] {
  const [low, high] = log ? span.map(Math.log10) : span;
  const rule = Array.from({ length: columns }, () => "─");
  let labels = "";
  for (const tick of roundValues([low, high], Math.max(2, columns / SPACING), log ? 1 : 0)) {
    const column = Math.min(columns - 1, Math.floor(((tick - low) / (high - low)) * columns));
    const label = formatNumber(log ? 10 ** tick : tick, 12);
    const start = Math.max(0, column - Math.floor((label.length - 1) / 2));
    if (labels !== "" && start <= labels.length) continue;
    rule[column] = "┬";
    labels = labels.padEnd(start) + label;
  }
  return [rule.join(""), labels];
}
