/**
 * What a quadrature has not seen. Successive rules that all miss an event agree with each other, so their differences
 * show no error. Interval arithmetic shows that the event may exist, and how much it could add to a mean.
 */
import { binary, mul, scalar, unary } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { Intervals } from "../formula/intervals.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { isContinuous } from "../numerics/cubature.ts";
import { DEEPEST, profileOf } from "../numerics/profile.ts";
import { switchesOf } from "./switches.ts";
import { isProduct, lawsOf, quadratureSize } from "./nodes.ts";
import { type Integrand, knownOf, overData } from "./outcomes.ts";

/** A sample of N points misses an event of probability 5 / N less than once in a hundred times. */
const MISSED = 5;
/** Tails of probability e^−700 are about the least that a number holds. */
const UNDERFLOW = 700;

type Bounds = (readonly [low: number, high: number])[];

/** For each scalar of `roots`, over all data but tails of probability e^−depth. */
function boundsOf(
  roots: readonly Expr[],
  integrand: Integrand,
  point: readonly number[],
  depth = DEEPEST,
): Bounds {
  const { draws, inputs } = integrand;
  const variables = [...inputs, ...draws.map(({ variable }) => variable)];
  const intervals = new Intervals(roots, knownOf(integrand), [], variables);
  const ranges = lawsOf(draws).map((law) => {
    if (!isContinuous(law)) return [0, law.count - 1];
    const { low, high, value } = profileOf(law, depth);
    return [value(low), value(high)];
  });
  const box = [...point.map((x) => [x, x]), ...ranges];
  variables
    .flatMap((own) => intervals.slotsOf(own))
    .forEach((slot, k) => intervals.set(slot, box[k][0], box[k][1]));
  const slots = roots.flatMap((root) => intervals.slotsOf(root));
  intervals.run();
  return slots.map((slot) => [intervals.low[slot], intervals.high[slot]]);
}

/** Whether the outputs have a switch that the data may throw, with all of the rule's points on one side of it. */
export function missesSwitch(
  integrand: Integrand,
  point: readonly number[],
  refinement: number,
  kernels: Kernels,
): boolean {
  return missedSwitches(integrand, point, refinement, kernels)?.length !== 0;
}

/** For each such switch, a condition that holds past it. Undefined if there are switches that cannot be listed. */
export function missedSwitches(
  integrand: Integrand,
  point: readonly number[],
  refinement: number,
  kernels: Kernels,
): Expr[] | undefined {
  const { draws, outputs } = integrand;
  const laws = lawsOf(draws);
  // Along a single draw, the rule is cut at every switch.
  if (isProduct(laws, refinement) && laws.filter(isContinuous).length < 2) return [];
  const { stairs, smooth, ...switches } = switchesOf(
    outputs,
    draws.map(({ variable }) => variable),
  );
  const margins = [...switches.margins, ...stairs.map((stair) => unary("sin", mul(scalar(Math.PI), stair)))];
  if (margins.length === 0) return smooth ? [] : undefined;
  const mayTurn = boundsOf(margins, integrand, point).map(([low, high]) => low < 0 && high > 0);
  const sides = margins.filter((_, k) => mayTurn[k]).map((margin) => binary("lt", margin, scalar(0)));
  let missed: Expr[] = [];
  if (sides.length > 0)
    overData({ ...integrand, outputs: sides }, refinement, kernels)(point, 1, (_, { values, begin, end }) => {
      missed = values.flatMap((column, k) =>
        column.subarray(begin, end).every((side) => side === column[begin])
          ? [binary("ne", sides[k], scalar(column[begin]))]
          : [],
      );
    });
  return missed;
}

/** For each scalar of the outputs, the most that an event which the rule missed adds to its mean. */
export function unseenShares(integrand: Integrand, point: readonly number[], refinement: number): number[] {
  const chance = MISSED / quadratureSize(lawsOf(integrand.draws), refinement);
  return boundsOf(integrand.outputs, integrand, point).map(([low, high]) => chance * (high - low));
}

/** The same for the far tails, into which no rule looks. */
export function sharesBeyondReach(integrand: Integrand, point: readonly number[]): number[] {
  const chance = lawsOf(integrand.draws).length * Math.exp(-DEEPEST);
  return boundsOf(integrand.outputs, integrand, point, UNDERFLOW).map(([low, high]) => chance * (high - low));
}
