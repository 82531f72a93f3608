/**
 * The tail index of an affine rule of two variables, without sampling. On functions of the direction v, the operator
 * (T f)(v) = E ‖M v‖ᵏ f(M v / ‖M v‖) has the spectral radius exp Λ(k). Its eigenfunction takes up the swings of the length
 * that momentum makes, and a slow direction costs no more than a fast one.
 */
import { elements, numbers } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { dependsOn, substitute } from "../formula/rewrite.ts";
import type { Kernels } from "../kernel/kernels.ts";
import type { Interval, Step } from "../model/step.ts";
import { dot, indices } from "../numerics/arrays.ts";
import { type Cubature, finiteCombinations, isContinuous, productRule } from "../numerics/cubature.ts";
import type { Work } from "../numerics/work.ts";
import { lawsOf } from "../quadrature/nodes.ts";
import { overData } from "../quadrature/outcomes.ts";
import type { Known } from "../result/types.ts";
import { linearised, matrixEntries } from "./linearised-step.ts";

/** The directions on the half circle, which are a power of two, and the order of the quadrature. Three levels give the error. */
const LEVELS = [
  [32, 12],
  [64, 17],
  [128, 24],
  [256, 48],
];
const MOST_NODES = 2500;
/** Relative: of the root on one level, and the error for which no finer level is solved. */
const [ACCURACY, ENOUGH] = [2e-4, 5e-3];
/** The noise is followed for so many steps, for the variables' units. */
const SPREADING = 16;
/** A move this small against its terms is rounding, and a variable follows from the other if they are this near to a line. */
const [ROUNDING, DEPENDENT] = [1e-12, 1e-9];

/** Each output at each node of a quadrature. */
interface Nodes {
  readonly columns: Float64Array[];
  readonly weights: Float64Array;
}

/**
 * For two variables and independent data. Null if the index is not within `range`, the factors have too many draws, or the
 * noise does not reach every direction.
 */
export function* circleIndex(step: Step, range: Interval, kernels: Kernels): Work<Known> {
  const { state, parameters } = linearised(step, { point: [0, 0] });
  const entries = matrixEntries(state);
  const drawsOf = (outputs: Expr[]) =>
    step.data.draws.filter(({ variable }) => dependsOn(outputs, [variable]));
  const laws = lawsOf(drawsOf(entries));
  if (finiteCombinations(laws) * LEVELS.at(-1)![1] ** laws.filter(isContinuous).length > MOST_NODES)
    return null;
  const nodesOf = (outputs: Expr[], rule?: Cubature) => {
    let nodes: Nodes = { columns: [], weights: new Float64Array(0) };
    const over = overData({ inputs: [], draws: drawsOf(outputs), outputs, parameters }, 1, kernels, rule);
    over([], 1, (_, { values, weights, begin, end }) => {
      nodes = { columns: values.map((own) => own.slice(begin, end)), weights: weights.slice(begin, end) };
    });
    return nodes;
  };
  const origin = step.state.map(
    ({ variable: { name, shape }, labels }) =>
      [name, numbers(new Float64Array(labels.length), shape)] as const,
  );
  const offsets = substitute(
    step.state.map(({ next }) => next),
    new Map(origin),
  ).flatMap(elements);
  const aspect = aspectOf(nodesOf([...entries, ...offsets]));
  if (!aspect) return null;

  const roots: number[] = [];
  for (const [size, order] of LEVELS) {
    const nodes = nodesOf(entries, productRule(laws, order));
    const shrinksAt = operatorOf(nodes, aspect, size);
    const bracket = bracketOf(shrinksAt, range, roots.at(-1));
    if (!bracket && size === LEVELS[0][0]) continue;
    if (!bracket) return null;
    let [low, high] = bracket;
    while (high > low * (1 + ACCURACY)) {
      const middle = Math.sqrt(low * high);
      [low, high] = shrinksAt(middle) ? [middle, high] : [low, middle];
      yield size * (size ** 2 / 3 + 30 * nodes.weights.length);
    }
    roots.push(Math.sqrt(low * high));
    if (roots.length >= 3 && errorOf(roots) <= ENOUGH * low) break;
  }
  return { value: roots.at(-1)!, error: errorOf(roots) };
}

/** The error falls at least as the cells' width. The earlier change guards against two levels that agree by chance. */
function errorOf(roots: readonly number[]): number {
  const [coarse, middle, value] = roots.slice(-3);
  return 2 * Math.abs(value - middle) + Math.abs(middle - coarse) / 2 + ACCURACY * value;
}

