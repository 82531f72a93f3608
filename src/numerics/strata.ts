/**
 * Sobol points, stratified by the rare values of their laws. A plain sample gives an outcome of probability 1e-7 the weight
 * 0 or 1 / size. Here it has points of its own, and its exact weight.
 */
import { concatenated, indices, normalised, product, scaled, total } from "./arrays.ts";
import { bisected } from "./crossings.ts";
import { chancesOf, type Cubature, inverseOf, isContinuous, sampledRule } from "./cubature.ts";
import type { Law } from "./law.ts";
import { DEEPEST, massOf, profileOf, quantileFunction } from "./profile.ts";
import { sobol } from "./random.ts";

type Inverse = (probability: number) => number;

/** A slice of a continuous law, or one outcome of a finite one. */
export interface Part {
  readonly probability: number;
  /** The quantile function, given that the value lies in it. */
  readonly inverse: Inverse;
}

/** The variables that share a law with rare values. */
export interface Group {
  readonly axes: readonly number[];
  readonly parts: readonly Part[];
  /** The quantile function, given that the value lies in none of the parts. */
  readonly usual: Inverse;
}

/** Those groups that take a rare value, and those that take none. The others are free. */
export interface Stratum {
  readonly rare: readonly Group[];
  readonly usual: readonly Group[];
}

/** Values of which one point holds more than this many, on average, need no stratum. */
const COMMON = 0.5;
/** With no more groups than this, two rare values at once have a stratum too. */
const PAIRED = 4;
/** The least points of a stratum for each of its parts. */
const PART_POINTS = 4;
const LIKELIEST_TAIL = 0.01;
/** A heavy tail is cut into slices this wide, in units of its profile, and into no more than so many on each side. */
const TAIL = { width: 2, slices: 16 };

/** The tails that a plain sample misses hold a share of Student's variance that hardly falls with its size. */
export const hasHeavyTails = (law: Law) => law.kind === "student";

/** If its tails are heavy: with slices for the two, each of which is this likely. */
export function withHeavyTails(law: Law, chance = LIKELIEST_TAIL): Law {
  if (!hasHeavyTails(law)) return law;
  const profile = profileOf(law, DEEPEST);
  const { low, high } = profile;
  const mass = Math.min(chance, LIKELIEST_TAIL) * massOf(profile, [low, high]);
  const [, edge] = bisected((t) => massOf(profile, [t, high]) < mass, [0, high], 20);
  const count = Math.min(TAIL.slices, Math.ceil((high - edge) / TAIL.width));
  // The slices widen outwards, since the near ones hold most of any moment that exists.
  const endOf = (k: number) => edge + (high - edge) * (k / count) ** 2;
  const upper = indices(count).map((k) => [endOf(k), endOf(k + 1)] as const);
  const lower = upper.map(([from, to]) => [-to, -from] as const).toReversed();
  const inner = law.slices?.filter(([from, to]) => from > -edge && to < edge) ?? [];
  return { ...law, slices: [...lower, ...inner, ...upper] };
}

export function partsOf(law: Law): Part[] {
  if (!isContinuous(law)) {
    const chances = law.rare ? chancesOf(law) : [];
    return (law.rare ?? []).map((outcome) => ({ probability: chances[outcome], inverse: () => outcome }));
  }
  if (!law.slices) return [];
  const profile = profileOf(law, DEEPEST);
  const whole = massOf(profile, [profile.low, profile.high]);
  return law.slices.map((slice) => ({
    probability: massOf(profile, slice) / whole,
    inverse: quantileFunction(law, [slice]),
  }));
}

/** The group of these axes, with the parts of their law that are `kept`, by index. */
export function groupOf(
  law: Law,
  axes: readonly number[],
  kept: readonly number[],
  parts = partsOf(law),
): Group {
  const group = { axes, parts: kept.map((k) => parts[k]) };
  if (!isContinuous(law)) {
    const pooled = chancesOf(law).slice();
    for (const k of kept) pooled[law.rare![k]] = 0;
    return { ...group, usual: inverseOf({ ...law, pooled: normalised(pooled) }) };
  }
  const { low, high } = profileOf(law, DEEPEST);
  const ends = [low, ...law.slices!.filter((_, k) => kept.includes(k)).flat(), high];
  const gaps = indices(ends.length / 2).map((k) => [ends[2 * k], ends[2 * k + 1]] as const);
  return {
    ...group,
    usual: quantileFunction(
      law,
      gaps.filter(([from, to]) => to > from),
    ),
  };
}

/** The chance that at least one of a group's variables takes a rare value. */
export const chanceOf = ({ axes, parts }: Group) =>
  -Math.expm1(axes.length * Math.log1p(-total(parts.map(({ probability }) => probability))));

export const hasRareValues = (law: Law) => (isContinuous(law) ? law.slices : law.rare) !== undefined;

