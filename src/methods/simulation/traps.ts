/**
 * What the mean of a passage may have missed. One learner in 1e6 with 1e24 steps to go decides a mean, so probes are set
 * out from each far basin, from rare starts, and from where each rare outcome or run of the data leads. If they arrive, their time
 * bounds what a sample can miss. If they do not, the place is a trap, and the mean has no upper bound.
 */
import { type Basin, placeInWords } from "../../dynamics/far-field.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { sliceSteps } from "../../kernel/walk/processor.ts";
import { stateSize } from "../../model/step.ts";
import { indices, product, total } from "../../numerics/arrays.ts";
import { UNSEEN } from "../../numerics/confidence.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { isContinuous } from "../../numerics/cubature.ts";
import type { Work } from "../../numerics/work.ts";
import type { Point } from "../../quadrature/frozen-step.ts";
import { lawsOf } from "../../quadrature/nodes.ts";
import { formatCount } from "../../result/text/format.ts";
import { basinsOf, chanceOf, worthOf } from "./basins.ts";
import { Clones } from "./cloning.ts";
import { copyOf, type Probes, stateOf } from "./probes.ts";
import { dataCauses, startCauses, startedFrom } from "./rare-causes.ts";
import { scoutPlans, SWITCH_SENTENCE, thrownOf } from "./runs.ts";
import { hasMemory, rareSwitches } from "./switches.ts";
import { Effects, rareSentence, startsFor, STRIKES, struck } from "./unseen.ts";

/** A passage in which no walker is under way. */
interface Passed {
  readonly walkers: number;
  readonly mean: number;
  readonly longest: number;
}

/** What may be missing from the mean. The `cause` of an infinite error is a sentence. */
export interface Missed {
  readonly error: number;
  readonly cause?: string;
  /** Whether the walkers that overflowed would have come back, and might have arrived. */
  readonly isTransient?: boolean;
}

const WALKERS = 32;
/** Probes may take this share of the run's steps, and always so many times the longest passage. */
const [SHARE, LONGEST] = [0.05, 2];
/** A trap that would add less than this share to the mean is no cause for doubt. */
const NEGLIGIBLE = 1e-4;
/** A heavy tail has no end, so its draws count as trapped only if the sample expected this many of them. */
const FAR_TAIL = 1e-3;
/** A less likely trap in the weights alone is left to the search for basins, which knows its depth. */
const FAR_SWITCH = 1e-12;
/** Each round draws rare starts this much closer to the slowest. */
const CLOSER = 1 / 16;
/** So many walkers draw nearly all of a few outcomes. They are there within a share `near` of the way, or stall for `patience` steps. */
const FEW_OUTCOMES = 8;
const LUCK = { walkers: 32, steps: 2000, patience: 100, near: 0.25 };

export function* missedTime(probes: Probes, passed: Passed): Work<Missed> {
  const parts = [
    ...(yield* inBasins(probes, passed)),
    ...(yield* afterRareOutcomes(probes, passed)),
    ...(yield* afterRareRuns(probes, passed)),
    ...(yield* fromRareStarts(probes, passed)),
  ];
  return parts.find(({ error }) => error === Infinity) ?? { error: total(parts.map(({ error }) => error)) };
}

/** Each walker's steps to a target: NaN if it overflows, and Infinity if it is under way at the `horizon`. */
function* timesOf({ ensemble }: Probes, block: Block, horizon: number): Work<Float64Array> {
  const [began, first, times] = [block.n, block.walkers[0], new Float64Array(block.count).fill(Infinity)];
  while (block.count > 0 && block.n < began + horizon) {
    const steps = sliceSteps(ensemble.passageWork, block, began + horizon);
    yield steps * block.count * ensemble.passageWork;
    const left = ensemble.pass(block, steps);
    left.times.forEach((time, k) => (times[left.walkers[k] - first] = time < Infinity ? time - began : NaN));
  }
  return times;
}

/** For so many probes in all. */
function horizonOf({ ensemble }: Probes, { walkers, mean, longest }: Passed, count: number): number {
  const steps = Math.max(SHARE * walkers * mean, ALLOWANCE.traps / ensemble.passageWork);
  return Math.ceil(Math.max(steps / count, LONGEST * longest));
}

