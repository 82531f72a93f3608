/**
 * Rows for one state variable. With ψ′ = a / D, the current is −e^ψ (e^−ψ D P)′. So a cell is a resistance ∫ e^−ψ, and
 * a node a capacity e^ψ / D times its width. The equilibrium is then exact at the nodes, and on an even grid mean
 * times are of fourth order.
 */
import { gauss } from "../../../numerics/gauss.ts";
import type { Coefficients } from "./coefficients.ts";
import { type AddMove, addPair, type Domain } from "./domain.ts";
import { bernoulli, type Pair, type Rates } from "./rates.ts";

/** Two points do not tell ψ across a cell in which D changes by a greater factor, or ψ by more. */
const [MOST_CONTRAST, MOST_RISE] = [2, 4];

/** The two Gauss points of each cell. */
export function cellPoints(positions: Float64Array): Float64Array {
  const { nodes } = gauss("uniform", 2);
  return Float64Array.from({ length: 2 * (positions.length - 1) }, (_, k) => {
    const cell = k >> 1;
    return positions[cell] + nodes[k & 1] * (positions[cell + 1] - positions[cell]);
  });
}

/**
 * `inCells` are the coefficients at `cellPoints`. Without them, beside a target, and where D vanishes or the drift
 * swamps it, a node's own coefficients are taken to hold as far as its neighbours.
 */
export function lineRows(domain: Domain, rates: Rates, inCells?: Coefficients) {
  const { drift, diffusion } = domain.coefficients;
  return (node: number, add: AddMove): void => {
    const { arms, distances } = domain.alongAxis(node, 0);
    const isWhole = arms.every(({ to }) => to < domain.space.size);
    const integrated =
      inCells && isWhole ? integratedRates(node, diffusion[0][node], distances, inCells) : undefined;
    addPair(add, arms, integrated ?? rates(drift[0][node], diffusion[0][node], distances));
  };
}

function integratedRates(
  node: number,
  own: number,
  [ahead, behind]: Pair<number>,
  { drift: [drift], diffusion: [diffusion] }: Coefficients,
): Pair<number> | undefined {
  const rate = (near: number, far: number, displacement: number) => {
    if (displacement === 0) return 0;
    const [first, second] = [near, far].map((point) => (displacement * drift[point]) / diffusion[point]);
    const contrast =
      Math.max(own, diffusion[near], diffusion[far]) / Math.min(own, diffusion[near], diffusion[far]);
    if (!(contrast < MOST_CONTRAST && Math.max(Math.abs(first), Math.abs(second)) < MOST_RISE)) return NaN;
    // On average ψ lies h² ψ″ / 12 below its chord, and the two points are h / √3 apart.
    const conductance = bernoulli(-(first + second) / 2) * Math.exp((first - second) / (4 * Math.sqrt(3)));
    return (2 * own * conductance) / (Math.abs(displacement) * (ahead + behind));
  };
  const rates = [rate(2 * node, 2 * node + 1, ahead), rate(2 * node - 1, 2 * node - 2, -behind)] as const;
  return rates.some(Number.isNaN) ? undefined : rates;
}