/** An interval within `range` that holds the root, if there is one. It is sought outwards from the root of a `coarser` level. */
function bracketOf(
  shrinksAt: (order: number) => boolean,
  range: Interval,
  coarser?: number,
): Interval | undefined {
  if (coarser === undefined) return shrinksAt(range[1]) || !shrinksAt(range[0]) ? undefined : range;
  const isBelow = shrinksAt(coarser);
  for (let near = coarser, factor = 1 + 0.99 * ACCURACY; near !== range[Number(isBelow)]; factor **= 4) {
    const far = isBelow ? Math.min(near * factor, range[1]) : Math.max(near / factor, range[0]);
    if (shrinksAt(far) !== isBelow) return isBelow ? [near, far] : [far, near];
    near = far;
  }
  return undefined;
}

/**
 * The spread of the second variable over that of the first, for the step v′ = M v + b. Undefined if the noise keeps to a
 * line or a point. Such a place holds the fixed point of the mean step, so the noise is followed from there.
 */
function aspectOf({ columns, weights }: Nodes): number | undefined {
  const [a, c, b, d, e, f] = columns;
  const [ma, mc, mb, md, me, mf] = columns.map((column) => dot(column, weights));
  const determinant = (1 - ma) * (1 - md) - mb * mc;
  const [x, y] = [((1 - md) * me + mb * mf) / determinant, (mc * me + (1 - ma) * mf) / determinant];
  const move = (...terms: number[]) => {
    const sum = terms.reduce((all, term) => all + term);
    return Math.abs(sum) > ROUNDING * Math.max(...terms.map(Math.abs)) ? sum : 0;
  };
  const first = weights.map((_, i) => move(a[i] * x, b[i] * y, e[i], -x));
  const second = weights.map((_, i) => move(c[i] * x, d[i] * y, f[i], -y));
  let [p, q, r] = [0, 0, 0];
  for (let n = 0; n < SPREADING; n++) {
    const [xx, xy, yy] = [p, q, r];
    [p, q, r] = [0, 0, 0];
    for (const [i, weight] of weights.entries()) {
      p += weight * (first[i] ** 2 + a[i] ** 2 * xx + 2 * a[i] * b[i] * xy + b[i] ** 2 * yy);
      q +=
        weight *
        (first[i] * second[i] + a[i] * c[i] * xx + (a[i] * d[i] + b[i] * c[i]) * xy + b[i] * d[i] * yy);
      r += weight * (second[i] ** 2 + c[i] ** 2 * xx + 2 * c[i] * d[i] * xy + d[i] ** 2 * yy);
    }
  }
  return 1 - (q / p) * (q / r) > DEPENDENT ? Math.sqrt(r / p) : undefined;
}

/** Whether Λ(k) < 0, with f straight between `size` directions. */
function operatorOf({ columns: [a, c, b, d], weights }: Nodes, aspect: number, size: number) {
  const images = indices(size).map((j) => {
    const [x, y] = [Math.cos((Math.PI * j) / size), aspect * Math.sin((Math.PI * j) / size)];
    const [first, second] = [
      a.map((_, i) => a[i] * x + b[i] * y),
      a.map((_, i) => (c[i] * x + d[i] * y) / aspect),
    ];
    return {
      logarithms: first.map((own, i) => Math.log(own * own + second[i] * second[i]) / 2),
      places: first.map((own, i) => size * (1 + Math.atan2(second[i], own) / Math.PI)),
    };
  });
  return (order: number) =>
    hasPositivePivots(
      images.map(({ logarithms, places }, j) => {
        const row = new Float64Array(size);
        row[j] = 1;
        for (let i = 0; i < weights.length; i++) {
          const [mass, cell] = [weights[i] * Math.exp(order * logarithms[i]), Math.floor(places[i])];
          row[cell & (size - 1)] -= mass * (cell + 1 - places[i]);
          row[(cell + 1) & (size - 1)] -= mass * (places[i] - cell);
        }
        return row;
      }),
    );
}

/** For T ≥ 0, the pivots of I − T are all positive just if the spectral radius of T is below 1. The rows are overwritten. */
function hasPositivePivots(rows: Float64Array[]): boolean {
  return rows.every((pivot, k) => {
    for (let j = k + 1; j < rows.length; j++) {
      const row = rows[j];
      const factor = row[k] / pivot[k];
      if (factor !== 0) for (let i = k + 1; i < row.length; i++) row[i] -= factor * pivot[i];
    }
    return pivot[k] > 0;
  });
}
