/** A method's numbers as a line, bars or stems, always in that method's colour; and the plain marks that go with them. */
import { areaY, dot, line, ruleX, ruleY } from "@observablehq/plot";
import type { MethodName } from "../../index.ts";
import { countUpTo, total } from "../../numerics/arrays.ts";
import { extentOf, type Span } from "../../result/binning.ts";
import { type Axis, FLAT } from "../axis.ts";
import type { Key } from "../legend.ts";
import type { Layer } from "../panel.ts";
import { COST_COLOUR, FILL_OPACITY, INK, LINE_WIDTH, LOOKS, PAPER } from "../theme.ts";
import type { Scale } from "../types.ts";

/** Fewer are drawn broad. */
const FEW_STEMS = 30;
const DEPTH = { histogram: 0, line: 1, marker: 2 };
/** An upright axis ends at this many times the greatest height. */
export const HEADROOM = 1.08;
/** An axis of heights is logarithmic if this share of some method's probability would lie flat beside a peak. */
const HIDDEN = 0.15;
/** It reaches this part of the peak at most, and ends at this many times the peak. */
const LOG_HEIGHTS = { depth: 1e-6, headroom: 1.6 };

export type Point = [x: number, y: number];

export function pointsOf(xs: ArrayLike<number>, ys: ArrayLike<number>): Point[] {
  return Array.from(ys, (y, i) => [xs[i], y]);
}

/** The slice of the ascending `xs` that lies in `span`, with the next on each side. */
export function sliceIn([low, high]: Span, xs: Float64Array): [from: number, to: number] {
  return [Math.max(0, countUpTo(xs, low) - 1), countUpTo(xs, high) + 1];
}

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
  // The outline keeps a spike in sight that is narrower than a pixel.
  const outline = { stroke: colour, strokeWidth: 0.6 };
  return {
    marks: areaY(points, { ...xy, ...outline, curve: "step-after", fill: colour, fillOpacity: FILL_OPACITY }),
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

export function highest(layers: Layer[]): number {
  return extentOf([0, ...layers.flatMap(({ heights = [] }) => heights)])[1];
}

/** An axis that holds every peak. Where one would flatten the rest, it is logarithmic. */
export function heightAxis(label: string, layers: Layer[], scale?: Scale): Axis {
  const peak = highest(layers) || 1;
  const isFlattened = ({ heights = [], widths }: Layer) => {
    const masses = heights.map((height, i) => height * (widths ? widths[i] : 1) || 0);
    return total(masses.filter((_, i) => heights[i] < FLAT * peak)) > HIDDEN * total(masses);
  };
  if (scale ? scale === "linear" : !layers.some(isFlattened)) return { label, span: [0, HEADROOM * peak] };
  const [least] = extentOf(layers.flatMap(({ heights = [] }) => heights.filter((height) => height > 0)));
  const { depth, headroom } = LOG_HEIGHTS;
  return { label, span: [Math.max(Math.min(least, peak) / 2, depth * peak), headroom * peak], log: true };
}

/** An axis for probabilities of up to `top`, with room for a curve that runs along either end. */
export function shareAxis(label: string, layers: Layer[], top: number, scale?: Scale): Axis {
  return scale === "log" ? heightAxis(label, layers, scale) : { label, span: [-0.03 * top, 1.04 * top] };
}