function groupsOf(laws: readonly Law[]): Group[] {
  return [...new Set(laws)].filter(hasRareValues).flatMap((law) => {
    const [axes, parts] = [indices(laws.length).filter((axis) => laws[axis] === law), partsOf(law)];
    let expected = 0;
    const kept = indices(parts.length)
      .sort((a, b) => parts[a].probability - parts[b].probability)
      .filter((k) => parts[k].probability > 0 && (expected += axes.length * parts[k].probability) <= COMMON);
    return kept.length > 0 ? [groupOf(law, axes, kept, parts)] : [];
  });
}

/**
 * Rules of `size` points without rare values, and about as many with. There is one for each of the `turns`, and together they
 * are one rule that many times larger.
 */
export function stratifiedRules(given: readonly Law[], size: number, seed: number, turns = 1): Cubature[] {
  const tailed = new Map([...new Set(given)].map((law) => [law, withHeavyTails(law)]));
  const laws = given.map((law) => tailed.get(law)!);
  const groups = groupsOf(laws);
  const most = groups.length > PAIRED ? 1 : 2;
  const strata = groups.reduce<Stratum[]>(
    (some, group) =>
      some.flatMap(({ rare, usual }) =>
        rare.length === most
          ? [{ rare, usual }]
          : [
              { rare, usual: [...usual, group] },
              { rare: [...rare, group], usual },
            ],
      ),
    [{ rare: [], usual: [] }],
  );
  const share = 2 ** Math.floor(Math.log2(size / (strata.length - 1)));
  const pools = strata.map((stratum, k) => {
    const points = turns * (k === 0 ? size : pointsFor(stratum, share));
    const chances = [...stratum.rare.map(chanceOf), ...stratum.usual.map((group) => 1 - chanceOf(group))];
    const rule =
      groups.length > 0 ? stratumRule(laws, stratum, points, seed + k) : sampledRule(laws, points, seed);
    return { ...rule, chance: product(chances) };
  });
  return indices(turns).map((turn) => {
    const own = (all: Float64Array) =>
      all.subarray((turn * all.length) / turns, ((turn + 1) * all.length) / turns);
    const joined = (parts: Float64Array[]) => (parts.length === 1 ? parts[0] : concatenated(parts));
    const weights = joined(pools.map((pool) => scaled(normalised(own(pool.weights)), pool.chance)));
    const columns = laws.map((_, axis) => joined(pools.map((pool) => own(pool.columns[axis]))));
    return { size: weights.length, weights, columns };
  });
}

export const stratifiedRule = (laws: readonly Law[], size: number, seed: number): Cubature =>
  stratifiedRules(laws, size, seed)[0];

const pointsFor = ({ rare }: Stratum, least: number) =>
  Math.max(least, ...rare.map((group) => PART_POINTS * slotsFor(group)));

const slotsFor = ({ parts }: Group) => 2 ** Math.ceil(Math.log2(parts.length));

/** A rule for the data given the stratum, of at least `least` points. */
export function stratumRule(
  laws: readonly Law[],
  { rare, usual }: Stratum,
  least: number,
  seed: number,
): Cubature {
  const size = pointsFor({ rare, usual }, least);
  // The first dimensions are the most even. They choose each rare value, and the first variable to take one.
  const columns = sobol(2 * rare.length + laws.length, size, seed);
  const choices = columns.splice(0, 2 * rare.length);
  const inverses = new Map([...new Set(laws)].map((law) => [law, inverseOf(law)]));
  const weights = new Float64Array(size).fill(1);
  const done = new Set([...rare, ...usual].flatMap(({ axes }) => axes));
  const convert = (axis: number, inverse: Inverse) => columns[axis].set(columns[axis].map(inverse));
  laws.forEach((law, axis) => done.has(axis) || convert(axis, inverses.get(law)!));
  for (const group of usual) for (const axis of group.axes) convert(axis, group.usual);
  rare.forEach((group, g) => {
    const { axes, parts } = group;
    const [slots, free] = [slotsFor(group), inverses.get(laws[axes[0]])!];
    const miss = 1 - total(parts.map(({ probability }) => probability));
    for (let i = 0; i < size; i++) {
      // Each slot gets the same number of points, however unlikely its part. The first parts have two slots.
      const place = choices[2 * g][i] * slots;
      const [k, first] = [Math.floor(place) % parts.length, Math.floor(choices[2 * g + 1][i] * axes.length)];
      weights[i] *= (parts[k].probability / (k + parts.length < slots ? 2 : 1)) * miss ** first;
      axes.forEach((axis, j) => {
        const inverse = j < first ? group.usual : free;
        columns[axis][i] = j === first ? parts[k].inverse(place % 1) : inverse(columns[axis][i]);
      });
    }
  });
  return { size, weights: normalised(weights), columns };
}
