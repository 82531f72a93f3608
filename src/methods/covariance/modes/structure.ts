/**
 * Rules whose weights are modes: they touch each other only through one residual y, as in least squares,
 *
 *   Hᵢ = fᵢ wᵢ + bᵢ + uᵢ ξᵢ y + ηᵢ,   y = Σⱼ ξⱼ rⱼ + ε,   rⱼ = vⱼ wⱼ + tⱼ.
 *
 * The inputs ξ have mean 0 and variance 1, and ξ, ε and η are all independent. Given w, the mean of Hᵢ is
 * fᵢ wᵢ + bᵢ + uᵢ rᵢ, and
 *
 *   Cov(Hᵢ, Hⱼ) = uᵢ uⱼ rᵢ rⱼ + δᵢⱼ (uᵢ² (κᵢ rᵢ² + Σₖ rₖ² + ⟨ε²⟩) + Var ηᵢ),
 *
 * where κ is the excess kurtosis of ξ. The covariance of the weights fills in, but its diagonal needs no other entry.
 */
import { hasInfiniteVariance } from "../../../dynamics/heavy-noise.ts";
import { gradient } from "../../../formula/differentiate.ts";
import { type Bindings, evaluate } from "../../../formula/evaluate.ts";
import { type Expr, sizeOf, totalSize, type Variable } from "../../../formula/graph.ts";
import { dependsOn, usedBy } from "../../../formula/rewrite.ts";
import { MOST_WEIGHTS } from "../../../model/limits.ts";
import { type Draw, parameterBindings, type Step, variablesOf } from "../../../model/step.ts";
import { dot, indices, largestMagnitude } from "../../../numerics/arrays.ts";
import { joined, sourcesOf } from "../../../quadrature/sources.ts";
import { type Factors, factorsOf, withoutStudent } from "../noise/factors.ts";
import { type Leaves, leavesOf } from "../noise/leaves.ts";
import { diagonalIn, type Entries, mapped, matrixOf, singlesOf, slopesOf, sumOf } from "./slopes.ts";

/** Against an input's deviation, a mean this small is rounding. So is such a difference between two coefficients. */
const ROUNDED = 64 * Number.EPSILON;
/** One term is the residual's, and one the added noise. */
const MOST_TERMS = 2;

/** u, v, t, κ and ⟨ε²⟩. */
export interface Independent {
  readonly u: Float64Array;
  readonly v: Float64Array;
  readonly t: Float64Array;
  readonly excess: Float64Array;
  readonly floor: number;
}

/** Inputs that are correlated, and normal: H has `ratio` · V ξ y, with y = (ξ, 1)ᵀ (Vᵀ w + t). A rotation makes modes of them. */
export interface Correlated {
  readonly ratio: number;
  readonly V: Entries;
  readonly t: Float64Array;
}

/** f, b and Var η, and the part that passes through the residual. */
interface Form<Inputs = Independent | Correlated> {
  readonly slope: Float64Array;
  readonly offset: Float64Array;
  readonly added: Float64Array;
  readonly inputs: Inputs;
}

export interface Modes<Inputs = Independent> extends Form<Inputs> {
  /** The noise is divided by it. */
  readonly batch: number;
  readonly momentum: number;
  /** The weights start independent. */
  readonly start: { readonly mean: Float64Array; readonly variances: Float64Array };
}

export type AnyModes = Modes | Modes<Correlated>;

export const areIndependent = (modes: AnyModes): modes is Modes => "u" in modes.inputs;

/** The step as its expectations see it, which is without the momenta. */
export const ofWeights = (step: Step): Step => ({
  ...step,
  state: step.state.filter(({ role }) => role === "weight"),
});

const known = new WeakMap<Step, AnyModes | undefined>();

/** For a step that is affine. Undefined if its formulas do not have that form. */
export function modesOf(step: Step): AnyModes | undefined {
  if (!known.has(step)) known.set(step, read(step));
  return known.get(step);
}

