/** A swept setting as an axis. */
import { type Span, spanOf } from "../../result/binning.ts";
import type { SweepPoint, SweepResult } from "../../result/sweep.ts";
import type { Axis } from "../axis.ts";
import type { Scale } from "../types.ts";

/** Values that cover less than this factor are not worth a log axis. */
const LEAST_RATIO = 4;
/** Values of up to this many digits, and this share of their range apart, are the ticks themselves. */
const TICKS = { digits: 3, apart: 0.19 };

export interface Setting {
  name: string;
  count: number;
  /** It spans the cells exactly. */
  axis: Axis;
  /** The stretch of the axis that is nearer to the point's value than to any other. */
  cellOf(point: SweepPoint): Span;
  /** The same on a scale that the user may have chosen. */
  on(scale: Scale | undefined): Setting;
}

/** The widest gap against the whole: the less, the more evenly the values are spaced. */
function unevenness(places: number[]): number {
  const widest = places.reduce((most, x, i) => Math.max(most, x - (places[i - 1] ?? x)), 0);
  return widest / (places[places.length - 1] - places[0]);
}

function settingOf(name: string, label: string, given: number[], scale?: Scale): Setting {
  const values = given.toSorted((a, b) => a - b);
  const [low, high] = [values[0], values[values.length - 1]];
  const isGeometric = high >= LEAST_RATIO * low && unevenness(values.map(Math.log)) <= unevenness(values);
  const log = low > 0 && (scale ? scale === "log" : isGeometric);
  const places = log ? values.map(Math.log) : values;
  const middles = places.slice(1).map((x, i) => x / 2 + places[i] / 2);
  const [first, last] = [
    2 * places[0] - middles[0],
    2 * places[places.length - 1] - middles[middles.length - 1],
  ];
  const edges =
    values.length > 1 ? [first, ...middles, last].map((x) => (log ? Math.exp(x) : x)) : spanOf(values);
  const cells = new Map(values.map((value, i): [number, Span] => [value, [edges[i], edges[i + 1]]]));
  const isRound = values.every((value) => Number(value.toPrecision(TICKS.digits)) === value);
  const room = TICKS.apart * (places[places.length - 1] - places[0]);
  const areApart = places.slice(1).every((x, i) => x - places[i] >= room);
  return {
    name,
    count: values.length,
    axis: {
      label,
      span: [edges[0], edges[edges.length - 1]],
      log,
      refusesLog: scale === "log" && !log,
      whole: values.every(Number.isInteger),
      ticks: isRound && areApart ? values : undefined,
    },
    cellOf: ({ settings }) => cells.get(settings[name])!,
    on: (chosen) => settingOf(name, label, given, chosen),
  };
}

/** Those that change, as they were given; at least one. */
export function settingsOf({ model, settings }: SweepResult): Setting[] {
  const isWeight = (name: string) => model.weights.some((each) => `${each}[`.startsWith(`${name}[`));
  const all = Object.entries(settings.over).map(([name, values]) =>
    settingOf(name, isWeight(name) ? `start of ${name}` : name, values),
  );
  const changing = all.filter(({ count }) => count > 1);
  return changing.length > 0 ? changing : all.slice(0, 1);
}
