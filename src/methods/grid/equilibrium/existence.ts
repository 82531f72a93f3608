/**
 * Whether there is an equilibrium. The growth rate far out says whether weights that get there come back. If they do,
 * what a grid loses is its own fault. If they do not, the grid shows whether enough of them get there.
 */
import { growthRate, isNegative } from "../../../dynamics/growth-rates.ts";
import { AT_INFINITY } from "../../../dynamics/linearised-step.ts";
import { type MeanStep, meanStepOf } from "../../../dynamics/mean-step.ts";
import type { Tail } from "../../../dynamics/tail-index.ts";
import { stateSize } from "../../../model/step.ts";
import { evenly, lengthOf, total } from "../../../numerics/arrays.ts";
import { ALLOWANCE } from "../../../numerics/costs.ts";
import type { Work } from "../../../numerics/work.ts";
import { formatNumber } from "../../../result/text/format.ts";
import type { Notice } from "../../../result/types.ts";
import type { Domain } from "../mesh/domain.ts";
import type { Problem } from "../problem.ts";
import { IGNORED_LOSS } from "./stationary.ts";

/** There is none, or with `null`, none that a grid can show. */
export interface NonExistence {
  readonly exists: false | null;
  readonly warning: Notice;
  /** Whether no other grid could change that. */
  readonly isProved?: boolean;
  /** Whether it rests on the mass at the ends, and not on what is lost there. */
  readonly spreads?: boolean;
}

/** What becomes of weights that get far out. */
export interface FarGrowth extends Tail {
  /** Whether they come back. Null if the rate's error includes 0. */
  readonly returns: boolean | null;
  /** Whether nothing holds them even short of an explosion, so that any mass there spreads on. Null if that is a close call. */
  readonly spreads: boolean | null;
  /** The side on which far ground keeps going up and down without rising, as under a periodic cost. */
  readonly rippled?: 1 | -1;
  /** Whether learners have been seen to blow up. */
  readonly hasOverflows: boolean;
}

/** What one grid loses. */
export interface Losses {
  readonly refinement: number;
  /** The share that is lost in a step, and in a relaxation time. */
  readonly leak: number;
  readonly loss: number;
  /** The mass on the open ends of the range. */
  readonly atEnds: number;
}

/** A loss that a finer grid lowers to this share has not converged. */
const SHRINKING = 0.9;
/** A loss that may be put to a finer grid, and the share to which that must lower it. */
const SLIGHT = { loss: 1e-6, fall: 0.1 };
/** The pilot's walkers would have blown up, if this share did so at each step. */
const PLAIN_LEAK = 1e-4;
/** Rounding can make this much of an index of 0. */
const LEAST_INDEX = 1e-6;
/** A growth rate at infinity above this is that of a step which grows faster than the weights. */
const EXPLOSIVE = 10;
/** Far ground is sampled at a few places from this distance on, and at many if it turns. It rises if its mean slope is so many standard errors. */
const RIPPLES = { few: 24, many: 2048, distance: 1e4, errors: 4, rounding: 1e-6 };

/** For weights of about this `scale`. */
export function* farGrowthOf(
  { step, walked, scheme, host: { kernels } }: Problem<"equilibrium">,
  { edges: { region }, hasOverflows }: Domain,
  scale: number,
): Work<FarGrowth> {
  const unknown = { index: NaN, error: 0, isExplosive: false, spreads: false, hasOverflows };
  if (region.flat().every((edge) => edge && !edge.isPorous))
    return { ...unknown, index: Infinity, returns: true };
  let tail: Tail = unknown;
  if (stateSize(step) === 1) {
    const open = ([-1, 1] as const).filter((_, side) => !region[0][side] || region[0][side].isPorous);
    // Kesten's equation is that of independent factors.
    if (!scheme.process) tail = yield* scheme.tail(step, scale, open, kernels);
    if (tail.isExplosive) return { ...unknown, ...tail, returns: false };
    // The index rests on a few far points, which may all lie on the inner slopes of ripples.
    const field = meanStepOf(step, 0, kernels);
    const uneven = open.filter((side) => turns(farSlopes(field, side * scale, RIPPLES.few)));
    const rippled = uneven.find((side) => !rises(farSlopes(field, side * scale, RIPPLES.many)));
    if (uneven.length > 0) return { ...unknown, rippled, returns: null };
    if (tail.index > tail.error || tail.index === Infinity) return { ...unknown, ...tail, returns: true };
    if (tail.index + tail.error <= LEAST_INDEX) return { ...unknown, ...tail, returns: false, spreads: true };
  }
  let rate = { value: NaN, error: Infinity };
  for (const work of ALLOWANCE.growth) {
    rate = yield* growthRate(walked.whole, AT_INFINITY, 0, { work, seed: 0 }, kernels);
    if (isNegative(rate) !== null || !(Math.abs(rate.value) > rate.error / 1e3)) break;
  }
  const isExplosive = !(rate.value < EXPLOSIVE);
  const own = isExplosive ? false : isNegative(rate);
  // A diffusion has a rate of its own. The rule's is only evidence that what it loses is real.
  if (scheme.clock === "continuous")
    return {
      ...unknown,
      ...tail,
      returns: own === false ? false : null,
      spreads: tail.index <= tail.error && null,
    };
  const spreads = own === null ? tail.index <= tail.error && null : !own && !isExplosive;
  return { ...unknown, ...tail, isExplosive, returns: own, spreads };
}

