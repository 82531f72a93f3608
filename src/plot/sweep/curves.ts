/** Measures against one setting: a curve with error bars for each method. */
import { dot, rectX, ruleX } from "@observablehq/plot";
import { spanOf } from "../../result/binning.ts";
import type { Measure } from "../../result/measures.ts";
import { statusOf } from "../../result/parts.ts";
import type { SweepPoint } from "../../result/sweep.ts";
import type { MethodName } from "../../result/types.ts";
import { type Axis, valueAxis } from "../axis.ts";
import { finite } from "../layers/intervals.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LINE_WIDTH, LOOKS } from "../theme.ts";
import { gapOf, GAPS } from "./gaps.ts";
import type { Setting } from "./settings.ts";

/** Up to this many points are marked. */
const FEW_POINTS = 60;
const BAND_OPACITY = 0.2;
/** An axis covers at least this share of its values' size, so that its ticks stay short. */
const LEAST_SPAN = 0.01;
/** In pixels. Each method has a row of its own at the top for its infinite values. */
const RING = { radius: 4, row: 10 };

/** An estimate at each of `points`, in their order, with the place on the x axis that `across` gives. */
export function estimateLayers(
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

/** For positive values. */
export function logAxis(label: string, values: number[]): Axis {
  const [low, high] = spanOf(values.map(Math.log)).map(Math.exp);
  return { label, span: [Math.max(low, Number.MIN_VALUE), Math.min(high, Number.MAX_VALUE)], log: true };
}

/** It holds the values, and the error bars unless they would dwarf them; those of divergent points only if it has no others. */
function measureAxis(measure: Measure, points: SweepPoint[]): Axis {
  const { label, estimates } = measure;
  const all = [...estimates].flatMap(([method, byPoint]) =>
    points.flatMap((point) => {
      const estimate = byPoint.get(point);
      return estimate ? [{ ...estimate, gap: gapOf(measure, point, method) }] : [];
    }),
  );
  const shown = all.some(({ gap }) => !gap) ? all.filter(({ gap }) => !gap) : all;
  const [low, high] = spanOf(
    shown.map(({ value }) => value),
    0,
  );
  if (valueAxis(label, [low, high]).log) return logAxis(label, [low, high]);
  const bars = shown.flatMap(({ value, error }) =>
    error <= 2 * (high - low) ? [value - error, value + error] : [],
  );
  const least = [1 - LEAST_SPAN / 2, 1 + LEAST_SPAN / 2].map((factor) => factor * (low / 2 + high / 2));
  return { label, span: spanOf([low, high, ...bars, ...least]) };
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
): Panel {
  const y = measureAxis(measure, points);
  const curves = estimateLayers(measure, points, ({ settings }) => settings[setting.name], y);
  return { x: setting.axis, y, layers: [...bandLayers(setting, points, methods), ...curves] };
}
