/** Numbers and users' text, as people read them. */
import { withCommas } from "../../formula/wording.ts";
import type { Known } from "../types.ts";

/** The most digits shown. An error that lies beyond them is left out. */
const MOST_DIGITS = 7;
/** Numbers are written out between these powers of ten, and with an exponent beyond. */
const WRITTEN_OUT = { from: -4, to: 5 };

const exponentOf = (x: number) => Number(x.toExponential().split("e")[1]);
const isWrittenOut = (exponent: number) => WRITTEN_OUT.from <= exponent && exponent <= WRITTEN_OUT.to;
/** x · 10^by, by way of text, which neither rounds nor overflows on the way. */
const shifted = (x: number, by: number) => Number(`${x.toExponential().split("e")[0]}e${exponentOf(x) + by}`);

/** To at most `digits` significant digits, though a number that is written out keeps its whole part. */
export function formatNumber(x: number, digits = 6): string {
  if (!Number.isFinite(x)) return x < 0 ? "-∞" : "∞";
  const exponent = exponentOf(x);
  if (isWrittenOut(exponent)) return String(Number(x.toPrecision(Math.max(digits, exponent + 1))));
  return x.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
}

/** A count, with its thousands marked. */
export function formatCount(count: number): string {
  return count < 1e9 ? withCommas(count) : formatNumber(count);
}

/** "1 weight", "1,024 weights". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The error as `units` · 10^`place`, rounded up: one digit, or two if the first is a 1. */
function roundedError(error: number): { units: number; place: number } {
  const exponent = exponentOf(error);
  // The twelve digits keep 0.30000000000000004 from being rounded up to 0.4.
  const tenths = Math.ceil(Number(shifted(error, 1 - exponent).toPrecision(12)));
  if (tenths > 10 && tenths < 20) return { units: tenths, place: exponent - 1 };
  return tenths > 90 ? { units: 1, place: exponent + 1 } : { units: Math.ceil(tenths / 10), place: exponent };
}

/** The value to the digits that its error supports: `305.9 ± 0.2`, `1.0436e16 ± 0.0004e16`. */
export function formatEstimate(estimate: Known): string {
  return formatWithin(estimate, MOST_DIGITS);
}

/** The same, with at most so many digits. */
export function formatWithin(estimate: Known, most: number): string {
  if (estimate === null) return "—";
  const { value, error } = estimate;
  if (error === 0 || !Number.isFinite(value)) return formatNumber(value, most - 1);
  if (error === Infinity) return `${formatNumber(value, 3)} ± ∞`;
  const { units, place } = roundedError(error);
  const exponent = exponentOf(Math.max(Math.abs(value), shifted(units, place), error));
  if (exponent - place >= most) return formatNumber(value, most - 1);
  const power = isWrittenOut(exponent) ? 0 : exponent;
  const write = (count: number) => shifted(count, place - power).toFixed(Math.max(0, power - place));
  const suffixed = (count: number) =>
    power === 0 ? write(count) : count === 0 ? "0" : `${write(count)}e${power}`;
  return `${suffixed(Math.round(shifted(value, -place)))} ± ${suffixed(units)}`;
}

/** A mean time with no upper bound is still at least about its value: `≥ 96.3`. */
export function formatMeanTime(estimate: Known): string {
  const isFloor = estimate?.error === Infinity && Number.isFinite(estimate.value);
  return isFloor ? `≥ ${formatNumber(estimate.value, 3)}` : formatEstimate(estimate);
}

/** Replaces the characters that could command a terminal, reorder a line or break XML. Keeps lines and tabs. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");
}

/** Printable, on one line, and cut to at most `length` characters. */
export function oneLine(text: string, length = Infinity): string {
  const characters = Array.from(printable(text).replace(/\s+/g, " ").trim());
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

/** Breaks text into lines of at most `width` characters, at spaces if there are any. */
export function wrapped(text: string, width: number): string[] {
  const lines = oneLine(text).match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{1,${width}}`, "gu"));
  return lines ?? [];
}

export function percent(share: number): string {
  return `${formatNumber(100 * share, 3)} %`;
}
