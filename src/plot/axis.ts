import type { ScaleOptions } from "@observablehq/plot";
import { type Span, spanOf } from "../result/binning.ts";
import { formatNumber, oneLine } from "../result/format.ts";

export interface Axis {
  label: string;
  span: Span;
  /** A log axis whose span starts at 0 is linear below 1. */
  log?: boolean;
  /** Ticks only at whole numbers. */
  whole?: boolean;
}

const LONGEST_LABEL = 34;
/** Steps are shown on a log axis when the last is this many times the middle one. */
const GEOMETRIC = 5;

export function stepAxis(steps: number[]): Axis {
  const [first, middle, last] = [
    steps[0],
    steps[Math.floor((steps.length - 1) / 2)],
    steps[steps.length - 1],
  ];
  const log = last >= 100 && last >= GEOMETRIC * middle && last >= 10 * first;
  return { label: "step n", span: last > first ? [first, last] : [first, first + 1], log, whole: true };
}

/** An axis for values, logarithmic if they are positive and cover two decades or more. */
export function valueAxis(label: string, values: number[]): Axis {
  const finite = values.filter(Number.isFinite);
  if (finite.length > 0 && finite.every((value) => value > 0)) {
    const [low, high] = [Math.min(...finite), Math.max(...finite)];
    if (high >= 100 * low)
      return { label, span: [low / 1.3, Math.min(high * 1.3, Number.MAX_VALUE)], log: true };
  }
  return { label, span: spanOf(finite) };
}

/** Powers of ten, and twice and five times them where there is room. */
function logTicks([low, high]: Span, count: number): number[] {
  const [first, last] = [Math.floor(Math.log10(low || 1)), Math.floor(Math.log10(high))];
  const stride = Math.max(1, Math.ceil((last - first + 1) / count));
  const factors = 3 * Math.log10(high / (low || 1)) <= count ? [1, 2, 5] : [1];
  const powers = Array.from({ length: last - first + 1 }, (_, k) => first + k).filter(
    (power) => power % stride === 0,
  );
  const ticks = powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)));
  return [0, ...ticks].filter((tick) => low <= tick && tick <= high);
}

/** The ticks of a linear axis all have an exponent, or none has. */
function tickFormat({ span, log, whole }: Axis): (tick: number) => string {
  const size = Math.max(...span.map(Math.abs));
  return (tick) => {
    const magnitude = log ? tick : size;
    const exponent = tick !== 0 && (magnitude < 0.005 || magnitude >= 1e5);
    const text = exponent ? tick.toExponential(9).replace(/\.?0*e\+?/, "e") : formatNumber(tick, 10);
    return whole && !Number.isInteger(tick) ? "" : text.replaceAll("-", "−");
  };
}

/** `count` is about how many ticks there is room for. */
export function scaleOf(axis: Axis, count: number): ScaleOptions {
  const { label, span, log, whole } = axis;
  const linearTicks = whole ? Math.min(count, Math.ceil(span[1] - span[0])) : count;
  return {
    type: log ? (span[0] > 0 ? "log" : "symlog") : "linear",
    domain: span,
    label: oneLine(label, LONGEST_LABEL) || null,
    labelAnchor: "center",
    labelArrow: "none",
    ticks: log ? logTicks(span, count + 2) : linearTicks,
    tickSize: 4,
    tickFormat: tickFormat(axis),
  };
}