/** The slope of the potential at some `places` far beyond the point `end`, positive where it leads back. */
function farSlopes(field: MeanStep, end: number, places: number): Float64Array {
  return evenly(0, 1, places).map((share) => {
    const { mean, variance } = field.at([end * RIPPLES.distance * 2 ** share]);
    const isLevel = !(Math.abs(mean[0]) > RIPPLES.rounding * Math.sqrt(variance[0]));
    return isLevel ? 0 : (-Math.sign(end) * mean[0]) / (variance[0] || 1);
  });
}

const turns = (slopes: Float64Array) =>
  slopes.some((slope) => slope > 0) && slopes.some((slope) => slope < 0);
const rises = (slopes: Float64Array) => total(slopes) > RIPPLES.errors * lengthOf(slopes);

/** For the last of `grids`, which are all those solved so far. */
export function nonExistenceOf(grids: readonly Losses[], far: FarGrowth): NonExistence | undefined {
  if (far.returns) return undefined;
  const { atEnds, leak } = grids[grids.length - 1];
  const divergent = { exists: false, warning: divergence(leak, far) } as const;
  if (atEnds > IGNORED_LOSS && far.spreads !== false)
    return { ...(far.spreads ? divergent : { exists: null, warning: CLOSE_CALL }), spreads: true };
  // Once any range has shown that nothing runs off, what a narrower one loses is its own fault.
  if (grids.some(({ loss }) => loss < IGNORED_LOSS)) return undefined;

  const pairs = grids.slice(1).map((after, k) => ({ before: grids[k], after }));
  const finer = pairs.findLast(({ before, after }) => before.refinement !== after.refinement);
  const isGridsOwn =
    finer &&
    (finer.after.loss < SHRINKING * finer.before.loss || (far.isExplosive && finer.after.leak > PLAIN_LEAK));
  if (!far.hasOverflows && (far.returns === null || isGridsOwn)) return { exists: null, warning: LEAKING };
  const wider = pairs.findLast(({ before, after }) => before.refinement === after.refinement);
  return wider && wider.after.loss < wider.before.loss / 2 ? { exists: null, warning: UNDECIDED } : divergent;
}

/**
 * Interpolation carries a little mass through wide cells, against any drift. Wider ranges would only carry it on, to plateaus where
 * it sticks. So a slight loss on the first two grids is put to a finer one, for as long as it falls steeply.
 */
export function awaitsFinerGrid({ warning }: NonExistence, grids: readonly Losses[]): boolean {
  const last = grids[grids.length - 1];
  const coarser = grids.filter(({ refinement }) => refinement < last.refinement);
  const isEarly = coarser.every(({ refinement }) => refinement === 1);
  const falls = coarser.length === 0 || last.loss < SLIGHT.fall * coarser[coarser.length - 1].loss;
  return warning === LEAKING && last.loss < SLIGHT.loss && isEarly && falls;
}

const CLOSE_CALL = {
  code: "range-too-small",
  message:
    "Far weights grow at a rate whose error includes 0, so whether they come back cannot be told. If there is an equilibrium, its tails are very heavy. Try evolve, or a lower rate.",
};

export const UNHELD = {
  code: "range-too-small",
  message:
    "Mass reaches the ends of the widest range tried, and nothing shows that far weights come back. There may be no equilibrium. Try evolve.",
};

const UNDECIDED = {
  code: "range-too-small",
  message:
    "Mass leaves the widest range tried, but something may still hold it. If there is an equilibrium, its tails are very heavy.",
};

const LEAKING = {
  code: "not-converged",
  message:
    "Mass leaves the grid, but no learner was seen to blow up. The weights may drift off slowly, or the loss may be the grid's own. Try evolve, or --method simulation.",
};

function divergence(leak: number, { isExplosive }: Tail): Notice {
  const how =
    isExplosive && leak > 0
      ? `about one learner in ${formatNumber(1 / leak, 2)} blows up at each step`
      : "the weights spread without bound";
  return { code: "diverges", message: `There is no equilibrium: ${how}. Try evolve, or a lower rate.` };
}