/** The mean is that of those who arrive, so ground from which none ever would does not count. */
const canBeLeft = ({ kind, isNoiseFree }: Basin) => kind !== "runaway" && !isNoiseFree;

function* inBasins(probes: Probes, passed: Passed): Work<Missed[]> {
  const { walkers, mean } = passed;
  const basins = yield* basinsOf(probes, WALKERS, walkers * mean * probes.ensemble.passageWork);
  if (!basins) return [];
  const { starts, others, canFall } = basins;
  const places = others.filter((basin) => canBeLeft(basin) && chanceOf(basin.climb) > 0);
  const horizon = horizonOf(probes, passed, WALKERS * places.length);
  const parts: Missed[] = [];
  for (const { kind, at, barrier, climb, depth } of places) {
    const chance = Math.min(UNSEEN / walkers, mean * chanceOf(climb));
    const worth =
      kind === "plateau" ? Infinity : Math.max(worthOf({ climb, depth }), (chance * horizon) / mean);
    if (worth < NEGLIGIBLE) continue;
    const times = yield* timesOf(probes, probes.placed(starts, at), horizon);
    if (times.includes(Infinity)) {
      if (!canFall(barrier) || (yield* isOutOfReach(probes, barrier))) continue;
      const cause = `A few learners may stray to ${placeInWords(probes.step, at)}, and those that were set out from there had not all arrived after ${formatCount(Number(horizon.toPrecision(1)))} steps.`;
      return [{ error: Infinity, cause }];
    }
    parts.push({ error: (chance * total(times.filter(Number.isFinite))) / WALKERS });
  }
  return parts;
}

/**
 * Where the data has only a few outcomes, probes try them all at each step, and go on from the one that is nearest to the
 * `barrier`. If even that luck stalls well short of it, no learner gets there.
 */
function* isOutOfReach({ step, ensemble, weights }: Probes, barrier: Point): Work<boolean> {
  const laws = lawsOf(step.data.draws);
  const outcomes = product(
    laws.map((law) => (law.kind === "index" && !law.probabilities ? law.count : Infinity)),
  );
  if (outcomes > FEW_OUTCOMES || step.startDraws.length > 0 || stateSize(step) > weights) return false;
  let at = stateOf(ensemble.start(0, 1), 0);
  const way = at.map((x, i) => Math.abs(x - barrier[i]));
  const distanceOf = (point: Point) =>
    Math.hypot(...point.map((x, i) => (way[i] > 0 ? (x - barrier[i]) / way[i] : 0)));
  const first = distanceOf(at);
  for (let [n, best, stalled] = [0, first, 0]; n < LUCK.steps && best > LUCK.near * first; n++) {
    const block = ensemble.start(n * LUCK.walkers, LUCK.walkers);
    block.state.forEach((column, i) => column.fill(at[i]));
    ensemble.pass(block, 1);
    yield LUCK.walkers * ensemble.passageWork;
    if (block.count === 0) return true;
    at = indices(block.count)
      .map((k) => stateOf(block, k))
      .reduce((a, b) => (distanceOf(b) < distanceOf(a) ? b : a));
    [best, stalled] = distanceOf(at) < best ? [distanceOf(at), 0] : [best, stalled + 1];
    if (stalled > LUCK.patience) return true;
  }
  return false;
}

