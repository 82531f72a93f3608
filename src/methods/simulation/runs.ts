/**
 * What a sample misses of paths that only a run of ordinary draws makes: a product of many large factors, or a counter that
 * climbs to a switch. A sample stands for the law within its own range, so what it lacks of E f is the part beyond that,
 * E (|f − mean| − reach)₊, which the clones of `cloning.ts` estimate. A cheap scout goes first. Only if it finds something
 * do larger, independent replicas measure it.
 */
import { hasHeavyNoise } from "../../dynamics/form.ts";
import type { Block } from "../../kernel/ensemble.ts";
import { finitePlaces } from "../../kernel/walk/block.ts";
import { stateSize } from "../../model/step.ts";
import { indices, total } from "../../numerics/arrays.ts";
import { boundedMean } from "../../numerics/confidence.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import { isFiniteSample, type Moments, momentsOf, standardDeviation } from "../../numerics/moments.ts";
import type { Work } from "../../numerics/work.ts";
import { Clones, type Plan, planFor } from "./cloning.ts";
import { isDominated, isHeavy, ordinaryShortfall } from "./estimates.ts";
import { copyOf, type Probes } from "./probes.ts";
import { hasMultiplicativeNoise, mayExplode, rareSwitches, type Switch } from "./switches.ts";
import { NOTHING, partWithin, together, type Unseen } from "./unseen.ts";

/** What a sample of `count` shows of one value. None lies farther than `reach` from the mean. */
export interface Seen {
  readonly count: number;
  readonly mean: number;
  readonly deviation: number;
  readonly reach: number;
  /** Whether the mean and the variance have no bound as it is, so that nothing need be sought for them. */
  readonly areUnbounded?: readonly [boolean, boolean];
  /** Whether it has a spread, and tails hardly heavier than a normal law's. */
  readonly isLight?: boolean;
}

/** At step n: for each weight and formula, and then for the cost if there is one. */
export interface Look {
  readonly n: number;
  readonly seen: readonly Seen[];
}

/** The shares of a run's work that the scouts may take, and the replicas. */
const SHARE = { scouts: 0.01, replicas: 0.2 };
const REPLICAS = 6;
/** Replicas towards a switch may take so many times their allowance to resample at every step. */
const OVERRUN = 10;
/** Replicas agree if their finds lie within this factor. The `slack` is the share of a find that all may have missed alike. */
const AGREED = { factor: 2.5, slack: 0.05 };
/** With more looks than this, strides shorten only towards the last. */
const FEW_LOOKS = 4;
const MOMENTS = ["mean", "square"] as const;
/** A scout's find counts if it is this share of the sample's standard error. */
const NOTABLE = 0.5;
/** The replicas' estimates are skewed, so what they give as an error is widened by this factor. */
const MARGIN = 1.5;
/** A walker that overflows within so many steps is blowing up, and no moment counts it. */
const BLOW_UP = 32;
/** Clones and sample may differ by this share of a value through rounding alone, in f32 too. */
const ROUNDING = { f32: 1e-5, f64: 1e-12 };
/** The cost is followed only if the sample could afford it for so many times as many walkers. */
const COSTED = 2;

const PRODUCT_SENTENCE =
  "The noise multiplies the state, and a share of the moments is carried by runs of large factors that are too rare for the sample.";
export const SWITCH_SENTENCE =
  "A rare run of ordinary draws can carry the state to where the formulas act otherwise, and the sample has seen little or nothing of that.";

export function seenIn(sample: Moments): Seen {
  const { count, mean, low, high } = sample;
  const reach = Math.max(high - mean, mean - low);
  const areUnbounded = [isDominated(sample, 1), isDominated(sample, 1) || isDominated(sample, 2)] as const;
  return {
    count,
    mean,
    deviation: standardDeviation(sample),
    reach,
    areUnbounded,
    isLight: reach > 0 && !isHeavy(sample),
  };
}

/** The standard errors of a normal sample's mean and variance, roughly. */
const errorsOf = ({ count, deviation }: Seen) => ({
  mean: deviation / Math.sqrt(count),
  square: deviation ** 2 / Math.sqrt(count),
});

/** What one ensemble of clones finds beyond the reach of a sample, for the mean or for the mean square deviation. */
interface Find {
  /** The mean of the excess over the reach. */
  readonly excess: number;
  /** The whole part, with its sign. NaN if the clones have given the moment up. */
  readonly part: number;
}

