/** The distribution over the data of some formulas, at many points, as weighted outcomes, and their means. */
import { variable } from "../formula/build.ts";
import type { Bindings } from "../formula/evaluate.ts";
import { type Expr, totalSize, type Variable } from "../formula/graph.ts";
import { degreeIn, isPiecewisePolynomial, workOf } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Evaluator } from "../kernel/backend.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { overFewRows } from "../model/lower/condensed-rows.ts";
import { slicerOf } from "../model/slices.ts";
import type { Draw, Parameter } from "../model/step.ts";
import { columnsOf, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import type { Cubature } from "../numerics/cubature.ts";
import type { Law } from "../numerics/law.ts";
import { Aligner, formsOf } from "./aligned.ts";
import { Cutter } from "./cutter.ts";
import {
  continuousOf,
  isExact,
  isProduct,
  lawsOf,
  orderAt,
  polynomialRule,
  quadratureAt,
  quadratureSize,
  samplesInTurn,
} from "./nodes.ts";
import { ridgesOf } from "./ridges.ts";
import type { Roulette } from "./roulette.ts";
import { switchesOf } from "./switches.ts";

export interface Integrand {
  /** What a point gives values for. */
  readonly inputs: readonly Variable[];
  readonly draws: readonly Draw[];
  readonly outputs: readonly Expr[];
  readonly parameters: readonly Parameter[];
  /** Further scalars at whose zeros the integrand is not smooth. */
  readonly cuts?: readonly Expr[];
  /** The plain rule of the refinement that is asked for, if the caller keeps one. */
  readonly plain?: Cubature | undefined;
  /** For the nodes of a grid: each point's place in the order in which they take turns at a sampled quadrature. */
  readonly turnOf?: (point: number) => number;
  /** For each turn, the weight below which the outcomes of a rule that is cut take part in a roulette. */
  readonly lightest?: Float64Array | undefined;
}

/** One point's outcomes are entries `begin` to `end − 1`. The arrays are reused for the next point. */
export interface Outcomes {
  readonly weights: Float64Array;
  /** One column for each element of each output. */
  readonly values: readonly Float64Array[];
  readonly begin: number;
  readonly end: number;
  /** The work of searching for this point's switches and narrow features, and of making a rule for them. */
  readonly fitting?: number;
}

/** One column for each element of each input. A number holds for all points. */
export type Points = readonly (Float64Array | number)[];

export type OverData = (
  points: Points,
  count: number,
  visit: (point: number, outcomes: Outcomes) => void,
) => void;

/** Outcomes for one call of the kernel: enough to hide its cost, few enough to stay in cache. */
const BATCH = 2048;
/** About how many numbers the outputs take at each point. */
export const POINT_WIDTH = 64;

export const knownOf = ({ parameters }: Integrand): Bindings =>
  new Map(parameters.map((own) => [own.variable.name, own.values]));

/** It takes the inputs, and then the draws. */
export function evaluatorOf({ inputs, draws, outputs, parameters }: Integrand, kernels: Kernels) {
  return kernels.evaluator({
    inputs: [...inputs, ...draws.map((draw) => draw.variable)],
    outputs,
    parameters,
  });
}

/** `fixed` takes the place of the rule of this refinement. */
export function overData(
  integrand: Integrand,
  refinement: number,
  kernels: Kernels,
  fixed?: Cubature,
): OverData {
  const laws = lawsOf(integrand.draws);
  const evaluate = evaluatorOf(integrand, kernels);
  const width = totalSize(integrand.outputs);
  const adapter = fixed ? undefined : adapterOf(integrand, refinement, kernels);
  /** For a rule that changes from point to point. */
  const oneByOne = (ruleFor: (point: number[], index: number) => Cubature): OverData => {
    let values = columnsOf(width, 0);
    return (points, count, visit) => {
      for (let index = 0; index < count; index++) {
        const point = points.map((column) => (typeof column === "number" ? column : column[index]));
        const before = adapter?.spent() ?? 0;
        const { size, weights, columns } = ruleFor(point, index);
        values = values.map((column) => withRoom(column, size));
        evaluate([...point, ...columns], size, values);
        visit(index, { weights, values, begin: 0, end: size, fitting: (adapter?.spent() ?? 0) - before });
      }
    };
  };
  const { turnOf, lightest } = integrand;
  if (turnOf && !isProduct(laws, refinement)) {
    const samples = samplesInTurn(laws, refinement);
    return oneByOne(
      (point, index) => adapter?.quadratureAt(point) ?? samples[turnOf(index) % samples.length],
    );
  }
  const rule = fixed ?? adapter?.shared() ?? integrand.plain ?? quadratureAt(laws, refinement);
  const alike = underOneRule(rule, evaluate, width);
  if (!adapter) return alike;
  const rouletteOf = (index: number) =>
    turnOf && lightest && { lightest: lightest[turnOf(index)], turn: turnOf(index) };
  const adapted = oneByOne((point, index) => adapter.quadratureAt(point, rouletteOf(index)) ?? rule);
  return (points, count, visit) =>
    (adapter.isNeededIn(...hullOf(points, count)) ? adapted : alike)(points, count, visit);
}

function hullOf(points: Points, count: number): [low: number[], high: number[]] {
  const endOf = (pick: typeof Math.min) =>
    points.map((column) => {
      if (typeof column === "number") return column;
      let end = column[0];
      for (let i = 1; i < count; i++) end = pick(end, column[i]);
      return end;
    });
  return [endOf(Math.min), endOf(Math.max)];
}

function underOneRule(rule: Cubature, evaluate: Evaluator, width: number): OverData {
  const together = Math.max(1, Math.floor(BATCH / rule.size));
  const [weights, ...data] = [rule.weights, ...rule.columns].map((column) => repeated(column, together));
  const values = columnsOf(width, together * rule.size);
  const spread: Float64Array[] = [];
  return (points, count, visit) => {
    for (let first = 0; first < count; first += together) {
      const some = Math.min(together, count - first);
      const columns = points.map((column, k) => {
        if (typeof column === "number") return column;
        if (some === 1) return column[first];
        const target = (spread[k] ??= new Float64Array(weights.length));
        for (let i = 0, at = 0; i < some; i++)
          for (let j = 0; j < rule.size; j++) target[at++] = column[first + i];
        return target;
      });
      evaluate([...columns, ...data], some * rule.size, values);
      for (let i = 0; i < some; i++) {
        visit(first + i, { weights, values, begin: i * rule.size, end: (i + 1) * rule.size });
      }
    }
  };
}

/** Fits the rule to the integrand at each point. */
interface Adapter {
  /** The rule that is cut at switches which no point moves, as that of a label which is drawn with its input. */
  shared(): Cubature | undefined;
  /** Whether a point in this box may need another rule than the shared one, or the plain one. */
  isNeededIn(low: readonly number[], high: readonly number[]): boolean;
  /** Valid until the next call. Undefined where the plain rule serves. */
  quadratureAt(point: readonly number[], roulette?: Roulette): Cubature | undefined;
  /** The work of searching for switches and narrow features so far, and of making rules for them. */
  spent(): number;
}

/**
 * A narrow feature of one draw that moves with the point gets slices there. A product is also cut at switches and ridges.
 * Undefined if the integrand can have none of these.
 */
export function adapterOf(integrand: Integrand, refinement: number, kernels: Kernels): Adapter | undefined {
  const { draws, outputs, inputs } = integrand;
  const [laws, continuous] = [lawsOf(draws), continuousOf(draws)];
  if (continuous.length === 0) return undefined;
  const known = knownOf(integrand);
  const hasLines = isProduct(laws, refinement);
  const cuts = integrand.cuts?.filter((cut) => dependsOn([cut], continuous)) ?? [];
  const { margins: own, stairs } = hasLines ? switchesOf(outputs, continuous) : { margins: [], stairs: [] };
  const margins = hasLines ? [...own, ...cuts, ...stairs] : [];
  const ridges = hasLines ? ridgesOf(draws, outputs, known, inputs) : undefined;
  const slicer = slicerOf(draws, outputs, known, inputs);
  const isCut = margins.length > 0 || ridges !== undefined;
  if (!isCut && !slicer) return undefined;

  const evaluate = margins.length > 0 ? evaluatorOf({ ...integrand, outputs: margins }, kernels) : () => {};
  const moves = margins.map((margin) => dependsOn([margin], inputs));
  const measures = { count: margins.length, stairs: stairs.length, moves, work: workOf(margins) };
  const order = orderAt(laws, refinement);
  // A stair has no forms, and slices lie along the axes.
  const forms = formsOf(margins.slice(0, margins.length - stairs.length), draws);
  const normals = laws.filter((law) => law.kind === "normal");
  const mayTurn =
    normals.length > 1 &&
    normals.every((law) => !law.slices) &&
    forms.some(Boolean) &&
    isPiecewisePolynomial(outputs, continuous);
  const aligner = mayTurn
    ? new Aligner(laws, order, forms, (own) => evaluatorOf({ ...integrand, outputs: own }, kernels))
    : undefined;
  const cutterFor = (some: readonly Law[]) =>
    isCut && isProduct(some, refinement)
      ? new Cutter(some, order, evaluate, measures, { ridges, aligner: some === laws ? aligner : undefined })
      : undefined;
  let usual: Cutter | undefined;
  let made = 0;
  const isMoving = moves.includes(true);
  const anyPoint = Array<number>(totalSize(inputs)).fill(0);
  const shared = () =>
    margins.length > 0 && !isMoving ? (usual ??= cutterFor(laws))?.stillRule(anyPoint) : undefined;
  return {
    shared,
    spent: () =>
      made + (usual?.spent ?? 0) + (aligner?.spent ?? 0) + (slicer?.spent() ?? 0) + (ridges?.spent() ?? 0),
    isNeededIn: (low, high) =>
      isMoving || Boolean(slicer?.maySlice(low, high) || ridges?.mayExist(low, high)),
    quadratureAt(point, roulette) {
      const sliced = slicer?.drawsAt(point) ?? draws;
      if (sliced.every((draw, k) => draw === draws[k]))
        return isMoving || ridges?.mayExist(point, point)
          ? (usual ??= cutterFor(laws))?.quadratureAt(point, { roulette })
          : shared();
      const own = lawsOf(sliced);
      const cutter = cutterFor(own);
      const rule = cutter?.quadratureAt(point) ?? quadratureAt(own, refinement);
      made += (cutter?.spent ?? 0) + COST.quadrature.value * rule.size * own.length;
      return rule;
    },
  };
}

function repeated(column: Float64Array, times: number): Float64Array {
  if (times === 1) return column;
  const result = new Float64Array(column.length * times);
  for (let i = 0; i < times; i++) result.set(column, i * column.length);
  return result;
}

interface Averager {
  /** One column for each element of each output. */
  readonly means: (points: Points, count: number) => Float64Array[];
  /** Whether a finer quadrature would give the same. */
  readonly isExact: boolean;
  /** About how many exemplars each point takes. */
  readonly size: number;
  /** The work that switches and narrow features have added to all calls so far. */
  fitting(): number;
}

/** The same means, with a few rows in place of the many that this draw picks from, if that can be had. */
function withRowsCondensed(integrand: Integrand, draw: Draw): Integrand {
  const { variable: index, law } = draw;
  if (law.kind !== "index" || law.probabilities || index.shape.length > 0 || integrand.cuts) return integrand;
  const parameters = [...integrand.parameters];
  const few = overFewRows(integrand.outputs, { index, count: law.count }, parameters, (shape, values) => {
    const own = variable(`condensed:${parameters.length}`, shape);
    parameters.push({ variable: own, values });
    return own;
  });
  if (!few) return integrand;
  const draws = integrand.draws.map((own): Draw =>
    own === draw ? { variable: few.index, law: { kind: "index", count: few.count } } : own,
  );
  return { inputs: integrand.inputs, draws, outputs: few.terms, parameters };
}

/** Where the outputs are polynomials in the data, and a small rule is exact for them, `refinement` does not matter. */
export function averager(given: Integrand, refinement: number, kernels: Kernels): Averager {
  const integrand = given.draws.reduce(withRowsCondensed, given);
  const laws = lawsOf(integrand.draws);
  const continuous = continuousOf(integrand.draws);
  const degree = Math.max(...integrand.outputs.map((output) => degreeIn(output, continuous)));
  const rule = polynomialRule(laws, degree, { width: POINT_WIDTH });
  const over = overData(integrand, refinement, kernels, rule);
  const size = rule?.size ?? quadratureSize(laws, refinement);
  const each = COST.quadrature.exemplar + workOf(integrand.outputs);
  let fitted = 0;
  return {
    fitting: () => fitted,
    isExact: rule !== undefined || isExact(laws, refinement),
    size,
    means(points, count) {
      const means: Float64Array[] = [];
      over(points, count, (point, { weights, values, begin, end, fitting }) => {
        if (fitting) fitted += fitting + each * Math.max(0, end - begin - size);
        for (let k = 0; k < values.length; k++) {
          const column = values[k];
          let sum = 0;
          for (let i = begin; i < end; i++) sum += weights[i] * column[i];
          (means[k] ??= new Float64Array(count))[point] = sum;
        }
      });
      return means;
    },
  };
}
