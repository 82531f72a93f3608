/** Leen and Moody's figures 1 and 2: the LMS filter at equilibrium. */
import type { State } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import {
  beyond,
  effectivePotential,
  HISTOGRAM_VALUES,
  type Laboratory,
  lmsEquilibrium,
  TAIL_POINTS,
} from "../../papers/experiments.ts";
import { binned, type Span, spanOf } from "../../result/binning.ts";
import { formatCount } from "../../result/text/format.ts";
import { whiskerLayer, withError } from "../layers/intervals.ts";
import { binLayer, curveLayer, HEADROOM, lineLayer, type Point, pointsOf } from "../layers/series.ts";
import { INK, LOOKS } from "../theme.ts";
import { type Drawing, marginalOfV, present } from "./parts.ts";

/** All that follows from the diffusion approximation is drawn as that method is. */
const { colour, dash } = LOOKS["fokker-planck"];
const BODY: Span = [-0.2, 0.2];
const TAILS: Span = [-0.28, 0.28];
const BINS = 50;
const POINTS = 201;

export async function drawEffectivePotential(laboratory: Laboratory): Promise<Drawing> {
  const { rule } = await effectivePotential(laboratory);
  const [{ axes, cost, diffusion, potential }] = rule.sections;
  const densities = present(rule.densities);
  // With the diffusion fixed at its least, B(0), eq. 11 would make the potential this.
  const [floor, noise] = [Math.min(...present(cost)), Math.min(...diffusion[0][0])];
  const scaled = present(cost).map((each) => (each - floor) / noise);
  const pair = (xs: Float64Array, ofCost: Float64Array, ofPotential: Float64Array) => [
    lineLayer(pointsOf(xs, ofCost), { label: "cost, and its Gibbs density", colour: INK }),
    lineLayer(pointsOf(xs, ofPotential), { label: "effective potential F, and exp(−2F/μ)", colour, dash }),
  ];
  return {
    title: "The effective potential is softer than the cost",
    caption:
      "One-tap LMS. The diffusion grows with |v|, so the effective potential of eq. 11 rises only as a logarithm. In the diffusion approximation, the equilibrium therefore has heavier tails than a Gibbs density in the cost.",
    settings:
      "Our reconstruction: the paper gives no settings, so these are those of its figure 2. The cost is shown above its least, divided by B(0). The second panel is our addition.",
    panels: [
      {
        title: "Potentials",
        x: { label: "v", span: rule.range[0] },
        y: { label: "potential", span: [0, Math.max(...scaled)] },
        layers: pair(axes[0], scaled, present(potential)),
      },
      {
        title: "The densities that they imply",
        x: { label: "v", span: TAILS },
        y: { label: "density", span: [1e-4, 20], log: true },
        layers: pair(densities.axes[0], present(densities.gibbs), densities.effective),
      },
    ],
  };
}

export async function drawLmsEquilibrium(laboratory: Laboratory): Promise<Drawing> {
  const { closedForms, simulated, solved } = await lmsEquilibrium(laboratory);
  const edges = evenly(...BODY, BINS + 1);
  const heights = binned(marginalOfV(simulated), edges).map((mass) => mass / (edges[1] - edges[0]));
  const formula = Array.from(evenly(...BODY, POINTS), (v): Point => [v, closedForms.density(v)]);
  const tailOf = ({ expect }: State) => TAIL_POINTS.map((x): Point => [x, present(expect[beyond(x)]).value]);
  const counted = TAIL_POINTS.map((x) => withError(simulated.expect[beyond(x)]));
  const key = { label: "eq. 18 (Fokker–Planck)", colour, dash };
  return {
    title: "The equilibrium density of the LMS filter",
    caption: `Eq. 18 fits the histogram of ${formatCount(HISTOGRAM_VALUES)} simulated values. Far out it is too heavy: the simulation, with its 95 % error bars, follows the exact equilibrium of eq. 5.`,
    settings: "The settings are the paper's: μ = 0.005, σ² = 1 and r = 4. The second panel is our addition.",
    panels: [
      {
        title: "The density",
        x: { label: "v", span: BODY },
        y: { label: "density", span: [0, HEADROOM * closedForms.density(0)] },
        layers: [binLayer("simulation", edges, heights), lineLayer(formula, key)],
      },
      {
        title: "Its tails",
        x: { label: "x", span: spanOf(TAIL_POINTS) },
        y: { label: "P(|v| > x)", span: [2e-5, 0.1], log: true },
        layers: [
          curveLayer("exact", tailOf(solved.exact)),
          lineLayer(tailOf(solved["fokker-planck"]), key),
          whiskerLayer("simulation", TAIL_POINTS, counted),
        ],
      },
    ],
  };
}