type Finds = Record<(typeof MOMENTS)[number], Find>;

function* beyond(
  probes: Probes,
  { block, chances, carriers }: Clones,
  { seen }: Look,
  isExplosive: boolean,
): Work<Finds[]> {
  const [columns, size] = [probes.look(block), block.state.length];
  const count = columns.length;
  if (seen.length > count && seen[count].count >= COSTED * block.count) columns.push(probes.cost(block)!);
  const places = finitePlaces(isExplosive ? yield* probes.run(copyOf(block), block.n + BLOW_UP) : block);
  const isGrowing = carriers.slice(0, size).some(({ bounds }) => bounds.includes(Infinity));
  return seen.map(({ mean, deviation, reach }, i) => {
    const finds = { mean: { excess: 0, part: 0 }, square: { excess: 0, part: 0 } };
    if (i >= columns.length) return finds;
    const rounding = ROUNDING[probes.precision] * Math.abs(mean);
    const far = reach + rounding;
    for (const k of places) {
      const [offset, chance] = [columns[i][k] - mean, chances[k]];
      const distance = Math.abs(offset);
      if (!(distance > far && chance > 0)) continue;
      finds.mean.excess += chance * (distance - far);
      finds.mean.part += chance * offset;
      finds.square.excess += chance * (distance - far) * (distance + far);
      finds.square.part += chance * (distance - deviation) * (distance + deviation);
    }
    const own = i < count ? carriers.at(i < probes.weights ? i : i - probes.weights + size) : undefined;
    MOMENTS.forEach((key, order) => {
      const bound = own ? own.bounds[order] : isGrowing ? Infinity : undefined;
      if (bound !== undefined && bound > rounding ** (order + 1))
        finds[key] = { excess: Math.max(bound, finds[key].excess), part: NaN };
    });
    return finds;
  });
}

/** For each look, and each of its values. */
function* measured(probes: Probes, clones: Clones, looks: readonly Look[]): Work<Finds[][]> {
  const [found, isExplosive] = [[] as Finds[][], mayExplode(probes.step)];
  for (const look of looks) {
    yield* clones.run(look.n, looks.length > FEW_LOOKS ? looks[looks.length - 1].n : look.n, "advance");
    found.push(yield* beyond(probes, clones, look, isExplosive));
  }
  return found;
}

/**
 * From the replicas' finds, beside a sample's standard `error`. If they agree, and `mayShift`, their mean corrects the value.
 * If not, they only bound it. An estimate that varies by a large factor is mostly too low, so the root of that factor is added.
 */
function judged(finds: readonly Find[], error: number, mayShift: boolean): { shift: number; error: number } {
  const [excess, part] = (["excess", "part"] as const).map((key) =>
    momentsOf(Float64Array.from(finds, (find) => find[key])),
  );
  const { low, high } = excess;
  if (high === 0 || high === Infinity) return { shift: 0, error: high };
  if (mayShift && low > error && high < AGREED.factor * low && isFiniteSample(part))
    return { shift: part.mean, error: MARGIN * boundedMean(part).error + AGREED.slack * excess.mean };
  const factor = Math.max(1, high / Math.max(low, error, excess.mean * Number.EPSILON));
  return { shift: 0, error: Math.max(high, MARGIN * excess.mean * Math.sqrt(factor)) };
}

/** For a scout towards each switch, or for one that follows the moments alone. `work` is that of the sample's run, which `isSuspect` if all its walkers may have died out. */
export function scoutPlans(
  probes: Probes,
  ways: readonly (Switch | undefined)[],
  steps: number,
  work: number,
  isSuspect = false,
): Plan[] {
  return ways.map((toward) => {
    const allowance = Math.max(
      ALLOWANCE.runs[toward || isSuspect ? "thorough" : "routine"],
      SHARE.scouts * work,
    );
    return planFor(probes, toward, steps, allowance / ways.length);
  });
}

/**
 * For each look, and each of its values; and each scout, as it ended. The ways to two switches may or may not find the
 * same paths, so only one shifts a value, and all that the others find is error.
 */
