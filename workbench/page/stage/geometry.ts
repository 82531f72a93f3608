/** Where things go on the stage, and where a learner is between two recorded steps. */
import { bisectRight, tickStep } from "d3-array";
import { type ScaleContinuousNumeric } from "d3-scale";
import type { Palette } from "weightspace/plot";
import type { Film, Point, Span, Track } from "../../protocol.ts";

export type Scale = ScaleContinuousNumeric<number, number>;

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

export interface SceneProps {
  film: Film;
  /** In frames; between two of them while the film plays. */
  time: number;
  box: Box;
  x: Scale;
  y: Scale;
  colours: Palette;
}

/** Far outside any stage, yet a number that SVG can hold. */
const FAR = 1e5;
export const pixel = (value: number) => Math.round(10 * Math.max(-FAR, Math.min(FAR, value))) / 10;

export const pathThrough = (points: Point[]) =>
  points.map(([x, y], k) => `${k === 0 ? "M" : "L"}${pixel(x)} ${pixel(y)}`).join("");

/** A click is rounded to about this many places along an axis. */
const PLACES = 200;

/** The start that a click asks for. `scales` lead from the weights to the pixels of the clicked element. */
export function clickedStart(click: MouseEvent, weights: string[], scales: Scale[]): Record<string, number> {
  const toOwn = (click.currentTarget as SVGGraphicsElement).getScreenCTM()!.inverse();
  const { x, y } = new DOMPoint(click.clientX, click.clientY).matrixTransform(toOwn);
  const startOf = (scale: Scale, at: number) => {
    const unit = tickStep(...(scale.domain() as Span), PLACES);
    return Number((Math.round(scale.invert(at) / unit) * unit).toPrecision(12));
  };
  return Object.fromEntries(weights.map((weight, k) => [weight, startOf(scales[k], [x, y][k])]));
}

/** The value at a place between two indices. */
export function between(values: ArrayLike<number>, place: number): number {
  const k = Math.max(0, Math.min(values.length - 1, Math.floor(place)));
  return k === place || k === values.length - 1
    ? values[k]
    : values[k] + (place - k) * (values[k + 1] - values[k]);
}

/** The last `count` places of a learner up to `step`, in the weights. None once it has overflowed. */
export function trailOf({ steps, columns }: Track, step: number, count: number): number[][] {
  const last = bisectRight(steps, step) - 1;
  const share = step > steps[last] ? (step - steps[last]) / (steps[last + 1] - steps[last]) : 0;
  if (!(last + share <= columns[0].length - 1)) return [];
  const first = Math.max(0, last + 2 - count);
  const places = [...Array.from({ length: last + 1 - first }, (_, k) => first + k), last + share];
  return places.map((place) => columns.map((column) => between(column, place)));
}
