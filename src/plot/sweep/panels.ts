/** A sweep's panels: a measure as curves with error bars against one setting, or as a cell for each point over two. */
import { dot, rect, rectX, ruleX } from "@observablehq/plot";
import { countUpTo, evenly } from "../../numerics/arrays.ts";
import { spanOf } from "../../result/binning.ts";
import type { Measure } from "../../result/measures.ts";
import { type Barrier, placeOf, type Slice, statusOf, type SweepPoint } from "../../result/sweep.ts";
import { formatEstimate, formatNumber } from "../../result/text/format.ts";
import { isClear } from "../../result/text/sweep-summary.ts";
import type { MethodName } from "../../result/types.ts";
import { type Axis, axisOver, scaleFor } from "../axis.ts";
import { type Band, colourBands } from "../layers/field.ts";
import { finite } from "../layers/intervals.ts";
import { backToFront, curveLayer, lineLayer, type Point, pointsOf } from "../layers/series.ts";
import type { Key } from "../legend.ts";
import type { Layer, Panel } from "../panel.ts";
import { FILL_OPACITY, INK, LINE_WIDTH, LOOKS } from "../theme.ts";
import type { Scale } from "../types.ts";
import type { Setting } from "./settings.ts";

/** These are of all learners, and mean as much where some run off. */
const SHARES: readonly Measure["kind"][] = ["arrives", "within", "target", "diverged"];
/** Up to this many points are marked. */
const FEW_POINTS = 60;
const BAND_OPACITY = 0.2;
/** An axis covers at least this share of its values' size, so that its ticks stay short. */
const LEAST_SPAN = 0.01;
/** In pixels. Each method has a row of its own at the top for its infinite values. */
const RING = { radius: 4, row: 10 };
const FIT_POINTS = 40;
const BANDS = 12;
/** Positive values that cover this factor are shaded by their logarithms. */
const LOG_RATIO = 8;

/** How a point is marked that has no place on an axis or a ramp, or whose number is of the survivors alone. */
const GAPS = {
  diverges: { label: "diverges", colour: "#c0392b", shape: "area" },
  infinite: { label: "infinite", colour: "#9467bd", shape: "area" },
  failed: { label: "failed", colour: "#4a525e", shape: "area" },
  unknown: { label: "cannot tell", colour: "#c9ced6", shape: "area" },
} as const satisfies Record<string, Key>;

type Gap = keyof typeof GAPS;

function gapOf({ kind, estimates }: Measure, point: SweepPoint, method: MethodName): Gap | undefined {
  const [status, estimate] = [statusOf(point, method), estimates.get(method)?.get(point)];
  if (estimate && SHARES.includes(kind)) return undefined;
  if (status !== "ok") return status;
  return !estimate ? "unknown" : Number.isFinite(estimate.value) ? undefined : "infinite";
}

/** An estimate at each of `points`, in their order, with the place on the x axis that `across` gives. */
function estimateLayers(
  { estimates }: Measure,
  points: SweepPoint[],
  across: (point: SweepPoint) => number,
  y: Axis,
): Layer[] {
  const sorted = points.toSorted((a, b) => across(a) - across(b));
  const x = sorted.map(across);
  const [floor, ceiling] = y.span;
  const shown = (height: number) => Math.min(ceiling, Math.max(floor, height));
  return backToFront(Array.from(estimates, ([method, byPoint]) => ({ method, byPoint }))).flatMap(
    ({ method, byPoint }, row) => {
      const known = sorted.map((point) => byPoint.get(point) ?? null);
      const heights = known.map((estimate) => finite(estimate)).map((h) => (shown(h) === h ? h : NaN));
      const [y1, y2] = [-1, 1].map((side) =>
        heights.map((h, i) => shown(h + side * (known[i]?.error ?? NaN))),
      );
      const { colour, shape } = LOOKS[method];
      const r = shape === "histogram" ? 4 : 2.5;
      const bars = ruleX(x, { x, y1, y2, stroke: colour, strokeWidth: LINE_WIDTH });
      const dots = x.length <= FEW_POINTS ? dot(x, { x, y: heights, r, fill: colour }) : null;
      const infinite = x.filter((_, i) => known[i]?.value === Infinity);
      return [
        curveLayer(method, pointsOf(x, heights)),
        { marks: [bars, dots] },
        ...infinityLayers(method, infinite, row),
      ];
    },
  );
}

function infinityLayers(method: MethodName, x: number[], row: number): Layer[] {
  if (x.length === 0) return [];
  const { colour } = LOOKS[method];
  const dy = (row + 1) * RING.row;
  return [
    {
      marks: dot(x, { x, frameAnchor: "top", dy, r: RING.radius, stroke: colour, strokeWidth: 1.5 }),
      key: { label: `infinite by ${method}`, colour, shape: "ring" },
    },
  ];
}

/** It holds the values, and the error bars unless they would dwarf them; those of divergent points only if it has no others. */
function measureAxis(measure: Measure, points: SweepPoint[], scale?: Scale): Axis {
  const { label, estimates } = measure;
  const all = [...estimates].flatMap(([method, byPoint]) =>
    points.flatMap((point) => {
      const estimate = byPoint.get(point);
      return estimate ? [{ ...estimate, gap: gapOf(measure, point, method) }] : [];
    }),
  );
  const shown = all.some(({ gap }) => !gap) ? all.filter(({ gap }) => !gap) : all;
  const values = shown.map(({ value }) => value);
  const [low, high] = spanOf(values, 0);
  const bars = shown.flatMap(({ value, error }) =>
    error <= 2 * (high - low) ? [value - error, value + error] : [],
  );
  const least = [1 - LEAST_SPAN / 2, 1 + LEAST_SPAN / 2].map((factor) => factor * (low / 2 + high / 2));
  return axisOver(label, values, scale ?? scaleFor(values), spanOf([low, high, ...bars, ...least]));
}

