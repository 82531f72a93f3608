/** The mean over the data as a sum over the points of a rule, or the rows of a table, a block at a time. */
import { sizeOf, totalSize } from "../../../formula/graph.ts";
import { workOf } from "../../../formula/measure.ts";
import { addScaled, dot } from "../../../numerics/arrays.ts";
import type { Cubature } from "../../../numerics/cubature.ts";
import { type Matrix, plus, rowsOf, transposed, zeros } from "../../../numerics/matrix.ts";
import type { Factors } from "./factors.ts";
import { tabulated } from "./tabulated.ts";
import {
  about,
  type Averaging,
  type Block,
  type Noise,
  picksOf,
  rowsAbout,
  type Sweep,
  type Tools,
} from "./terms.ts";

/** The most points in a block, and the most numbers. */
const BLOCK = { points: 512, values: 2 ** 22 };
/** The covariance of Ã's entries is worth holding if it costs as much as some dozens of sweeps, and fits in cache. */
const TABULATED = { entriesForEachPair: 160, entries: 1100 };

/** `quadratureAt` takes the values of the context. */
export function byPoints(
  factors: Factors,
  quadratureAt: (values: readonly number[]) => Cubature,
  tools: Tools,
): Averaging["at"] {
  const { rank, term, context, draws, u, v, parameters } = factors;
  const { kernels, algebra } = tools;
  const drawn = draws.map((draw) => draw.variable);
  const inputs = [term, ...context, ...drawn];
  const evaluate = kernels.evaluator({ inputs, outputs: [u, v], parameters });
  const [height, width] = [u, v].map(({ shape }) => sizeOf(shape));
  const pointWork = rank * (workOf([u, v]) + 8 * (height + width + totalSize(drawn)));
  const length = Math.min(BLOCK.points, Math.ceil(BLOCK.values / (rank * (height + width))));
  const isSmall =
    width === 1 || height * width <= Math.min(TABULATED.entries, TABULATED.entriesForEachPair * rank ** 2);

  function blockAt(rule: Cubature, first: number, values: readonly number[]): Block {
    const [weights, ...data] = [rule.weights, ...rule.columns].map((all) =>
      all.subarray(first, first + length),
    );
    const terms = picksOf(rank).map((pick) => {
      const own = { u: zeros(height, weights.length), v: zeros(width, weights.length) };
      evaluate([...pick, ...values, ...data], weights.length, [...rowsOf(own.u), ...rowsOf(own.v)]);
      return own;
    });
    algebra.charge(pointWork * weights.length);
    return { weights, terms };
  }

  return function* (values) {
    const rule = quadratureAt(values);
    const sweep: Sweep = function* (part) {
      const sum = part(blockAt(rule, 0, values));
      for (let first = length; first < rule.size; first += length) {
        yield algebra.bill();
        addScaled(sum.values, 1, part(blockAt(rule, first, values)).values);
      }
      return sum;
    };
    const mean = yield* sweep(({ weights, terms }) =>
      terms.map((own) => algebra.across(weighted(own.u, weights), own.v)).reduce((a, b) => plus(a, b)),
    );
    return { mean, noise: (isSmall ? tabulated : streamed)(sweep, mean, tools) };
  };
}

/** ⟨Σₖₗ (vₖᵀ S vₗ) uₖ uₗᵀ⟩ − ⟨Ã⟩ S ⟨Ã⟩ᵀ */
function streamed(sweep: Sweep, mean: Matrix, { algebra }: Tools): Noise {
  return function* (origin, second) {
    const raw = yield* sweep(({ weights, terms }) => {
      const moved = terms.map(({ v }) => about(origin, v));
      const images = moved.map((v) => rowsOf(transposed(algebra.product(second, v))));
      const parts = terms.map((right, l) => {
        const columns = rowsOf(transposed(moved[l]));
        const forms = (k: number) => weights.map((weight, p) => weight * dot(images[k][p], columns[p]));
        const left = terms.map(({ u }, k) => weighted(u, forms(k))).reduce((a, b) => plus(a, b));
        algebra.charge(terms.length * (6 * left.values.length + 50 * weights.length));
        return algebra.across(left, right.u);
      });
      return parts.reduce((a, b) => plus(a, b));
    });
    return plus(raw, algebra.sandwich(rowsAbout(origin, mean), second), -1);
  };
}

/** With each column scaled. */
function weighted({ rows, columns, values }: Matrix, factors: Float64Array): Matrix {
  const result = zeros(rows, columns);
  for (let i = 0, k = 0; i < rows; i++)
    for (let p = 0; p < columns; p++, k++) result.values[k] = values[k] * factors[p];
  return result;
}
