/** Leen and Moody's eq. 11 over one or two weights: the effective potential F = ∫ Z·dw, and P = exp(−2F/μ) / K. */
import type { Zero } from "../dynamics/fixed-points.ts";
import type { Interval } from "../model/step.ts";
import { countUpTo, largestMagnitude, mesh, product, scaled, total } from "../numerics/arrays.ts";
import { type Axes, integralOver, integralsAlong, slopesAlong } from "../numerics/mesh-calculus.ts";
import type { Densities } from "../result/inspection.ts";
import type { Sample } from "./sample.ts";

/** A density is of interest where it is above this share of its peak. */
const OCCUPIED = 1e-12;
/** A mesh resolves a peak if one point holds less than this share along each axis: then sums err by under 1e-3. */
const RESOLVED = 0.6;

/**
 * 0 at its lowest. No learner diffuses across a `noiseFree` point, so nothing ties F on one side of it to the other:
 * with one weight the two are joined level, and with two there is no answer.
 */
export function effectivePotential(
  sample: Sample,
  rate: number,
  noiseFree: readonly Zero[],
): Float64Array | undefined {
  if (sample.axes.length === 2 && noiseFree.length > 0) return undefined;
  const F = sample.axes.length === 1 ? alongLine(sample, rate, noiseFree) : overPlane(sample, rate);
  const lowest = F && lowestOf(F);
  return lowest !== undefined && lowest < Infinity ? F?.map((value) => value - lowest) : undefined;
}

function lowestOf(values: Float64Array): number {
  return values.reduce(
    (lowest, value) => (Number.isFinite(value) ? Math.min(lowest, value) : lowest),
    Infinity,
  );
}

/** F = (μ/2) ln B − ∫ A/B, which needs no slope of B, and so holds where B jumps. */
function alongLine(
  { axes, drift: [A], diffusion: [[B]] }: Sample,
  rate: number,
  noiseFree: readonly Zero[],
): Float64Array {
  const pull = A.map((a, k) => a / B[k]);
  for (const { at } of noiseFree) {
    const next = countUpTo(axes[0], at[0]);
    pull.fill(NaN, Math.max(0, next - 1), next + 1);
  }
  return integralsAlong(pull, axes, 0).map((integral, k) => (rate / 2) * Math.log(B[k]) - integral);
}

/** Along the middle line of the first weight, and from there along the second. */
function overPlane({ axes, drift, diffusion }: Sample, rate: number): Float64Array | undefined {
  const [Y0, Y1] = diffusion.map((row, i) => {
    const [first, second] = row.map((entry, j) => slopesAlong(entry, axes, j));
    return drift[i].map((a, k) => (rate / 2) * (first[k] + second[k]) - a);
  });
  const [[a, b], [, c]] = diffusion;
  const determinant = a.map((_, k) => a[k] * c[k] - b[k] ** 2);
  if (!determinant.every((value) => value > 0 && value < Infinity)) return undefined;
  const across = integralsAlong(
    determinant.map((d, k) => (c[k] * Y0[k] - b[k] * Y1[k]) / d),
    axes,
    0,
  );
  const up = integralsAlong(
    determinant.map((d, k) => (a[k] * Y1[k] - b[k] * Y0[k]) / d),
    axes,
    1,
  );
  const { length } = axes[1];
  return up.map((value, k) => value + across[k - (k % length) + (length >> 1)]);
}

/** The Gibbs density is what eq. 11 would give if the diffusion were everywhere as it is at the lowest cost. */
export function densitiesOf(
  { axes, cost, diffusion }: Sample,
  potential: Float64Array,
  rate: number,
): Densities {
  const effective = boltzmann(potential, rate / 2, axes);
  const best = cost?.indexOf(lowestOf(cost)) ?? -1;
  const temperature = ((rate / 2) * total(diffusion.map((row, i) => row[i][best]))) / axes.length;
  if (!cost || !(temperature > 0 && temperature < Infinity)) return { axes, effective };
  return { axes, effective, gibbs: boltzmann(cost, temperature, axes), temperature };
}

function boltzmann(energy: Float64Array, temperature: number, axes: Axes): Float64Array {
  const lowest = lowestOf(energy);
  const weights = energy.map((value) =>
    Number.isFinite(value) ? Math.exp((lowest - value) / temperature) : 0,
  );
  return scaled(weights, 1 / integralOver(weights, axes));
}

/** The box outside which both densities are negligible, with a cell to spare. */
export function occupiedBy({ axes, effective, gibbs = effective }: Densities): Interval[] {
  const [least, leastOfGibbs] = [effective, gibbs].map((density) => OCCUPIED * largestMagnitude(density));
  return mesh(axes).map((column, i) => {
    const inside = column.filter((_, k) => effective[k] > least || gibbs[k] > leastOfGibbs).sort();
    const [axis, cell] = [axes[i], axes[i][1] - axes[i][0]];
    return [
      Math.max(axis[0], inside[0] - cell),
      Math.min(axis[axis.length - 1], inside[inside.length - 1] + cell),
    ];
  });
}

export function isResolved({ axes, effective, gibbs = effective }: Densities): boolean {
  const cell = product(axes.map((axis) => axis[1] - axis[0]));
  return Math.max(largestMagnitude(effective), largestMagnitude(gibbs)) * cell < RESOLVED ** axes.length;
}