/** An outcome is tried at the start and half way, and then again in a row. It may also shorten a passage, by the mean at most. */
function* afterRareOutcomes(probes: Probes, passed: Passed): Work<Missed[]> {
  const { walkers, mean } = passed;
  const early = startsFor(probes);
  const causes = dataCauses(probes, early, walkers * mean);
  if (causes.length === 0) return [];
  const late = copyOf(early);
  yield* timesOf(probes, late, Math.floor(mean / 2));
  const blocks = late.count > 0 ? [early, late] : [early];
  const parts: Missed[] = [];
  for (const cause of causes) {
    const effects = new Effects();
    for (let block of blocks) {
      const shares = cause.draws.weights.map(() => 1);
      for (let strikes = 1; strikes <= (cause.isTail ? 1 : STRIKES.least); strikes++) {
        const { hit, chances: own } = struck(probes, block, cause);
        const chances = own.map((chance, k) => chance * shares[k]);
        block = copyOf(hit);
        const horizon = horizonOf(probes, passed, causes.length * blocks.length * hit.count);
        const times = yield* timesOf(probes, hit, horizon);
        const trapped = total(chances.filter((_, k) => times[k] === Infinity));
        if (trapped * walkers * mean > (cause.isTail ? FAR_TAIL : 0)) {
          const how = strikes > 1 ? ` ${strikes} times` : "";
          const sentence = `${rareSentence(cause)} Learners that meet it${how} may take very long.`;
          return [{ error: Infinity, cause: sentence }];
        }
        times.forEach((time, k) => {
          effects.add(Math.max(time, mean), (chances[k] * mean) / blocks.length);
          // The next strike must come before the learner has arrived.
          shares[k] *= time > 1 ? Math.min(1, time * total(own)) : 0;
        });
      }
    }
    parts.push({ error: effects.missedBy(walkers) });
  }
  return parts;
}

/** Clones that have come to a rare switch, and are under way when the sample's last walker has arrived, are followed to their end. */
function* afterRareRuns(probes: Probes, passed: Passed): Work<Missed[]> {
  const { walkers, mean, longest } = passed;
  const switches = longest > 1 ? yield* rareSwitches(probes, Math.ceil(mean)) : [];
  const parts: Missed[] = [];
  for (const plan of scoutPlans(probes, switches, longest, walkers * mean * probes.ensemble.passageWork)) {
    const clones = new Clones(probes, plan, 0);
    yield* clones.run(longest, longest, "pass");
    const thrown = thrownOf(probes, clones);
    if (!thrown) continue;
    const { block, chances } = thrown;
    const times = yield* timesOf(probes, block, horizonOf(probes, passed, switches.length * block.count));
    if (total(chances.filter((_, k) => times[k] === Infinity)) > (hasMemory(probes.step) ? 0 : FAR_SWITCH))
      return [{ error: Infinity, cause: `${SWITCH_SENTENCE} Learners that meet it may take very long.` }];
    const effects = new Effects();
    times.forEach((time, k) => effects.add(time, chances[k]));
    parts.push({ error: effects.missedBy(walkers) });
  }
  return parts;
}

/** The time may grow without bound towards one start, so the probes close in on the slowest for as long as it doubles. */
function* fromRareStarts(probes: Probes, passed: Passed): Work<Missed[]> {
  const { walkers, mean, longest } = passed;
  const [laws, horizon] = [lawsOf(probes.step.startDraws), horizonOf(probes, passed, WALKERS)];
  const effects = new Effects();
  for (const { draws, isTail } of startCauses(probes.step, walkers)) {
    for (let [{ columns, weights: chances }, before] = [draws, longest]; ;) {
      const block = startedFrom(probes, columns);
      const times = yield* timesOf(probes, copyOf(block), horizon);
      const trapped = chances.map((chance, k) => (times[k] === Infinity ? chance : 0));
      if (total(trapped) * walkers > (isTail ? FAR_TAIL : 0)) {
        const place = placeInWords(probes.step, stateOf(block, trapped.indexOf(Math.max(...trapped))));
        const cause = `A few learners start at places such as ${place}, and those that were set out from there had not all arrived after ${formatCount(Number(horizon.toPrecision(1)))} steps.`;
        return [{ error: Infinity, cause }];
      }
      times.forEach((time, k) => effects.add(Math.max(time, mean), chances[k]));
      const most = Math.max(...times.filter(Number.isFinite));
      if (most < 2 * before) break;
      const slowest = times.indexOf(most);
      columns = columns.map((column, axis) =>
        column.map((x) => column[slowest] + (isContinuous(laws[axis]) ? (x - column[slowest]) * CLOSER : 0)),
      );
      [chances, before] = [chances.map(() => chances[slowest] / chances.length), most];
    }
  }
  return [{ error: effects.missedBy(walkers) }];
}
