/** The normal law with given moments: its quantiles, its pictures, and the means of formulas under it. */
import { add, dot, reshape, slice, sub, sum, unary, variable } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import { type Expr, sizeOf, topological } from "../../formula/graph.ts";
import { degreeIn, workOf } from "../../formula/measure.ts";
import { dependsOn, substitute } from "../../formula/rewrite.ts";
import { pointwise } from "../../kernel/kernels.ts";
import { type Step, variablesOf, weightLabels } from "../../model/step.ts";
import { concatenated, evenly, normalised, runningTotal } from "../../numerics/arrays.ts";
import { diagonalOf, principal, squareRootColumns } from "../../numerics/matrix.ts";
import { cleanDot } from "../../numerics/null-space.ts";
import { randomWords } from "../../numerics/random.ts";
import { averager } from "../../quadrature/outcomes.ts";
import { joined } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import type { Marginal, State, Surface } from "../../result/types.ts";
import { deviationsOf } from "./feedback.ts";
import type { Moments } from "./linear.ts";
import type { Setting } from "./noise/terms.ts";
import { type Expectation, type Law, quadraticMean } from "./reading.ts";

/** The standard normal's 90 % point. */
const DECILE = 1.2815515655446004;
/** A picture reaches this many deviations from the mean, with this many points. */
const PICTURE = { reach: 5, points: 401, jointPoints: 81, weights: 8 };
/** In deviations. */
const LEVEL_REACHES = [0.5, 1, 1, 2, 2, 4, 8];

export function normalLaw(step: Step, setting: Setting): Law {
  const meanOf = (formula: Expr) =>
    degreeIn(formula, variablesOf(step)) <= 2 ? quadraticMean : integratedMean;
  return {
    expectations: step.expectations.map(({ value }) => meanOf(value)(step, value, setting)),
    scores: { "0.1": -DECILE, "0.5": 0, "0.9": DECILE },
    pictures: (moments) => picturesOf(moments, weightLabels(step)),
  };
}

/** The state is m + A ξ, with A Aᵀ = C over the variables that the formula uses. */
function integratedMean(step: Step, formula: Expr, { refinement, kernels, algebra }: Setting): Expectation {
  const used = variablesOf(step).filter((own) => dependsOn([formula], [own]));
  const places = step.state
    .flatMap(({ variable: own, labels }) => labels.map(() => used.includes(own)))
    .flatMap((isUsed, i) => (isUsed ? [i] : []));
  const unknown = { value: NaN, error: 0, size: 0, isExact: true };
  const isLevel = levelTest(step, formula, kernels);
  return (whole, n) => {
    const moments = whole.settled && isLevel(whole.settled, n) ? whole.settled.moments : whole;
    const mean = Float64Array.from(places, (i) => moments.mean[i]);
    const { values } = principal(moments.covariance, places);
    if (!mean.every(Number.isFinite) || !values.every(Number.isFinite)) return unknown;
    const columns = squareRootColumns(values, places.length);
    if (!columns) return unknown;
    const centre = variable("normal:mean", [places.length]);
    const root = variable("normal:root", [columns.length, places.length]);
    const noise = variable("normal:draw", [columns.length]);
    const state = columns.length > 0 ? add(centre, dot(noise, root)) : centre;
    let offset = 0;
    const parts = used.map(
      ({ name, shape }) => [name, reshape(slice(state, offset, (offset += sizeOf(shape))), shape)] as const,
    );
    const [value] = substitute([formula], new Map(parts));
    const own = [
      { variable: centre, values: mean },
      { variable: root, values: concatenated(columns) },
    ];
    const integrand = {
      inputs: [step.n],
      draws: columns.length > 0 ? [{ variable: noise, law: { kind: "normal" } as const }] : [],
      outputs: [value, unary("abs", value)],
      parameters: [...step.parameters, ...own.filter((each) => each.values.length > 0)],
    };
    const over = averager(integrand, refinement, kernels);
    const [[result], [size]] = over.means([n], 1);
    algebra.charge(1e6 + over.size * (workOf([value]) + 100 * columns.length));
    return {
      value: result,
      size,
      error: (moments.rounding + moments.unsolved) * 16 * size,
      isExact: over.isExact,
    };
  };
}

