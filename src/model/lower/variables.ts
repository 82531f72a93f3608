/** Weights and state: their shapes, starts and ranges. */
import { broadcast, filled, rowMajor, scatter, select, variable } from "../../formula/build.ts";
import { spread } from "../../formula/evaluate.ts";
import { type Expr, type Shape, sizeOf, stridesOf, type Variable } from "../../formula/graph.ts";
import { fail, type Syntax } from "../../formula/syntax.ts";
import { brief, quoted, shapeInWords, withCommas } from "../../formula/wording.ts";
import { total } from "../../numerics/arrays.ts";
import { MOST_MODES, MOST_STATE, MOST_WEIGHTS } from "../limits.ts";
import type { Declaration } from "../read/rule.ts";
import type { Interval } from "../step.ts";
import type { Constants } from "./constants.ts";
import { checkFills, type Draws, isDistribution } from "./draws.ts";

export interface Declared {
  readonly variable: Variable;
  readonly labels: string[];
  readonly start: Expr;
  /** For each element. With `clip`, one end may be infinite. */
  readonly range: Interval[] | undefined;
  readonly clip: boolean;
}

const PAST_MOST_WEIGHTS = ` Past ${withCommas(MOST_WEIGHTS)}, only the method moments can answer, for least squares.`;

export function declare(constants: Constants, draws: Draws): { weights: Declared[]; state: Declared[] } {
  const all = (declarations: ReadonlyMap<string, Declaration>, most: number, what: string, note = "") => {
    let count = 0;
    return Array.from(declarations, ([name, declaration]) => {
      const shape = shapeOf(declaration, constants, draws);
      count += sizeOf(shape);
      if (count > most) {
        const reason = `a model may have ${withCommas(most)} ${what} at most, and this makes ${withCommas(count)}.${note}`;
        fail(declaration.size ?? declaration.start, reason);
      }
      return declared(variable(name, shape), declaration, constants, draws);
    });
  };
  const { weights, state } = constants.rule;
  return {
    weights: all(weights, MOST_MODES, "scalar weights", PAST_MOST_WEIGHTS),
    state: all(state, MOST_STATE, "scalars of state"),
  };
}

function shapeOf({ size, start }: Declaration, constants: Constants, draws: Draws): Shape {
  if (!size) return (isDistribution(start) ? draws.sample(start) : constants.compile(start)).shape;
  const lengths = constants.counts(size, "a size");
  if (lengths.length > 2) fail(size, "a size is one number, or [rows, columns].");
  return lengths;
}

function labelsOf(name: string, shape: Shape): string[] {
  return shape.reduce(
    (labels, length) => labels.flatMap((label) => Array.from({ length }, (_, i) => `${label}[${i}]`)),
    [name],
  );
}

function declared(own: Variable, declaration: Declaration, constants: Constants, draws: Draws): Declared {
  const { name, shape } = own;
  const { range, clip, site } = declaration;
  if (clip && !range)
    throw site.at("clip").mistake('"clip" needs a range to clip to. Add "range: [low, high]".', "key");
  const sampled = (syntax: Syntax, size: Shape): Expr => {
    if (isDistribution(syntax)) return broadcast(draws.sample(syntax, size), size);
    const given = constants.finite(syntax);
    checkFills(given.shape, size, syntax, "what it starts");
    return constants.derived(size, spread(given, size));
  };
  let start = sampled(declaration.start, shape);
  // The whole goes first, so that the order of the options does not matter.
  for (const restart of declaration.restarts.toSorted((a, b) => a.subscripts.length - b.subscripts.length)) {
    const { subscripts } = restart;
    if (subscripts.some((index, axis) => !(index < shape[axis]))) {
      throw restart.site.mistake(
        `there is no such element: ${quoted(name)} is ${shapeInWords(shape)}, numbered from 0.`,
      );
    }
    const part = shape.slice(subscripts.length);
    const strides = stridesOf(shape);
    const layout = rowMajor(part, total(subscripts.map((index, axis) => index * strides[axis])));
    start = select(
      scatter(filled(part, 1), shape, layout),
      scatter(sampled(restart.start, part), shape, layout),
      start,
    );
  }
  return {
    variable: own,
    labels: labelsOf(name, shape),
    start,
    range: range && rangeOf(range, shape, clip, constants),
    clip,
  };
}

/** `[low, high]`, or a list of such pairs, one for each element. */
function rangeOf(syntax: Syntax, shape: Shape, clip: boolean, constants: Constants): Interval[] {
  const given = constants.evaluate(syntax);
  if (given.shape.at(-1) !== 2) fail(syntax, `a range is [low, high], not ${shapeInWords(given.shape)}.`);
  checkFills(given.shape.slice(0, -1), shape, syntax, "what it bounds");
  const ends = spread(given, [...shape, 2]);
  return Array.from({ length: sizeOf(shape) }, (_, i) => {
    const [low, high] = ends.subarray(2 * i);
    if (low >= high)
      fail(syntax, `a range is [low, high], and ${brief(low)} is not less than ${brief(high)}.`);
    if (!clip && !Number.isFinite(high - low))
      fail(syntax, "a range must be finite. Without one, weightspace finds its own.");
    return [low, high];
  });
}
