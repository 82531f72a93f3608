/**
 * The far basins that a simulation may not have visited, and how hard each is to reach. Chances come from the diffusion
 * approximation of `dynamics/far-field.ts`, with room to err. They decide how far an error is widened, and never a value.
 */
import { type Basin, farFieldOf } from "../../dynamics/far-field.ts";
import { isAffineInWeights } from "../../dynamics/form.ts";
import type { Ground, Way } from "../../dynamics/ground.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { stepWork } from "../../kernel/work.ts";
import { hasDrawnStart } from "../../model/step.ts";
import { indices, total } from "../../numerics/arrays.ts";
import { ALLOWANCE, COST } from "../../numerics/costs.ts";
import { standardDeviation } from "../../numerics/moments.ts";
import type { Work } from "../../numerics/work.ts";
import type { Point } from "../../quadrature/frozen-step.ts";
import { isUnbounded, lawsOf } from "../../quadrature/nodes.ts";
import { finiteMoments, type Probes, stateOf } from "./probes.ts";

/** The share by which a climb may be too high, or a depth too shallow, and a factor e² beside that. */
const [LEEWAY, SLACK] = [0.25, 2];
/** Two places whose times differ by more than e^40 are told apart in any case. */
const MOST_LEEWAY = 40;

/** At most about this share of the learners make such a climb in a step. */
export const chanceOf = (climb: number): number => Math.min(1, Math.exp(SLACK - (1 - LEEWAY) * climb));

/** At most about this much time is spent in a place for each step at home. */
export const worthOf = ({ climb, depth }: Way): number =>
  Math.exp(SLACK + depth - climb + Math.min(LEEWAY * (depth + climb), MOST_LEEWAY));

interface Basins {
  readonly ground: Ground;
  readonly starts: Block;
  readonly home: Basin | undefined;
  /** Each climb is the least from home and from the starts. */
  readonly others: readonly Basin[];
  /** Whether any data leads from the starts to a barrier. A start that is drawn may lie anywhere. */
  readonly canFall: (barrier: Point) => boolean;
}

/**
 * Seen from the first of so many `walkers`. Undefined if there can be none, or a search costs much, and more than a tenth
 * of a run of this `work`.
 */
export function* basinsOf(probes: Probes, walkers: number, work: number): Work<Basins | undefined> {
  const { step, kernels } = probes;
  const search = (COST.farField.exemplars * stepWork(step)) / step.data.batch;
  // With nothing drawn, as under `cycle`, every learner takes the one path that the sample shows.
  const isSure = step.data.epochs && step.data.draws.length + step.startDraws.length === 0;
  if (isSure || isAffineInWeights(step) || search > Math.max(ALLOWANCE.search.attractors, work / 10))
    return undefined;
  const [starts, isDrawn] = [probes.ensemble.start(0, walkers), hasDrawnStart(step)];
  const { home, basins, ground } = yield* farFieldOf(step, stateOf(starts, 0), 0, kernels);
  const others = basins.map((basin) => ({
    ...basin,
    climb: Math.min(
      basin.leastClimb,
      isDrawn ? climbOfDrawn(probes, ground, starts, basin.barrier) : Infinity,
    ),
  }));
  const canFall = (barrier: Point) => isDrawn || ground.mayLead(stateOf(starts, 0), barrier);
  return { ground, starts, home, others, canFall };
}

/** From the nearest start. One that is drawn without bounds may also lie at the barrier, z deviations out. */
function climbOfDrawn({ weights, step }: Probes, ground: Ground, starts: Block, barrier: Point): number {
  const spreads = starts.state.slice(0, weights).map(finiteMoments);
  const squared = (point: Point) =>
    total(
      spreads.map((own, i) => (own.m2 > 0 ? ((point[i] - barrier[i]) / standardDeviation(own)) ** 2 : 0)),
    );
  const points = indices(starts.count).map((walker) => stateOf(starts, walker));
  const nearest = points.reduce((a, b) => (squared(b) < squared(a) ? b : a));
  const drawn = isUnbounded(lawsOf(step.startDraws)) && squared(spreads.map(({ mean }) => mean)) / 2;
  return Math.min(ground.way(nearest, barrier).climb, drawn || Infinity);
}
