/**
 * The adjoint of `moments`. It goes by modes where the objective needs only their variances. Otherwise the second moment x
 * of (z − origin, 1) follows x ← x + (A₀ + μ A₁ + μ² A₂) x, and the three matrices are tabulated from the step at three rates.
 */
import { hasInfiniteVariance } from "../../dynamics/heavy-noise.ts";
import { gradient } from "../../formula/differentiate.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { sizeOf } from "../../formula/graph.ts";
import { degreeIn } from "../../formula/measure.ts";
import { Algebra } from "../../kernel/linear/algebra.ts";
import { MOST_WEIGHTS } from "../../model/limits.ts";
import { parameterBindings, stateSize, type Step, variablesOf } from "../../model/step.ts";
import { dot, indices, largestMagnitude, scaled } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import {
  applied,
  diagonalOf,
  fromTriangle,
  type Matrix,
  resized,
  rowOf,
  transposed,
  triangleOf,
  zeros,
} from "../../numerics/matrix.ts";
import type { Work } from "../../numerics/work.ts";
import { joined } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { type Adjoint, type AdjointOf, type AdjointRequest, MOST_KEPT } from "../adjoint.ts";
import { bordered, jacobianOf, type Linear, meanChange, spreadChange } from "./linear.ts";
import { adjointOfModes, keptOf, type Separable } from "./modes/adjoint.ts";
import { eigenbasisOf } from "./modes/eigenbasis.ts";
import { areIndependent, curvatureOf, modesOf, ofWeights } from "./modes/structure.ts";
import type { Setting } from "./noise/terms.ts";
import { affineSystem, startMoments } from "./system.ts";

/** Against the greatest rate: those at which the step is tabulated, and one at which the table is checked. */
const PROBES = [1 / 3, 2 / 3, 1, 1 / 7];
/** A difference of this share of its terms is rounding. */
const ROUNDED = 1e-9;
/** The most state variables for which a table is made. */
const MOST_TABULATED = 40;
/** Of Gauss and Seidel's iteration towards the objective's least. */
const SWEEPS = 50;

export const adjoint: AdjointOf = async function* (request, { kernels }) {
  const { question, range, refinement } = request;
  const step = request.stepAt(Float64Array.from(PROBES, (share) => share * range[1]));
  const variables = variablesOf(step);
  if (step.state.some(({ next }) => degreeIn(next, variables) > 1) || hasInfiniteVariance(step))
    return undefined;
  const setting = { kernels, algebra: new Algebra(), budget: question.budget, refinement, guess: 1 as const };
  const found = (yield* byModes(step, request, setting)) ?? (yield* byTable(step, request, setting));
  return found && found.work <= question.budget ? found : undefined;
};

/** The signed objective at the last step, and its slopes, at a point of the state. */
function objectiveAt(step: Step, { question, sign }: AdjointRequest, point: Float64Array) {
  const [variables, formula] = [variablesOf(step), step.expectations[0].value];
  const bindings = new Map(parameterBindings(step)).set(step.n.name, Float64Array.from(question.at));
  let first = 0;
  for (const { name, shape } of variables)
    bindings.set(name, point.subarray(first, (first += sizeOf(shape))));
  const [[value], slope] = evaluate([formula, joined(gradient(formula, variables))], bindings);
  return { value: sign * value, slope: scaled(slope, sign) };
}

