/** Each distribution, as a formula of the standard laws. Finite ones are an index, so that grids can sum them exactly. */
import {
  add,
  broadcast,
  div,
  dot,
  elements,
  filled,
  mul,
  reshape,
  scalar,
  stack,
  sub,
  take,
} from "../../formula/build.ts";
import { fittingShape } from "../../formula/compile.ts";
import { spread } from "../../formula/evaluate.ts";
import { type Expr, type Shape, sizeOf } from "../../formula/graph.ts";
import { places } from "../../formula/operations.ts";
import { fail, type Span } from "../../formula/syntax.ts";
import { brief, shapeInWords } from "../../formula/wording.ts";
import { concatenated, total } from "../../numerics/arrays.ts";
import type { IndexLaw, Law } from "../../numerics/law.ts";
import { squareRootColumns } from "../../numerics/matrix.ts";

/** An argument, evaluated. */
export interface Argument {
  readonly shape: Shape;
  readonly values: Float64Array;
  readonly value: Expr;
  readonly at: Span;
}

export interface Sampler {
  /** The shape to fill with independent draws, given the distribution's own. */
  shapeFor(own: Shape): Shape;
  draw(shape: Shape, law: Law): Expr;
  parameter(shape: Shape, values: Float64Array): Expr;
}

export interface Distribution {
  /** The ways to call it, for messages. */
  readonly forms: readonly (readonly string[])[];
  readonly sample: (args: Argument[], sampler: Sampler) => Expr;
}

/** How far from 1 probabilities may sum, and a covariance be from symmetric: rounding, not slips. */
export const SLACK = 1e-9;

function demand({ values, at }: Argument, holds: (value: number) => boolean, reason: string): void {
  const odd = values.find((value) => !holds(value));
  if (odd !== undefined) fail(at, `${reason}, and this is ${brief(odd)}.`);
}

function shapeOf(args: Argument[], sampler: Sampler): Shape {
  const shapes = args.map((arg) => arg.shape);
  return sampler.shapeFor(fittingShape(shapes, args.at(-1)!.at));
}

/** centre + scale · noise. With no scale, nothing is drawn. */
function located(args: Argument[], sampler: Sampler, name: string, noise: (shape: Shape) => Expr): Expr {
  const [centre, scale] = args;
  demand(scale, (value) => value >= 0, `${name} cannot be negative`);
  const shape = shapeOf(args, sampler);
  if (scale.values.every((value) => value === 0)) return broadcast(centre.value, shape);
  return add(centre.value, mul(scale.value, noise(shape)));
}

/** For an argument that is part of the law: one draw if all its values are alike, else one for each. */
function byValue(arg: Argument, sampler: Sampler, draw: (shape: Shape, value: number) => Expr): Expr {
  const shape = shapeOf([arg], sampler);
  if (arg.values.every((value) => value === arg.values[0])) return draw(shape, arg.values[0]);
  return reshape(stack(Array.from(spread(arg, shape), (value) => draw([], value))), shape);
}

function normal(args: Argument[], sampler: Sampler): Expr {
  return located(args, sampler, "a standard deviation", (shape) => sampler.draw(shape, { kind: "normal" }));
}

function laplace(args: Argument[], sampler: Sampler): Expr {
  return located(args, sampler, "a scale", (shape) => {
    const sign = sub(mul(scalar(2), sampler.draw(shape, { kind: "index", count: 2 })), scalar(1));
    return mul(sign, sampler.draw(shape, { kind: "exponential" }));
  });
}

function uniform(args: Argument[], sampler: Sampler): Expr {
  const shape = shapeOf(args, sampler);
  const [lows, highs] = args.map((arg) => spread(arg, shape));
  const odd = lows.findIndex((low, i) => low >= highs[i]);
  if (odd >= 0)
    fail(
      args[0].at,
      `low must be less than high, and ${brief(lows[odd])} is not less than ${brief(highs[odd])}.`,
    );
  const [low, high] = args.map((arg) => arg.value);
  return add(low, mul(sub(high, low), sampler.draw(shape, { kind: "uniform" })));
}

function exponential([rate]: Argument[], sampler: Sampler): Expr {
  demand(rate, (value) => value > 0, "an exponential's rate must be positive");
  return mul(div(scalar(1), rate.value), sampler.draw(shapeOf([rate], sampler), { kind: "exponential" }));
}

function student([freedom]: Argument[], sampler: Sampler): Expr {
  demand(freedom, (value) => value > 0, "the degrees of freedom must be positive");
  return byValue(freedom, sampler, (shape, df) => sampler.draw(shape, { kind: "student", df }));
}

