/** The arrays of an inspection: the rule over the range, and where they exist, the potential and the densities. */
import type { Zero } from "../dynamics/fixed-points.ts";
import { weightLabels } from "../model/step.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, FrozenStep } from "../quadrature/frozen-step.ts";
import type { Densities, HigherTerms, Inspection, Section } from "../result/inspection.ts";
import { densitiesOf, effectivePotential, isResolved, occupiedBy } from "./effective.ts";
import { higherTermsOf } from "./higher-terms.ts";
import type { QuadratureErrors } from "./quadrature-errors.ts";
import { type Sample, sampleOf } from "./sample.ts";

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
