/** The cost and the targets over one or two weights, as a backdrop for plots. */
import { binary } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import { withCommas } from "../formula/wording.ts";
import { ModelError } from "../model/error.ts";
import { type Interval, type Step, weightLabels } from "../model/step.ts";
import { countUpTo, evenly, mesh } from "../numerics/arrays.ts";
import type { Landscape, Marginal } from "../result/types.ts";
import { type AnyAnswer, statesOf } from "./comparison.ts";
import { loweredWithCost } from "./cost.ts";
import type { Inquiry } from "./inquiry.ts";

/** Points along each axis, for one weight and for two; fewer if they would take more than `OPERATIONS`. */
const SIDES = [401, 101];
const LEAST_SIDE = 17;
const OPERATIONS = 3e7;
/** The probability left out on each side of a marginal. */
const FAR_TAIL = 5e-4;
/** Added on each side, against the width. */
const MARGIN = 0.25;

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

/**
 * The stretch of each weight that the answers occupy. Where they show no weights, as in a passage without paths, a
 * grid's range or the model's own stands in.
 */
function regionOf(step: Step, answers: readonly AnyAnswer[]): Interval[] | undefined {
  const declared = step.state.flatMap(({ labels, range }) => labels.map((_, i) => range?.[i]));
  const region = weightLabels(step).map((label, i) => {
    const occupied = hull(answers.flatMap((answer) => stretchesOf(answer, label)));
    return occupied
      ? withMargin(occupied)
      : (declared[i] ?? hull(answers.flatMap(({ effort }) => effort.range?.slice(i, i + 1) ?? [])));
  });
  return region.every(
    (stretch): stretch is Interval => stretch !== undefined && Number.isFinite(stretch[1] - stretch[0]),
  )
    ? region
    : undefined;
}

function stretchesOf(answer: AnyAnswer, label: string): Interval[] {
  const own = <T>(record: Record<string, T> | undefined): T[] =>
    record && Object.hasOwn(record, label) ? [record[label]] : [];
  const paths = answer.paths?.learners.flatMap(own).filter((path) => path.length > 0) ?? [];
  return [
    ...statesOf(answer).flatMap(({ marginals }) => own(marginals).map(centralStretch)),
    ...paths.map((path): Interval => [
      path.reduce((a, b) => Math.min(a, b)),
      path.reduce((a, b) => Math.max(a, b)),
    ]),
  ];
}

function centralStretch({ x, cumulative }: Marginal): Interval {
  const at = (q: number) => x[Math.min(x.length - 1, countUpTo(cumulative, q))];
  return [at(FAR_TAIL), at(1 - FAR_TAIL)];
}

function hull(stretches: readonly Interval[]): Interval | undefined {
  return stretches.length > 0
    ? stretches.reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])])
    : undefined;
}

function withMargin([low, high]: Interval): Interval {
  const margin = MARGIN * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}
