// A diffusion of one weight, dw = a dt + √(2D) dB, by the midpoint rule on its classical integrals. With ψ′ = a / D, the
// equilibrium is e^ψ / D and the scale function is ∫ e^−ψ. The rule is one of nystrom.js, with a single branch.
import { evenly, sum } from "./calculus.js";
import { distributionOf } from "./state.js";

const CELLS = 20_000;
/** The raw second moment grows with the drift, which gives the Fokker–Planck equation a power tail. */
const FAR = 1e5;

function cellsOf({ law, branches, jumps = [] }, method, [low, high], marks, refinement) {
  const inner = evenly(Math.asinh(low), Math.asinh(high), Math.round(CELLS * refinement)).map(Math.sinh);
  const edges = [...inner, ...[...jumps, ...marks].filter((x) => x > low && x < high)].sort((a, b) => a - b);
  let level = 0;
  const cells = edges.slice(1).map((end, k) => {
    const [w, width] = [(edges[k] + end) / 2, end - edges[k]];
    const [{ centre, scale }] = branches(w);
    const drift = centre + scale * law.mean - w;
    const diffusion = (scale ** 2 * law.variance + (method === "sde" ? 0 : drift ** 2)) / 2;
    return { w, width, diffusion, rise: (width * drift) / diffusion };
  });
  // ψ is summed outwards from 0, since far from there it is large enough to swallow the digits.
  const middle = Math.max(
    0,
    cells.findLastIndex(({ w }) => w < 0),
  );
  for (const cell of cells.slice(middle)) cell.psi = (level += cell.rise) - cell.rise / 2;
  level = 0;
  for (const cell of cells.slice(0, middle).reverse()) cell.psi = (level -= cell.rise) + cell.rise / 2;
  return cells.map((cell) => ({ ...cell, mass: (cell.width * Math.exp(cell.psi)) / cell.diffusion }));
}

const spanOf = ({ walls, span }) => (walls ? span : [-FAR, FAR]);

export function diffusionEquilibrium(rule, method, refinement) {
  const cells = cellsOf(rule, method, spanOf(rule), [], refinement).filter(({ mass }) => mass > 0);
  const whole = sum(cells, ({ mass }) => mass);
  const share = (side, c) =>
    sum(cells, ({ w, width, mass }) => mass * Math.min(Math.max(0.5 + (side * (w - c)) / width, 0), 1)) /
    whole;
  return {
    ...distributionOf(
      cells.map(({ w }) => w),
      cells.map(({ mass }) => mass),
    ),
    below: (c) => share(-1, c),
    above: (c) => share(1, c),
  };
}

/** The mean time to leave (low, high), and the chance that it is left upwards. `low` may be infinite. */
export function diffusionExit(rule, method, [low, high], refinement) {
  const { start } = rule;
  const cells = cellsOf(rule, method, [Math.max(low, spanOf(rule)[0]), high], [start], refinement);
  const scaleOf = ({ width, psi }) => width * Math.exp(-psi);
  const [behind, ahead] = [cells.filter(({ w }) => w < start), cells.filter(({ w }) => w > start)];
  const [back, forth] = [sum(behind, scaleOf), sum(ahead, scaleOf)];
  const upwards = low === -Infinity ? 1 : back / (back + forth);
  // Green's function: each cell's mass counts by the scale between it and the end on its own side.
  const weighed = (side) => {
    let scale = 0;
    return sum(side, (cell) => cell.mass * ((scale += scaleOf(cell)) - scaleOf(cell) / 2));
  };
  const fromBehind =
    low === -Infinity ? forth * sum(behind, ({ mass }) => mass) : (1 - upwards) * weighed(behind);
  return { mean: fromBehind + upwards * weighed(ahead.reverse()), upwards };
}
