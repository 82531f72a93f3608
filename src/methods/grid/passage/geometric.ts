/**
 * A wait is geometric if the time to go is the same wherever learners wait. With the visits v, the mean T and the time to
 * go τ, let δ = Σ v |τ − T| / (T Σ v). The survivors' summed time to go A obeys A′ = −S, and differs from T S by no more
 * than T² δ over all time, so S is within about 2 δ of exp(−n / T). That takes no step and no further solve, which counts
 * where a chain is too large to eliminate.
 */
import type { Arrivals, Following } from "../../../chain/arrivals.ts";
import type { Absorption } from "../../../chain/first-passage.ts";
import { dot } from "../../../numerics/arrays.ts";
import { QUANTILES } from "../../../result/types.ts";

/** The relative error that is allowed in the least probability that is read, in units of the accuracy. */
const ALLOWED = 60;

/** For a chain in steps. Returns whether that settled the tail of `arrivals`. */
export function settleIfMemoryless(
  start: Float64Array,
  { occupancy, time, arrives, error }: Absorption,
  { at, accuracy }: Following,
  arrivals: Arrivals,
): boolean {
  const [mass, timeSum] = [dot(start, arrives), dot(start, time)];
  const toGo = timeSum / mass;
  let spread = 0;
  occupancy.forEach((visits, node) => (spread += Math.abs(visits * (time[node] / toGo - arrives[node]))));
  const least = Math.min(Number(QUANTILES[0]), ...at.map((n) => n / toGo));
  const tailError = spread / timeSum / least + error;
  if (!(tailError <= ALLOWED * accuracy)) return false;
  arrivals.tail = { mass, rate: -Math.log1p(-1 / toGo) };
  arrivals.tailError = tailError;
  return true;
}
