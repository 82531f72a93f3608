/** The results and warnings of `moments` and `gaussian`, from their moments. */
import { sumOfErrors } from "../../estimate/error-terms.ts";
import { listed } from "../../formula/wording.ts";
import { type Step, weightLabels } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import type { Estimate, Known, Notice, Snapshot } from "../../result/types.ts";
import { EFFORT, type Run } from "../refine.ts";
import { type Moments, variancesOf } from "./linear.ts";
import type { Tails } from "./noise/tails.ts";
import type { Tools } from "./noise/terms.ts";
import type { Visit } from "./propagation.ts";
import type { Reader } from "./reading.ts";

const MOST_NAMED = 3;

/** The weights whose variance is infinite, in words. Empty if there is none. */
export function unbounded(step: Step, moments: Moments): string {
  const variances = variancesOf(moments);
  const names = weightLabels(step).filter((_, i) => variances[i] === Infinity);
  const others = names.length - MOST_NAMED;
  return names.length === 0
    ? ""
    : listed(others > 1 ? [...names.slice(0, MOST_NAMED), `${others} more weights`] : names);
}

/** `follow` visits the moments at each step that was asked for, and returns whether its means were exact. */
export function* evolveRun(
  step: Step,
  reader: Reader,
  { algebra }: Tools,
  follow: (visit: Visit) => Work<boolean>,
): Work<Run<"evolve">> {
  const snapshots: ((known: (key: string) => Known) => Snapshot)[] = [];
  const notices = new Map<string, Notice>();
  const note = (code: string, message: string) => notices.has(code) || notices.set(code, { code, message });
  const isExact = yield* follow(function* (moments, n) {
    const [state, diverged] = [
      reader.read(moments, n),
      Number(reader.isNormal && moments.hasOverflowed === true),
    ];
    snapshots.push((known) => ({ step: n, ...state(known), diverged }));
    const heavy = unbounded(step, moments);
    if (heavy)
      note("heavy-tails", `At step ${n} the variance of ${heavy} is infinite, or too large for a number.`);
    if (moments.unsolved >= 1)
      note(
        "not-converged",
        `By step ${n} rounding has taken all digits of the variances. Ask for earlier steps, or use equilibrium or --method simulation.`,
      );
    if (moments.hasPeaked)
      note(
        "not-converged",
        `The rule is stable, but on the way to step ${n} a variance grows too large for a number, so the variances are unknown. Use equilibrium, or measure the weights in larger units.`,
      );
    if (moments.hasOverflowed) note("diverges", `By step ${n} the mean has overflowed. Try a lower rate.`);
    yield algebra.bill() + reader.work;
  });
  return {
    quantities: reader.quantities,
    isExact: isExact && reader.isExact,
    answer: (known) => ({
      result: { snapshots: snapshots.map((snapshot) => snapshot(known)), effort: EFFORT },
      warnings: [...notices.values()],
    }),
  };
}

const SAMPLED_TAIL: Notice = {
  code: "heavy-tails",
  message:
    "The mean over the data is a sample, and the update has so heavy a tail that much of its variance, which may be infinite, lies beyond the farthest point. Write the rule with at most four continuous draws, whose tails are followed, or use --method simulation for quantiles.",
};

/** Widens the errors of all that rests on the variance of the noise, by what its sample may have missed. */
export function withMissedTails<K extends "evolve" | "equilibrium">(
  run: Run<K>,
  { missed, reachesMean }: Tails,
): Run<K> {
  if (missed === 0) return run;
  for (const [key, quantity] of run.quantities) {
    const { value, kind, unresolved = {} } = quantity;
    const ofMean = key.endsWith(" mean") || key === "relaxation";
    if (!Number.isFinite(value) || (ofMean && !reachesMean) || (kind === "size" && value === 0)) continue;
    // A quantile or an expectation may be near 0, although it moves with the variances.
    const prefix = key.slice(0, key.lastIndexOf(" "));
    const deviation = Math.sqrt(run.quantities.get(`${prefix} variance`)?.value ?? 0) || 0;
    const size = kind === "size" ? value : kind === "probability" ? 1 : deviation || Math.abs(value);
    const quadrature = missed < Infinity ? missed * size : Infinity;
    run.quantities.set(key, { ...quantity, unresolved: sumOfErrors(unresolved, { quadrature }) });
  }
  return {
    ...run,
    answer(known) {
      const { result, warnings } = run.answer(known);
      return { result, warnings: missed < Infinity ? warnings : [...warnings, SAMPLED_TAIL] };
    },
  };
}

interface LongRun {
  readonly moments: Moments;
  readonly exists: boolean | null;
  readonly relaxation?: Estimate;
  readonly remembersStart?: boolean;
  readonly hasLightTails?: boolean;
  readonly isExact: boolean;
  readonly warnings: readonly Notice[];
}

/** `heavy` names the weights whose variance is infinite. */
export function longRunWarnings(heavy: string, exists: boolean | null, { settled }: Moments): Notice[] {
  const unsettled = settled
    ? "An --expect that does not change as they move off has its value."
    : "A lower rate may keep it finite.";
  const advice = exists
    ? "Single runs settle, with rare large bursts. For quantiles, use the method simulation."
    : unsettled;
  const notices = heavy
    ? [{ code: "heavy-tails", message: `In the long run the variance of ${heavy} is infinite. ${advice}` }]
    : [];
  if (exists === false)
    notices.push({
      code: "diverges",
      message: "The weights move off without bound, so there is no equilibrium.",
    });
  if (exists === null)
    notices.push({
      code: "not-converged",
      message:
        "The moments do not settle, and do not show whether single runs do. Use the method simulation, or evolve.",
    });
  return notices;
}

export const BLURRED: Notice = {
  code: "not-converged",
  message:
    "In some direction the rule moves the weights so slowly, beside the others, that rounding hides where they end. Features with a large offset do this: subtract their mean.",
};

/** A relative error of this size has cost more than half of the digits. */
const MANY_LOST = 1e-6;
const ILL_CONDITIONED = {
  code: "not-converged",
  message:
    "Rounding has taken most digits, as the errors show: some direction is very slow beside its own terms, or the rate is at its limit. If a feature has a large offset, subtract its mean.",
};

const REMEMBERS_START = {
  code: "several-equilibria",
  message: "In some direction the rule does not move the weights, so where they end depends on the start.",
};

export function equilibriumRun(reader: Reader, longRun: LongRun): Run<"equilibrium"> {
  const { moments, exists, relaxation = { value: NaN, error: 0 } } = longRun;
  const state = reader.read(moments, 0);
  // It is a guide, and no quadrature is refined for its sake.
  reader.quantities.set("relaxation", {
    value: relaxation.value,
    errors: { solver: relaxation.error },
    kind: "size",
    goal: Infinity,
  });
  return {
    quantities: reader.quantities,
    isExact: longRun.isExact && reader.isExact,
    answer: (known) => ({
      result: {
        ...state(known),
        diverged: Number(exists === false),
        exists,
        relaxation: known("relaxation"),
        tailIndex: longRun.hasLightTails ? { value: Infinity, error: 0 } : null,
        effort: EFFORT,
      },
      warnings: [
        ...longRun.warnings,
        ...(longRun.remembersStart ? [REMEMBERS_START] : []),
        ...(exists && moments.unsolved > MANY_LOST && longRun.warnings.length === 0 ? [ILL_CONDITIONED] : []),
      ],
    }),
  };
}
