/** Samples of the data that share nothing with a quadrature, and that look where one sees least. */
import { columnsOf, indices, scaled, total } from "../numerics/arrays.ts";
import { chancesOf, type Cubature, inverseOf, isContinuous } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { depthOf, massOf, profileOf } from "../numerics/profile.ts";
import { randomWords } from "../numerics/random.ts";
import { lawsOf } from "./nodes.ts";
import { type Integrand, knownOf } from "./outcomes.ts";
import { ridgesOf } from "./ridges.ts";

/** The points take these stretches in turn, so that some reach ten standard deviations in any direction. */
const STRETCHES = [1, 1.5, 2.25, 3.5];
/** Lines are cut through formulas of at most so many scalars, so many for each further draw, and so many at most. */
const LINES = { scalars: 400, perDraw: 4, count: 16 };
/** A piece of a line is thin if it holds less than this. */
const THIN = 1e-3;

/** A law stretched by s: a value from one of the law's own, and the logarithm of its density over the law's. */
interface Stretch {
  readonly value: (x: number, s: number) => number;
  readonly logRatio: (x: number, s: number) => number;
}

const STRETCHED: Partial<Record<Law["kind"], Stretch>> = {
  normal: { value: (x, s) => s * x, logRatio: (x, s) => ((1 - 1 / s ** 2) * x * x) / 2 - Math.log(s) },
  exponential: { value: (x, s) => s * s * x, logRatio: (x, s) => (1 - 1 / s ** 2) * x - 2 * Math.log(s) },
  // The distance d from the nearer end, doubled, becomes its power s.
  uniform: {
    value: (x, s) => (x < 0.5 ? (2 * x) ** s / 2 : 1 - (2 - 2 * x) ** s / 2),
    logRatio: (x, s) => (1 / s - 1) * Math.log(2 * Math.min(x, 1 - x) || Number.EPSILON) - Math.log(s),
  },
};

function randomColumns(laws: readonly Law[], size: number): Float64Array[] {
  const word = randomWords(size);
  const uniform = () => (word() + 0.5) / 2 ** 32;
  const samplerOf = (law: Law): (() => number) => {
    if (law.kind === "uniform") return uniform;
    if (law.kind === "exponential") return () => -Math.log(uniform());
    // Box and Muller's, which needs no table.
    if (law.kind === "normal")
      return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
    const inverse = inverseOf(law);
    return () => inverse(uniform());
  };
  const samplers = new Map([...new Set(laws)].map((law) => [law, samplerOf(law)]));
  return laws.map((law) => new Float64Array(size).map(samplers.get(law)!));
}

/** Independent points from a mixture of stretched laws, with importance weights. None is above four times the plain one. */
export function stretchedSample(laws: readonly Law[], size: number): Cubature {
  const columns = randomColumns(laws, size);
  const logRatios = columnsOf(STRETCHES.length, size);
  laws.forEach(({ kind }, axis) => {
    const [stretch, column] = [STRETCHED[kind], columns[axis]];
    for (let i = 0; stretch && i < size; i++) {
      column[i] = stretch.value(column[i], STRETCHES[i % STRETCHES.length]);
      for (let k = 1; k < STRETCHES.length; k++) logRatios[k][i] += stretch.logRatio(column[i], STRETCHES[k]);
    }
  });
  const weights = columns[0].map(
    (_, i) => STRETCHES.length / size / total(logRatios.map((own) => Math.exp(own[i]))),
  );
  return { size, weights, columns };
}

/** Every outcome of the finite draw that has the most, such as a table's row, with the other draws at random. */
export function everyRow(laws: readonly Law[]): Cubature {
  const counts = laws.map((law) => (isContinuous(law) ? 0 : law.count));
  const axis = counts.reduce((best, count, k) => (count > counts[best] ? k : best), 0);
  const [law, size] = [laws[axis], counts[axis]];
  if (isContinuous(law)) return { size, weights: new Float64Array(0), columns: columnsOf(laws.length, 0) };
  // The row may be that of any exemplar of a batch.
  const weights = scaled(chancesOf(law), laws.filter((other) => other === law).length);
  const columns = randomColumns(laws.toSpliced(axis, 1), size);
  return { size, weights, columns: columns.toSpliced(axis, 0, Float64Array.from(indices(size))) };
}

/**
 * One point in each thin piece that the formulas' switches and ridges make on some random lines through the data, weighted
 * by its probability. It sees a window of any width, if that lies across the lines. A narrow peak, which no line
 * meets, gets a point at its top.
 */
export function thinPieces(integrand: Integrand, point: readonly number[]): Cubature {
  const { draws, outputs, inputs } = integrand;
  const laws = lawsOf(draws);
  const ridges = ridgesOf(draws, outputs, knownOf(integrand), inputs, {
    everyWatch: true,
    most: LINES.scalars,
  });
  const axes = laws.flatMap((law, along) => (isContinuous(law) ? [{ along, law }] : []));
  const count = Math.min(LINES.count, LINES.perDraw * (laws.length - 1) + 1);
  const bases = ridges ? randomColumns(laws, count) : [];
  const found = indices(ridges ? count : 0).flatMap((line) => {
    const { along, law } = axes[Math.floor((line * axes.length) / count)];
    const [data, profile] = [bases.map((column) => column[line]), profileOf(law, depthOf(1))];
    const whole = massOf(profile, [profile.low, profile.high]);
    return ridges!.piecesOn(point, data, along, profile).flatMap(([from, to]) => {
      const chance = massOf(profile, [from, to]) / whole;
      return chance < THIN
        ? [{ chance: chance / count, data: data.with(along, profile.value((from + to) / 2)) }]
        : [];
    });
  });
  const summits =
    ridges?.summitsAt(
      point,
      bases.map(([first]) => first),
    ) ?? [];
  found.push(...summits.filter(({ chance }) => chance < THIN));
  return {
    size: found.length,
    weights: Float64Array.from(found, ({ chance }) => chance),
    columns: laws.map((_, axis) => Float64Array.from(found, ({ data }) => data[axis])),
  };
}
