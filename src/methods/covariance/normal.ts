/** The normal law with given moments: its quantiles, its pictures, and the means of formulas under it. */
import { add, dot, elements, mul, partsByName, sub, sum, unary, variable } from "../../formula/build.ts";
import { gradient } from "../../formula/differentiate.ts";
import { type Expr, topological, totalSize, type Variable } from "../../formula/graph.ts";
import { degreeIn, hasKinks, workOf } from "../../formula/measure.ts";
import { dependents, dependsOn, substitute } from "../../formula/rewrite.ts";
import { pointwise } from "../../kernel/kernels.ts";
import { withRareValues } from "../../model/rare-draws.ts";
import { type Step, variablesOf, weightLabels } from "../../model/step.ts";
import {
  addScaled,
  concatenated,
  dot as inner,
  evenly,
  normalised,
  runningTotal,
  scaled,
} from "../../numerics/arrays.ts";
import { diagonalOf, principal, squareRootColumns } from "../../numerics/matrix.ts";
import { CANCELLED, cleanDot } from "../../numerics/null-space.ts";
import { randomWords } from "../../numerics/random.ts";
import { isProduct, lawsOf } from "../../quadrature/nodes.ts";
import { averager } from "../../quadrature/outcomes.ts";
import { joined } from "../../quadrature/sources.ts";
import { inputsOf } from "../../quadrature/transition.ts";
import { missesSwitch, sharesBeyondReach, unseenShares } from "../../quadrature/unseen.ts";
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
/** A switch that is thrown less often than this may owe part of its mean to the tails beyond the quadrature. */
const RARE = 1e-6;
/** The linear combinations in a formula are worked out if there are no more than this. */
const MOST_COMBINATIONS = 64;

export function normalLaw(step: Step, setting: Setting): Law {
  const meanOf = (formula: Expr) =>
    degreeIn(formula, variablesOf(step)) <= 2 ? quadraticMean : integratedMean;
  return {
    expectations: step.expectations.map(({ value }) => meanOf(value)(step, value, setting)),
    scores: { "0.1": -DECILE, "0.5": 0, "0.9": DECILE },
    pictures: (moments) => picturesOf(moments, weightLabels(step)),
  };
}

/** The state is m + A ξ, with A Aᵀ = C as far as the formula can tell. */
function integratedMean(step: Step, formula: Expr, { refinement, kernels, algebra }: Setting): Expectation {
  const used = variablesOf(step).filter((own) => dependsOn([formula], [own]));
  const places = step.state
    .flatMap(({ variable: own, labels }) => labels.map(() => used.includes(own)))
    .flatMap((isUsed, i) => (isUsed ? [i] : []));
  const unknown = { value: NaN, error: 0, size: 0, isExact: true };
  const isLevel = levelTest(step, formula, kernels);
  const combinationsAt = combinationsOf(step, formula, used, kernels);
  return (whole, n) => {
    const moments = whole.settled && isLevel(whole.settled, n) ? whole.settled.moments : whole;
    const mean = Float64Array.from(places, (i) => moments.mean[i]);
    const { values } = principal(moments.covariance, places);
    if (!mean.every(Number.isFinite) || !values.every(Number.isFinite)) return unknown;
    const all = squareRootColumns(values, places.length);
    if (!all) return unknown;
    const columns = combinationsAt ? seenBy(combinationsAt(n), all) : all;
    const centre = variable("normal:mean", [places.length]);
    const root = variable("normal:root", [columns.length, places.length]);
    const noise = variable("normal:draw", [columns.length]);
    const state = columns.length > 0 ? add(centre, dot(noise, root)) : centre;
    const [value] = substitute([formula], partsByName(state, used));
    const own = [
      { variable: centre, values: mean },
      { variable: root, values: concatenated(columns) },
    ];
    const parameters = [...step.parameters, ...own.filter((each) => each.values.length > 0)];
    const draws = columns.length > 0 ? [{ variable: noise, law: { kind: "normal" } as const }] : [];
    const known = new Map(parameters.map((each) => [each.variable.name, each.values])).set(
      step.n.name,
      Float64Array.of(n),
    );
    const integrand = {
      inputs: [step.n],
      draws: columns.length === 1 ? withRareValues(draws, [value], known) : draws,
      outputs: [value, unary("abs", value), mul(value, value)],
      parameters,
    };
    const over = averager(integrand, refinement, kernels);
    const [[result], [size], [square]] = over.means([n], 1);
    algebra.charge(1e6 + over.size * (workOf([value]) + 100 * columns.length));
    const alone = { ...integrand, outputs: [value] };
    // N <|f|>² / <f²> points carry a sampled mean, and with fewer than √N it may lack its largest terms.
    // A product rule is cut at switches, and is blind only if it found nothing.
    const isBlind = isProduct(lawsOf(integrand.draws), refinement)
      ? size === 0 && missesSwitch(alone, [n], refinement, kernels)
      : !(Math.sqrt(over.size) * size ** 2 > square) || missesSwitch(alone, [n], refinement, kernels);
    const isRare = size === 0 || (size ** 2 < RARE * square && hasKinks(formula, used));
    const beyondReach = isRare && !over.isExact ? sharesBeyondReach(alone, [n])[0] : 0;
    return {
      value: result,
      size,
      error: (moments.rounding + moments.unsolved) * 16 * size + beyondReach,
      unseen: isBlind && !over.isExact ? unseenShares(alone, [n], refinement)[0] : 0,
      isExact: over.isExact,
    };
  };
}

/** The coefficients, at step n, of the linear combinations through which the formula sees the state. Undefined if they are many. */
function combinationsOf(step: Step, formula: Expr, used: Variable[], kernels: Setting["kernels"]) {
  const nodes = [...dependents([formula], used)];
  const affine = new Set(nodes.filter((node) => degreeIn(node, used) === 1));
  const parts = [...new Set(nodes.flatMap((node) => (affine.has(node) ? [] : node.args)))].filter((arg) =>
    affine.has(arg),
  );
  if (nodes.some(({ op }) => op === "loop") || totalSize(parts) > MOST_COMBINATIONS) return undefined;
  const outputs = parts.flatMap(elements).map((part) => joined(gradient(part, used)));
  const slopesAt = pointwise(kernels, { inputs: inputsOf(step), outputs, parameters: step.parameters });
  const width = totalSize(used);
  return (n: number) => {
    const slopes = slopesAt([...new Float64Array(totalSize(variablesOf(step))), n]);
    return outputs.map((_, k) => Float64Array.from(slopes.slice(k * width, (k + 1) * width)));
  };
}

/** The columns of A Q, where Q is an orthonormal basis of the directions of ξ that change these combinations of A ξ. */
function seenBy(combinations: readonly Float64Array[], columns: Float64Array[]): Float64Array[] {
  const basis: Float64Array[] = [];
  for (const combination of combinations) {
    const direction = Float64Array.from(columns, (column) => inner(combination, column));
    const whole = Math.hypot(...direction);
    // A second pass of Gram–Schmidt removes what rounding left of the first.
    for (const unit of [...basis, ...basis]) addScaled(direction, -inner(direction, unit), unit);
    const rest = Math.hypot(...direction);
    if (!Number.isFinite(rest)) return columns;
    if (rest > CANCELLED * whole) basis.push(scaled(direction, 1 / rest));
  }
  if (basis.length >= columns.length) return columns;
  return basis.map((unit) => {
    const mixed = new Float64Array(columns[0].length);
    columns.forEach((column, k) => addScaled(mixed, unit[k], column));
    return mixed;
  });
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
  return ["sign", "round", "floor", "argmax"].includes(op) ? [args[0]] : [];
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
