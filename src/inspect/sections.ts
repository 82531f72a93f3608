/** The arrays of an inspection: the rule over the range, and where they exist, the potential and the densities. */
import type { Zero } from "../dynamics/fixed-points.ts";
import { weightLabels } from "../model/step.ts";
import type { Work } from "../numerics/work.ts";
import type { Box, Subject } from "../quadrature/subject.ts";
import type { Densities, HigherTerms, Inspection, Section } from "../result/inspection.ts";
import type { Doubts } from "./doubts.ts";
import { densitiesOf, effectivePotential, isResolved, occupiedBy } from "./effective.ts";
import { higherTermsOf } from "./higher-terms.ts";
import { type Sample, sampleOf } from "./sample.ts";

/** Up to this many weights share one section. Of more, the first few have one each. */
const MOST_TOGETHER = 2;
const MOST_SECTIONS = 3;
/** With more weights than this, a point costs so much that only the first gets one. */
const MANY = 32;
/** The densities get a mesh of their own while they occupy less than this share of an axis, but only this often. */
const SPARSE = 0.5;
const MOST_ZOOMS = 4;

/** `silent` lists the zeros that are free of noise, and is undefined if the rule has no effective potential. */
export function* sectionsOf(
  subject: Subject,
  range: Box,
  silent: readonly Zero[] | undefined,
  work: number,
  doubts: Doubts,
): Work<Pick<Inspection, "sections" | "densities">> {
  const { step, rate } = subject;
  const labels = weightLabels(step);
  if (range.length > MOST_TOGETHER) {
    const sections: Section[] = [];
    const count = range.length > MANY ? 1 : MOST_SECTIONS;
    for (const [first, interval] of range.slice(0, count).entries()) {
      const sample = yield* sampleOf(subject, first, [interval], work / count, doubts);
      sections.push(sectionOf([labels[first]], sample, rate));
    }
    return { sections };
  }

  const sample = yield* sampleOf(subject, 0, range, work, doubts);
  const section = sectionOf(labels, sample, rate);
  const potential = silent && effectivePotential(sample, rate, silent);
  if (!potential) return { sections: [section] };
  const sections = [{ ...section, potential: withoutNaN(potential) }];
  if (silent.length > 0 || potential.includes(-Infinity)) return { sections };
  const densities = yield* zoomed(subject, densitiesOf(sample, potential, rate), work, doubts);
  return { sections, ...(isResolved(densities) && { densities }) };
}

function* zoomed(subject: Subject, whole: Densities, work: number, doubts: Doubts): Work<Densities> {
  let densities = whole;
  for (let zoom = 0; zoom < MOST_ZOOMS; zoom++) {
    const box = occupiedBy(densities);
    const widths = densities.axes.map((axis) => axis[axis.length - 1] - axis[0]);
    if (box.every(([low, high], i) => high - low > SPARSE * widths[i])) break;
    const sample = yield* sampleOf(subject, 0, box, work, doubts);
    const potential = effectivePotential(sample, subject.rate, []);
    if (!potential) break;
    densities = densitiesOf(sample, potential, subject.rate);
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