function read(step: Step): AnyModes | undefined {
  const { outputs, draws, exemplars } = sourcesOf(step);
  if (step.state.some(({ role }) => role !== "weight" && role !== "momentum") || dependsOn(outputs, [step.n]))
    return undefined;
  const weights = ofWeights(step);
  const form = formOf(step, joined(outputs), variablesOf(weights), draws);
  const start = form && formOf(step, joined(weights.state.map((own) => own.start)), [], step.startDraws);
  if (!form || !start || hasInfiniteVariance(step)) return undefined;
  return {
    ...form,
    batch: exemplars,
    momentum: step.momentum ? evaluate([step.momentum], parameterBindings(step))[0][0] : 0,
    start: { mean: start.offset, variances: start.added },
  } as AnyModes;
}

/** The diagonal of the second derivative of a quadratic formula of the weights at step n, if it has no other entries. */
export function curvatureOf(step: Step, formula: Expr, n: number): Float64Array | undefined {
  const weights = variablesOf(ofWeights(step));
  const bindings = new Map(parameterBindings(step)).set(step.n.name, Float64Array.of(n));
  return diagonalIn(slopesOf(joined(gradient(formula, weights)), weights, bindings), totalSize(weights));
}

function formOf(
  step: Step,
  output: Expr,
  inputs: readonly Variable[],
  all: readonly Draw[],
): Form | undefined {
  const draws = usedBy([output], all);
  const factors = factorsOf(
    withoutStudent({ output, inputs, context: [], draws, parameters: step.parameters }, 1),
  );
  if (factors.rank > MOST_TERMS) return undefined;
  const [size, bindings] = [sizeOf(output.shape), parameterBindings(step)];
  const slope = diagonalIn(slopesOf(factors.slope, inputs, bindings), size);
  if (!slope) return undefined;
  const none = new Float64Array(size);
  const fixed = {
    slope,
    offset: evaluate([factors.offset], bindings)[0].slice(),
    added: none.slice(),
    inputs: { u: none, v: none, t: none, excess: none, floor: 0 },
  };
  const form = factors.rank === 0 ? fixed : withNoise(fixed, factors, new Map(bindings));
  if (!form) return undefined;
  // A rotation must leave the rest as it is.
  const isRound = "u" in form.inputs || [slope, form.added].every((own) => own.every((x) => x === own[0]));
  const isFinite = [slope, form.offset, form.added].every((own) => largestMagnitude(own) < Infinity);
  return isRound && isFinite ? form : undefined;
}

/** Adds the random terms U (ξ, 1) · (ξ, 1)ᵀ Vᵀ (w, 1), which must share no leaf. */
function withNoise(form: Form, factors: Factors, bindings: Map<string, Float64Array>): Form | undefined {
  const leaves = leavesOf(factors);
  if (!leaves) return undefined;
  const [size, one, last] = [form.slope.length, leaves.mean.length, sizeOf(leaves.v.shape) - 1];
  let first = 0;
  for (const { name, shape } of leaves.variables)
    bindings.set(name, leaves.mean.subarray(first, (first += sizeOf(shape))));
  const owners = new Int8Array(one).fill(-1);
  let inputs: Form["inputs"] | undefined;
  for (const k of indices(factors.rank)) {
    bindings.set(factors.term.name, new Float64Array(factors.rank).fill(1, k, k + 1));
    const [U, V] = [leaves.u, leaves.v].map((factor) => coefficientsOf(factor, leaves, bindings));
    if (!U || !V) return undefined;
    for (const { columns } of [U, V])
      for (const leaf of columns) {
        if (leaf === one) continue;
        if (owners[leaf] >= 0 && owners[leaf] !== k) return undefined;
        owners[leaf] = k;
      }
    const t = new Float64Array(one + 1);
    V.rows.forEach((row, e) => row === last && (t[V.columns[e]] += V.values[e]));
    if (V.rows.every((row, e) => row === last && V.columns[e] === one)) {
      if (
        !addNoise(
          mapped(U, (x) => x * t[one]),
          one,
          form,
        )
      )
        return undefined;
      continue;
    }
    if (inputs || last === 0) return undefined;
    const slopes = mapped(V, (x, row) => (row === last ? 0 : x));
    inputs = independent(U, slopes, t, size, leaves) ?? correlated(U, slopes, t, size, leaves);
    if (!inputs) return undefined;
  }
  return { ...form, inputs: inputs ?? form.inputs };
}