function bandLayers(setting: Setting, points: SweepPoint[], methods: MethodName[]): Layer[] {
  return (["diverges", "failed"] as const).flatMap((status) => {
    const cells = points
      .filter((point) => methods.some((method) => statusOf(point, method) === status))
      .map((point) => setting.cellOf(point));
    const marks = rectX(cells, {
      x1: "0",
      x2: "1",
      fill: GAPS[status].colour,
      fillOpacity: BAND_OPACITY,
      shapeRendering: "crispEdges",
    });
    return cells.length > 0 ? [{ marks, key: GAPS[status] }] : [];
  });
}

export function curvePanel(
  measure: Measure,
  setting: Setting,
  points: SweepPoint[],
  methods: MethodName[],
  yScale?: Scale,
): Panel {
  const y = measureAxis(measure, points, yScale);
  const curves = estimateLayers(measure, points, ({ settings }) => settings[setting.name], y);
  return { x: setting.axis, y, layers: [...bandLayers(setting, points, methods), ...curves] };
}

const inverseRate = ({ settings }: SweepPoint) => 1 / settings.rate;

/** The mean passage time on a log axis against 1 / rate, with the first method's fit of Kramers' law. */
export function arrheniusPanel(
  mean: Measure,
  { settings, points: all }: Slice,
  barriers: Barrier[],
): Panel[] {
  const timesAt = (point: SweepPoint) =>
    [...mean.estimates.values()].flatMap((byPoint) => byPoint.get(point)?.value ?? []);
  const points = all.filter((point) => timesAt(point).some((time) => time > 0 && time < Infinity));
  if (points.length === 0) return [];
  const times = points.flatMap(timesAt).filter((time) => time > 0);
  const y = axisOver(mean.label, times, "log");
  const x: Axis = { label: "1 / rate", span: spanOf(points.map(inverseRate)) };
  const layers = estimateLayers(mean, points, inverseRate, y);
  const fit = barriers.find(
    (each) => isClear(each) && JSON.stringify(each.settings) === JSON.stringify(settings),
  );
  if (!fit) return [{ title: placeOf(settings), x, y, layers }];
  const law = Array.from(evenly(...spanOf(points.map(inverseRate), 0), FIT_POINTS), (u): Point => [
    u,
    fit.prefactor * u * Math.exp(fit.barrier.value * u),
  ]);
  const key = { label: `(A / rate) exp(B / rate), fitted to ${fit.method}`, colour: INK, dash: "1.5 4" };
  const remark = `B = ${formatEstimate(fit.barrier)}`;
  return [{ title: placeOf(settings), remark, x, y, layers: [...layers, lineLayer(law, key)] }];
}

/** Short enough to fit on a shade of the legend. */
const labelOf = (x: number, digits: number) =>
  Math.abs(x) >= 1e4 || (x !== 0 && Math.abs(x) < 0.01)
    ? x.toExponential(digits - 1).replace("+", "")
    : formatNumber(x, digits);

/** Even steps through the values that are shown, for all of a figure's panels. Each starts at its label. */
export function bandsOf(measure: Measure): Band[] {
  const values = [...measure.estimates].flatMap(([method, byPoint]) =>
    [...byPoint].flatMap(([point, estimate]) => (gapOf(measure, point, method) ? [] : [estimate.value])),
  );
  const [low, high] = spanOf(values, 0);
  const log = low > 0 && high >= LOG_RATIO * low;
  const edges = log
    ? evenly(Math.log(low), Math.log(high), BANDS + 1).map(Math.exp)
    : evenly(low, high, BANDS + 1);
  const starts = Array.from(edges.subarray(0, BANDS));
  const digits = [2, 3, 4].find((each) => new Set(starts.map((x) => labelOf(x, each))).size === BANDS) ?? 4;
  const labels = starts.map((x) => labelOf(Math.abs(x) < 1e-9 * (high - low) && !log ? 0 : x, digits));
  return colourBands("ylgnbu", [0.05, 0.95], labels.map(Number), labels);
}

export function heatPanel(
  measure: Measure,
  bands: Band[],
  [across, up]: Setting[],
  points: SweepPoint[],
  method: MethodName,
): Panel {
  const starts = bands.map(({ from }) => from);
  const cells = points.map((point) => {
    const estimate = measure.estimates.get(method)?.get(point);
    const [[x1, x2], [y1, y2]] = [across.cellOf(point), up.cellOf(point)];
    const { colour } = bands[Math.max(0, countUpTo(starts, estimate?.value ?? 0) - 1)];
    return { x1, x2, y1, y2, colour, gap: gapOf(measure, point, method) };
  });
  const corners = { x1: "x1", x2: "x2", y1: "y1", y2: "y2", shapeRendering: "crispEdges" };
  const shaded: Layer = {
    marks: rect(
      cells.filter(({ gap }) => !gap),
      { ...corners, fill: { value: "colour", scale: null } },
    ),
    key: { label: "or more", shades: bands },
  };
  const gaps = (Object.keys(GAPS) as Gap[]).flatMap((kind) => {
    const own = cells.filter(({ gap }) => gap === kind);
    const marks = rect(own, { ...corners, fill: GAPS[kind].colour, fillOpacity: FILL_OPACITY });
    return own.length > 0 ? [{ marks, key: GAPS[kind] }] : [];
  });
  return { x: across.axis, y: up.axis, layers: [shaded, ...gaps] };
}
