/**
 * The tail index α of a diffusion in one weight. Its density is e^ψ / D, with ψ′ = a / D. So where a x / D is steady
 * far out and D grows as |x|^g, α = g − 1 − a x / D. A diffusion cannot jump across, so the heavier side decides.
 */
import type { Tail } from "../../../dynamics/tail-index.ts";
import { change } from "../../../estimate/convergence.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";
import type { Work } from "../../../numerics/work.ts";
import { Field, type Spread } from "./coefficients.ts";
import { wallsOf } from "./domain.ts";

/** Against the size of the weight, each ten times the last. */
const DISTANCES = [1e4, 1e5, 1e6];
/** Of the quadratures. */
const REFINEMENTS = [4, 8];
/** An index that grows by this factor from one distance to the next grows without bound. */
const UNBOUNDED = 1.5;
const LIGHT = { index: Infinity, error: 0 };

export function* diffusionTail(spread: Spread, step: Step, scale: number, kernels: Kernels): Work<Tail> {
  const openSides = wallsOf(step)[0]
    .filter((wall) => !Number.isFinite(wall))
    .map(Math.sign);
  const found: Omit<Tail, "isExplosive">[] = [];
  for (const refinement of REFINEMENTS) {
    const field = new Field({ step, spread, refinement, n: 0 }, kernels);
    const sides = openSides.map((side) => indexTowards(field, side * scale));
    found.push(sides.reduce((a, b) => (b.index < a.index ? b : a), LIGHT));
    yield field.workFor(2 * DISTANCES.length);
  }
  const [rough, { index, error }] = found;
  return { index, error: error + 2 * change(rough.index, index), isExplosive: false };
}

/** Where the coefficients overflow or have no value, no mass goes. */
function indexTowards(field: Field, scale: number): Omit<Tail, "isExplosive"> {
  const places = Float64Array.from(DISTANCES, (distance) => distance * scale);
  const coefficients = field.at([places]);
  const [[drift], [diffusion]] = [coefficients.drift, coefficients.diffusion];
  const [near, far] = [1, 2].map((k) => {
    const growth = diffusion[k] === 0 ? 0 : Math.log10(diffusion[k] / diffusion[k - 1]);
    return growth - 1 - (drift[k] * places[k]) / diffusion[k];
  });
  if (Number.isNaN(near + far) || (near > 0 && far >= UNBOUNDED * near)) return LIGHT;
  return far > 0 ? { index: far, error: Math.abs(far - near) } : { index: 0, error: 0 };
}
