/**
 * Gauss rules, from the recurrence b(k+1) p(k+1) = (x − a(k)) p(k) − b(k) p(k−1) of a law's orthonormal polynomials.
 * Nodes are found by bisection and weights as 1 / Σ p(k)², which keeps the relative accuracy of the tiny weights
 * in the tails; an eigenvector would not.
 */
import { indices } from "./arrays.ts";
import { bisected } from "./crossings.ts";
import { keepingRecentBy } from "./work.ts";

/** Points and their weights, which sum to 1. */
export interface Rule {
  readonly nodes: Float64Array;
  readonly weights: Float64Array;
}

interface Recurrence {
  readonly a: (k: number) => number;
  readonly b: (k: number) => number;
}

const RECURRENCES = {
  normal: { a: () => 0, b: (k) => Math.sqrt(k) },
  uniform: { a: () => 0.5, b: (k) => (k === 0 ? 0 : k / (2 * Math.sqrt(4 * k * k - 1))) },
  exponential: { a: (k) => 2 * k + 1, b: (k) => k },
} satisfies Record<string, Recurrence>;

/** Past this, the polynomials of the exponential law overflow at the last node. */
export const MOST_GAUSS_NODES = 160;
/** A double has 53 bits, and the least node may be 2^−17 of the interval that holds them all. */
const HALVINGS = 70;

/** The rule of `count` nodes that is exact for polynomials of degree 2·count − 1. That of a named law is shared, and must not be changed. */
export function gauss(law: keyof typeof RECURRENCES | Recurrence, count: number): Rule {
  return typeof law === "string" ? ofLaw({ law, count }) : ruleOf(law, count);
}

const ofLaw = keepingRecentBy(
  JSON.stringify,
  ({ law, count }: { law: keyof typeof RECURRENCES; count: number }) => ruleOf(RECURRENCES[law], count),
);

function ruleOf(recurrence: Recurrence, count: number): Rule {
  const { a, b } = recurrence;
  const orders = indices(count);
  // Gershgorin's bound.
  const reach = Math.max(...orders.map((k) => Math.abs(a(k)) + b(k) + b(k + 1)));
  const nodes = Float64Array.from(orders, (index) => root(recurrence, count, index, reach));
  const isSymmetric = orders.every((k) => a(k) === a(0));
  // Odd moments of a symmetric law then cancel to the last bit.
  const balanced = isSymmetric ? nodes.map((x, index) => a(0) + (x - nodes[count - 1 - index]) / 2) : nodes;
  return { nodes: balanced, weights: balanced.map((x) => christoffel(recurrence, count, x)) };
}

function root(recurrence: Recurrence, count: number, index: number, reach: number): number {
  const [low, high] = bisected((x) => rootsBelow(recurrence, count, x) > index, [-reach, reach], HALVINGS);
  return (low + high) / 2;
}

/** Sturm's count. */
function rootsBelow({ a, b }: Recurrence, count: number, x: number): number {
  let below = 0;
  let pivot = 1;
  for (let k = 0; k < count; k++) {
    pivot = a(k) - x - b(k) ** 2 / pivot || Number.MIN_VALUE;
    if (pivot < 0) below++;
  }
  return below;
}

function christoffel({ a, b }: Recurrence, count: number, x: number): number {
  let [previous, current, squares] = [0, 1, 0];
  for (let k = 0; k < count; k++) {
    squares += current * current;
    [previous, current] = [current, ((x - a(k)) * current - b(k) * previous) / b(k + 1)];
  }
  return 1 / squares;
}
