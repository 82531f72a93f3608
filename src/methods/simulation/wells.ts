/**
 * Whether an equilibrium is the same from dispersed starts. Probes are set out from the other basins, and from far and
 * wide. Where they do not come to the same place as the ensemble, the long run may hold a share of the learners there, and
 * the errors cover that share of the gap. A place that no data can lead to is a closed class of its own, and does not count.
 */
import { placeInWords, UNDERFLOW } from "../../dynamics/far-field.ts";
import type { Ground } from "../../dynamics/ground.ts";
import { isCondition } from "../../formula/measure.ts";
import { dependsOn } from "../../formula/rewrite.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { indices } from "../../numerics/arrays.ts";
import { standardError } from "../../numerics/confidence.ts";
import { type Moments, standardDeviation } from "../../numerics/moments.ts";
import type { Work } from "../../numerics/work.ts";
import type { Point } from "../../quadrature/frozen-step.ts";
import { basinsOf, worthOf } from "./basins.ts";
import { Directions, ignoring, type Settled, stepsToFade } from "./forgetting.ts";
import { copyOf, differencesOf, finiteMoments, type Probes, stateOf } from "./probes.ts";
import { beyondSample, type Seen, SWITCH_SENTENCE, thrownOf } from "./runs.ts";
import { hasMemory, isLatch, rareSwitches } from "./switches.ts";
import { causesOf, missedOf, NOTHING, rareSentence, struck, together, type Unseen } from "./unseen.ts";

/** A gap counts if it is so many standard errors, and this share of the spread. */
const [SURELY, NOTABLE] = [4.5, 0.02];
/** A value that the place moves by less than this share of its spread does not depend on it. */
const UNMOVED = 1e-4;
/** A smaller share of the learners is not looked for. One above the second is worth a longer run. */
const [NEGLIGIBLE, WEIGHTY] = [1e-30, 1e-3];
/** An effect lasts if half a run leaves this share of it. */
const LASTING = 0.25;
/** Dispersed starts lie between so many of the walkers' moves away. */
const DISPERSED = { nearest: 3, farthest: 3000 };
/** Of those that stay this many standard deviations from their pairs, the nearest few are weighed. */
const [APART, WEIGHED] = [8, 4];

export interface Elsewhere {
  /** For each weight and formula. */
  readonly unseen: Unseen[];
  /** The steps after which the probes that matter would have come, or 0 if there are none. */
  readonly needed: number;
  /** A place on level ground without end, from which the probes did not come back. */
  readonly plateau?: Point;
}

type Gap = Record<"mean" | "square", Moments> & { readonly spread: number };

function gapsBetween(probes: Probes, own: Block, other: Block): Gap[] {
  const seen = probes.look(other);
  return probes.look(own).map((column, i) => {
    const { mean, square } = differencesOf(column, seen[i]);
    return {
      mean: finiteMoments(mean),
      square: finiteMoments(square),
      spread: standardDeviation(finiteMoments(column)),
    };
  });
}

const isClear = (sample: Moments, size: number) =>
  Math.abs(sample.mean) > Math.max(SURELY * standardError(sample), NOTABLE * size);

const differs = ({ mean, square, spread }: Gap) => isClear(mean, spread) || isClear(square, spread ** 2);

const farthestOf = ({ low, high, count }: Moments) => (count > 0 ? Math.max(-low, high) : 0);

const isMoved = ({ mean, spread }: Gap) => farthestOf(mean) > UNMOVED * spread;

/** `sizeOf` reads a gap off the pairs' differences. */
function covering(gaps: Gap[], share: number, cause: string, sizeOf: (sample: Moments) => number): Unseen[] {
  return gaps.map((gap) =>
    isMoved(gap)
      ? { mean: share * sizeOf(gap.mean), square: share * sizeOf(gap.square), share, cause }
      : NOTHING,
  );
}

const meanGap = (sample: Moments) => Math.abs(sample.mean) + SURELY * standardError(sample);

/** The learners are in one place or another, so the largest gap bounds them all, and twice the largest term most sums. */
function largest(parts: Unseen[][], count: number): Unseen[] {
  return indices(count).map((i) => {
    const all = parts.map((part) => part[i]);
    const sum = all.reduce(together, NOTHING);
    const most = (key: "mean" | "square") =>
      Math.min(sum[key], Math.max(0, ...all.map((one) => (one.share ? one[key] / one.share : 0))));
    return { ...sum, mean: most("mean"), square: most("square") };
  });
}

const wellSentence = (probes: Probes, place: Point) =>
  `Learners that are set out from ${placeInWords(probes.step, place)} do not mix with the others within the run, as in separate wells.`;

