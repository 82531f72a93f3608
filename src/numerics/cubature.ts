/** Finite rules for the mean over several independent random variables. */
import { columnsOf, mesh, product, runningTotal } from "./arrays.ts";
import type { Rule } from "./gauss.ts";
import type { ContinuousLaw, IndexLaw, Law } from "./law.ts";
import { quantileFunction, slicedRule, smoothRule } from "./profile.ts";
import { sobol } from "./random.ts";

export const PAIR_DEGREE = 5;
/** Up to this many variables the product rule is hardly larger. */
const FEWEST_VARIABLES = 4;

export interface Cubature {
  readonly size: number;
  readonly weights: Float64Array;
  /** One for each law. */
  readonly columns: Float64Array[];
}

/** With fewer Gauss nodes a variable than this, sampled points do better on all but polynomials. */
const FEWEST_NODES = 4;
const MOST_NODES = 64;

export function isContinuous(law: Law): law is ContinuousLaw {
  return law.kind !== "index";
}

/** The full product of the highest order that fits in about `points` points, if that is better than a sample. */
export function productWithin(laws: readonly Law[], points: number): Cubature | undefined {
  const continuous = laws.filter(isContinuous);
  const room = points / finiteCombinations(laws);
  if (continuous.length === 0) return room >= 1 ? productRule(laws, 1) : undefined;
  const highest = Math.min(MOST_NODES, Math.floor(room ** (1 / continuous.length) + 1e-9));
  for (let order = highest; order >= FEWEST_NODES; order--) {
    const sizes = continuous.map((law) => (law.slices ? slicedRule : smoothRule)(law, order).nodes.length);
    if (product(sizes) <= room) return productRule(laws, order);
  }
  return undefined;
}

/** For a rule that is exact whatever lies in the slices, or that only looks. */
export const withoutSlices = (laws: readonly Law[]): Law[] =>
  laws.map((law) => (isContinuous(law) && law.slices ? { ...law, slices: undefined } : law));

/** How many distinct values the finite variables take together. */
export function finiteCombinations(laws: readonly Law[]): number {
  const sizes = new Map<Law, number>();
  for (const law of new Set(laws)) sizes.set(law, isContinuous(law) ? 1 : finiteRule(law).nodes.length);
  return product(laws.map((law) => sizes.get(law) ?? 1));
}

/** Every combination of the finite variables' values and of `order` nodes of each continuous one, or more if it has slices. */
export function productRule(
  laws: readonly Law[],
  order: number,
  ruleFor: (law: ContinuousLaw, order: number) => Rule = smoothRule,
): Cubature {
  const rules = laws.map((law) =>
    isContinuous(law) ? (law.slices ? slicedRule : ruleFor)(law, order) : finiteRule(law),
  );
  const size = product(rules.map((rule) => rule.nodes.length));
  const weights = new Float64Array(size).fill(1);
  for (const factors of mesh(rules.map((rule) => rule.weights))) {
    for (let i = 0; i < size; i++) weights[i] *= factors[i];
  }
  return { size, weights, columns: mesh(rules.map((rule) => rule.nodes)) };
}

export function sampledRule(laws: readonly Law[], size: number, seed: number): Cubature {
  const inverses = new Map([...new Set(laws)].map((law) => [law, inverseOf(law)]));
  const columns = sobol(laws.length, size, seed);
  columns.forEach((column, k) => {
    const inverse = inverses.get(laws[k])!;
    for (let i = 0; i < size; i++) column[i] = inverse(column[i]);
  });
  return { size, weights: new Float64Array(size).fill(1 / size), columns };
}

/** Of each outcome. */
export const chancesOf = (law: IndexLaw): Float64Array =>
  law.pooled ?? law.probabilities ?? new Float64Array(law.count).fill(1 / law.count);

/** A table may have millions of rows, and its rule is wanted at every refinement. */
const finiteRules = new WeakMap<IndexLaw, Rule>();

function finiteRule(law: IndexLaw): Rule {
  if (!finiteRules.has(law)) {
    const chances = chancesOf(law);
    const [nodes, weights] = columnsOf(2, law.count);
    let count = 0;
    for (let i = 0; i < law.count; i++) {
      nodes[count] = i;
      weights[count] = chances[i];
      if (chances[i] > 0) count++;
    }
    finiteRules.set(law, { nodes: nodes.subarray(0, count), weights: weights.subarray(0, count) });
  }
  return finiteRules.get(law)!;
}

export function inverseOf(law: Law): (probability: number) => number {
  if (isContinuous(law)) return quantileFunction(law);
  if (!finiteInverses.has(law)) finiteInverses.set(law, finiteInverse(finiteRule(law)));
  return finiteInverses.get(law)!;
}

const finiteInverses = new WeakMap<IndexLaw, (probability: number) => number>();

/** Equal shares of probability lead straight to an outcome, or to one shortly before it. */
function finiteInverse({ nodes, weights }: Rule): (probability: number) => number {
  const [cumulative, last] = [runningTotal(weights), nodes.length - 1];
  const firsts = new Int32Array(last + 2);
  for (let share = 1, k = 0; share < firsts.length; share++) {
    while (k < last && cumulative[k] * (last + 1) < share) k++;
    firsts[share] = k;
  }
  return (probability) => {
    let k = firsts[Math.floor(probability * (last + 1))];
    while (k < last && cumulative[k] <= probability) k++;
    return nodes[k];
  };
}

