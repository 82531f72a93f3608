/** An axis: what it spans, whether it is logarithmic, and its ticks. */
import type { AxisOptions, ScaleOptions } from "@observablehq/plot";
import { extentOf, type Span, spanOf } from "../result/binning.ts";
import { formatNumber, oneLine } from "../result/text/format.ts";
import { CHARACTER_WIDTH, FONT_SIZE } from "./theme.ts";
import type { Scale } from "./types.ts";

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
  /** A log scale was asked for, and its values allow none. */
  refusesLog?: boolean;
}

/** Fewer make no curve against time. */
export const LEAST_SNAPSHOTS = 4;
const LONGEST_NAME = 13;
/** Axes of these sizes need no exponents. */
const WRITTEN_OUT = { least: 0.002, leastOnLog: 5e-5, most: 1e5 };
/** A weight that grows past this size, and by this factor, has run away. */
const RUNAWAY = 1e6;
/** Decades from one tick to the next. */
const STRIDES = [1, 2, 5, 10, 20, 50, 100, 200];
/** Steps are shown on a log axis when the last is this many times the middle one. */
const GEOMETRIC = 5;
const TWO_DECADES = 100;
/** A value under this part of the greatest is lost on a linear axis. */
export const FLAT = 1 / 25;
/** A log axis is worth it if this share of the values would be. */
const CROWD = 1 / 4;
/** Renderers drop or fail on a mark that is vastly larger than its picture. None reaches more axes' lengths than this beyond it. */
const BEYOND = 8;
/** Against the length of an axis, so that a dot at its end is not cut in half. */
const MARGIN = 0.025;

export function stepAxis(steps: number[], scale?: Scale): Axis {
  const [first, last] = [steps[0], steps[steps.length - 1]];
  const middle = steps[Math.floor((steps.length - 1) / 2)];
  const isGeometric =
    steps.length > 2 && last >= TWO_DECADES && last >= GEOMETRIC * middle && last >= 10 * first;
  const log = scale ? scale === "log" : isGeometric;
  return { label: "step n", span: last > first ? [first, last] : [first, first + 1], log, whole: true };
}

export function namedAxis(names: string[]): Axis {
  return { label: "", span: [-0.5, names.length - 0.5], names };
}

/** On a log scale it holds the positive values, and zeros lie below it. Otherwise it spans `linear`. */
export function axisOver(label: string, values: number[], scale?: Scale, linear = spanOf(values)): Axis {
  if (scale !== "log") return { label, span: linear };
  const positive = values.filter((value) => value > 0 && value < Infinity);
  if (positive.length === 0 || values.some((value) => value < 0))
    return { label, span: linear, refusesLog: true };
  const [low, high] = spanOf(positive.map(Math.log)).map(Math.exp);
  return { label, span: [Math.max(low, Number.MIN_VALUE), Math.min(high, Number.MAX_VALUE)], log: true };
}

/** Log if the values are positive, and a linear axis would crowd many of them at its foot. */
export function scaleFor(values: number[]): Scale {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const [low, high] = extentOf(sorted);
  const isCrowded = sorted[Math.floor(CROWD * sorted.length)] <= FLAT * high;
  return low > 0 && isCrowded ? "log" : "linear";
}

/** A curve without a start from which it rises: one near 0 would stretch a log axis over empty decades. */
export function pastLowStart(curve: number[]): number[] {
  return Math.abs(curve[0]) < FLAT * curve[1] ? curve.slice(1) : curve;
}

export function valueAxis(label: string, values: number[], scale = scaleFor(values)): Axis {
  return axisOver(label, values, scale);
}

/** An axis for curves against the step, and for the ends of their `bands`, as far as its scale can hold those. */
export function curveAxis(label: string, curves: number[][], bands: number[][], scale?: Scale): Axis {
  const [lines, ends] = [curves, bands].map((all) => all.flatMap(pastLowStart));
  const [least] = extentOf(lines.filter((value) => value > 0));
  const held = ends.filter((end) => end >= FLAT * least);
  return axisOver(label, [...lines, ...held], scale ?? scaleFor(lines), spanOf([...curves, ...bands].flat()));
}

/** An axis for a weight, logarithmic to both sides if the weight runs away. */
export function weightAxis(label: string, values: number[], scale?: Scale): Axis {
  const axis = axisOver(label, values, scale);
  const size = Math.max(...spanOf(values).map(Math.abs));
  const runaway = size > RUNAWAY && values.some((value) => value !== 0 && Math.abs(value) < size / RUNAWAY);
  return runaway && scale !== "linear" && !axis.log
    ? withMargin({ label, span: spanOf([0, ...values], 0), log: true })
    : axis;
}

/** The value at this share of the length of an axis. */
export function valueAt({ span, log }: Pick<Axis, "span" | "log">, share: number): number {
  const along = ([low, high]: number[]) => low + share * (high - low);
  if (!log) return along(span);
  if (span[0] > 0) return Math.exp(along(span.map(Math.log)));
  const place = along(span.map((end) => Math.sign(end) * Math.log1p(Math.abs(end))));
  return Math.sign(place) * Math.expm1(Math.abs(place));
}

export function withMargin(axis: Axis): Axis {
  const ends = [-MARGIN, 1 + MARGIN].map((share) => valueAt(axis, share));
  return ends.every(Number.isFinite) ? { ...axis, span: ends as Span } : axis;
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
  const isSmall = log && span[0] > 0 ? span[0] <= WRITTEN_OUT.leastOnLog : size < WRITTEN_OUT.least;
  const exponents = isSmall || size >= WRITTEN_OUT.most;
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

/** On a log axis, what is 0 or less lies far beneath it. */
export function scaleOf(axis: Axis): ScaleOptions {
  const type = !axis.log ? "linear" : axis.span[0] > 0 ? "log" : "symlog";
  const [low, high] = [-BEYOND, 1 + BEYOND].map((share) => valueAt(axis, share));
  const floor = type === "log" ? Math.max(low, Number.MIN_VALUE) : low;
  const near = (value: number) => (Number.isFinite(value) ? Math.max(floor, Math.min(value, high)) : value);
  return { type, domain: axis.span, transform: near };
}

/** A log axis always says that it is one. `room` is in pixels. */
function labelOf({ label, log }: Axis, room: number): string {
  const longest = Math.floor(room / ((FONT_SIZE - 1) * CHARACTER_WIDTH));
  if (!log || !label) return oneLine(label, longest);
  const whole = `${oneLine(label, longest)} (log scale)`;
  return whole.length <= longest ? whole : `${oneLine(label, longest - " (log)".length)} (log)`;
}

/** The ticks and the label. `count` is about how many ticks there is room for, and `room` is the label's, in pixels. */
export function guideOf(axis: Axis, count: number, room: number): AxisOptions {
  const { span, log, whole, names } = axis;
  const linearTicks = whole ? Math.min(count, Math.ceil(span[1] - span[0])) : count;
  const powers = log ? logTicks(span, count + 1) : [];
  // Less than a decade holds too few of them.
  const logarithmic = powers.length > 1 && span[1] >= 10 * span[0] ? powers : count;
  return {
    label: labelOf(axis, room) || null,
    labelAnchor: "center",
    labelArrow: "none",
    ticks: names ? [...names.keys()] : (axis.ticks ?? (log ? logarithmic : linearTicks)),
    tickSize: 4,
    text: names ? (k: number) => oneLine(names[k], LONGEST_NAME) : tickText(axis),
  };
}
