/** An axis: what it spans, whether it is logarithmic, and its ticks. */
import type { AxisOptions, ScaleOptions } from "@observablehq/plot";
import { extentOf, type Span, spanOf } from "../result/binning.ts";
import { formatNumber, oneLine } from "../result/text/format.ts";

export interface Axis {
  label: string;
  span: Span;
  /** A log axis whose span holds 0 is linear between −1 and 1. */
  log?: boolean;
  /** Ticks only at whole numbers. */
  whole?: boolean;
  /** What stands at 0, 1, 2 and so on, in place of the numbers. */
  names?: string[];
  /** In place of round numbers. */
  ticks?: number[];
}

/** Fewer make no curve against time. */
export const LEAST_SNAPSHOTS = 4;
const LONGEST_LABEL = 34;
const LONGEST_NAME = 13;
/** Axes of these sizes need no exponents. */
const WRITTEN_OUT = [0.002, 1e5];
/** A weight that grows past this size, and by this factor, has run away. */
const RUNAWAY = 1e6;
/** Decades from one tick to the next. */
const STRIDES = [1, 2, 5, 10, 20, 50, 100, 200];
/** Steps are shown on a log axis when the last is this many times the middle one. */
const GEOMETRIC = 5;
const TWO_DECADES = 100;
/** A log axis reaches beyond its values by this factor. */
const LOG_MARGIN = 1.3;

export function stepAxis(steps: number[]): Axis {
  const [first, last] = [steps[0], steps[steps.length - 1]];
  const middle = steps[Math.floor((steps.length - 1) / 2)];
  const log = last >= TWO_DECADES && last >= GEOMETRIC * middle && last >= 10 * first;
  return { label: "step n", span: last > first ? [first, last] : [first, first + 1], log, whole: true };
}

export function namedAxis(names: string[]): Axis {
  return { label: "", span: [-0.5, names.length - 0.5], names };
}

/** An axis for values, logarithmic if they are positive and cover two decades or more. */
export function valueAxis(label: string, values: number[]): Axis {
  const finite = values.filter(Number.isFinite);
  const [low, high] = extentOf(finite);
  return finite.length > 0 && low > 0 && high >= TWO_DECADES * low
    ? { label, span: [low / LOG_MARGIN, Math.min(high * LOG_MARGIN, Number.MAX_VALUE)], log: true }
    : { label, span: spanOf(finite) };
}

/** An axis for a weight, logarithmic if the weight runs away. */
export function weightAxis(label: string, values: number[]): Axis {
  const [low, high] = spanOf(values);
  const size = Math.max(-low, high);
  const runaway = size > RUNAWAY && values.some((value) => value !== 0 && Math.abs(value) < size / RUNAWAY);
  if (!runaway) return { label, span: [low, high] };
  const [least, most] = spanOf([0, ...values], 0);
  return { label, span: [least, most], log: true };
}

/** Powers of ten, and twice and five times them where there is room. */
export function logTicks([low, high]: Span, count: number): number[] {
  const [least, most] = [low > 0 ? low : 1, Math.max(-low, high)];
  const decades =
    Math.log10(most) - Math.log10(least) + (low < 0 ? Math.log10(Math.max(1, Math.min(-low, high))) : 0);
  const stride = STRIDES.find((each) => each * count >= decades) ?? Math.max(...STRIDES);
  const factors = 3 * decades <= count ? [1, 2, 5] : [1];
  const first = Math.floor(Math.log10(least));
  const powers = Array.from({ length: Math.floor(Math.log10(most)) - first + 1 }, (_, k) => first + k);
  // With many decades, 1 would be drawn on top of 0.
  const shown = powers.filter((power) => power % stride === 0 && (power !== 0 || low > 0 || stride === 1));
  const ticks = shown.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)));
  return [0, ...ticks, ...ticks.map((tick) => -tick)].filter((tick) => low <= tick && tick <= high);
}

/** The ticks of an axis all have an exponent, or none has. */
function tickText({ span, log, whole }: Axis): (tick: number) => string {
  const size = Math.max(...span.map(Math.abs));
  const smallest = log && span[0] > 0 ? span[0] : size;
  const exponents = smallest < WRITTEN_OUT[0] || size >= WRITTEN_OUT[1];
  return (tick) => {
    const text =
      exponents && tick !== 0
        ? tick
            .toExponential(9)
            .replace(/\.?0*e\+?/, "e")
            .replace(/e0$/, "")
        : formatNumber(tick, 10);
    return whole && !Number.isInteger(tick) ? "" : text.replaceAll("-", "−");
  };
}

export function scaleOf({ span, log }: Axis): ScaleOptions {
  return { type: log ? (span[0] > 0 ? "log" : "symlog") : "linear", domain: span };
}

/** The ticks and the label. `count` is about how many ticks there is room for. */
export function guideOf(axis: Axis, count: number): AxisOptions {
  const { label, span, log, whole, names } = axis;
  const linearTicks = whole ? Math.min(count, Math.ceil(span[1] - span[0])) : count;
  return {
    label: oneLine(label, LONGEST_LABEL) || null,
    labelAnchor: "center",
    labelArrow: "none",
    ticks: names ? [...names.keys()] : (axis.ticks ?? (log ? logTicks(span, count + 1) : linearTicks)),
    tickSize: 4,
    text: names ? (k: number) => oneLine(names[k], LONGEST_NAME) : tickText(axis),
  };
}