/** The same in full, about a point near its least, where the terms of a small objective do not cancel. */
function quadraticOf(step: Step, request: AdjointRequest, start: Float64Array, { kernels }: Setting) {
  const variables = variablesOf(step);
  const slopes = joined(gradient(step.expectations[0].value, variables));
  const formulas = { inputs: inputsOf(step), parameters: step.parameters };
  const own = jacobianOf(slopes, variables, formulas, kernels)([...start, ...request.question.at]);
  const curvature = { ...own, values: scaled(own.values, request.sign) };
  const [{ slope }, shift] = [objectiveAt(step, request, start), new Float64Array(start.length)];
  const diagonal = diagonalOf(curvature);
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    diagonal.forEach((h, i) => {
      if (h > 0) shift[i] -= (slope[i] + dot(rowOf(curvature, i), shift)) / h;
    });
  // A saddle has no least, and the iteration runs off.
  const isConvex = dot(shift, applied(curvature, shift)) >= -dot(shift, slope) / 2;
  const origin = isConvex ? start.map((x, i) => x + shift[i]) : start;
  return { origin, curvature, ...objectiveAt(step, request, origin) };
}

function* byModes(step: Step, request: AdjointRequest, setting: Setting): Work<Adjoint | undefined> {
  const [given, weights, [steps]] = [modesOf(step), ofWeights(step), request.question.at];
  if (!given) return undefined;
  const within = (...[modes, objective]: [Parameters<typeof keptOf>[0], Separable]) =>
    steps * keptOf(modes) <= MOST_KEPT ? adjointOfModes(modes, objective, steps) : undefined;
  const { mean } = given.start;
  if (areIndependent(given)) {
    const own = curvatureOf(step, step.expectations[0].value, steps);
    if (!own) return undefined;
    const [curvature, { slope }] = [scaled(own, request.sign), objectiveAt(weights, request, mean)];
    const origin = mean.map((x, i) => (curvature[i] > 0 ? x - slope[i] / curvature[i] : x));
    return within(given, { origin, curvature, ...objectiveAt(weights, request, origin) });
  }
  const basis = mean.length <= MOST_WEIGHTS ? yield* eigenbasisOf(given, setting.algebra) : undefined;
  if (!basis) return undefined;
  const { origin, value, slope, curvature } = quadraticOf(weights, request, mean, setting);
  const inverse = transposed(basis.vectors);
  const turned = setting.algebra.sandwich(inverse, curvature);
  const largest = largestMagnitude(turned.values);
  if (turned.values.some((x, k) => k % (mean.length + 1) > 0 && Math.abs(x) > ROUNDED * largest))
    return undefined;
  return within(basis.modes, {
    origin: applied(inverse, origin),
    value,
    slope: applied(inverse, slope),
    curvature: diagonalOf(turned),
  });
}

const unit = (count: number, k: number) => new Float64Array(count).fill(1, k, k + 1);

/** Row k is the change in x over one step, from the k-th unit vector. */
function* changesOf(linear: Linear, origin: Float64Array, { algebra }: Setting): Work<Matrix> {
  const size = origin.length;
  const drift = resized(linear.drift, size + 1);
  meanChange(linear, origin).forEach((x, i) => (drift.values[i * (size + 1) + size] = x));
  const changes = zeros(((size + 1) * (size + 2)) / 2);
  for (let k = 0; k < changes.rows; k++) {
    const second = fromTriangle(unit(changes.rows, k), size + 1);
    const noise = bordered(yield* linear.noise(origin, second), 0);
    rowOf(changes, k).set(triangleOf(spreadChange(drift, second, algebra, noise)));
  }
  yield algebra.bill();
  return changes;
}

/** The entries that are not 0: x[from] adds (a₀ + μ a₁ + μ² a₂) times itself to x[to]. */
interface Table {
  readonly from: Int32Array;
  readonly to: Int32Array;
  readonly terms: Float64Array;
}

