/**
 * What each node is worth to a passage. If a move from x goes astray, the mean of a backward solution f changes by about
 * as much as f does over one step from x. So to first order, the node is worth its visits times that change.
 */
import type { Chain } from "../../../chain/chain.ts";
import { arrivalProbability } from "../../../chain/equations.ts";
import { addScaled, dot, total } from "../../../numerics/arrays.ts";
import { COST } from "../../../numerics/costs.ts";
import type { Work } from "../../../numerics/work.ts";
import type { Worth } from "../problem.ts";
import { type FirstPassage, SETBACK } from "./solve.ts";

/** A learner that leaves the kept nodes is away for about so many steps, and f changes by that of so many usual steps. */
const [EXCURSION, LONG_MOVE] = [30, 4];
/** The share of its progress that a learner is taken to lose. */
const HELD_UP = 0.1;
/** A probability of arriving by step n that is under this share of n / T is one of paths of its own. */
const EARLY = 0.1;
/** A smaller share of lost learners is within the rounding of the others. */
const UNSEEN_LOSS = 1e-12;

/** Undefined where this grid cannot tell, or some place holds learners up for so long that any way there may matter. */
export function* passageWorth(solution: FirstPassage, at: readonly number[]): Work<Worth | undefined> {
  const { absorption, system, arrivals, solveError } = solution;
  if (!absorption || !system || !(solveError < 1)) return undefined;
  const { solver, reach, deposited } = system;
  const { chain } = solver;
  const { occupancy, time, arrives, exits } = absorption;
  const [timeSum, arriving] = [dot(deposited.mass, time), total(exits.subarray(0, -1))];
  const mean = deposited.time + timeSum / arriving;
  // Among kept nodes a long wait may be one for a withheld move, and its visits count it.
  const hasSetback = !chain.space.kept && time.some((own) => own > SETBACK * Math.max(mean, EXCURSION));
  if (!(timeSum > 0) || hasSetback) return undefined;

  // Whoever leaves the kept nodes may be among the few that arrive early.
  const early = at
    .map((n) => arrivals.at(n) ?? 0)
    .filter((share, k) => share < EARLY * Math.min(1, at[k] / mean));
  const least = Math.max(
    EXCURSION / mean / arriving,
    ...early.map((share) => (share === 0 ? 1 : 1 / Math.abs(share))),
  );
  // Past a barrier the time to go is next to nothing. But a learner that is held up there loses what it has gained.
  const weights = time.map(
    (own) => least + (HELD_UP * Math.max(0, 1 - own / (timeSum / arriving))) / arriving,
  );
  const changes = new Float64Array(time.length);
  const weigh = function* (f: Float64Array, size: number, exit?: number): Work<void> {
    addScaled(changes, 1 / size, changesOf(chain, f, exit));
    yield COST.density.change * chain.generator.entries;
  };
  yield* weigh(time, timeSum);
  const targets = chain.absorbed.length - 1;
  for (let exit = 0; exit < targets; exit++) {
    const isCertain = targets === 1 && arrives.every((chance) => chance === 1);
    if (isCertain || !(exits[exit] > 0)) continue;
    const chances = targets === 1 ? arrives : (yield* arrivalProbability(solver, chain.absorbed[exit])).x;
    yield* weigh(chances, exits[exit], exit);
  }
  addScaled(weights, LONG_MOVE, changes);
  const nodes = occupancy.map((visits, node) => Math.abs(visits) * (weights[node] + 1 - reach.live[node]));
  const effects = occupancy.map((visits, node) => Math.abs(visits) * changes[node]);
  // Early arrivals and losses rest on outcomes of their own.
  const isTold =
    early.length === 0 && Math.abs(exits[targets]) < UNSEEN_LOSS && effects.every(Number.isFinite);
  return {
    nodes,
    effects: isTold ? effects : undefined,
    withheld: chain.withheld,
    displaced: deposited.displaced * Math.max(SETBACK, least),
  };
}

/** The root mean square of the change in f over one step. At the `goal` among the exits f is 1, and at the others 0. */
function changesOf({ generator, absorbed }: Chain, f: Float64Array, goal?: number): Float64Array {
  const changes = generator.squaredChanges(f);
  for (let node = 0; node < f.length; node++) {
    const unit = Math.max(Math.abs(f[node]), 1);
    let squares = changes[node];
    for (let exit = 0; exit < absorbed.length; exit++)
      squares += Math.abs(absorbed[exit][node]) * ((Number(exit === goal) - f[node]) / unit) ** 2;
    changes[node] = unit * Math.sqrt(squares);
  }
  return changes;
}