/** `work` is that of the run. */
export function* otherWells(probes: Probes, settled: Settled, work: number): Work<Elsewhere> {
  const { step, weights } = probes;
  const { start, middle, end, steps } = settled;
  const count = weights + step.expectations.length;
  const parts: Unseen[][] = [];
  let needed = 0;
  let plateau: Point | undefined;
  const basins = yield* basinsOf(probes, start.count, work);
  if (!basins) return { unseen: largest(parts, count), needed };
  const { ground, home, others } = basins;
  const centre = home?.at ?? stateOf(start, 0);
  const holds = (place: Point) =>
    indices(start.count).some(
      (k) => distance(stateOf(start, k), place, weights) < distance(centre, place, weights) / 2,
    );
  const isOpen = (place: Point) =>
    ground.mayLead(centre, place) || (holds(place) && ground.mayLead(place, centre));
  const places = others
    .filter(({ kind, climb }) => kind === "well" || climb < UNDERFLOW)
    .map((basin) => ({
      at: basin.at,
      isEndless: basin.kind === "plateau",
      share:
        basin.kind === "plateau" || basin.isNoiseFree || absorbs(ground, centre, basin.at)
          ? 1
          : Math.min(1, worthOf(basin)),
    }))
    .filter(({ at, share }) => (share > NEGLIGIBLE || holds(at)) && isOpen(at));
  if (home && places.length > 0) places.push({ at: home.at, isEndless: false, share: 1 });
  for (const { at, isEndless, share } of places) {
    const block = probes.placed(start, at);
    const before = gapsBetween(probes, middle, yield* probes.run(block, middle.n));
    const gaps = gapsBetween(probes, end, yield* probes.run(block, end.n));
    const i = gaps.findIndex(differs);
    if (i < 0) continue;
    const covered = covering(gaps, share, wellSentence(probes, at), meanGap);
    const isAdrift = (k: number) => isEndless && k < weights && differs(gaps[k]);
    parts.push(covered.map((one, k) => (isAdrift(k) ? { ...one, mean: Infinity, square: Infinity } : one)));
    if (isEndless) plateau ??= at;
    if (share > WEIGHTY)
      needed = Math.max(
        needed,
        stepsToFade(Math.abs(before[i].mean.mean), Math.abs(gaps[i].mean.mean), steps),
      );
  }
  if (weights > 1) parts.push(...(yield* fromAfar(probes, settled, ground)));
  return { unseen: largest(parts, count), needed, plateau };
}

/** One weight that no exemplar moves any more is enough to keep a learner from the `centre` for good. */
function absorbs({ field, walls }: Ground, centre: Point, place: Point): boolean {
  const [there, here] = [place, centre].map((point) => field.at(point.slice(0, walls.length)));
  return there.variance.some((v, k) => v === 0 && there.mean[k] === 0 && here.variance[k] > 0);
}

const distance = (a: Point, b: Point, weights: number) =>
  Math.hypot(...indices(weights).map((i) => a[i] - b[i]));

/** With many weights a search finds few of the wells, and real walkers find more. Then all that stayed away bound the gaps. */
function* fromAfar(probes: Probes, settled: Settled, ground: Ground): Work<Unseen[][]> {
  const { end } = settled;
  const { nearest, farthest } = DISPERSED;
  const block = new Directions(settled, probes.weights).displaced(
    (k) => nearest * (farthest / nearest) ** ((k / end.count) ** 2),
  );
  const halfWay = copyOf(yield* probes.run(block, settled.middle.n));
  yield* probes.run(block, end.n);
  const spreads = Float64Array.from(end.state.slice(0, probes.weights), (column) =>
    standardDeviation(finiteMoments(column)),
  );
  const isApart = (other: Block, k: number) =>
    spreads.some((size, i) => size > 0 && !(Math.abs(block.state[i][k] - other.state[i][k]) <= APART * size));
  // Those that are still on their way, or have overflowed, have found no well.
  const stayers = indices(end.count).filter((k) => isApart(end, k) && !isApart(halfWay, k));
  block.state.forEach((column, i) =>
    column.set(column.map((x, k) => (stayers.includes(k) ? x : end.state[i][k]))),
  );
  const gaps = gapsBetween(probes, end, block);
  const centre = end.state.map((column) => finiteMoments(column).mean);
  const weighed = stayers.slice(0, WEIGHED).flatMap((k) => {
    const place = stateOf(block, k);
    const share = absorbs(ground, centre, place) ? 1 : Math.min(1, worthOf(ground.way(centre, place)));
    return share > WEIGHTY && ground.mayLead(centre, place) ? [{ place, share }] : [];
  });
  if (weighed.length === 0) return [];
  const { place, share } = weighed.reduce((a, b) => (b.share > a.share ? b : a));
  return [covering(gaps, share, wellSentence(probes, place), farthestOf)];
}

