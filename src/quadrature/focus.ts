/**
 * A Gauss rule converges slowly on a step that has a pole near the data, as tanh has, or the divisor of normalised LMS.
 * Its orders may then creep towards the answer from one side, and seem to agree. So each draw on which the first rule fails gets
 * a `focus`, about which its nodes lie closer.
 */
import { isPiecewisePolynomial } from "../formula/measure.ts";
import type { Evaluator } from "../kernel/backend.ts";
import type { Kernels } from "../kernel/kernels.ts";
import { type Draw, type Step } from "../model/step.ts";
import { columnsOf, dot, evenly, indices, total } from "../numerics/arrays.ts";
import { type Cubature, isContinuous, productRule } from "../numerics/cubature.ts";
import type { ContinuousLaw, Focus } from "../numerics/law.ts";
import { type MeanAndVariance, weightedMoments } from "../numerics/moments.ts";
import { depthOf, profileOf } from "../numerics/profile.ts";
import { asColumns, type Point } from "./frozen-step.ts";
import { probesOf, without } from "./lines.ts";
import { isProduct, lawsOf, quadratureSize } from "./nodes.ts";
import { evaluatorOf, overData } from "./outcomes.ts";
import { moveOf, nextElements } from "./transition.ts";

/** Those that are tried, in turn: ever narrower ones for a pole that stays, and then closer nodes for one that moves with the weights. */
const FOCI = [
  ...[3, 1.6, 0.8, 0.4, 0.2, 0.1, 0.05, 0.025].map((width) => ({ width, units: 3 })),
  ...[6, 12].map((units) => ({ width: 1.6, units })),
];
/** The most points of a first rule. */
const MOST_POINTS = 4096;
/** A rule's error shows against that of this refinement. */
const FINER = 2;
/** An error in the mean step adds up over a relaxation time. One in its variance counts so many times less. */
const OF_VARIANCE = 10;
/** A focus that is not accurate enough is still taken if it lowers the error by this factor. */
const WORTHWHILE = 8;
/** The roughest place is sought at so many points of each line, and the lines are those of a Gauss rule of this order. */
const [LINE_POINTS, LINES_ORDER] = [65, 3];

/** For each point and each state variable, where the outcomes of a rule land. */
type Land = (rule: Pick<Cubature, "size" | "columns">) => Float64Array[][];

/**
 * With the first foci under which the first rule has the mean step from these `points` to this share of its deviation.
 */
export function withFoci(
  step: Step,
  { points, n, accuracy }: { points: readonly Point[]; n: number; accuracy: number },
  kernels: Kernels,
): Step {
  const { draws, batch } = step.data;
  const next = nextElements(step);
  const curved = draws.filter(
    ({ variable, law }) => isContinuous(law) && !law.slices && !isPiecewisePolynomial(next, [variable]),
  );
  const fits = (some: readonly Draw[]) =>
    isProduct(lawsOf(some), 1) && quadratureSize(lawsOf(some), 1) <= MOST_POINTS;
  if (curved.length === 0 || batch > 1 || !fits(draws)) return step;

  const move = { ...moveOf(step), outputs: next };
  const errorOf = (some: readonly Draw[]) =>
    errorBetween(
      ...[1, FINER].map((refinement) => {
        const moments: MeanAndVariance[][] = [];
        overData({ ...move, draws: some }, refinement, kernels)(
          [...asColumns(points), n],
          points.length,
          (_, { weights, values, begin, end }) =>
            moments.push(
              values.map((landed) =>
                weightedMoments(landed.subarray(begin, end), weights.subarray(begin, end)),
              ),
            ),
        );
        return moments;
      }),
    );
  const plain = errorOf(draws);
  if (!(plain > accuracy)) return step;
  const land = landerOf(evaluatorOf(move, kernels), points, n, next.length);
  const places = new Map(curved.map((draw) => [draw, roughestOf(draw, draws, land)]));
  const focused = (focus: Omit<Focus, "at">) =>
    draws.map((draw) =>
      places.has(draw) ? { ...draw, law: { ...draw.law, focus: { ...focus, at: places.get(draw)! } } } : draw,
    );
  let best = { draws, error: plain / WORTHWHILE };
  for (const tried of FOCI.map(focused).filter(fits)) {
    const error = errorOf(tried);
    if (error <= Math.max(best.error, accuracy)) best = { draws: tried, error };
    if (error <= accuracy) break;
  }
  for (const draw of best.draws === draws || curved.length === 1 ? [] : curved) {
    const spared = best.draws.with(draws.indexOf(draw), draw);
    if (errorOf(spared) <= accuracy) best.draws = spared;
  }
  return { ...step, data: { ...step.data, draws: best.draws } };
}

function landerOf(evaluate: Evaluator, points: readonly Point[], n: number, count: number): Land {
  return ({ size, columns }) =>
    points.map((point) => {
      const landed = columnsOf(count, size);
      evaluate([...point, n, ...columns], size, landed);
      return landed;
    });
}

/** Of the first rule, over all points together, along the state variable on which it is largest. */
function errorBetween(...[first, finer]: MeanAndVariance[][][]): number {
  const errors = indices(finer[0].length).map((axis) => {
    const sum = (of: (own: MeanAndVariance, other: MeanAndVariance) => number) =>
      total(finer.map((own, point) => of(own[axis], first[point][axis])));
    const variance = sum((own) => own.variance);
    const ofMean = Math.sqrt(sum((own, other) => (own.mean - other.mean) ** 2) / variance);
    const ofVariance = sum((own, other) => Math.abs(own.variance - other.variance)) / variance;
    return variance === 0 ? 0 : Math.max(ofMean, ofVariance / OF_VARIANCE);
  });
  return Math.max(...errors);
}

/** The place in the draw's profile about which the landings have their fourth differences. Each state variable has one vote. */
function roughestOf(draw: Draw, draws: readonly Draw[], land: Land): number {
  const laws = lawsOf(draws);
  const along = lawsOf(draws.slice(0, draws.indexOf(draw))).length;
  const { low, high, value, density } = profileOf(draw.law as ContinuousLaw, depthOf(1));
  const ts = evenly(low, high, LINE_POINTS);
  const across = productRule(without(laws, along), LINES_ORDER);
  const columns = probesOf({ along, values: ts.map(value) }, across, columnsOf(laws.length, 0));
  const landed = land({ size: across.size * LINE_POINTS, columns });
  const places = indices(landed[0].length).flatMap((axis) => {
    const roughness = new Float64Array(LINE_POINTS);
    for (const { [axis]: y } of landed)
      for (let line = 0; line < across.size; line++)
        for (let j = 2, i = line * LINE_POINTS + j; j < LINE_POINTS - 2; j++, i++) {
          const difference = y[i - 2] + y[i + 2] - 4 * (y[i - 1] + y[i + 1]) + 6 * y[i];
          roughness[j] += across.weights[line] * density(ts[j]) * difference ** 2;
        }
    const place = dot(roughness, ts) / total(roughness);
    return Number.isFinite(place) ? [place] : [];
  });
  return total(places) / places.length || 0;
}
