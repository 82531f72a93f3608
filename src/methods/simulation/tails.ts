/**
 * Power tails that the rule shows, and what they do to a sample's moments. Under P(|w| > x) ~ x^−α, the moment of order k
 * is a mean of terms with the index a = α / k. For a ≤ 2 those have no variance, and their mean follows a stable law: most
 * samples fall short, by the part that lies beyond their largest term.
 */
import { isAffine, isAffineInWeights } from "../../dynamics/form.ts";
import { contracts, growthRate, isNegative } from "../../dynamics/growth-rates.ts";
import { tailIndicesAfter } from "../../dynamics/heavy-noise.ts";
import { AT_INFINITY } from "../../dynamics/linearised-step.ts";
import { type Expr, topological } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { isScheduled, type Step, variablesOf, weightLabels } from "../../model/step.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Work } from "../../numerics/work.ts";
import { continuousOf } from "../../quadrature/nodes.ts";
import type { Probes } from "./probes.ts";
import { hasMemory, hasMultiplicativeNoise } from "./switches.ts";

/** What multiplicative noise does to the tails of an affine rule. */
export interface Growth {
  /** In the long run, the moments up to this order are finite, and those from `lacking` on are not. */
  readonly index: number;
  readonly lacking: number;
  /** For the orders k = 1 and 2: the rate at which the relative variance of |w|ᵏ grows, Λ(2k) − 2 max(Λ(k), 0). */
  readonly spreading: readonly [number, number];
}

const LIGHT: Growth = { index: Infinity, lacking: Infinity, spreading: [0, 0] };
/** The orders that are tried, beyond the fourth. */
const ORDERS = [3, 2.5, 2.2, 2, 1.5, 1.2, 1];
/** A formula that is no polynomial keeps its mean, unless it is seen to grow. */
const LEAST_INDEX = 1.1;
/** Its growth is read in so many directions, at this distance and at its square. */
const FAR = { directions: 32, distance: 1e12 };

/** Undefined unless the rule is affine, and its growth rates tell. */
export function* growthOf(step: Step, kernels: Kernels): Work<Growth | undefined> {
  if (isScheduled(step) || !isAffineInWeights(step)) return undefined;
  const all = randomOf(step);
  if (step.state.every(({ next }) => degreeIn(next, all) <= 1)) return LIGHT;
  const rateOf = (order: number) =>
    growthRate(step, AT_INFINITY, order, { work: ALLOWANCE.growth[0], seed: 0 }, kernels);
  const fourth = yield* rateOf(4);
  if (isNegative(fourth) === null) return undefined;
  if (isNegative(fourth)) return LIGHT;
  let [index, lacking] = [0, Infinity];
  for (const order of ORDERS) {
    const isFinite =
      Number.isInteger(order) && order < 3
        ? yield* contracts(step, AT_INFINITY, order, kernels)
        : isNegative(yield* rateOf(order));
    if (isFinite === false) lacking = order;
    if (!isFinite) continue;
    index = order;
    break;
  }
  const [first, second] = [(yield* rateOf(1)).value, 2 * (yield* rateOf(2)).value];
  const spreading = [second - 2 * Math.max(first, 0), 4 * fourth.value - 2 * Math.max(second, 0)] as const;
  return { index, lacking, spreading };
}

/**
 * Whether walkers that overflow would have come back. Single runs of an affine rule shrink if Λ′(0) < 0, and yet a run of
 * large factors may carry one beyond the largest number first.
 */
export function* isOverflowTransient(step: Step, kernels: Kernels): Work<boolean> {
  if (isScheduled(step) || !isAffineInWeights(step) || !hasMultiplicativeNoise(step)) return false;
  if (hasMemory(step) && !isAffine(step)) return false;
  return (yield* contracts(step, AT_INFINITY, 0, kernels)) === true;
}

/** Whether the step is a polynomial of its continuous draws too. Its tails are then all that this file finds. */
export function isPolynomial(step: Step): boolean {
  return (
    isAffineInWeights(step) &&
    step.state.every(({ next }) => degreeIn(next, continuousOf(step.data.draws)) < Infinity)
  );
}

/** After n steps the tail is a power law only so far out. It counts once a relative variance has passed √`walkers`. */
export function indexAfter({ index, spreading }: Growth, n: number, walkers: number): number {
  const [mean, variance] = spreading.map((rate) => !(n * rate < Math.log(walkers) / 2));
  if (!variance) return Infinity;
  return mean ? index : Math.max(index, 2);
}

/**
 * The least that the tail index may be, for each weight, each formula, and last the cost. `multiplied` is that which
 * multiplicative noise gives a weight.
 */
export function leastIndices(probes: Probes, n: number, multiplied: (weight: number) => number): number[] {
  const { step, weights } = probes;
  const own = tailIndicesAfter(step, n).map((index, i) =>
    i < weights ? Math.min(index, multiplied(i)) : index,
  );
  const ofFormula = (formula: Expr, orderOf: () => number) => {
    let [end, least] = [0, Infinity];
    for (const { variable, labels } of step.state) {
      const part = own.subarray(end, (end += labels.length));
      if (dependsOn([formula], [variable])) least = part.reduce((a, b) => Math.min(a, b), least);
    }
    if (least === Infinity) return least;
    const degree = degreeIn(formula, variablesOf(step));
    return degree < Infinity ? least / degree : Math.min(Math.max(least, LEAST_INDEX), least / orderOf());
  };
  return [
    ...own.subarray(0, weights),
    ...step.expectations.map(({ value }, j) => ofFormula(value, () => ordersOf(probes)[j])),
    step.loss ? ofFormula(step.loss, () => ordersOf(probes).at(step.expectations.length) ?? 0) : Infinity,
  ];
}

const orders = new WeakMap<Probes, number[]>();

/** For each formula and then the cost, the power of the state by which it grows far out: 0 if it is bounded, and Infinity if it overflows. */
function ordersOf(probes: Probes): number[] {
  const sizesAt = (distance: number) => {
    const block = probes.ensemble.start(0, FAR.directions);
    block.state.forEach((column, i) =>
      column.set(column.map((_, k) => distance * Math.sin((k + 1) * (i + 1)))),
    );
    const cost = probes.cost(block);
    const columns = [...probes.look(block).slice(probes.weights), ...(cost ? [cost] : [])];
    return columns.map((column) => column.reduce((most, x) => Math.max(most, Math.abs(x) || 0), 0));
  };
  if (!orders.has(probes)) {
    const [near, far] = [FAR.distance, FAR.distance ** 2].map(sizesAt);
    const orderOf = (size: number, j: number) =>
      size < Infinity ? Math.max(0, Math.log(size / (near[j] || size)) / Math.log(FAR.distance) || 0) : size;
    orders.set(probes, far.map(orderOf));
  }
  return orders.get(probes)!;
}

/** For each weight and formula. An exponential can make a log-normal tail, which a sample does not tell from a power. */
export function areExponential(step: Step): boolean[] {
  const hasOne = (roots: readonly Expr[]) =>
    topological(roots).some(
      ({ op, args }) => (op === "exp" || op === "pow") && dependsOn(args.slice(-1), randomOf(step)),
    );
  const inRule = hasOne(step.state.flatMap(({ start, next }) => [start, next]));
  return [
    ...weightLabels(step).map(() => inRule),
    ...step.expectations.map(({ value }) => inRule || hasOne([value])),
  ];
}

const randomOf = (step: Step) => [
  ...variablesOf(step),
  ...[...step.startDraws, ...step.data.draws].map(({ variable }) => variable),
];