/** A small rule that is exact for polynomials of this total degree in the continuous variables, if one has at most `points`. */
export function exactRule(laws: readonly Law[], degree: number, points: number): Cubature | undefined {
  const continuous = laws.filter(isContinuous);
  const order = continuous.length > 0 ? Math.floor(degree / 2) + 1 : 1;
  const heavy = continuous.filter((law) => law.kind === "student");
  const isSymmetric = continuous.every(({ kind }) => kind !== "exponential");
  const mayBeAxial =
    continuous.length > 0 &&
    degree <= (isSymmetric ? 3 : 2) &&
    heavy.every(({ df }) => df > Math.max(degree, 2));
  const axial = mayBeAxial ? 2 * continuous.length : Infinity;
  const full = heavy.length === 0 && order <= MOST_NODES ? order ** continuous.length : Infinity;
  if (finiteCombinations(laws) * Math.min(axial, full) > points) return undefined;
  return axial < full ? axialRule(withoutSlices(laws)) : productRule(withoutSlices(laws), order);
}

/** Stroud's rule for d variables: 2d points, √d standard deviations out along each axis. */
function axialRule(laws: readonly Law[]): Cubature {
  const centres = productRule(laws, 1, (law) => ({
    nodes: Float64Array.of(momentsOf(law).mean),
    weights: Float64Array.of(1),
  }));
  const count = laws.filter(isContinuous).length;
  const nodes = laws.flatMap((law, axis) => {
    if (!isContinuous(law)) return [];
    const { mean, variance } = momentsOf(law);
    const radius = Math.sqrt(count * variance);
    return [-radius, radius].map((shift): Node => ({
      weight: 1 / (2 * count),
      moved: [[axis, mean + shift]],
    }));
  });
  return aroundEach(centres, nodes);
}

/** A point's weight, and its coordinates that are not at the centre. */
interface Node {
  readonly weight: number;
  readonly moved: readonly (readonly [axis: number, value: number])[];
}

/** `centres` has a point for each value of the finite variables. */
function aroundEach(centres: Cubature, nodes: readonly Node[]): Cubature {
  const size = nodes.length * centres.size;
  const tiled = (column: Float64Array) => new Float64Array(size).map((_, i) => column[i % centres.size]);
  const columns = centres.columns.map(tiled);
  nodes.forEach(({ moved }, k) => {
    for (const [axis, value] of moved) columns[axis].fill(value, k * centres.size, (k + 1) * centres.size);
  });
  const weights = tiled(centres.weights).map(
    (weight, i) => weight * nodes[Math.floor(i / centres.size)].weight,
  );
  return { size, weights, columns };
}

function momentsOf(law: ContinuousLaw): { mean: number; variance: number } {
  switch (law.kind) {
    case "normal":
      return { mean: 0, variance: 1 };
    case "uniform":
      return { mean: 1 / 2, variance: 1 / 12 };
    case "exponential":
      return { mean: 1, variance: 1 };
    case "student":
      return { mean: 0, variance: law.df / (law.df - 2) };
  }
}

/**
 * A rule of degree 5 for d symmetric variables, on 2d² + 1 points. Only the monomials 1, x², x⁴ and x²y² have a
 * mean, and none has more than two variables, so three Gauss nodes along each axis and pair of axes suffice. Some
 * weights are negative: it is good for polynomials alone. Undefined if the laws do not suit it, or if it has more than
 * `points` points.
 */
export function pairRule(laws: readonly Law[], points: number): Cubature | undefined {
  const continuous = laws.flatMap((law, axis) => (isContinuous(law) ? [{ law, axis }] : []));
  const suits = continuous.every(({ law }) => law.kind === "normal" || law.kind === "uniform");
  const count = finiteCombinations(laws) * (2 * continuous.length ** 2 + 1);
  if (!suits || continuous.length <= FEWEST_VARIABLES || count > points) return undefined;

  const arms = continuous.flatMap(({ law, axis }) => {
    const { nodes, weights } = smoothRule(law, 3);
    return [0, 2].map((end) => ({ axis, value: nodes[end], weight: weights[end] }));
  });
  const pairs = arms.flatMap((a) =>
    arms
      .filter((b) => b.axis > a.axis)
      .map((b): Node => ({
        weight: a.weight * b.weight,
        moved: [
          [a.axis, a.value],
          [b.axis, b.value],
        ],
      })),
  );
  const singles = arms.map((a): Node => ({
    weight: a.weight * arms.reduce((left, b) => (b.axis === a.axis ? left : left - b.weight), 1),
    moved: [[a.axis, a.value]],
  }));
  const outer = [...pairs, ...singles];
  const centre = { weight: outer.reduce((left, { weight }) => left - weight, 1), moved: [] };
  return aroundEach(productRule(withoutSlices(laws), 1), [...outer, centre]);
}
