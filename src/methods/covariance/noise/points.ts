/** The mean over the data as a sum over the points of a rule, or the rows of a table, a block at a time. */
import { sizeOf } from "../../../formula/graph.ts";
import { workOf } from "../../../formula/measure.ts";
import { addScaled, dot } from "../../../numerics/arrays.ts";
import type { Cubature } from "../../../numerics/cubature.ts";
import { identity, type Matrix, plus, rowOf, rowsOf, transposed, zeros } from "../../../numerics/matrix.ts";
import type { Work } from "../../../numerics/work.ts";
import { lawsOf } from "../../../quadrature/nodes.ts";
import { evaluatorOf } from "../../../quadrature/outcomes.ts";
import type { Factors } from "./factors.ts";
import { type Block, type Tails, TailWatch } from "./tails.ts";
import { type Averaging, type Noise, rowsAbout, type Tools } from "./terms.ts";

/** The most points in a block, and the most numbers. */
const BLOCK = { points: 512, values: 2 ** 22 };
/** The covariance of Ã's entries is worth holding if it costs as much as some dozens of sweeps, and fits in cache. */
const TABULATED = { entriesForEachPair: 160, entries: 1100 };
/** The table is made again about a new centre once moving to an origin would lose more than this factor of precision. */
const MOST_CANCELLATION = 1e3;

/** The sum of `part` over all blocks. */
type Sweep = (part: (block: Block) => Matrix) => Work<Matrix>;

/** As `rowsAbout`, for columns. */
function about(origin: Float64Array, v: Matrix): Matrix {
  const moved = { ...v, values: v.values.slice() };
  const last = rowOf(moved, v.rows - 1);
  origin.forEach((x, i) => addScaled(last, x, rowOf(v, i)));
  return moved;
}

/** `quadratureAt` takes the values of the context. `tails` is given if its rules are samples. */
export function byPoints(
  factors: Factors,
  quadratureAt: (values: readonly number[]) => Cubature,
  tools: Tools,
  tails?: Tails,
): Averaging["at"] {
  const { rank, term, context, draws, u, v, parameters } = factors;
  const { kernels, algebra } = tools;
  const evaluate = evaluatorOf({ inputs: [term, ...context], draws, outputs: [u, v], parameters }, kernels);
  const [height, width] = [u, v].map(({ shape }) => sizeOf(shape));
  const pointWork = rank * (workOf([u, v]) + 8 * (height + width + lawsOf(draws).length));
  const length = Math.min(BLOCK.points, Math.ceil(BLOCK.values / (rank * (height + width))));
  const isSmall =
    width === 1 || height * width <= Math.min(TABULATED.entries, TABULATED.entriesForEachPair * rank ** 2);

  function blockAt(rule: Cubature, first: number, values: readonly number[]): Block {
    const [weights, ...data] = [rule.weights, ...rule.columns].map((all) =>
      all.subarray(first, first + length),
    );
    const terms = rowsOf(identity(rank)).map((pick) => {
      const own = { u: zeros(height, weights.length), v: zeros(width, weights.length) };
      evaluate([...pick, ...values, ...data], weights.length, [...rowsOf(own.u), ...rowsOf(own.v)]);
      return own;
    });
    algebra.charge(pointWork * weights.length);
    return { weights, terms };
  }

  let calls = 0;
  return function* (values) {
    // Along a path the tails change slowly, so they are looked at less and less often.
    const watch = tails && Number.isInteger(Math.log2(++calls)) ? new TailWatch() : undefined;
    const rule = quadratureAt(values);
    const sweep: Sweep = function* (part) {
      const sum = part(blockAt(rule, 0, values));
      for (let first = length; first < rule.size; first += length) {
        yield algebra.bill();
        addScaled(sum.values, 1, part(blockAt(rule, first, values)).values);
      }
      return sum;
    };
    const mean = yield* sweep(({ weights, terms }) => {
      watch?.add({ weights, terms });
      return terms.map((own) => algebra.across(weighted(own.u, weights), own.v)).reduce((a, b) => plus(a, b));
    });
    if (tails) watch?.report(tails);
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

/** The noise of few variables, from the covariance of Ã's entries: after one sweep the size of the data costs nothing. */
function tabulated(sweep: Sweep, mean: Matrix, { algebra }: Tools): Noise {
  const { rows: height, columns: width } = mean;
  let held: { centre: Float64Array; table: Matrix } | undefined;

  function* tabulate(centre: Float64Array) {
    const moved = rowsAbout(centre, mean);
    const table = yield* sweep((block) => {
      const entries = deviations(block, centre, moved);
      algebra.charge(4 * (block.terms.length + 1) * entries.values.length);
      return algebra.across(entries, entries);
    });
    return { centre, table };
  }

  /** (z − centre, 1) = W (z − origin, 1) */
  const shiftTo = (origin: Float64Array, centre: Float64Array) =>
    rowsAbout(
      origin.map((x, i) => x - centre[i]),
      identity(width),
    );

  function cancels(origin: Float64Array, { centre, table }: NonNullable<typeof held>): boolean {
    const there = zeros(width);
    there.values[width * width - 1] = 1;
    const second = algebra.sandwich(shiftTo(origin, centre), there);
    const noise = contracted(table, second, height);
    for (let i = 0; i < height; i++) {
      let size = 0;
      for (let j = 0; j < width; j++)
        size += table.values[(i * width + j) * (table.columns + 1)] * second.values[j * (width + 1)];
      if (size > MOST_CANCELLATION * noise.values[i * (height + 1)]) return true;
    }
    return false;
  }

  let checked: Float64Array | undefined;
  return function* (origin, second) {
    if (!held || (!origin.every((x, i) => x === checked?.[i]) && cancels(origin, held)))
      held = yield* tabulate(origin);
    checked = origin;
    algebra.charge(3 * held.table.values.length);
    return contracted(held.table, algebra.sandwich(shiftTo(origin, held.centre), second), height);
  };
}

/** One row for each entry of ΔÃ, one column for each point, scaled by the root of its weight. */
function deviations({ weights, terms }: Block, centre: Float64Array, mean: Matrix): Matrix {
  const count = weights.length;
  const entries = zeros(mean.values.length, count);
  const roots = weights.map(Math.sqrt);
  const { values } = entries;
  for (const { u, v } of terms) {
    const [left, right] = [u.values, about(centre, v).values];
    for (let i = 0, k = 0; i < left.length; i += count)
      for (let j = 0; j < right.length; j += count)
        for (let p = 0; p < count; p++) values[k++] += left[i + p] * right[j + p];
  }
  for (let e = 0, k = 0; e < entries.rows; e++) {
    const centred = mean.values[e];
    for (let p = 0; p < count; p++, k++) values[k] = roots[p] * (values[k] - centred);
  }
  return entries;
}

/** Nᵢₖ = Σⱼₗ Cov(Ãᵢⱼ, Ãₖₗ) Sⱼₗ */
function contracted(table: Matrix, { rows: width, values }: Matrix, height: number): Matrix {
  const noise = zeros(height);
  for (let i = 0, at = 0; i < height; i++)
    for (let j = 0; j < width; j++)
      for (let k = 0; k < height; k++) {
        let sum = 0;
        for (let l = 0; l < width; l++) sum += table.values[at++] * values[j * width + l];
        noise.values[i * height + k] += sum;
      }
  return noise;
}
