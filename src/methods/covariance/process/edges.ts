/**
 * The step along one edge of a finite process is z ← z + G z + c, where G and c depend on the edge's data and on the draws
 * that remain. They are tabulated for many edges at once, and then carry moments along an edge in plain loops.
 */
import { elements, filled, sub } from "../../../formula/build.ts";
import { gradient } from "../../../formula/differentiate.ts";
import type { Expr, Variable } from "../../../formula/graph.ts";
import { degreeIn, workOf } from "../../../formula/measure.ts";
import { dependsOn, substitute } from "../../../formula/rewrite.ts";
import { ModelError } from "../../../model/error.ts";
import { type Draw, stateSize, type StateVariable, type Step, variablesOf } from "../../../model/step.ts";
import { columnsOf, withRoom } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import { continuousOf, isExact, lawsOf, polynomialRule, quadratureSize } from "../../../quadrature/nodes.ts";
import { overData, type Points } from "../../../quadrature/outcomes.ts";
import type { Setting } from "../noise/terms.ts";
import type { Order } from "./plan.ts";

/** From so many variables on, G is tried as a sum of few outer products, as it is for a filter. */
const FACTORED_FROM = 12;
const CANCELLED = 16 * Number.EPSILON;
const MOST_NUMBERS = 2 ** 26;

/** For each edge, from `offsets`: the mean of (c, G), and then for each outcome its weight and its (Δc, ΔG) from that mean. */
export interface Table {
  readonly values: Float64Array;
  readonly offsets: Int32Array;
}

export interface Tabulator {
  readonly isExact: boolean;
  /** Whether G is random. If not, the outcomes have no ΔG. */
  readonly isRandom: boolean;
  /** About how many numbers an edge has, and the work of finding them. */
  readonly numbers: number;
  readonly work: number;
  tabulate(contexts: Points, count: number): Table;
}

/** A small move keeps its digits if it is never added to its variable. */
function moveOf({ variable, next }: StateVariable): Expr {
  const [first, second] = next.args as readonly Expr[];
  const isSum = next.op === "add" && first.op === "variable" && first.name === variable.name;
  return isSum ? second : sub(next, variable);
}

/** c, and the rows of G. */
export function coefficientsOf(step: Step): { push: Expr[]; slopes: Expr[] } {
  const variables = variablesOf(step);
  const moves = step.state.map(moveOf);
  const slopes = moves.flatMap(elements).flatMap((move) => gradient(move, variables));
  const origin = new Map(variables.map(({ name, shape }) => [name, filled(shape, 0)]));
  const all = substitute([...moves, ...slopes], origin);
  return { push: all.slice(0, moves.length), slopes: all.slice(moves.length) };
}

