/**
 * A rule of degree 5 for d symmetric variables, on 2d² + 1 points. Only the monomials 1, x², x⁴ and x²y² have a
 * mean, and none has more than two variables, so three Gauss nodes along each axis and pair of axes suffice. Some
 * weights are negative: it is good for polynomials alone.
 */
import { type Cubature, finiteCombinations, isContinuous, productRule } from "./cubature.ts";
import type { Law } from "./law.ts";
import { smoothRule } from "./profile.ts";

export const PAIR_DEGREE = 5;
/** Up to this many variables the product rule is hardly larger. */
const FEWEST_VARIABLES = 4;

/** A point's weight, and its coordinates that are not at the centre. */
interface Node {
  readonly weight: number;
  readonly moved: readonly (readonly [axis: number, value: number])[];
}

/** Undefined if the laws do not suit it, or if it has more than `points` points. */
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
  return aroundEach(productRule(laws, 1), [...outer, centre]);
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
  return { size, weights, columns, degree: PAIR_DEGREE };
}
