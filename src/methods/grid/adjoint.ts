/**
 * The adjoint of a grid. As on a ladder (`ladder.ts`), the generator at the rate μ is Σ ℓₖ(μ) Lₖ over the six nearest rungs.
 * Masses pₙ are pushed forward by it and the objective gₙ is pulled back, and the slope in μₙ is Σ ℓₖ′(μₙ) pₙ · Lₖ gₙ₊₁.
 * All rungs are kept, and they are evenly spaced near the rate 0, which a schedule may reach.
 */
import { type Chain, MOST_ENTRIES, TooLarge } from "../../chain/chain.ts";
import { hasProcess, type Interval } from "../../model/step.ts";
import { addScaled, countUpTo, dot, evenly, total } from "../../numerics/arrays.ts";
import { COST } from "../../numerics/costs.ts";
import type { SharedWork } from "../../numerics/work.ts";
import { type Adjoint, type AdjointOf, type AdjointRequest, MOST_KEPT } from "../adjoint.ts";
import type { Host, Question } from "../method.ts";
import { RUNGS, stepByRate, suitsLadder } from "./ladder.ts";
import { domainOf } from "./mesh/domain.ts";
import { meshOf } from "./mesh/grading.ts";
import { spaceAt, widened } from "./mesh/mesh.ts";
import { Problem } from "./problem.ts";
import { GridReader } from "./readout.ts";
import type { Scheme } from "./scheme.ts";

/** Rungs are evenly spaced below this share of the greatest rate. Above it each is e^GAP times the last, at refinement 1. */
const [EVEN_BELOW, GAP] = [1 / 20, 0.2];
/** The pilot's rate starts so many times lower, at most, until none of its walkers overflows. */
const MOST_HALVINGS = 10;
/** Against the range of the pilot's walkers, how far the grid reaches. */
const WIDENING = 2;
/** Mass that is lost counts as the worst value on the grid, and so many times the spread of the values more. */
const PENALTY = 10;

export const adjointOn = (scheme: Scheme): AdjointOf =>
  async function* (request, host) {
    try {
      return yield* adjointOf(scheme, request, host);
    } catch (error) {
      if (error instanceof TooLarge) return undefined;
      throw error;
    }
  };

/** The grid is laid for a schedule that falls through the range, or through as much of it as is stable. */
async function* pilotedOf(scheme: Scheme, { stepAt, question, range, near }: AdjointRequest, host: Host) {
  const [steps] = question.at;
  const at = [...new Set(evenly(0, steps, 9).subarray(1).map(Math.ceil))];
  for (let halvings = 0; ; halvings++) {
    const top = range[1] / 2 ** halvings;
    const rates = near ?? evenly(top, Math.max(range[0], EVEN_BELOW * top), steps);
    const asked = { ...question, at } as Question<"evolve">;
    const problem = new Problem(scheme.simplified(stepAt(rates)), asked, scheme, host);
    const domain = yield* domainOf(problem);
    if (!domain.hasOverflows || near || halvings === MOST_HALVINGS || top / 2 < range[0])
      return { problem, domain };
  }
}

function rungsOver([low, high]: Interval, refinement: number): Float64Array {
  const unit = EVEN_BELOW * high;
  const [first, last] = [low, high].map((rate) => Math.asinh(rate / unit));
  const count = Math.max(RUNGS, 1 + Math.ceil(((last - first) * Math.sqrt(refinement)) / GAP));
  return evenly(first, last, count).map((u) => unit * Math.sinh(u));
}