/** `inputs` are what differs from edge to edge. */
export function tabulatorOf(
  step: Step,
  { push, slopes }: ReturnType<typeof coefficientsOf>,
  inputs: readonly Variable[],
  { kernels, refinement }: Setting,
): Tabulator {
  const size = stateSize(step);
  const parameters = step.parameters.filter((own) => !inputs.some(({ name }) => name === own.variable.name));
  const isIn = (roots: Expr[]) => (draw: Draw) => dependsOn(roots, [draw.variable]);
  const isRandom = step.data.draws.some(isIn(slopes));
  const draws = step.data.draws.filter(isIn([...push, ...slopes]));
  const [outputs, fixed] = isRandom
    ? [[...push, ...slopes], []]
    : draws.length > 0
      ? [push, slopes]
      : [[], [...push, ...slopes]];
  const [laws, continuous] = [lawsOf(draws), continuousOf(draws)];
  const degree = outputs.reduce((most, output) => Math.max(most, degreeIn(output, continuous)), 0);
  const whole = size * (size + 1);
  const width = isRandom ? whole : draws.length > 0 ? size : 0;
  const rule = width > 0 ? polynomialRule(laws, 2 * degree, { width, allowsNegative: true }) : undefined;
  const over =
    width > 0 ? overData({ inputs, draws, outputs, parameters }, refinement, kernels, rule) : undefined;
  const evaluate = isRandom ? undefined : kernels.evaluator({ inputs, outputs: fixed, parameters });
  const outcomes = over ? (rule?.size ?? quadratureSize(laws, refinement)) : 0;
  const numbers = whole + outcomes * (1 + width);
  let columns: Float64Array[] = [];
  return {
    isExact: !over || rule !== undefined || isExact(laws, refinement),
    isRandom,
    numbers,
    work: COST.process.slope * numbers + Math.max(outcomes, 1) * workOf(push),
    tabulate(contexts, count) {
      if (count * numbers > MOST_NUMBERS)
        throw new ModelError(
          "The method moments cannot hold the noise of so many weights for each state of the data. Use --method simulation.",
        );
      let values: Float64Array = new Float64Array(count * numbers);
      const offsets = new Int32Array(count + 1).map((_, k) => k * whole);
      over?.(contexts, count, (point, { weights, values: own, begin, end }) => {
        const first = offsets[point];
        offsets[point + 1] = first + whole + (end - begin) * (1 + width);
        values = withRoom(values, offsets[point + 1]);
        for (let k = 0; k < width; k++) {
          const column = own[k];
          // About one outcome, so that a number which is not random has no deviations at all.
          let shift = 0;
          for (let q = begin; q < end; q++) shift += weights[q] * (column[q] - column[begin]);
          values[first + k] = column[begin] + shift;
          for (let q = begin, at = first + whole; q < end; q++, at += 1 + width) {
            values[at] = weights[q];
            values[at + 1 + k] = column[q] - column[begin] - shift;
          }
        }
      });
      if (evaluate) {
        if (!(columns[0]?.length >= count)) columns = columnsOf(whole - width, count);
        evaluate(contexts, count, columns);
        columns.forEach((column, k) => {
          for (let point = 0; point < count; point++) values[offsets[point] + width + k] = column[point];
        });
      }
      for (let k = 0; k < offsets[count]; k++)
        if (!Number.isFinite(values[k]))
          throw new ModelError(
            "The update is not finite for some of the data. If it divides by the data, add a small constant to the divisor: a delay line starts as zeros.",
          );
      return { values, offsets };
    },
  };
}

/** Carries the moments (mass, E[y], E[y yᵀ]) of y = z − origin along edges. The new ones are about origin + shift. */
export class Carrier {
  readonly origin: Float64Array;
  readonly shift: Float64Array;
  /** The work so far. */
  spent = 0;
  readonly #size: number;
  readonly #isRandom: boolean;
  /** For the two parts of the new y, which are linear in y and constant; for G S and G S Gᵀ; and for factors G = Σ u vᵀ. */
  readonly #room: Record<"a" | "b" | "once" | "twice" | "u" | "v", Float64Array>;
  #mayFactor: boolean;

