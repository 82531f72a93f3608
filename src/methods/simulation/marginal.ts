/** The picture of one weight's sample. */
import { total } from "../../numerics/arrays.ts";
import type { Cell, Ranking } from "../../numerics/histogram.ts";
import type { Marginal } from "../../result/types.ts";

/** A sample is a lattice if this share of it lies on values that recur. */
const ON_ATOMS = 0.98;
const MOST_POINTS = 128;
const LEAST_POINTS = 8;
/** What is left out on each side when points are spread evenly. */
const FAR_TAIL = 0.001;

/** `epsilon` is the simulation's rounding: sums that reach one lattice point by different ways differ by a few. */
export function marginalOf(sample: Ranking, epsilon: number): Marginal {
  const spread = sample.cellAt(0.9).high - sample.cellAt(0.1).low;
  return massesOf(sample, Math.sqrt(epsilon) * spread) ?? densityOf(sample);
}

function massesOf({ cells, count }: Ranking, blur: number): Marginal | undefined {
  const clusters: (Cell & { rank: number })[] = [];
  for (const cell of cells) {
    const last = clusters.at(-1);
    const rank = (last?.rank ?? 0) + cell.count;
    if (!last || cell.high - last.low > blur) clusters.push({ ...cell, rank });
    else
      clusters[clusters.length - 1] = {
        low: last.low,
        high: cell.high,
        count: last.count + cell.count,
        rank,
      };
  }
  const atoms = clusters.filter(({ low, high }) => high - low <= blur);
  const recurring = total(atoms.map((atom) => (atom.count > 1 ? atom.count : 0)));
  if (recurring < ON_ATOMS * count && count > 1) return undefined;
  return {
    kind: "masses",
    x: Float64Array.from(atoms, (atom) => atom.high),
    y: Float64Array.from(atoms, (atom) => atom.count / count),
    cumulative: Float64Array.from(atoms, (atom) => atom.rank / count),
  };
}

/**
 * The points are evenly spaced in the mean of x and F(x), so that both a sharp peak and a long tail are drawn. The
 * density is the slope of F between a point's neighbours, and so the trapezoid rule gives it a mass of 1.
 */
function densityOf(sample: Ranking): Marginal {
  const { cells, ranks, count } = sample;
  const [low, high] = [sample.cellAt(FAR_TAIL).low, sample.cellAt(1 - FAR_TAIL).high];
  const points = Math.max(LEAST_POINTS, Math.min(MOST_POINTS, Math.sqrt(count) / 3));
  const [x, cumulative] = [[cells[0].low], [0]];
  cells.forEach((cell, i) => {
    const moved = (cell.high / 2 - x[x.length - 1] / 2) / (high / 2 - low / 2);
    const advance = (moved + ranks[i] / count - cumulative[x.length - 1]) / 2;
    if (cell.high === x[x.length - 1] || (advance < 1 / points && i < cells.length - 1)) return;
    x.push(cell.high);
    cumulative.push(ranks[i] / count);
  });
  const y = Float64Array.from(x, (_, i) => {
    const [left, right] = [Math.max(0, i - 1), Math.min(x.length - 1, i + 1)];
    return Math.min(Number.MAX_VALUE, (cumulative[right] - cumulative[left]) / (x[right] - x[left]));
  });
  return { kind: "density", x: Float64Array.from(x), y, cumulative: Float64Array.from(cumulative) };
}
