/** Slopes and integrals of values that lie row-major over evenly spaced axes. */
import { product, total } from "./arrays.ts";

export type Axes = readonly Float64Array[];

/** Applies `transform` to each line of values along one axis. */
function alongLines(
  values: Float64Array,
  axes: Axes,
  axis: number,
  transform: (line: Float64Array, spacing: number) => Float64Array,
): Float64Array {
  const { length } = axes[axis];
  const stride = product(axes.slice(axis + 1).map((later) => later.length));
  const result = new Float64Array(values.length);
  for (let first = 0; first < values.length; first++) {
    if (Math.floor(first / stride) % length !== 0) continue;
    const line = axes[axis].map((_, i) => values[first + i * stride]);
    transform(line, axes[axis][1] - axes[axis][0]).forEach(
      (value, i) => (result[first + i * stride] = value),
    );
  }
  return result;
}

/** Of fourth order inside, and of second at the ends. An axis needs three points. */
export function slopesAlong(values: Float64Array, axes: Axes, axis: number): Float64Array {
  return alongLines(values, axes, axis, (f, h) =>
    f.map((_, i) => {
      if (i === 0) return (4 * f[1] - 3 * f[0] - f[2]) / (2 * h);
      if (i === f.length - 1) return (3 * f[i] - 4 * f[i - 1] + f[i - 2]) / (2 * h);
      const near = f[i + 1] - f[i - 1];
      return i === 1 || i === f.length - 2 ? near / (2 * h) : (8 * near - f[i + 2] + f[i - 2]) / (12 * h);
    }),
  );
}

/** From the middle of the axis, by cubics through four points. A cell next to a value that is not finite adds nothing. */
export function integralsAlong(values: Float64Array, axes: Axes, axis: number): Float64Array {
  return alongLines(values, axes, axis, (f, h) => {
    let sum = 0;
    const sums = f.map((_, i) => {
      const inner = f[i - 1] + f[i];
      const means = [(13 * inner - f[i - 2] - f[i + 1]) / 24, inner / 2];
      return (sum += h * (means.find(Number.isFinite) ?? 0));
    });
    return sums.map((value) => value - sums[f.length >> 1]);
  });
}

/** Over the whole mesh, by the trapezoid rule. */
export function integralOver(values: Float64Array, axes: Axes): number {
  const weigh = (f: Float64Array, h: number) =>
    f.map((value, i) => (i === 0 || i === f.length - 1 ? h / 2 : h) * value);
  return total(axes.reduce((weighed, _, axis) => alongLines(weighed, axes, axis, weigh), values));
}
