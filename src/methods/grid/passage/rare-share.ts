/**
 * A mean time may be carried by a few learners that go astray: into another well, or onto a plateau. This tells the user
 * so, and takes the bound off a mean whose carriers the grid cannot follow to the end.
 */
import { LONGEST_TIME } from "../../../chain/solver.ts";
import { coordinatesOf, nearestIndex, onBox, type Space } from "../../../chain/space.ts";
import { type Basin, type FarField, placeInWords } from "../../../dynamics/far-field.ts";
import { hasUnboundedSteps } from "../../../dynamics/form.ts";
import type { Step } from "../../../model/step.ts";
import { largestMagnitude, total } from "../../../numerics/arrays.ts";
import type { Point } from "../../../quadrature/frozen-step.ts";
import { formatNumber, percent } from "../../../result/text/format.ts";
import type { Notice } from "../../../result/types.ts";
import type { FirstPassage } from "./solve.ts";

/** A share of the learners is rare below this, and carries the mean if it takes more than half of all the time. */
const RARE = 0.1;
/** A well that no path on the grid leads to is still worth this much, as a logarithm, against the time at home. */
const WORTH = -10;
/** Past this share of the longest time, an elimination's own limit shortens it. */
const DISTORTED = 1e-10;

/** Why the mean has no upper bound. Those that are held up may yet arrive, if `mayArrive`. */
export interface Unbounded {
  readonly notice: Notice;
  readonly mayArrive: boolean;
}

const shareOf = (share: number) =>
  share < 1e-3 ? `A share of about ${formatNumber(share, 2)}` : `About ${percent(share)}`;

export function unboundedMean(
  step: Step,
  space: Space,
  solution: FirstPassage,
  { home, basins }: FarField,
): Unbounded | undefined {
  const { reach, absorption, hasEndlessWait, targets, isBlocked } = solution;
  const unbounded = (message: string, mayArrive: boolean) => ({
    notice: {
      code: "range-too-small",
      message: `${message} The mean is at least the value shown. Go by the quantiles.`,
    },
    mayArrive,
  });
  if (hasEndlessWait || (absorption && largestMagnitude(absorption.time) > DISTORTED * LONGEST_TIME))
    return unbounded(
      "Some learners wait in a well for more than 1e240 steps, which is past what can be counted.",
      true,
    );
  if (!reach || isBlocked) return undefined;

  // A well on a wall is the wall's own node, which holds the learners that have been clipped.
  const placeOf = (point: Point) =>
    total(space.axes.map((axis, a) => nearestIndex(axis, point[a]) * space.strides[a]));
  const at = (flags: Uint8Array, basin: Basin) =>
    onBox(space, Float64Array.from(flags))[placeOf(basin.at)] > 0;
  const canJump = hasUnboundedSteps(step);
  for (const basin of home ? [home, ...basins] : basins) {
    const [isReached, place] = [at(reach.reached, basin), placeInWords(step, basin.at)];
    if (basin.isDead)
      return unbounded(
        `Learners can stray to where the steps die out, as at ${place}, and wait there for so long that a very few decide the mean.`,
        true,
      );
    if (basin.kind === "plateau" && (isReached || canJump))
      return unbounded(
        `Learners can climb onto level ground, as at ${place}, and those that do take an infinite mean time to come back.`,
        false,
      );
    if (basin.kind !== "well" || basin.isNoiseFree || !canJump) continue;
    if (isReached && !at(reach.live, basin))
      return unbounded(
        `${shareOf(1 - total(targets))} of the learners fall into the well at ${place}, which only very rare data gets them out of.`,
        true,
      );
    if (!isReached && basin.depth - basin.climb > WORTH)
      return unbounded(
        `Very rare data takes learners into the well at ${place}, where they stay for so long that they may carry the mean.`,
        false,
      );
  }
  return undefined;
}

/** Where most of the time is spent, each learner has about the same time to go. Their share is the mean over that. */
export function rareShareNotice(step: Step, space: Space, { absorption }: FirstPassage): Notice | undefined {
  if (!absorption) return undefined;
  const { occupancy, time, arrives } = absorption;
  const meanTime = total(occupancy.map((visits, node) => visits * arrives[node]));
  // The median time to go, over all the steps that are taken.
  const order = [...occupancy.keys()].filter((node) => occupancy[node] > 0 && arrives[node] > 0);
  order.sort((a, b) => time[a] / arrives[a] - time[b] / arrives[b]);
  let sum = 0;
  const middle = order.findIndex((node) => (sum += occupancy[node] * arrives[node]) >= meanTime / 2);
  const toGo = time[order[middle]] / arrives[order[middle]];
  const share = meanTime / toGo / total(absorption.exits.subarray(0, -1));
  // A grid on which the times come out negative has told nothing, and has a warning of its own.
  if (!(toGo > 0 && share > 0 && share < RARE)) return undefined;
  const near = order.filter((node) => time[node] / arrives[node] > toGo / 2);
  const busiest = near.reduce((a, b) => (occupancy[b] > occupancy[a] ? b : a));
  const place = placeInWords(
    step,
    coordinatesOf(space).map((column) => column[busiest]),
  );
  return {
    code: "rare-share",
    message: `${shareOf(share)} of the learners stray to ${place}, and need some ${formatNumber(toGo, 2)} steps from there. They carry the mean. The quantiles describe the others.`,
  };
}