async function* adjointOf(
  scheme: Scheme,
  request: AdjointRequest,
  host: Host,
): SharedWork<Adjoint | undefined> {
  const { question, sign, refinement } = request;
  const [steps] = question.at;
  if (hasProcess(request.stepAt(Float64Array.of(request.range[1])))) return undefined;
  const { problem, domain } = yield* pilotedOf(scheme, request, host);
  const own = meshOf(problem.step, domain.sizing, host.kernels);
  const mesh = widened(
    own,
    own.map(({ clipped }) => [!clipped, !clipped]),
    WIDENING,
  );
  const space = spaceAt(mesh, refinement);
  const step = stepByRate(problem.step);
  if (!step || !suitsLadder(step, space) || (steps + 1) * space.size > MOST_KEPT) return undefined;

  const rungs = rungsOver(request.range, refinement);
  const builder = scheme.builder({ step, space, refinement, kind: "evolve", support: false }, host);
  const chains: Chain[] = [];
  const workOf = ({ generator }: Chain) =>
    steps * RUNGS * (generator.productWork + COST.exact.adjointProduct);
  for (const rate of rungs.toReversed()) {
    const chain = yield* builder.chainAt(rate);
    const isTooLarge =
      workOf(chain) > 2 * question.budget || rungs.length * chain.generator.entries > MOST_ENTRIES;
    if (chain.isBlind || isTooLarge) return undefined;
    chains.unshift(chain);
  }
  const start = yield* scheme.initialAtoms(problem.step, { ...question, at: [] }, refinement, true, host);
  const { mass } = yield* problem.deposit(start, space);
  const values = new GridReader(problem.step, space, host.kernels).valuesOf(0, steps).map((x) => sign * x);
  if (!values.every(Number.isFinite)) return undefined;
  return {
    ...passesOf(rungs, chains, mass, values, steps),
    work: total(chains.map(workOf)) / chains.length,
    isExact: false,
  };
}

/** Writes Lagrange's polynomials of the rungs nearest to `rate`, and their slopes. Returns the first of those rungs. */
function weigh(rungs: Float64Array, rate: number, weights: Float64Array, slopes: Float64Array): number {
  const first = Math.max(0, Math.min(rungs.length - RUNGS, countUpTo(rungs, rate) - RUNGS / 2));
  for (let k = 0; k < RUNGS; k++) {
    let [weight, slope] = [1, 0];
    for (let j = first; j < first + RUNGS; j++) {
      if (j === first + k) continue;
      const gap = rungs[first + k] - rungs[j];
      slope = (slope * (rate - rungs[j]) + weight) / gap;
      weight *= (rate - rungs[j]) / gap;
    }
    [weights[k], slopes[k]] = [weight, slope];
  }
  return first;
}

function passesOf(
  rungs: Float64Array,
  chains: readonly Chain[],
  start: Float64Array,
  values: Float64Array,
  steps: number,
): Pick<Adjoint, "forward" | "backward"> {
  const size = start.length;
  const kept = new Float64Array((steps + 1) * size);
  const masses = Array.from({ length: steps + 1 }, (_, n) => kept.subarray(n * size, (n + 1) * size));
  masses[0].set(start);
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const ofLoss = most + PENALTY * (most - least);
  const losses = chains.map(({ absorbed }) => absorbed.at(-1)!);
  const [weights, changes, product] = [RUNGS, RUNGS, size].map((length) => new Float64Array(length));
  return {
    forward(rates, curve) {
      let lost = 0;
      for (let n = 0; n < steps; n++) {
        const first = weigh(rungs, rates[n], weights, changes);
        masses[n + 1].set(masses[n]);
        for (let k = 0; k < RUNGS; k++) {
          addScaled(masses[n + 1], weights[k], chains[first + k].generator.push(masses[n], 0, product));
          lost += weights[k] * dot(masses[n], losses[first + k]);
        }
      }
      curve?.forEach((_, n) => (curve[n] = dot(masses[n], values)));
      const value = dot(masses[steps], values) + lost * ofLoss;
      // Negative masses can take a mean beyond all its values, where the interpolation is unstable.
      return value >= least - (most - least) / 100 ? value : Infinity;
    },
    backward(rates, slopes) {
      const [worth, later] = [values.slice(), values.slice()];
      for (let n = steps - 1; n >= 0; n--) {
        const first = weigh(rungs, rates[n], weights, changes);
        later.set(worth);
        slopes[n] = 0;
        for (let k = 0; k < RUNGS; k++) {
          const pulled = chains[first + k].generator.pull(later, 0, product);
          addScaled(pulled, ofLoss, losses[first + k]);
          addScaled(worth, weights[k], pulled);
          slopes[n] += changes[k] * dot(masses[n], pulled);
        }
      }
    },
  };
}
