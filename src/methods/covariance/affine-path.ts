/** The moments of an affine step over time. */
import { isScheduled, type Step } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import type { Linear } from "./linear.ts";
import { AffineSystem, type Setting, startMoments } from "./system.ts";
import { stepped, travel, type Visit } from "./travel.ts";

/** `view` may change each linear step before it is taken. Returns whether the means over the data were exact. */
export function* followAffine(
  step: Step,
  at: readonly number[],
  visit: Visit,
  setting: Setting,
  view = (linear: Linear) => linear,
): Work<boolean> {
  const system = new AffineSystem(step, setting);
  const { isExact, ...start } = yield* startMoments(step, setting);
  if (!isScheduled(step)) yield* travel(view(yield* system.at(0)), start, 0, at, visit, setting.algebra);
  else {
    let [moments, n] = [start, 0];
    for (const stop of at) {
      for (; n < stop && !moments.hasOverflowed; n++)
        moments = yield* stepped(view(yield* system.at(n)), moments, setting.algebra);
      yield* visit(moments, stop);
    }
  }
  return isExact && system.isExact;
}
