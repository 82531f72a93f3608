/** The potential conditions, Leen and Moody's eq. 10: whether Z has no curl over a box. */
import type { Kernels } from "../kernel/kernels.ts";
import type { Step } from "../model/step.ts";
import { evenly, mesh } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import { type Box, type Point, rowOf, subjectOf } from "../quadrature/subject.ts";
import type { PotentialConditions } from "../result/inspection.ts";
import { rotationAt } from "./curl.ts";
import { axesOf, fieldOf, sideFor } from "./drift-diffusion.ts";

const SIDES = { least: 3, most: 21 };
/** Of the differences, against the box. Rounding then errs by 1e-10, and so does truncation after extrapolation. */
const SPACING = 1e-3;
/** The rule for the data that the first is checked against. */
const FINER = 2;
/** A curl counts if it is this many times its own error, and this large against the terms that cancel in it. */
const CLEAR = 10;
const NEGLIGIBLE = 1e-6;
/** The search for the largest curl halves its stride this often. */
const ZOOMS = 4;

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
  const subject = subjectOf(step, kernels);
  const fieldAt = fieldOf(subject, box.length);
  const coarse = fieldAt(1);
  const field = coarse.isExact ? coarse : fieldAt(FINER);
  const spacing = (times: number) => box.map(([low, high]) => times * SPACING * (high - low));

  function probe(point: Point): Probe[] {
    const near = rotationAt(field, subject.rate, point, spacing(1));
    const wide = near && rotationAt(field, subject.rate, point, spacing(2));
    const rough = field === coarse ? near : rotationAt(coarse, subject.rate, point, spacing(1));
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
