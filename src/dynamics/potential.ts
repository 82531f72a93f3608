/**
 * The potential conditions, Leen and Moody's eq. 10: whether Z = B⁻¹ Y, with Y = (μ/2) ∇·B − A, has no curl over a
 * box.
 */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { evenly, mesh, total } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import { determinantOf, inverseOf } from "../numerics/decompositions.ts";
import { applied, diagonalOf, fromRows, type Matrix, rescaled } from "../numerics/matrix.ts";
import { type Box, frozenAtStart, type Point, rowOf } from "../quadrature/frozen-step.ts";
import type { Means } from "../quadrature/products.ts";
import type { PotentialConditions } from "../result/inspection.ts";
import { axesOf, coefficientsAt, fieldOf, sideFor } from "./drift-diffusion.ts";

const SIDES = { least: 3, most: 21 };
/** The spacing of the differences, as a share of the box. Rounding then errs by 1e-10, and so does truncation after extrapolation. */
const SPACING = 1e-3;
/** The curl is checked against a quadrature this many times finer. */
const FINER = 2;
/** A curl counts if it is this many times its own error, and this large against the terms that cancel in it. */
const CLEAR = 10;
const NEGLIGIBLE = 1e-6;
/** The search for the largest curl halves its stride this often. */
const ZOOMS = 4;
/** B is singular if its determinant is this small against the product of its diagonal. */
const SINGULAR = 1e-9;

interface Probe {
  readonly point: Point;
  readonly curl: number;
  /** The curl and its error, against the terms that cancel in it. */
  readonly share: number;
  readonly error: number;
}

/**
 * `box` covers the weights, or the whole state. `hold` and `curl` are null if B is singular at every point tried,
 * for then there is no Z.
 */
export function potentialConditions(
  step: Step,
  box: Box,
  kernels: Kernels,
  work: number = ALLOWANCE.search.curl,
): PotentialConditions {
  if (box.length === 1) return { hold: true, curl: 0 };
  const { probesAt, work: each } = prober(step, box, kernels);
  const side = sideFor(work / each, box.length, SIDES.least, SIDES.most);
  const probes = probesAt(axesOf(box, side).map(offCentre));
  if (probes.length === 0) return { hold: null, curl: null };

  // At a single point an error can come out small by chance.
  const usualError = Float64Array.from(probes, ({ error }) => error).sort()[probes.length >> 1];
  const clear = probes.filter(({ share, error }) => share > CLEAR * Math.max(error, usualError) + NEGLIGIBLE);
  if (clear.length === 0) return { hold: true, curl: 0 };
  let largest = largestOf(clear);
  for (let zoom = 1; zoom <= ZOOMS && side > SIDES.least; zoom++) {
    const around = box.map(([low, high], k) => {
      const stride = (high - low) / (side - 1) / 2 ** zoom;
      return evenly(-stride, stride, 3).map((shift) =>
        Math.min(high, Math.max(low, largest.point[k] + shift)),
      );
    });
    largest = largestOf([largest, ...probesAt(around).filter(({ share, error }) => share > CLEAR * error)]);
  }
  return { hold: false, curl: largest.curl };
}

/** Symmetry cancels the curl along the axes and diagonals of many models, so the inner points avoid them. */
function offCentre(axis: Float64Array, k: number): Float64Array {
  const shift = (axis[1] - axis[0]) / (3 + 2 * k);
  return axis.map((x, i) => (i === 0 || i === axis.length - 1 ? x : x + shift));
}

function largestOf(probes: readonly Probe[]): Probe {
  return probes.reduce((best, probe) => (probe.curl > best.curl ? probe : best));
}

function prober(step: Step, box: Box, kernels: Kernels) {
  const frozen = frozenAtStart(step, kernels);
  const fieldAt = fieldOf(frozen, box.length);
  const coarse = fieldAt(1);
  const field = coarse.isExact ? coarse : fieldAt(FINER);
  const spacing = (times: number) => box.map(([low, high]) => times * SPACING * (high - low));

  function probe(point: Point): Probe[] {
    const near = rotationAt(field, frozen.rate, point, spacing(1));
    const wide = near && rotationAt(field, frozen.rate, point, spacing(2));
    const rough = field === coarse ? near : rotationAt(coarse, frozen.rate, point, spacing(1));
    if (!near || !wide || !rough) return [];
    const gap = (other: number[]) => Math.hypot(...near.curl.map((x, k) => x - other[k]));
    // Richardson's extrapolation.
    const curl = Math.hypot(...near.curl.map((x, k) => (4 * x - wide.curl[k]) / 3));
    const scale = near.scale + curl || 1;
    return [{ point, curl, share: curl / scale, error: (gap(wide.curl) + gap(rough.curl)) / scale }];
  }

  return {
    work: COST.point.curl + 3 ** (box.length + 1) * field.work,
    probesAt(this: void, axes: readonly Float64Array[]): Probe[] {
      const points = mesh(axes);
      return [...points[0].keys()].flatMap((index) => probe(rowOf(points, index)));
    },
  };
}

interface Rotation {
  /** ∂ᵢZⱼ − ∂ⱼZᵢ for each i < j. */
  readonly curl: number[];
  /** The size of the derivatives that cancel in it. */
  readonly scale: number;
}

/** B⁻¹, or undefined where some direction has no noise. */
function inverted(B: Matrix): Matrix | undefined {
  const scales = diagonalOf(B).map((variance) => 1 / Math.sqrt(variance));
  const correlation = rescaled(B, scales);
  return determinantOf(correlation) > SINGULAR ? rescaled(inverseOf(correlation), scales) : undefined;
}

/**
 * The curl of Z, by central differences over `spacing`, so it errs as its square. The means are differenced, since
 * they are smooth even where H jumps. Undefined where B is singular.
 */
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

  const reciprocal = inverted(fromRows(diffusion.map((row) => rowOf(row, centre))));
  if (!reciprocal) return undefined;
  const Y = Float64Array.from(axes, (i) => halfRateSum(i, (f, j) => slope(f, j)) - drift[i][centre]);
  const Z = applied(reciprocal, Y);
  // ∂ₗZ = B⁻¹ (∂ₗY − ∂ₗB Z)
  const slopes = axes.map((l) => {
    const ofY = axes.map((i) => halfRateSum(i, (f, j) => bend(f, j, l)) - slope(drift[i], l));
    const ofB = fromRows(diffusion.map((row) => row.map((f) => slope(f, l))));
    return applied(
      reciprocal,
      applied(ofB, Z).map((x, i) => ofY[i] - x),
    );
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