/**
 * For pairs that a rare event has parted for longer than a run. In the long run it befalls every learner again and again,
 * and its effects may add up, so nothing that they could move has a bound. A formula may ignore them up to a threshold.
 */
function* outlasting(
  probes: Probes,
  own: Block,
  hit: Block,
  steps: number,
  sentence: string,
): Work<Unseen[]> {
  const { step, weights } = probes;
  const cause = `${sentence} Its effect outlasts the run, and may add up.`;
  const areMoved = gapsBetween(probes, own, hit).map(isMoved);
  const areFree = (yield* ignoring(probes, own, hit, steps)).map((is, i) => is && !areMoved[i]);
  let end = 0;
  const moved = step.state.flatMap(({ variable, labels, role }) =>
    areFree.slice(end, (end += labels.length)).includes(false) && role === "weight" ? [variable] : [],
  );
  return areFree.map((isFree, i) => {
    const formula = i < weights ? undefined : step.expectations[i - weights].value;
    if (isFree && !(formula && dependsOn([formula], moved))) return NOTHING;
    const size = formula && isCondition(formula) ? 1 : Infinity;
    return { mean: size, square: size, share: 1, cause };
  });
}

/**
 * What a run of so many `walkers` misses of rare outcomes. One whose effect outlasts the run, as a jump into another well
 * does, may in the long run have befallen any share of the learners.
 */
export function* rareOutcomes(probes: Probes, { start, steps }: Settled, walkers: number): Work<Unseen[]> {
  let unseen = Array<Unseen>(probes.weights + probes.step.expectations.length).fill(NOTHING);
  for (const cause of causesOf(probes, start, (walkers * steps) / 3)) {
    const pairs = struck(probes, start, cause);
    const [missed] = yield* missedOf(probes, pairs, [steps], walkers);
    const gaps = gapsBetween(probes, pairs.own, pairs.hit);
    const sentence = rareSentence(cause);
    const lasting =
      !cause.isTail &&
      gaps.some(differs) &&
      (yield* outlasting(probes, pairs.own, pairs.hit, steps, sentence));
    unseen = unseen.map((sum, i) =>
      together(together(sum, { ...missed[i], cause: sentence }), lasting ? lasting[i] : NOTHING),
    );
  }
  return unseen;
}

/**
 * What a run that has `seen` this misses behind switches that it seldom throws. If a `state` remembers the throw beyond the run,
 * any share of the learners may in the long run have made it, and again unless it is a latch. Where the weights alone remember, the place is a well.
 */
export function* rareRuns(
  probes: Probes,
  { start, steps }: Settled,
  seen: readonly Seen[],
  work: number,
): Work<Unseen[]> {
  const switches = yield* rareSwitches(probes, steps);
  const found = yield* beyondSample(probes, switches, [{ n: steps, seen }], { work, mayShift: false });
  let [unseen] = found.unseen;
  for (const scout of hasMemory(probes.step) ? found.scouts : []) {
    const hit = thrownOf(probes, scout)?.block;
    if (!hit) continue;
    const own = copyOf(hit);
    own.state.forEach((column, i) => column.set(column.map((_, k) => start.state[i][k % start.count])));
    const stages: Gap[][] = [];
    for (const until of [Math.ceil(1.5 * steps), 2 * steps])
      stages.push(gapsBetween(probes, yield* probes.run(own, until), yield* probes.run(hit, until)));
    const [before, gaps] = stages;
    const stays = (gap: Gap, i: number) =>
      differs(gap) && Math.abs(gap.square.mean) > LASTING * Math.abs(before[i].square.mean);
    if (!gaps.some(stays)) continue;
    const areLatches = probes.step.state.flatMap((one) =>
      Array<boolean>(one.labels.length).fill(isLatch(one)),
    );
    const isLatched = areLatches.some((is, i) => is && hit.state[i].some((x, k) => x !== own.state[i][k]));
    const lasting = isLatched
      ? covering(gaps, 1, `${SWITCH_SENTENCE} Its effect outlasts the run.`, meanGap)
      : yield* outlasting(probes, own, hit, steps, SWITCH_SENTENCE);
    unseen = unseen.map((sum, i) => together(sum, lasting.at(i) ?? NOTHING));
  }
  return unseen;
}
