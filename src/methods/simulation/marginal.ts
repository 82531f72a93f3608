/** The picture of one weight's sample. */
import type { Ranking } from "../../numerics/ranking.ts";
import type { Marginal } from "../../result/types.ts";

/** A sample is a lattice if this share of it lies on values that recur. */
const ON_ATOMS = 0.98;
const MOST_POINTS = 128;
const LEAST_POINTS = 8;
/** What is left out on each side when points are spread evenly. */
const FAR_TAIL = 0.001;

/** `epsilon` is the simulation's rounding: sums that reach one lattice point by different ways differ by a few. */
export function marginalOf(sample: Ranking, epsilon: number): Marginal {
  const spread = Math.min(Number.MAX_VALUE, sample.width(0.1));
  return massesOf(sample, Math.sqrt(epsilon) * spread) ?? densityOf(sample);
}

/** Values within `blur` of each other are one atom. */
function massesOf({ lows, highs, ranks, count }: Ranking, blur: number): Marginal | undefined {
  const [x, y, cumulative]: number[][] = [[], [], []];
  let scattered = 0;
  for (let first = 0, last = 0; first < ranks.length; first = ++last) {
    while (last + 1 < ranks.length && highs[last + 1] - lows[first] <= blur) last++;
    const held = ranks[last] - (first > 0 ? ranks[first - 1] : 0);
    const isAtom = highs[last] - lows[first] <= blur;
    if (!isAtom || held === 1) scattered += held;
    if (scattered > (1 - ON_ATOMS) * count && count > 1) return undefined;
    if (!isAtom) continue;
    x.push(highs[last]);
    y.push(held / count);
    cumulative.push(ranks[last] / count);
  }
  return {
    kind: "masses",
    x: Float64Array.from(x),
    y: Float64Array.from(y),
    cumulative: Float64Array.from(cumulative),
  };
}

/**
 * The points are evenly spaced in the mean of x and F(x), so that both a sharp peak and a long tail are drawn. The
 * density is the slope of F between a point's neighbours, and so the trapezoid rule gives it a mass of 1.
 */
function densityOf(sample: Ranking): Marginal {
  const { lows, highs, ranks, count } = sample;
  const width = sample.width(FAR_TAIL);
  const points = Math.max(LEAST_POINTS, Math.min(MOST_POINTS, Math.sqrt(count) / 3));
  const [x, cumulative] = [[lows[0]], [0]];
  for (let i = 0; i < highs.length; i++) {
    const moved = highs[i] - x[x.length - 1];
    const advance = (moved / width + ranks[i] / count - cumulative[x.length - 1]) / 2;
    if (moved === 0 || (advance < 1 / points && i < highs.length - 1)) continue;
    x.push(highs[i]);
    cumulative.push(ranks[i] / count);
  }
  const y = Float64Array.from(x, (_, i) => {
    const [left, right] = [Math.max(0, i - 1), Math.min(x.length - 1, i + 1)];
    return Math.min(Number.MAX_VALUE, (cumulative[right] - cumulative[left]) / (x[right] - x[left]));
  });
  return { kind: "density", x: Float64Array.from(x), y, cumulative: Float64Array.from(cumulative) };
}
