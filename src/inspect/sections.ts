/** The arrays of an inspection: the rule over the range, and where they exist, the potential and the densities. */
import type { Zero } from "../dynamics/fixed-points.ts";
import type { QuadratureErrors } from "../estimate/refined-means.ts";
import { weightLabels } from "../model/step.ts";
import { slopesAlong } from "../numerics/mesh-calculus.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, FrozenStep } from "../quadrature/frozen-step.ts";
import type { Densities, HigherTerms, Inspection, Section } from "../result/inspection.ts";
import { densitiesOf, effectivePotential, isResolved, occupiedBy } from "./effective.ts";
import { type Higher, type Sample, sampleOf } from "./sample.ts";

/** Up to this many weights share one section. Of more, the first few have one each. */
const MOST_TOGETHER = 2;
const MOST_SECTIONS = 3;
/** With more weights than this, a point costs so much that only the first gets one. */
const MANY = 32;
/** The densities get a mesh of their own while they occupy less than this share of an axis, but only this often. */
const SPARSE = 0.5;
const MOST_ZOOMS = 4;

/** `noiseFree` lists the zeros that are free of noise, and is undefined if the rule has no effective potential. */
export function* sectionsOf(
  frozen: FrozenStep,
  range: Box,
  noiseFree: readonly Zero[] | undefined,
  work: number,
  errors: QuadratureErrors,
): Work<Pick<Inspection, "sections" | "densities">> {
  const { step, rate } = frozen;
  const labels = weightLabels(step);
  if (range.length > MOST_TOGETHER) {
    const sections: Section[] = [];
    const count = range.length > MANY ? 1 : MOST_SECTIONS;
    for (const [first, interval] of range.slice(0, count).entries()) {
      const sample = yield* sampleOf(frozen, first, [interval], work / count, errors);
      sections.push(sectionOf([labels[first]], sample, rate));
    }
    return { sections };
  }

  const sample = yield* sampleOf(frozen, 0, range, work, errors);
  const section = sectionOf(labels, sample, rate);
  const potential = noiseFree && effectivePotential(sample, rate, noiseFree);
  if (!potential) return { sections: [section] };
  const sections = [{ ...section, potential: withoutNaN(potential) }];
  if (noiseFree.length > 0 || potential.includes(-Infinity)) return { sections };
  const densities = yield* zoomed(frozen, densitiesOf(sample, potential, rate), work, errors);
  return { sections, ...(isResolved(densities) && { densities }) };
}

function* zoomed(
  frozen: FrozenStep,
  whole: Densities,
  work: number,
  errors: QuadratureErrors,
): Work<Densities> {
  let densities = whole;
  for (let zoom = 0; zoom < MOST_ZOOMS; zoom++) {
    const box = occupiedBy(densities);
    const widths = densities.axes.map((axis) => axis[axis.length - 1] - axis[0]);
    if (box.every(([low, high], i) => high - low > SPARSE * widths[i])) break;
    const sample = yield* sampleOf(frozen, 0, box, work, errors);
    const potential = effectivePotential(sample, frozen.rate, []);
    if (!potential) break;
    densities = densitiesOf(sample, potential, frozen.rate);
  }
  return densities;
}

const withoutNaN = (values: Float64Array) => values.map((value) => (Number.isNaN(value) ? Infinity : value));

function sectionOf(weights: string[], sample: Sample, rate: number): Section {
  const { axes, cost, drift, diffusion } = sample;
  const higher = higherTermsOf(sample, rate);
  const terms = ({ third, fourth }: HigherTerms) => ({
    third: withoutNaN(third),
    fourth: withoutNaN(fourth),
  });
  return {
    weights,
    axes,
    ...(cost && { cost: withoutNaN(cost) }),
    drift: drift.map(withoutNaN),
    diffusion: diffusion.map((row) => row.map(withoutNaN)),
    ...(higher && { higherTerms: { bulk: terms(higher.bulk), climb: terms(higher.climb) } }),
  };
}

/**
 * Where the diffusion approximation fails. On a function that changes by a factor of e over a length 1/κ, the
 * series' term of order k is about (μκ)ᵏ <Hᵏ> / k!. So against the second term, the third is μκ <H³> / 3B and the
 * fourth (μκ)² <H⁴> / 12B. The diffusion approximation itself supplies κ, in two ways:
 *
 * - bulk: learners spread over a variance of μB / 2λ, where λ² = A′² + (√B)′² is how fast H changes, so κ² = 2λ / μB.
 * - climb: eq. 11 falls against the drift with κ = 2|A| / μB. The ratios then do not shrink with the rate.
 *
 * With two weights, each ratio is the larger of the two along them.
 */
function higherTermsOf(sample: Sample, rate: number): Section["higherTerms"] {
  const { axes, drift, diffusion, higher } = sample;
  if (!higher) return undefined;
  const bulk = drift.map((A, i) => {
    const B = diffusion[i][i];
    const [ofDrift, ofNoise] = [A, B.map(Math.sqrt)].map((values) => slopesAlong(values, axes, i));
    return B.map((b, k) => Math.sqrt((2 * rate * Math.hypot(ofDrift[k], ofNoise[k])) / b));
  });
  const climb = drift.map((A, i) => A.map((a, k) => (2 * Math.abs(a)) / diffusion[i][i][k]));
  return { bulk: ratiosOf(sample, higher, bulk), climb: ratiosOf(sample, higher, climb) };
}

/** `steepness` is μκ, along each weight. Where a weight does not move, no term is left out. */
function ratiosOf({ diffusion }: Sample, { cubes, fourths }: Higher, steepness: Float64Array[]): HigherTerms {
  const largest = (ratio: (i: number, k: number) => number) =>
    steepness[0].map((_, k) =>
      Math.max(...diffusion.map((row, i) => (row[i][k] === 0 ? 0 : ratio(i, k) / row[i][k]))),
    );
  return {
    third: largest((i, k) => (steepness[i][k] * Math.abs(cubes[i][k])) / 3),
    fourth: largest((i, k) => (steepness[i][k] ** 2 * fourths[i][k]) / 12),
  };
}
