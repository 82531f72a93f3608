/** A grid's few quadrature points can leave ripples on a smooth density. They are finer than its error, and are not drawn. */
import { countUpTo } from "../numerics/arrays.ts";
import { extentOf, marginalOf } from "../result/binning.ts";
import type { MethodName, State } from "../result/types.ts";
import { curveLayer, type Point } from "./layers/series.ts";
import type { Layer } from "./panel.ts";

/** The blur's standard deviation, in errors of a quantile. A ripple that moves a quantile by its error is several errors long. */
const ERRORS = 7;
/** The least that it is, in cells of the grid. */
const CELLS = 3;
/** Of the blur, in its standard deviations. */
const REACH = 4;
/** A turn counts if the curve then goes back by this share of its range. */
const VISIBLE = 0.01;
/** A curve is rippled if the blur takes away this many turns, which are two peaks. */
const RIPPLED = 4;
/** A blur that leaves less than this share of the greatest height has cut a true peak, and is too wide. */
const KEPT = 0.65;
const MOST_POINTS = 400;

/** The length below which a method's distribution of a weight is not to be believed. */
export function blurOf(state: State, weight: string): number {
  const [{ quantiles }, marginal] = [state, marginalOf(state, weight)];
  if (marginal?.kind !== "density") return 0;
  const own = Object.hasOwn(quantiles, weight) ? Object.values(quantiles[weight]) : [];
  const [least] = extentOf(own.map((quantile) => quantile?.error ?? NaN));
  const peak = marginal.y.indexOf(extentOf(marginal.y)[1]);
  const cell = ((marginal.x[peak + 1] ?? NaN) - (marginal.x[peak - 1] ?? NaN)) / 2;
  return Math.max(least < Infinity ? ERRORS * least : 0, CELLS * cell || 0);
}

function turnsOf(points: Point[]): number {
  const [low, high] = extentOf(points.map(([, y]) => y));
  let [turns, direction, extreme] = [0, 1, -Infinity];
  for (const [, y] of points) {
    const advance = direction * (y - extreme);
    if (advance > 0) extreme = y;
    else if (-advance > VISIBLE * (high - low)) [turns, direction, extreme] = [turns + 1, -direction, y];
  }
  return turns;
}

/** The mean of the curve about each point, under a normal kernel and the trapezoid rule. */
function blurred(points: Point[], blur: number): Point[] {
  const xs = Float64Array.from(points, ([x]) => x);
  const every = Math.ceil(points.length / MOST_POINTS);
  return points
    .filter((_, i) => i % every === 0)
    .map(([x, y]) => {
      let [sum, mass] = [0, 0];
      for (let j = countUpTo(xs, x - REACH * blur); xs[j] <= x + REACH * blur; j++) {
        const width = (xs[j + 1] ?? xs[j]) - (xs[j - 1] ?? xs[j]);
        const weight = width * Math.exp(-(((xs[j] - x) / blur) ** 2) / 2);
        [sum, mass] = [sum + weight * points[j][1], mass + weight];
      }
      return [x, mass > 0 ? sum / mass : y];
    });
}

/** The curve without its ripples, if it has any. A sharp peak is none. */
function withoutRipples(points: Point[], blur: number): Point[] | undefined {
  const turns = turnsOf(points);
  if (!(blur > 0) || turns <= RIPPLED) return undefined;
  const heightOf = (curve: Point[]) => extentOf(curve.map(([, y]) => Math.abs(y)))[1];
  const smooth = [1, 1 / 2, 1 / 4]
    .map((part) => blurred(points, part * blur))
    .find((curve) => heightOf(curve) >= KEPT * heightOf(points));
  return smooth && turnsOf(smooth) <= turns - RIPPLED ? smooth : undefined;
}

/** A method's curve. If ripples were taken out, its panel says so. `fit` may then rescale it. */
export function smoothLayer(
  method: MethodName,
  points: Point[],
  blur: number,
  fit = (curve: Point[]) => curve,
): Layer {
  const smooth = withoutRipples(points, blur);
  return { ...curveLayer(method, fit(smooth ?? points)), remark: smooth && "smoothed" };
}
