/**
 * Cells of one axis in which a or D jumps. Two points would put the jump on a node or in the middle, and on the same
 * one in several grids running, so that refinement would not show the error.
 */
import { total } from "../../../numerics/arrays.ts";
import type { Coefficients, Field } from "./coefficients.ts";

/** The points over which each half of such a cell is averaged. */
const POINTS = 256;
/** A cell's slope stands out from its neighbours' by this many times their own differences. */
const OUTSTANDING = 4;
const MOST_JUMPS = 64;

function standsOut(values: Float64Array, positions: Float64Array, cell: number): boolean {
  const slope = (k: number) =>
    (values[cell + k + 1] - values[cell + k]) / (positions[cell + k + 1] - positions[cell + k]);
  const bend = (from: number, to: number) => Math.abs(slope(to) - slope(from));
  return (
    Math.min(bend(-1, 0), bend(0, 1)) >
    OUTSTANDING * Math.max(bend(-2, -1), bend(1, 2)) + 1e-6 * Math.abs(slope(0))
  );
}

/** Gives each half of such a cell, in `inCells`, its mean of D and of a / D. */
export function averageJumps(
  inCells: Coefficients,
  onNodes: Coefficients,
  positions: Float64Array,
  field: Field,
): void {
  const columns = [onNodes.drift[0], onNodes.diffusion[0]];
  const cells = [...positions.keys()].filter((cell) =>
    columns.some((values) => standsOut(values, positions, cell)),
  );
  for (const cell of cells.slice(0, MOST_JUMPS)) {
    const half = (positions[cell + 1] - positions[cell]) / 2;
    for (const side of [0, 1]) {
      const points = Float64Array.from(
        { length: POINTS },
        (_, k) => positions[cell] + half * (side + (k + 0.5) / POINTS),
      );
      const {
        drift: [drift],
        diffusion: [diffusion],
      } = field.at([points]);
      const [slope, spread] = [drift.map((a, k) => a / diffusion[k]), diffusion].map(
        (values) => total(values) / POINTS,
      );
      if (!Number.isFinite(slope)) continue;
      inCells.drift[0][2 * cell + side] = slope * spread;
      inCells.diffusion[0][2 * cell + side] = spread;
    }
  }
}