export function* beyondSample(
  probes: Probes,
  ways: readonly (Switch | undefined)[],
  looks: readonly Look[],
  { work, mayShift }: { work: number; mayShift: boolean },
): Work<{ unseen: Unseen[][]; scouts: Clones[] }> {
  const steps = looks[looks.length - 1].n;
  const [unseen, scouts] = [looks.map(({ seen }) => seen.map(() => NOTHING)), [] as Clones[]];
  const hasNoSpread = looks
    .at(-1)!
    .seen.slice(0, probes.weights)
    .some(({ reach }) => reach === 0);
  for (const plan of scoutPlans(probes, ways, steps, work, hasNoSpread)) {
    scouts.push(new Clones(probes, plan, 0));
    // A scout that strides finds only some of the quick runs to a switch.
    const notable = NOTABLE / (plan.toward ? plan.stride : 1);
    const isNews = (finds: Finds, seen: Seen, i: number) =>
      MOMENTS.some(
        (key, order) =>
          (key === "mean" || i < probes.weights) &&
          !seen.areUnbounded?.[order] &&
          finds[key].excess > notable * errorsOf(seen)[key],
      );
    const found = yield* measured(probes, scouts.at(-1)!, looks);
    const haveDied = scouts.at(-1)!.carriers.some((own) => own.haveDied);
    if (!haveDied && !found.some((row, j) => row.some((finds, i) => isNews(finds, looks[j].seen[i], i))))
      continue;

    const allowance = Math.max(ALLOWANCE.runs.replicas, SHARE.replicas * work) / (REPLICAS * ways.length);
    const larger = planFor(probes, plan.toward, steps, allowance, plan.toward ? OVERRUN : 1);
    const replicas: Finds[][][] = [];
    for (const replica of indices(REPLICAS))
      replicas.push(yield* measured(probes, new Clones(probes, larger, replica + 1), looks));
    const cause = plan.toward ? SWITCH_SENTENCE : PRODUCT_SENTENCE;
    looks.forEach(({ seen }, j) =>
      seen.forEach((own, i) => {
        const isFirst = mayShift && larger.stride === 1 && !unseen[j][i].shift;
        const [mean, square] = MOMENTS.map((key) =>
          judged(
            replicas.map((replica) => replica[j][i][key]),
            errorsOf(own)[key],
            isFirst,
          ),
        );
        const shift = mean.shift || square.shift ? { mean: mean.shift, square: square.shift } : undefined;
        // The variance is about the true mean, which lies within the mean's shift and error of the sample's.
        const centring = square.shift ? mean.error * (2 * Math.abs(mean.shift) + mean.error) : 0;
        const squareError = square.error + centring;
        const term = { mean: mean.error, square: squareError, shift, cause };
        const ordinary = partWithin(term, ordinaryShortfall(own.count, own.deviation));
        unseen[j][i] = together(unseen[j][i], { ...term, ordinary });
      }),
    );
  }
  return { unseen, scouts };
}

/**
 * For an ensemble's snapshots. Where the state is one scalar, a product leaves its sample a heavy tail or no spread at all.
 * The tail that heavy noise makes is no run's, and is left to `tails.ts`.
 */
export function* runsAt(probes: Probes, looks: readonly Look[], work: number): Work<Unseen[][]> {
  const [{ step }, steps] = [probes, looks[looks.length - 1].n];
  const switches = steps > 1 ? yield* rareSwitches(probes, steps) : [];
  const isPlain =
    stateSize(step) === 1 && looks.every(({ n, seen }) => n < 2 || seen.every(({ isLight }) => isLight));
  const mayMultiply = !isPlain && steps > 1 && hasMultiplicativeNoise(step) && !hasHeavyNoise(step);
  const ways = switches.length === 0 && mayMultiply ? [undefined] : switches;
  return (yield* beyondSample(probes, ways, looks, { work, mayShift: true })).unseen;
}

/** The clones whose line has come to the switch, as new walkers, and the chance of each. Undefined if there are none. */
export function thrownOf(
  probes: Probes,
  clones: Clones,
): { block: Block; chances: Float64Array } | undefined {
  const places = finitePlaces(clones.block).filter((k) => clones.thrown[k] > 0);
  const chances = Float64Array.from(places, (k) => clones.chances[k]);
  if (!(total(chances) > 0)) return undefined;
  const block = { ...probes.ensemble.start(0, places.length), n: clones.block.n };
  block.state.forEach((column, i) => column.set(Array.from(places, (k) => clones.block.state[i][k])));
  return { block, chances };
}