function bernoulli([chance]: Argument[], sampler: Sampler): Expr {
  demand(chance, (p) => p >= 0 && p <= 1, "a probability lies between 0 and 1");
  return byValue(chance, sampler, (shape, p) =>
    Number.isInteger(p) ? filled(shape, p) : sampler.draw(shape, indexLaw(Float64Array.of(1 - p, p))),
  );
}

export function indexLaw(probabilities: Float64Array): IndexLaw {
  const areAlike = probabilities.every((p) => p === probabilities[0]);
  return { kind: "index", count: probabilities.length, ...(!areAlike && { probabilities }) };
}

function probabilitiesOf(given: Argument | undefined, count: number): Float64Array {
  if (!given) return new Float64Array(count).fill(1 / count);
  if (given.shape.length !== 1 || given.shape[0] !== count) {
    fail(
      given.at,
      `there are ${count} values, so this should be ${count} probabilities, not ${shapeInWords(given.shape)}.`,
    );
  }
  demand(given, (p) => p >= 0, "a probability cannot be negative");
  const sum = total(given.values);
  if (Math.abs(sum - 1) > SLACK) {
    fail(
      given.at,
      `probabilities must sum to 1, and these sum to ${Number(sum.toPrecision(12))}. Fractions such as 1/3 are allowed.`,
    );
  }
  return given.values.map((p) => p / sum);
}

/** One of the values; of a matrix, one of the rows. */
function choice([options, chances]: Argument[], sampler: Sampler): Expr {
  const [count, ...own] = options.shape;
  if (count === undefined) fail(options.at, "choice takes a list of values, as in choice([-1, 1]).");
  const probabilities = probabilitiesOf(chances, count);
  const possible = probabilities.includes(0) ? probabilities.filter((p) => p > 0) : probabilities;
  // A value that cannot occur must not be evaluated: it might give NaN.
  const width = sizeOf(own);
  const kept = () => options.values.filter((_, i) => probabilities[Math.floor(i / width)] > 0);
  const values =
    possible.length === count ? options.value : sampler.parameter([possible.length, ...own], kept());
  const shape = sampler.shapeFor(own);
  const outer = shape.slice(0, shape.length - own.length);
  const indices = possible.length === 1 ? filled(outer, 0) : sampler.draw(outer, indexLaw(possible));
  if (outer.length === 0) return take(values, indices);
  return reshape(stack(elements(indices).map((index) => take(values, index))), [...outer, ...own]);
}

function mvnormal([mean, covariance]: Argument[], sampler: Sampler): Expr {
  const [size, width, ...more] = covariance.shape;
  if (width === undefined || size !== width || more.length > 0) {
    fail(covariance.at, `a covariance is a square matrix, not ${shapeInWords(covariance.shape)}.`);
  }
  if (mean.shape.length > 1 || (mean.shape[0] ?? size) !== size) {
    fail(
      mean.at,
      `the sizes do not fit: the mean is ${shapeInWords(mean.shape)}, and the covariance ${shapeInWords(covariance.shape)}.`,
    );
  }
  const { values } = covariance;
  const mirrors = places(covariance.shape, { offset: 0, strides: [1, size] });
  if (values.some((x, i) => Math.abs(x - values[mirrors[i]]) > SLACK * Math.abs(x))) {
    fail(
      covariance.at,
      "a covariance must be symmetric and positive semi-definite, and this one is not symmetric.",
    );
  }
  const columns = squareRootColumns(values, size);
  if (!columns)
    fail(
      covariance.at,
      "a covariance must be positive semi-definite, and this one gives some direction a negative variance.",
    );
  const shape = sampler.shapeFor([size]);
  if (columns.length === 0) return broadcast(mean.value, shape);
  const root = sampler.parameter([columns.length, size], concatenated(columns));
  return add(mean.value, dot(sampler.draw(shape.with(-1, columns.length), { kind: "normal" }), root));
}

/** It has a memory, so `markov.ts` lowers it where it is data. */
export const MARKOV = ["values", "transitions"];

function markovAsStart([values]: Argument[]): never {
  return fail(
    values.at,
    'a start is drawn once, and markov(…) is a sequence. It goes under "data"; for a start, use choice(…).',
  );
}

export const DISTRIBUTIONS: ReadonlyMap<string, Distribution> = new Map([
  ["normal", { forms: [["mean", "sd"]], sample: normal }],
  ["uniform", { forms: [["low", "high"]], sample: uniform }],
  ["laplace", { forms: [["mean", "scale"]], sample: laplace }],
  ["exponential", { forms: [["rate"]], sample: exponential }],
  ["student", { forms: [["df"]], sample: student }],
  ["bernoulli", { forms: [["p"]], sample: bernoulli }],
  ["choice", { forms: [["values"], ["values", "probabilities"]], sample: choice }],
  ["mvnormal", { forms: [["mean", "covariance"]], sample: mvnormal }],
  ["markov", { forms: [MARKOV], sample: markovAsStart }],
]);
