/** The cost and the targets, as a backdrop. */
import { contour, line, rect } from "@observablehq/plot";
import { type Span, spanOf } from "../../result/binning.ts";
import type { Landscape } from "../../result/types.ts";
import { type Axis, valueAt } from "../axis.ts";
import type { Layer, Panel } from "../panel.ts";
import { COST_COLOUR, TARGET_COLOUR } from "../theme.ts";
import { type Point, pointsOf } from "./series.ts";

const CONTOURS = 12;
const TARGET_TINT = 0.13;
const COARSE = 0.2;

const within = ([low, high]: Span, x: number) => low <= x && x <= high;

/** The cost of one weight, stretched to fill the height of a panel. */
export function costProfile(
  landscape: Landscape | undefined,
  span: Span,
  y: Pick<Axis, "span" | "log">,
): Layer[] {
  if (landscape?.axes.length !== 1 || !landscape.cost) return [];
  const points = pointsOf(landscape.axes[0], landscape.cost).filter(([x]) => within(span, x));
  if (points.length < 3) return [];
  const costs = points.map(([, cost]) => cost);
  const [low, high] = spanOf(costs, 0.1);
  const stretched = points.map(([x, cost]): Point => [x, valueAt(y, (cost - low) / (high - low))]);
  const marks = line(stretched, { stroke: COST_COLOUR, strokeWidth: 1.2 });
  return [{ marks, key: { label: "cost (on a scale of its own)", colour: COST_COLOUR, shape: "line" } }];
}

/** The stretches of one weight that lie in a target, as bands across the other axis. None if `span` shows none. */
export function targetBands(landscape: Landscape | undefined, along: "x" | "y", span: Span): Layer[] {
  if (landscape?.axes.length !== 1 || !landscape.target?.includes(1)) return [];
  const [[axis], target] = [landscape.axes, landscape.target];
  const half = (axis[1] - axis[0]) / 2;
  const starts = axis.filter((_, i) => target[i] === 1 && target[i - 1] !== 1).map((x) => x - half);
  const ends = axis.filter((_, i) => target[i] === 1 && target[i + 1] !== 1).map((x) => x + half);
  // One node says little of where a target ends, if its cell is a good part of the view.
  if (2 * half > COARSE * (span[1] - span[0]) && starts.every((start, k) => ends[k] - start < 3 * half))
    return [];
  if (!starts.some((start, k) => start < span[1] && ends[k] > span[0])) return [];
  const extent = along === "x" ? { x1: starts, x2: ends } : { y1: starts, y2: ends };
  const marks = rect(starts, { ...extent, fill: TARGET_COLOUR, fillOpacity: TARGET_TINT });
  return [{ marks, key: { label: "target", colour: `${TARGET_COLOUR}50`, shape: "area" } }];
}

/** The part of a field over two weights that a panel shows, as Plot wants it: x changing fastest, values at cells' middles. */
function cropped(landscape: Landscape | undefined, name: "cost" | "target", spans: Span[]) {
  const field = landscape?.[name];
  if (landscape?.axes.length !== 2 || !field) return undefined;
  const [xs, ys] = landscape.axes;
  const [[dx, is], [dy, js]] = [xs, ys].map((axis, k): [number, number[]] => {
    const step = axis[1] - axis[0];
    return [step, [...axis.keys()].filter((i) => within([spans[k][0] - step, spans[k][1] + step], axis[i]))];
  });
  if (is.length < 2 || js.length < 2) return undefined;
  const values = js.flatMap((j) => is.map((i) => field[i * ys.length + j]));
  const [x1, y1] = [xs[is[0]] - dx / 2, ys[js[0]] - dy / 2];
  return {
    values,
    grid: { width: is.length, height: js.length, x1, y1, x2: x1 + is.length * dx, y2: y1 + js.length * dy },
  };
}

/** Levels at quantiles of the cost, closer together at its low end: even spacing would miss the shallow optima. */
function levelsOf(costs: number[]): number[] {
  const sorted = Float64Array.from(costs.filter(Number.isFinite)).sort();
  const shares = Array.from({ length: CONTOURS }, (_, k) => ((k + 0.8) / (CONTOURS + 0.5)) ** 1.7);
  return sorted.length > 0
    ? [...new Set(shares.map((share) => sorted[Math.floor(share * sorted.length)]))]
    : [];
}

/** The cost of two weights. */
function costContours(landscape: Landscape | undefined, spans: Span[]): Layer[] {
  const cost = cropped(landscape, "cost", spans);
  if (!cost) return [];
  const options = { ...cost.grid, thresholds: levelsOf(cost.values), stroke: COST_COLOUR, strokeWidth: 0.7 };
  const marks = contour(cost.values, options);
  return [{ marks, key: { label: "cost", colour: COST_COLOUR, shape: "line" } }];
}

/** The edge of the targets, over two weights. */
function targetOutline(landscape: Landscape | undefined, spans: Span[]): Layer[] {
  const target = cropped(landscape, "target", spans);
  if (!target?.values.includes(1)) return [];
  // The blur rounds off the steps of the mesh.
  const options = { ...target.grid, thresholds: [0.5], blur: 0.5, stroke: TARGET_COLOUR, strokeWidth: 1.6 };
  const marks = contour(target.values, options);
  return [{ marks, key: { label: "target", colour: TARGET_COLOUR, shape: "line" } }];
}

/** Axes of two weights, with the layers between the cost's contours and the targets' outline. */
export function planePanel(
  weights: string[],
  spans: Span[],
  landscape: Landscape | undefined,
  layers: Layer[],
): Panel {
  const [x, y] = weights.map((label, k) => ({ label, span: spans[k] }));
  return { x, y, layers: [...costContours(landscape, spans), ...layers, ...targetOutline(landscape, spans)] };
}
