/**
 * The second check of a mean over all the data in a target or an expectation. Its rule is fixed before the weights are known,
 * so a coarser rule steps over a narrow feature that moves with them just as the fine one does. At some typical states it is
 * therefore compared with a quadrature that is fitted to each state, and with samples that look where that sees least.
 */
import { mul, scalar, variable } from "../formula/build.ts";
import { type Expr, topological, totalSize, type Variable } from "../formula/graph.ts";
import { workOf } from "../formula/measure.ts";
import { dependsOn, replaced } from "../formula/rewrite.ts";
import { type Kernels, pointwise } from "../kernel/kernels.ts";
import { stepWork } from "../kernel/work.ts";
import { type MeanRule, type Step, weightLabels } from "../model/step.ts";
import { indices, total } from "../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../numerics/costs.ts";
import type { Cubature } from "../numerics/cubature.ts";
import type { Work } from "../numerics/work.ts";
import { isProduct, lawsOf } from "../quadrature/nodes.ts";
import { type Integrand, overData } from "../quadrature/outcomes.ts";
import { stretchedSample, thinPieces } from "../quadrature/probes.ts";
import { inputsOf } from "../quadrature/transition.ts";
import { spreadOver } from "../result/parts.ts";
import type { State } from "../result/types.ts";
import { advanced, checkingEnsemble } from "./cross-check.ts";
import { ROUNDING } from "./error-terms.ts";
import { outcomesAt, SAMPLE, spreadOf, UNSEEN, unseenOf } from "./step-check.ts";

/** So many walkers give their states, each time that they have gone this many times as far, up to the last step. */
const WALK = { walkers: 2, factor: 4, last: 4096 };
/** The states that are checked, however costly the formulas, and at most. */
const STATES = { fewest: 3, most: 24 };
/** A difference counts if it is this many times what the rules' own changes explain. */
const CLEAR = 3;
/** A target's mean may be off by this share of its size. */
const TOLERATED = 1e-4;

/** A state of the learners, and then n. */
type Point = readonly number[];

export interface Missed {
  /** For each expectation, the most that it is off by at any of the states. */
  readonly expectations: readonly number[];
  /**
   * For each expectation, how far the check's own rules move it: the `share` of its size at a typical state, and the `most`.
   * That bounds its error from below, since the one change to the coarser rule may be small by chance.
   */
  readonly scatters: readonly { readonly share: number; readonly most: number }[];
  /** Whether some part was only sampled, so that its size is not known well. */
  readonly isRough: boolean;
  /** Whether a target holds a mean that is off. */
  readonly isInTarget: boolean;
}

/** One sum over a rule's points, as a mean over the data of `term`. Other formulas have `standIn` in its place. */
interface Sum {
  readonly standIn: Variable;
  readonly term: Expr;
  /** Its place in `Step.meanRules`. */
  readonly rule: number;
}

