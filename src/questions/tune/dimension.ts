import type { Interval } from "../../model/step.ts";

/** A setting's range, as the image of [0, 1]. */
export interface Dimension {
  readonly name: string;
  readonly range: Interval;
  readonly isWhole: boolean;
  valueAt(u: number): number;
  placeOf(value: number): number;
}

const DIGITS = 9;
/** A range of one sign whose ends differ by this factor is searched by logarithms. */
const WIDE = 10;

/** With a `pole` outside the range, equal steps multiply the distance from it. By default it is 0, for a wide range. */
export function dimensionOf(name: string, range: Interval, isWhole = false, pole?: number): Dimension {
  const [low, high] = range;
  const origin = pole ?? (high / low >= WIDE || low / high >= WIDE ? 0 : undefined);
  const span = origin === undefined ? NaN : Math.log((high - origin) / (low - origin));
  const isLog = Number.isFinite(span);
  return {
    name,
    range,
    isWhole,
    valueAt(u) {
      if (u <= 0 || u >= 1) return u <= 0 ? low : high;
      const share = isLog ? Math.expm1(u * span) / Math.expm1(span) : u;
      const value = low + share * (high - low);
      if (isWhole) return Math.round(value);
      // A narrow range far from 0 needs more digits.
      const digits = DIGITS + Math.max(0, Math.ceil(Math.log10(Math.abs(value) / (high - low))));
      return Math.min(high, Math.max(low, Number(value.toPrecision(Math.min(digits, 17)))));
    },
    placeOf(value) {
      const share = (value - low) / (high - low);
      return Math.min(1, Math.max(0, isLog ? Math.log1p(share * Math.expm1(span)) / span : share));
    },
  };
}
