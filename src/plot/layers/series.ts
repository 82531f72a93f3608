/** A method's numbers as a line, bars or stems, always in that method's colour; and the plain marks that go with them. */
import { areaY, dot, line, ruleX, ruleY } from "@observablehq/plot";
import type { MethodName } from "../../index.ts";
import { countUpTo } from "../../numerics/arrays.ts";
import type { Span } from "../../result/binning.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Key } from "../legend.ts";
import type { Layer, Panel } from "../panel.ts";
import { COST_COLOUR, FILL_OPACITY, INK, LINE_WIDTH, LOOKS, PAPER } from "../theme.ts";

/** Fewer are drawn broad. */
const FEW_STEMS = 30;
const DEPTH = { histogram: 0, line: 1, marker: 2 };
/** An upright axis ends at this many times the greatest height. */
export const HEADROOM = 1.08;
/** A spike is at most this many bins wide. */
const SPIKE_BINS = 3;
/** It is cut off at this many times the height of the rest, but never to less than this part of its own. */
const SPIKE_RATIO = 4;
const WORTH_CUTTING = 1.5;
/** A rest that is lower than this part of the spike would not show anyway. */
const NEGLIGIBLE = 1e-3;

export type Point = [x: number, y: number];

export function pointsOf(xs: ArrayLike<number>, ys: ArrayLike<number>): Point[] {
  return Array.from(ys, (y, i) => [xs[i], y]);
}

/** The slice of the ascending `xs` that lies in `span`, with the next on each side. */
export function sliceIn([low, high]: Span, xs: Float64Array): [from: number, to: number] {
  return [Math.max(0, countUpTo(xs, low) - 1), countUpTo(xs, high) + 1];
}

/** Renderers drop a path that is vastly larger than its picture. */
export function pointsIn(span: Span, xs: Float64Array, ys: Float64Array): Point[] {
  return pointsOf(xs, ys).slice(...sliceIn(span, xs));
}

const xy = { x: ([x]: Point) => x, y: ([, y]: Point) => y };

export function curveLayer(
  method: MethodName,
  points: Point[],
  curve: "linear" | "step-after" = "linear",
): Layer {
  const { colour, dash, shape } = LOOKS[method];
  // A sampled curve is drawn broad, so that it still shows beneath a computed one that it matches.
  const stroke =
    shape === "histogram"
      ? { strokeWidth: 2.6 * LINE_WIDTH, strokeOpacity: 0.6 }
      : { strokeWidth: LINE_WIDTH };
  return {
    marks: line(points, { curve, stroke: colour, strokeDasharray: dash, ...stroke }),
    key: { label: method, colour, dash, shape: "line" },
    heights: points.map(xy.y),
  };
}

/** A curve that is no method's answer. */
export function lineLayer(points: Point[], key: Omit<Key, "shape">): Layer {
  return {
    marks: line(points, { stroke: key.colour, strokeWidth: LINE_WIDTH, strokeDasharray: key.dash }),
    key: { ...key, shape: "line" },
  };
}

/** `heights[i]` holds between `edges[i]` and `edges[i + 1]`: a histogram, or a line through the bins' middles. */
export function binLayer(method: MethodName, edges: ArrayLike<number>, heights: Float64Array): Layer {
  const { colour, shape } = LOOKS[method];
  if (shape === "line") {
    const middles = heights.map((_, i) => edges[i] / 2 + edges[i + 1] / 2);
    return curveLayer(method, pointsOf(middles, heights));
  }
  const points = pointsOf(edges, [...heights, 0]);
  return {
    marks: areaY(points, { ...xy, curve: "step-after", fill: colour, fillOpacity: FILL_OPACITY }),
    key: { label: method, colour, shape: "area" },
    heights: points.map(xy.y),
  };
}

/** The probabilities of single values. One that is 0 gets no stem. */
export function stemLayer(method: MethodName, masses: Point[]): Layer {
  const points = masses.filter(([, mass]) => mass > 0);
  const { colour, shape } = LOOKS[method];
  const stems = { x: xy.x, y1: 0, y2: xy.y, stroke: colour };
  const few = points.length < FEW_STEMS;
  const sampled = shape === "histogram";
  return {
    marks: sampled
      ? ruleX(points, { ...stems, strokeWidth: few ? 7 : 3, strokeOpacity: FILL_OPACITY })
      : [ruleX(points, { ...stems, strokeWidth: 1 }), dot(points, { r: few ? 2.5 : 1.5, fill: colour })],
    key: { label: method, colour, shape: sampled ? "area" : "line" },
    heights: points.map(xy.y),
  };
}

export function diamondLayer(label: string, colour: string, points: Point[]): Layer {
  return {
    marks: dot(points, { symbol: "diamond2", r: 5, fill: colour, stroke: PAPER, strokeWidth: 1 }),
    key: { label, colour, shape: "marker" },
  };
}

export function ringLayer(label: string, points: Point[], radius = 4): Layer {
  return { marks: dot(points, { r: radius, stroke: INK }), key: { label, colour: INK, shape: "ring" } };
}

/** A faint level line at 0. */
export function zeroLayer(): Layer {
  return { marks: ruleY([0], { stroke: COST_COLOUR, strokeWidth: 0.7 }) };
}

/** An upright line at the one value that every learner takes. */
export function ruleLayer(method: MethodName, x: number): Layer {
  const { colour, dash } = LOOKS[method];
  return {
    marks: ruleX([x], { stroke: colour, strokeWidth: LINE_WIDTH, strokeDasharray: dash }),
    key: { label: method, colour, dash, shape: "line" },
  };
}

/** Histograms behind lines, and lines behind markers. */
export function backToFront<T extends { method: MethodName }>(items: T[]): T[] {
  return items.toSorted((a, b) => DEPTH[LOOKS[a.method].shape] - DEPTH[LOOKS[b.method].shape]);
}

/** The greatest height of any layer, leaving out the `skipped` greatest of each. */
export function highest(layers: Layer[], skipped = 0): number {
  const of = ({ heights = [] }: Layer) =>
    heights.filter(Number.isFinite).toSorted((a, b) => b - a)[skipped] ?? 0;
  return Math.max(0, ...layers.map(of));
}

/** An axis from 0. A spike that would flatten everything else is cut off, and the `remark` says how high it goes. */
export function fitHeight(label: string, layers: Layer[]): Pick<Panel, "y" | "remark"> {
  const [peak, rest] = [highest(layers) || 1, highest(layers, SPIKE_BINS)];
  const top = Math.max(SPIKE_RATIO * rest, peak / SPIKE_RATIO);
  if (rest < NEGLIGIBLE * peak || peak < WORTH_CUTTING * top)
    return { y: { label, span: [0, HEADROOM * peak] } };
  return { y: { label, span: [0, top] }, remark: `peak: ${formatNumber(peak, 2)}` };
}