  constructor(origin: Float64Array, isRandom: boolean) {
    const size = origin.length;
    [this.origin, this.shift] = [origin.slice(), new Float64Array(size)];
    [this.#size, this.#isRandom, this.#mayFactor] = [size, isRandom, size >= FACTORED_FROM];
    const [[a, b], [once, twice, u, v]] = [columnsOf(2, size), columnsOf(4, size * size)];
    this.#room = { a, b, once, twice, u, v };
  }

  /** Adds `share` of the image of the moments at `from` in `x` to those at `to` in `y`. */
  carry(
    table: Table,
    edge: number,
    share: number,
    order: Order,
    x: Float64Array,
    from: number,
    y: Float64Array,
    to: number,
  ): void {
    const { values, offsets } = table;
    const size = this.#size;
    y[to] += share * x[from];
    this.#add(values, offsets[edge], true, share, order, x, from, y, to);
    if (order === 1) return;
    const whole = size * (size + 1);
    for (let at = offsets[edge] + whole; at < offsets[edge + 1]; at += 1 + (this.#isRandom ? whole : size))
      this.#add(values, at + 1, false, share * values[at], order, x, from, y, to);
  }

  /** With `isMean`, for y ↦ y + G z + c − shift. Else for an outcome's ΔG z + Δc, which adds to the second moments alone. */
  #add(
    values: Float64Array,
    at: number,
    isMean: boolean,
    share: number,
    order: Order,
    x: Float64Array,
    from: number,
    y: Float64Array,
    to: number,
  ): void {
    const size = this.#size;
    const { a, b, once, twice } = this.#room;
    const { origin, shift } = this;
    const mass = x[from];
    const hasSlopes = isMean || this.#isRandom;
    for (let i = 0; i < size; i++) {
      let linear = 0;
      let constant = values[at + i];
      for (let j = 0, k = at + size * (1 + i); hasSlopes && j < size; j++, k++) {
        linear += values[k] * x[from + 1 + j];
        constant += values[k] * origin[j];
      }
      a[i] = isMean ? x[from + 1 + i] + linear : linear;
      b[i] = isMean ? constant - shift[i] : constant;
      if (isMean) y[to + 1 + i] += share * (a[i] + mass * b[i]);
    }
    this.spent += COST.process.edge / 2 + COST.process.entry * size * size;
    if (order === 1) return;
    const old = from + 1 + size;
    const fresh = to + 1 + size;
    if (hasSlopes) this.#sandwich(values, at + size, x, old, isMean);
    for (let i = 0; i < size; i++)
      for (let j = 0; j <= i; j++) {
        let sum = a[i] * b[j] + b[i] * (a[j] + mass * b[j]);
        if (hasSlopes) sum += twice[i * size + j];
        if (isMean) sum += once[i * size + j] + once[j * size + i] + x[old + i * size + j];
        y[fresh + j * size + i] = y[fresh + i * size + j] += share * sum;
      }
  }

  /** Fills `once` with G S, and `twice` with G S Gᵀ, for a symmetric S. */
  #sandwich(values: Float64Array, at: number, x: Float64Array, old: number, isMean: boolean): void {
    const size = this.#size;
    const { once, twice, u, v } = this.#room;
    const rank = isMean && this.#mayFactor ? this.#factored(values, at) : undefined;
    this.spent += COST.process.entry * size * size * (rank === undefined ? size : 4 * rank);
    if (rank === undefined) {
      for (let i = 0; i < size; i++)
        for (let j = 0; j < size; j++)
          once[i * size + j] = inner(values, at + i * size, x, old + j * size, size);
      for (let i = 0; i < size; i++)
        for (let j = 0; j <= i; j++) twice[i * size + j] = inner(once, i * size, values, at + j * size, size);
      return;
    }
    once.fill(0);
    twice.fill(0);
    for (let r = 0; r < rank * size; r += size)
      for (let j = 0; j < size; j++) {
        const along = inner(v, r, x, old + j * size, size);
        for (let i = 0; i < size; i++) once[i * size + j] += u[r + i] * along;
      }
    for (let r = 0; r < rank * size; r += size)
      for (let i = 0; i < size; i++) {
        const along = inner(v, r, once, i * size, size);
        for (let j = 0; j <= i; j++) twice[i * size + j] += along * u[r + j];
      }
  }

  /** Elimination with full pivoting, until every entry has cancelled to rounding. Undefined if that would save nothing. */
  #factored(values: Float64Array, at: number): number | undefined {
    const size = this.#size;
    const { once: rest, u, v } = this.#room;
    rest.set(values.subarray(at, at + size * size));
    for (let rank = 0; rank <= size / 6; rank++) {
      let [pivot, largest] = [-1, 0];
      for (let k = 0; k < rest.length; k++) {
        if (Math.abs(rest[k]) <= largest) continue;
        pivot = k;
        largest = Math.abs(rest[k]);
      }
      if (pivot < 0) return rank;
      const [column, r] = [pivot % size, rank * size];
      for (let i = 0; i < size; i++) {
        u[r + i] = rest[i * size + column] / rest[pivot];
        v[r + i] = rest[pivot - column + i];
      }
      for (let i = 0, k = 0; i < size; i++)
        for (let j = 0; j < size; j++, k++) {
          const term = u[r + i] * v[r + j];
          const left = rest[k] - term;
          rest[k] = Math.abs(left) <= CANCELLED * (Math.abs(term) + Math.abs(values[at + k])) ? 0 : left;
        }
    }
    this.#mayFactor = false;
    return undefined;
  }
}

function inner(a: Float64Array, from: number, b: Float64Array, other: number, count: number): number {
  let sum = 0;
  for (let k = 0; k < count; k++) sum += a[from + k] * b[other + k];
  return sum;
}