/** What the means of `step` miss, beyond what a change to those of `coarse` shows. `states` are those of the answer. */
export function* missedByMeans(
  step: Step,
  coarse: Step,
  states: readonly (State & { step?: number })[],
  kernels: Kernels,
): Work<Missed> {
  const observed = [...step.expectations, ...step.targets].map(({ value }) => value);
  const { sums, outline } = takenApart(observed, step.meanRules);
  const each = total(
    sums.map(({ term, rule }) => {
      const drawn = lawsOf(step.meanRules[rule].draws).length;
      return 4 * SAMPLE.points * (COST.quadrature.exemplar + drawn + workOf([term]));
    }),
  );
  const count = Math.max(STATES.fewest, Math.min(STATES.most, Math.floor(ALLOWANCE.meanCheck / each)));
  const points = spreadOver(yield* typicalPoints(step, states, kernels), count);
  // Each sum adds its values to all, since a later one may use it.
  const [taken, mended, scattered] = [0, 1, 2].map(() => points.map((point) => [...point]));
  const inputs = inputsOf(step);
  const targets = outline.slice(step.expectations.length);
  let [isRough, isInTarget] = [false, false];
  for (const { standIn, term, rule } of sums) {
    const { draws, cubature } = step.meanRules[rule];
    const integrand = { inputs: [...inputs], draws, outputs: [term], parameters: step.parameters };
    const rules = [cubature, coarse.meanRules[rule].cubature];
    const compared = comparedAt({ taken, mended }, integrand, rules, kernels);
    compared.forEach((elements, p) => {
      for (const { value, missed, unseen, grain, scatter } of elements) {
        taken[p].push(value);
        mended[p].push(value + missed + unseen);
        scattered[p].push(value + scatter);
        isRough ||= unseen !== 0;
        isInTarget ||=
          Math.abs(missed + unseen) > TOLERATED * Math.abs(value) + grain && dependsOn(targets, [standIn]);
      }
    });
    inputs.push(standIn);
    yield (each * points.length) / sums.length;
  }
  const outputs = outline.slice(0, step.expectations.length);
  if (outputs.length === 0) return { expectations: [], scatters: [], isRough, isInTarget };
  const valuesAt = pointwise(kernels, { inputs, outputs, parameters: step.parameters });
  const [before, after, moved] = [taken, mended, scattered].map((some) => some.map(valuesAt));
  const changes = (other: number[][], k: number) =>
    before.map((values, p) => Math.abs(other[p][k] - values[k]) || 0);
  const expectations = outputs.map((_, k) => Math.max(0, ...changes(after, k)));
  const scatters = outputs.map((_, k) => ({
    share: medianOf(changes(moved, k).map((change, p) => change / Math.abs(before[p][k]) || 0)),
    most: Math.max(0, ...changes(moved, k)),
  }));
  return { expectations, scatters, isRough, isInTarget };
}

