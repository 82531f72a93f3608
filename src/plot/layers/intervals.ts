/** A value with a reach to each side: a mean with its standard deviation, or an estimate with its error. */
import { areaY, dot, ruleX, ruleY } from "@observablehq/plot";
import type { MethodName } from "../../index.ts";
import type { Known, State } from "../../result/types.ts";
import type { Layer } from "../panel.ts";
import { LINE_WIDTH, LOOKS } from "../theme.ts";

/** NaN where it is unknown or infinite, which leaves a gap. */
export type Interval = [middle: number, low: number, high: number];

export function finite(estimate: Known | undefined): number {
  return estimate && Number.isFinite(estimate.value) ? estimate.value : NaN;
}

function around(middle: number, reach: number): Interval {
  return Number.isFinite(reach) ? [middle, middle - reach, middle + reach] : [middle, NaN, NaN];
}

export const withError = (estimate: Known) => around(finite(estimate), estimate?.error ?? NaN);

export function withDeviation({ mean, variance }: State, weight: string): Interval {
  return around(finite(mean[weight]), Math.sqrt(Math.max(0, finite(variance[weight]))));
}

const partsOf = (intervals: Interval[]) => [0, 1, 2].map((k) => intervals.map((interval) => interval[k]));

/** Upright, one at each of `places`. */
export function whiskerLayer(method: MethodName, places: number[], intervals: Interval[]): Layer {
  const { colour } = LOOKS[method];
  const [y, y1, y2] = partsOf(intervals);
  return {
    marks: [
      ruleX(places, { x: places, y1, y2, stroke: colour, strokeWidth: LINE_WIDTH }),
      dot(places, { x: places, y, fill: colour }),
    ],
    key: { label: method, colour, shape: "line" },
  };
}

/** Lying at the height `y`, for a method that knows no more of a distribution. */
export function deviationLayer(method: MethodName, [middle, x1, x2]: Interval, y: number): Layer {
  const { colour } = LOOKS[method];
  return {
    marks: [
      ruleY([y], { x1, x2, stroke: colour, strokeWidth: LINE_WIDTH }),
      dot([[middle, y]], { r: 3.5, fill: colour }),
    ],
    key: { label: `${method}: mean ± standard deviation`, colour, shape: "line" },
  };
}

/** Only the hindmost band is filled: two tints would mix to a colour of neither method. */
export function bandLayer(method: MethodName, places: number[], intervals: Interval[], depth: number): Layer {
  const { colour, shape } = LOOKS[method];
  const [, y1, y2] = partsOf(intervals);
  const edge = shape === "line" && depth > 0 && { stroke: colour, strokeWidth: 0.7 };
  return {
    marks: areaY(places, { x: places, y1, y2, fill: colour, fillOpacity: depth === 0 ? 0.2 : 0, ...edge }),
  };
}
