/** Finite rules for the mean over several independent random variables. */
import { countUpTo, mesh, product, runningTotal } from "./arrays.ts";
import type { Rule } from "./gauss.ts";
import type { ContinuousLaw, IndexLaw, Law } from "./law.ts";
import { quantileFunction, smoothRule } from "./profile.ts";
import { sobol } from "./sobol.ts";

export interface Cubature {
  readonly size: number;
  readonly weights: Float64Array;
  /** One for each law. */
  readonly columns: Float64Array[];
  /** It is exact for polynomials of this degree in each continuous variable; infinite if there is none. */
  readonly degree: number;
}

/** With fewer Gauss nodes a variable than this, sampled points do better on all but polynomials. */
const FEWEST_NODES = 4;
const MOST_NODES = 64;

export function isContinuous(law: Law): law is ContinuousLaw {
  return law.kind !== "index";
}

/** A full product if one fits in about `points` points, and else Sobol points. */
export function cubature(laws: readonly Law[], points: number, seed: number): Cubature {
  const continuous = laws.filter(isContinuous).length;
  const room = points / finiteCombinations(laws);
  if (continuous === 0 && room >= 1) return productRule(laws, 1);
  for (
    let order = Math.min(MOST_NODES, Math.floor(room ** (1 / continuous) + 1e-9));
    order >= FEWEST_NODES;
    order--
  ) {
    const sizes = laws.filter(isContinuous).map((law) => smoothRule(law, order).nodes.length);
    if (product(sizes) <= room) return productRule(laws, order);
  }
  return sampledRule(laws, 2 ** Math.floor(Math.log2(points)), seed);
}

/** How many distinct values the finite variables take together. */
export function finiteCombinations(laws: readonly Law[]): number {
  const sizes = new Map<Law, number>();
  for (const law of new Set(laws)) sizes.set(law, isContinuous(law) ? 1 : finiteRule(law).nodes.length);
  return product(laws.map((law) => sizes.get(law) ?? 1));
}

/** Every combination of the finite variables' values and of `order` nodes of each continuous one. */
export function productRule(
  laws: readonly Law[],
  order: number,
  ruleFor: (law: ContinuousLaw, order: number) => Rule = smoothRule,
): Cubature {
  const rules = laws.map((law) => (isContinuous(law) ? ruleFor(law, order) : finiteRule(law)));
  const size = product(rules.map((rule) => rule.nodes.length));
  const weights = new Float64Array(size).fill(1);
  for (const factors of mesh(rules.map((rule) => rule.weights))) {
    for (let i = 0; i < size; i++) weights[i] *= factors[i];
  }
  const isGauss = ruleFor === smoothRule && laws.every((law) => law.kind !== "student");
  const degree = !laws.some(isContinuous) ? Infinity : isGauss ? 2 * order - 1 : 0;
  return { size, weights, columns: mesh(rules.map((rule) => rule.nodes)), degree };
}

export function sampledRule(laws: readonly Law[], size: number, seed: number): Cubature {
  const inverses = new Map([...new Set(laws)].map((law) => [law, inverseOf(law)]));
  const columns = sobol(laws.length, size, seed).map((column, i) =>
    column.map(inverses.get(laws[i]) ?? Number),
  );
  return { size, weights: new Float64Array(size).fill(1 / size), columns, degree: 0 };
}

function finiteRule(law: IndexLaw): Rule {
  const weights = law.pooled ?? law.probabilities ?? new Float64Array(law.count).fill(1 / law.count);
  return {
    nodes: weights.map((_, i) => i).filter((i) => weights[i] > 0),
    weights: weights.filter((p) => p > 0),
  };
}

function inverseOf(law: Law): (probability: number) => number {
  if (isContinuous(law)) return quantileFunction(law);
  const { nodes, weights } = finiteRule(law);
  const cumulative = runningTotal(weights);
  return (probability) => nodes[Math.min(countUpTo(cumulative, probability), nodes.length - 1)];
}

/** A small rule that is exact for polynomials of this total degree in the continuous variables, if one has at most `points`. */
export function exactRule(laws: readonly Law[], degree: number, points: number): Cubature | undefined {
  const continuous = laws.filter(isContinuous);
  if (
    continuous.length > 0 &&
    (degree >= 2 * MOST_NODES || continuous.some(({ kind }) => kind === "student"))
  )
    return undefined;
  const order = continuous.length > 0 ? Math.floor(degree / 2) + 1 : 1;
  const isSymmetric = continuous.every(({ kind }) => kind !== "exponential");
  const isAxial = isSymmetric && order === 2 && continuous.length > 2;
  if (finiteCombinations(laws) * (isAxial ? 2 * continuous.length : order ** continuous.length) > points)
    return undefined;
  return isAxial ? axialRule(laws) : productRule(laws, order);
}

/** Stroud's rule of degree 3 for d symmetric variables: 2d points, √d standard deviations out along each axis. */
function axialRule(laws: readonly Law[]): Cubature {
  const centres = productRule(laws, 1);
  const axes = laws.flatMap((law, axis) => (isContinuous(law) ? [axis] : []));
  const copies = 2 * axes.length;
  const tiled = (column: Float64Array) =>
    Float64Array.from({ length: copies * centres.size }, (_, i) => column[i % centres.size]);
  const columns = centres.columns.map(tiled);
  axes.forEach((axis, k) => {
    const radius = Math.sqrt(laws[axis].kind === "uniform" ? axes.length / 12 : axes.length);
    for (let i = 0; i < 2 * centres.size; i++)
      columns[axis][2 * k * centres.size + i] += i < centres.size ? -radius : radius;
  });
  return {
    size: copies * centres.size,
    weights: tiled(centres.weights).map((weight) => weight / copies),
    columns,
    degree: 3,
  };
}