const medianOf = (values: readonly number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The sums in `roots`, inner ones first, and the roots with stand-ins for them. A derivative is a sum of its own. */
function takenApart(roots: readonly Expr[], rules: readonly MeanRule[]): { sums: Sum[]; outline: Expr[] } {
  const loops = topological(roots).filter((node) => node.op === "loop");
  const counters = loops.map(({ index }) => index);
  const standIns = new Map<Expr, Variable>();
  const sums = loops.flatMap((loop): Sum[] => {
    const rule = rules.findIndex(({ index }) => index.name === loop.index.name);
    if (rule < 0 || dependsOn([loop], counters)) return [];
    const { draws, points, weights, cubature } = rules[rule];
    const rows = new Map<Expr, Expr>(points.map((column, k) => [column, draws[k].variable]));
    if (weights) rows.set(weights, scalar(total(Array.from(cubature.weights)) / cubature.size));
    const [body] = replaced(loop.args, (node) =>
      node.op === "take" ? rows.get(node.args[0]) : standIns.get(node),
    );
    const standIn = variable(`mean:${standIns.size}`, loop.shape);
    standIns.set(loop, standIn);
    return [{ standIn, term: mul(scalar(loop.count), body), rule }];
  });
  return { sums, outline: replaced(roots, (node) => standIns.get(node)) };
}

/** The start, some walkers on their way, and the mean and the quantiles of the weights in the last of the `states`. */
function* typicalPoints(
  step: Step,
  states: readonly (State & { step?: number })[],
  kernels: Kernels,
): Work<Point[]> {
  const ensemble = checkingEnsemble(step, kernels);
  const block = ensemble.start(0, WALK.walkers);
  const pointOf = (walker: number) => [...block.state.map((column) => column[walker]), block.n];
  const points = [pointOf(0)];
  const last = Math.min(
    WALK.last,
    states.at(-1)?.step ?? Infinity,
    ALLOWANCE.meanCheck / 100 / stepWork(step),
  );
  for (let n = 1; n <= last; n *= WALK.factor) {
    yield* advanced(ensemble, block, n);
    points.push(...indices(WALK.walkers).map(pointOf));
  }
  const labels = weightLabels(step);
  const rest = pointOf(0).slice(labels.length, -1);
  for (const { mean, quantiles, step: n = 0 } of spreadOver(states, STATES.fewest)) {
    const outer = (["0.1", "0.9"] as const).map((q) => labels.map((label) => quantiles[label]?.[q]));
    for (const weights of [...outer, labels.map((label) => mean[label])])
      points.push([...weights.map((known) => known?.value ?? NaN), ...rest, n]);
  }
  return points.filter((point) => point.every(Number.isFinite));
}

/**
 * For each point and each element: the `value` under the fine rule, what the fitted quadrature shows it to have `missed`, and
 * the mean of what lies `unseen` between the nodes of that too. Differences that may be noise are 0. An event that the rule meets
 * at other points, such as a wrong class, may have grown too rare for it here. The coarser rule shows that error, the `grain`.
 * The `scatter` is the difference to the fitted quadrature, noise or not; of two samples, the larger one.
 */
function comparedAt(
  { taken, mended }: Record<"taken" | "mended", readonly Point[]>,
  integrand: Integrand,
  rules: readonly Cubature[],
  kernels: Kernels,
): { value: number; missed: number; unseen: number; grain: number; scatter: number }[][] {
  const laws = lawsOf(integrand.draws);
  const spreadsAt = (points: readonly Point[], refinement: number, rule?: Cubature) => {
    const over = overData(integrand, refinement, kernels, rule);
    return points.map((point) => outcomesAt(over, point).map(spreadOf));
  };
  const [fine, coarse] = rules.map((rule) => spreadsAt(taken, 1, rule));
  const isSampled = !isProduct(laws, 4);
  const [rough, fitted] = (isSampled ? [1, 2] : [2, 4]).map((level) => spreadsAt(mended, level));
  const noises = indices(totalSize(integrand.outputs)).map((k) => {
    const changes = taken.map(
      (_, p) =>
        Math.abs(fine[p][k].mean - coarse[p][k].mean) + Math.abs(fitted[p][k].mean - rough[p][k].mean),
    );
    // One change may be small by chance.
    const median = medianOf(changes);
    return changes.map((change) => change + median);
  });
  const sample = stretchedSample(laws, Math.min(SAMPLE.points, SAMPLE.perDraw * laws.length));
  return mended.map((point, p) => {
    const probes = [sample, thinPieces(integrand, point)]
      .filter(({ size }) => size > 0)
      .map((rule) => outcomesAt(overData(integrand, 1, kernels, rule), point));
    return fitted[p].map((spread, k) => {
      const value = fine[p][k].mean;
      const noise = CLEAR * noises[k][p] + ROUNDING * (Math.abs(value) + Math.sqrt(spread.variance));
      const counted = (difference: number) => (Math.abs(difference) > noise ? difference : 0);
      const unseen = probes
        .map((probe) => unseenOf(probe[k], spread))
        .map(({ probability, size }) => (probability < UNSEEN.probability ? counted(size) : 0));
      // A feature whose parts nearly cancel hides in the fitted quadrature's own noise, but not in its variance.
      const isBlind = spread.variance > CLEAR ** 2 * fine[p][k].variance + (ROUNDING * value) ** 2;
      const difference = spread.mean - value;
      const met = Math.max(...fine.map((all) => all[k].reach));
      const isSparse = fine[p][k].variance <= (CLEAR * met ** 2) / SAMPLE.points;
      const grain = isSparse && spread.reach <= UNSEEN.factor * met ? (CLEAR * met) / SAMPLE.points : 0;
      const doubt = (difference < 0 ? -1 : 1) * Math.abs(spread.mean - rough[p][k].mean);
      return {
        value,
        missed: isBlind ? difference + doubt : counted(difference),
        unseen: Math.max(...unseen),
        grain,
        scatter: Math.max(Math.abs(difference), isSampled ? Math.abs(rough[p][k].mean - value) : 0),
      };
    });
  });
}