/** Undefined if the step is of a higher degree in the rate, as where the update holds its root. */
function tableOf([p, q, r, check]: readonly Matrix[], top: number): Table | undefined {
  const places = indices(p.values.length).filter(
    (k) => p.values[k] !== 0 || q.values[k] !== 0 || r.values[k] !== 0,
  );
  const terms = new Float64Array(3 * places.length);
  const [h, probe] = [PROBES[0] * top, PROBES[3] * top];
  for (const [j, k] of places.entries()) {
    const [a, b, c] = [p.values[k], q.values[k], r.values[k]];
    const own = [3 * a - 3 * b + c, (-5 * a + 8 * b - 3 * c) / (2 * h), (a - 2 * b + c) / (2 * h * h)];
    terms.set(own, 3 * j);
    const miss = Math.abs(own[0] + probe * (own[1] + probe * own[2]) - check.values[k]);
    const size = Math.abs(a) + Math.abs(b) + Math.abs(c);
    if (!(
      miss <= ROUNDED * size || miss <= ROUNDED * 1e-3 * largestMagnitude(rowOf(r, Math.floor(k / r.rows)))
    ))
      return undefined;
  }
  return {
    from: Int32Array.from(places, (k) => Math.floor(k / p.rows)),
    to: Int32Array.from(places, (k) => k % p.rows),
    terms,
  };
}

function* byTable(step: Step, request: AdjointRequest, setting: Setting): Work<Adjoint | undefined> {
  const [size, [steps]] = [stateSize(step), request.question.at];
  const count = ((size + 1) * (size + 2)) / 2;
  if (size > MOST_TABULATED || (steps + 1) * count > MOST_KEPT) return undefined;
  const start = yield* startMoments(step, setting);
  const { origin, value, slope, curvature } = quadraticOf(step, request, start.mean, setting);
  const system = affineSystem(step, setting, true);
  const probed: Matrix[] = [];
  for (const n of PROBES.keys()) probed.push(yield* changesOf(yield* system.at(n), origin, setting));
  const table = tableOf(probed, request.range[1]);
  if (!table) return undefined;

  const offset = [...start.mean.map((x, i) => x - origin[i]), 1];
  const [first, form] = [bordered(start.covariance, 0), bordered(curvature, 0)];
  first.values.forEach(
    (x, k) => (first.values[k] = x + offset[Math.floor(k / (size + 1))] * offset[k % (size + 1)]),
  );
  [...slope, 2 * value].forEach(
    (x, i) => (form.values[i * (size + 1) + size] = form.values[size * (size + 1) + i] = x),
  );
  const objective = Float64Array.from(
    indices(count),
    (k) => dot(form.values, fromTriangle(unit(count, k), size + 1).values) / 2,
  );
  return {
    ...passesOf(table, triangleOf(first), objective, steps),
    work: steps * COST.covariance.tabulated * (table.from.length + count),
    isExact: start.isExact && system.isExact,
  };
}

function passesOf(
  { from, to, terms }: Table,
  first: Float64Array,
  objective: Float64Array,
  steps: number,
): Pick<Adjoint, "forward" | "backward"> {
  const count = first.length;
  const kept = new Float64Array((steps + 1) * count);
  kept.set(first);
  const meanAt = (n: number) => dot(objective, kept.subarray(n * count, (n + 1) * count));
  return {
    forward(rates, curve) {
      for (let n = 0, at = 0; n < steps; n++, at += count) {
        const rate = rates[n];
        kept.copyWithin(at + count, at, at + count);
        for (let j = 0, k = 0; j < from.length; j++, k += 3)
          kept[at + count + to[j]] +=
            (terms[k] + rate * (terms[k + 1] + rate * terms[k + 2])) * kept[at + from[j]];
      }
      curve?.forEach((_, n) => (curve[n] = meanAt(n)));
      return meanAt(steps);
    },
    backward(rates, slopes) {
      const [worth, later] = [objective.slice(), objective.slice()];
      for (let n = steps - 1; n >= 0; n--) {
        const rate = rates[n];
        let slope = 0;
        later.set(worth);
        for (let j = 0, k = 0; j < from.length; j++, k += 3) {
          slope += later[to[j]] * (terms[k + 1] + 2 * rate * terms[k + 2]) * kept[n * count + from[j]];
          worth[from[j]] += later[to[j]] * (terms[k] + rate * (terms[k + 1] + rate * terms[k + 2]));
        }
        slopes[n] = slope;
      }
    },
  };
}