/** Whether the formula's slope along each direction is 0, at some points spread as the state is and further. */
function levelTest(step: Step, formula: Expr, kernels: Setting["kernels"]) {
  return ({ moments: { mean, covariance }, along }: NonNullable<Moments["settled"]>, n: number): boolean => {
    // A comparison has no slope to show what it depends on, so the slopes are those of its two sides' difference.
    const outputs = [formula, ...topological([formula]).flatMap(switchOf)].map((part) =>
      joined(gradient(sum(part), variablesOf(step))),
    );
    const slopesAt = pointwise(kernels, { inputs: inputsOf(step), outputs, parameters: step.parameters });
    const [random, deviations] = [randomWords(1), deviationsOf(diagonalOf(covariance))];
    return LEVEL_REACHES.every((reach) => {
      const slopes = slopesAt([
        ...mean.map((x, i) => x + reach * deviations[i] * (random() / 2 ** 31 - 1)),
        n,
      ]);
      const rows = outputs.map((_, k) => slopes.slice(k * mean.length, (k + 1) * mean.length));
      return rows.every((row) => along.every((vector) => cleanDot(row, vector) === 0));
    });
  };
}

function switchOf(node: Expr): Expr[] {
  const [op, args]: [string, readonly Expr[]] = [node.op, node.args];
  if (["lt", "le", "eq", "min", "max"].includes(op)) return [sub(args[0], args[1])];
  return ["sign", "round", "argmax"].includes(op) ? [args[0]] : [];
}

function picturesOf(moments: Moments, weights: readonly string[]): Pick<State, "marginals" | "joint"> {
  const deviations = diagonalOf(moments.covariance).map((variance) => Math.sqrt(Math.max(variance, 0)));
  const shown = weights.slice(0, PICTURE.weights);
  if (!shown.every((_, i) => Number.isFinite(moments.mean[i] + deviations[i]))) return {};
  const joint = weights.length === 2 ? jointOf(moments, deviations) : undefined;
  return {
    marginals: Object.fromEntries(shown.map((name, i) => [name, marginalOf(moments.mean[i], deviations[i])])),
    ...(joint && { joint }),
  };
}

const bell = (z: number) => Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);

/** Too narrow for the points of a picture to differ. */
const isPoint = (mean: number, deviation: number) => deviation <= 1e-12 * Math.abs(mean);

function marginalOf(mean: number, deviation: number): Marginal {
  if (isPoint(mean, deviation))
    return {
      kind: "masses",
      x: Float64Array.of(mean),
      y: Float64Array.of(1),
      cumulative: Float64Array.of(1),
    };
  const scores = evenly(-PICTURE.reach, PICTURE.reach, PICTURE.points);
  const cells = scores.map((z, k) => (k === 0 ? 0 : bell((z + scores[k - 1]) / 2)));
  return {
    kind: "density",
    x: scores.map((z) => mean + deviation * z),
    y: scores.map((z) => bell(z) / deviation),
    cumulative: runningTotal(normalised(cells)),
  };
}

/** Undefined where the law lies too near a line for the mesh to show it. */
function jointOf({ mean, covariance }: Moments, deviations: Float64Array): Surface | undefined {
  const correlation = covariance.values[1] / (deviations[0] * deviations[1]);
  const across = Math.sqrt(1 - correlation ** 2);
  const scores = evenly(-PICTURE.reach, PICTURE.reach, PICTURE.jointPoints);
  if (!(across > (scores[1] - scores[0]) / 2) || [0, 1].some((i) => isPoint(mean[i], deviations[i])))
    return undefined;
  const [x, y] = [0, 1].map((i) => scores.map((z) => mean[i] + deviations[i] * z));
  const rows = Array.from(scores, (a) =>
    scores.map(
      (b) => (bell(a) * bell((b - correlation * a) / across)) / (across * deviations[0] * deviations[1]),
    ),
  );
  return { x, y, values: concatenated(rows) };
}
