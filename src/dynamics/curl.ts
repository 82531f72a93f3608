/**
 * Z = B⁻¹ Y with Y = (μ/2) ∇·B − A, of Leen and Moody's eq. 10, and its curl. The means are differenced, since
 * they are smooth even where H jumps and has no derivative to take the mean of.
 */
import { determinant, inverse, Matrix } from "ml-matrix";
import { mesh, total } from "../numerics/arrays.ts";
import type { Means } from "../quadrature/products.ts";
import { type Point, rowOf } from "../quadrature/subject.ts";
import { coefficientsAt } from "./drift-diffusion.ts";

/** B is singular if its determinant is this small against the product of its diagonal. */
const SINGULAR = 1e-9;

interface Rotation {
  /** ∂ᵢZⱼ − ∂ⱼZᵢ for each i < j. */
  readonly curl: number[];
  /** The size of the derivatives that cancel in it. */
  readonly scale: number;
}

/** B⁻¹, or undefined where some direction has no noise. */
function inverted(B: Matrix): Matrix | undefined {
  const sizes = B.diag().map(Math.sqrt);
  const correlation = B.clone().divRowVector(sizes).divColumnVector(sizes);
  if (!(determinant(correlation) > SINGULAR)) return undefined;
  return inverse(correlation).divRowVector(sizes).divColumnVector(sizes);
}

/** By central differences over `spacing`, so it errs as its square. Undefined where B is singular. */
export function rotationAt(field: Means, rate: number, point: Point, spacing: Point): Rotation | undefined {
  const axes = [...point.keys()];
  const { drift, diffusion } = coefficientsAt(
    field,
    mesh(axes.map((k) => Float64Array.of(-1, 0, 1).map((s) => point[k] + s * spacing[k]))),
  );
  const centre = (3 ** axes.length - 1) / 2;
  const stride = (k: number) => 3 ** (axes.length - 1 - k);
  const slope = (f: Float64Array, k: number, at = centre) =>
    (f[at + stride(k)] - f[at - stride(k)]) / (2 * spacing[k]);
  const bend = (f: Float64Array, k: number, l: number) =>
    k === l
      ? (f[centre + stride(k)] - 2 * f[centre] + f[centre - stride(k)]) / spacing[k] ** 2
      : (slope(f, k, centre + stride(l)) - slope(f, k, centre - stride(l))) / (2 * spacing[l]);
  const halfRateSum = (i: number, term: (f: Float64Array, j: number) => number) =>
    (rate / 2) * total(diffusion[i].map(term));

  const reciprocal = inverted(new Matrix(diffusion.map((row) => rowOf(row, centre))));
  if (!reciprocal) return undefined;
  const Z = reciprocal.mmul(
    Matrix.columnVector(axes.map((i) => halfRateSum(i, (f, j) => slope(f, j)) - drift[i][centre])),
  );
  // ∂ₗZ = B⁻¹ (∂ₗY − ∂ₗB Z)
  const slopes = axes.map((l) => {
    const ofY = Matrix.columnVector(
      axes.map((i) => halfRateSum(i, (f, j) => bend(f, j, l)) - slope(drift[i], l)),
    );
    const ofB = new Matrix(diffusion.map((row) => row.map((f) => slope(f, l))));
    return reciprocal.mmul(ofY.sub(ofB.mmul(Z))).to1DArray();
  });
  const pairs = axes.flatMap((i) => axes.slice(i + 1).map((j) => [i, j]));
  const sizes = pairs.map(
    ([i, j]) => Math.sqrt(Math.abs(slopes[i][i] * slopes[j][j])) + Math.abs(slopes[i][j]),
  );
  const scale = Math.hypot(...sizes);
  return Number.isFinite(scale)
    ? { curl: pairs.map(([i, j]) => slopes[i][j] - slopes[j][i]), scale }
    : undefined;
}