/** A factor as a matrix times (ξ, 1), where ξ are the leaves, standardised. */
function coefficientsOf(
  factor: Expr,
  { variables, deviation }: Leaves,
  bindings: Bindings,
): Entries | undefined {
  const slopes = slopesOf(factor, variables, bindings);
  if (!slopes) return undefined;
  const random = { ...slopes, values: slopes.values.map((x, e) => x * deviation[slopes.columns[e]]) };
  const [means] = evaluate([factor], bindings);
  const spreads = new Float64Array(means.length);
  random.rows.forEach((row, e) => (spreads[row] += random.values[e] ** 2));
  const fixed = {
    rows: new Int32Array(means.length).map((_, i) => i),
    columns: new Int32Array(means.length).fill(deviation.length),
    values: means.map((x, i) => (Math.abs(x) <= ROUNDED * Math.sqrt(spreads[i]) ? 0 : x)),
  };
  const entries = mapped(sumOf(random, fixed), (x) => x);
  return entries.values.every(Number.isFinite) ? entries : undefined;
}

/** Adds the mean and the variance of U (ξ, 1). False if two weights share a leaf. */
function addNoise(U: Entries, one: number, { offset, added }: Form): boolean {
  U.rows.forEach((row, e) => U.columns[e] === one && (offset[row] += U.values[e]));
  const turned = mapped({ ...U, rows: U.columns, columns: U.rows }, (x, leaf) => (leaf === one ? 0 : x));
  const owners = singlesOf(turned, one);
  owners?.columns.forEach((row, leaf) => row >= 0 && (added[row] += owners.values[leaf] ** 2));
  return owners !== undefined;
}

/** Each weight has an input of its own. The constant 1 of a bias has the even moments of a random sign, and counts as one. */
function independent(
  U: Entries,
  V: Entries,
  targets: Float64Array,
  size: number,
  leaves: Leaves,
): Independent | undefined {
  const [u, v] = [singlesOf(U, size), singlesOf(V, size)];
  if (!u || !v) return undefined;
  const [one, rest] = [targets.length - 1, targets.slice()];
  const [t, excess, isTaken] = [new Float64Array(size), new Float64Array(size), new Uint8Array(one + 1)];
  for (let i = 0; i < size; i++) {
    const leaf = Math.max(u.columns[i], v.columns[i]);
    if (leaf < 0) continue;
    const other = Math.min(u.columns[i], v.columns[i]);
    if (isTaken[leaf] || (other >= 0 && other !== leaf)) return undefined;
    isTaken[leaf] = 1;
    t[i] = targets[leaf];
    rest[leaf] = 0;
    excess[i] = leaf === one ? -2 : leaves.excess[leaf];
  }
  // Beside a constant, the third moments of the inputs would count.
  const isSkewed = leaves.skewness.some((x, leaf) => x !== 0 && isTaken[leaf] === 1);
  if (isSkewed && (isTaken[one] || targets[one] !== 0)) return undefined;
  return { u: u.values, v: v.values, t, excess, floor: dot(rest, rest) };
}

/** U = ratio · V, over leaves whose first four moments no rotation changes. A bias is not one of those. */
function correlated(
  U: Entries,
  V: Entries,
  t: Float64Array,
  size: number,
  { skewness, excess }: Leaves,
): Correlated | undefined {
  const isNormal = (leaf: number) => skewness[leaf] === 0 && excess[leaf] === 0;
  if (size > MOST_WEIGHTS || t.length > 4 * MOST_WEIGHTS || !V.columns.every(isNormal)) return undefined;
  const [u, v] = [U, V].map((own) => matrixOf(own, size, t.length).values);
  const largest = v.reduce((best, x, k) => (Math.abs(x) > Math.abs(v[best]) ? k : best), 0);
  const ratio = u[largest] / v[largest];
  return u.every((x, k) => Math.abs(x - ratio * v[k]) <= ROUNDED * Math.abs(x)) ? { ratio, V, t } : undefined;
}
