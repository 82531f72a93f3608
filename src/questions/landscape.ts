/** The cost and the targets over one or two weights, as a backdrop for plots. */
import { binary } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { withCommas } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { type Interval, type Step, weightLabels } from "../model/step.ts";
import { evenly, mesh } from "../numerics/arrays.ts";
import type { Landscape } from "../result/types.ts";
import type { AnyAnswer } from "./comparison.ts";
import { loweredWithCost } from "./cost.ts";
import type { Inquiry } from "./inquiry.ts";
import { regionOf } from "./region.ts";

/** Points along each axis, for one weight and for two; fewer if they would take more than `OPERATIONS`. */
const SIDES = [401, 101];
const LEAST_SIDE = 17;
const OPERATIONS = 3e7;

export function landscapeOf(inquiry: Inquiry, answers: readonly AnyAnswer[]): Landscape | undefined {
  const isSmall = weightLabels(inquiry.step).length <= SIDES.length;
  const region = isSmall ? regionOf(inquiry.step, answers) : undefined;
  return region && landscapeOver(inquiry, region);
}

/** Over a region of the user's choice. */
export function chosenLandscape(inquiry: Inquiry, region: readonly Interval[] = []): Landscape | null {
  const weights = weightLabels(inquiry.step).length;
  if (weights > SIDES.length)
    throw new ModelError(
      `A landscape is over one or two weights, and this model has ${withCommas(weights)}.`,
    );
  if (region.length !== weights) throw new ModelError("range needs one [low, high] for each weight.");
  return landscapeOver(inquiry, region) ?? null;
}

function landscapeOver(inquiry: Inquiry, region: readonly Interval[]): Landscape | undefined {
  const dimensions = region.length;
  const withCost = loweredWithCost(inquiry, { coarseMeans: true });
  const step = withCost ?? inquiry.step;
  const cost = ofWeightsAlone(step, withCost?.expectations[0].value);
  const conditions = step.targets.map(({ value }) => value);
  const target = ofWeightsAlone(
    step,
    conditions.length > 0 ? conditions.reduce((a, b) => binary("or", a, b)) : undefined,
  );
  const shown = [cost, target].filter((formula) => formula !== undefined);
  const side = Math.min(SIDES[dimensions - 1], Math.floor((OPERATIONS / workOf(shown)) ** (1 / dimensions)));
  if (shown.length === 0 || side < LEAST_SIDE) return undefined;

  const axes = region.map(([low, high]) => evenly(low, high, side));
  const inputs = [
    ...step.state.filter(({ role }) => role === "weight").map(({ variable }) => variable),
    step.n,
  ];
  const columns = shown.map(() => new Float64Array(side ** dimensions));
  inquiry.host.kernels.evaluator({ inputs, outputs: shown, parameters: step.parameters })(
    [...mesh(axes), 0],
    side ** dimensions,
    columns,
  );
  return {
    axes,
    ...(cost && columns[0].some(Number.isFinite) && { cost: madeFinite(columns[0]) }),
    ...(target && { target: columns[shown.length - 1].map((inside) => (inside ? 1 : 0)) }),
  };
}

function ofWeightsAlone(step: Step, formula: Expr | undefined): Expr | undefined {
  const others = step.state.filter(({ role }) => role !== "weight").map(({ variable }) => variable);
  return formula && !dependsOn([formula], others) ? formula : undefined;
}

/** Where the cost is undefined it is drawn as a plateau at its greatest height. */
function madeFinite(cost: Float64Array): Float64Array {
  const finite = cost.filter(Number.isFinite).sort();
  return cost.map((value) => (Number.isFinite(value) ? value : finite[value < 0 ? 0 : finite.length - 1]));
}
