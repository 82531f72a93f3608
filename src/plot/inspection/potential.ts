/** The effective potential beside the cost, and its density beside the Gibbs density. */
import type { Densities, Section } from "../../result/inspection.ts";
import type { InspectResult } from "../../result/types.ts";
import type { Axis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { costProfile } from "../layers/landscape.ts";
import { HEADROOM, lineLayer, pointsOf } from "../layers/series.ts";
import type { Key } from "../legend.ts";
import type { Panel } from "../panel.ts";
import { FAINT_INK, LOOKS } from "../theme.ts";
import { axesOf, spanOfCurve } from "./marks.ts";

const { colour, dash } = LOOKS["fokker-planck"];
const EFFECTIVE = { label: "effective potential F, and exp(−2F/μ)", colour, dash };
const GIBBS = { label: "cost, and its Gibbs density", colour: FAINT_INK };
/** The tails are shown down to this share of the peak. */
const DEPTH = 1e-10;

/** With two weights, the line along the first through the point of the mesh at `index`. */
function cutThrough(axes: Float64Array[], index: number) {
  const across = axes.at(1)?.length ?? 1;
  return (values: Float64Array) => axes[0].map((_, i) => values[i * across + (index % across)]);
}

/** What follows from the effective potential, in front of what follows from the cost. */
function panelOf(x: Axis, y: Axis, xs: Float64Array, effective: Float64Array, gibbs?: Float64Array): Panel {
  const curve = (values: Float64Array, key: Omit<Key, "shape">) => lineLayer(pointsOf(xs, values), key);
  const layers = gibbs
    ? [curve(gibbs, GIBBS), curve(effective, EFFECTIVE)]
    : [curve(effective, { ...EFFECTIVE, label: "effective potential F" })];
  return { x, y, layers };
}

/** Under the diffusion B of the Gibbs density, F would be the cost over B: so the two share an axis. */
function potentialPanel(
  { rate, densities }: InspectResult,
  section: Section,
  potential: Float64Array,
): Panel {
  const { axes } = section;
  const cut = cutThrough(axes, potential.indexOf(0));
  const [F, cost] = [cut(potential), section.cost && cut(section.cost)];
  const temperature = densities?.temperature;
  const lowest = Math.min(...(cost?.filter(Number.isFinite) ?? []));
  const scaled =
    temperature === undefined
      ? undefined
      : cost?.map((value) => ((value - lowest) * rate) / (2 * temperature));
  const top = spanOfCurve(F)[1];
  // A cost that rises far above F leaves the panel.
  const high = scaled ? Math.max(top, Math.min(spanOfCurve(scaled)[1], 2 * top)) : top;
  const y: Axis = { label: scaled ? "F, and the cost over B" : "F", span: [-0.04 * high, high] };
  const panel = panelOf(axesOf(section)[0], y, axes[0], F, scaled);
  const backdrop = scaled ? [] : costProfile({ axes: [axes[0]], cost }, panel.x.span, y);
  return { ...panel, title: "potential", layers: [...backdrop, ...panel.layers] };
}

function densityPanels(weights: string[], densities: Densities): Panel[] {
  const { axes } = densities;
  const highest = densities.effective.reduce((best, value, k, all) => (value > all[best] ? k : best), 0);
  const cut = cutThrough(axes, highest);
  const [effective, gibbs] = [cut(densities.effective), densities.gibbs && cut(densities.gibbs)];
  const peak = Math.max(...effective, ...(gibbs ?? []));
  const [x] = axesOf({ weights, axes });
  const lowest = Math.max(DEPTH * peak, Math.min(...effective, ...(gibbs ?? []), peak / 10));
  const panel = (y: Axis) => panelOf(x, y, axes[0], effective, gibbs);
  return [
    { ...panel({ label: "density", span: [0, HEADROOM * peak] }), title: "equilibrium" },
    { ...panel({ label: "density", span: [lowest, 2 * peak], log: true }), title: "its tails" },
  ];
}

export function potentialFigure(result: InspectResult): Composition | undefined {
  const { sections, densities, optima } = result;
  const [section] = sections;
  if (!section.potential) return undefined;
  const sentences = [
    "In the diffusion approximation the equilibrium is exp(−2F/μ), normalised over the range.",
    densities?.gibbs &&
      "It would be the Gibbs density in the cost if the diffusion were everywhere B, its value where the cost is lowest.",
    optima?.some(({ noiseFree }) => noiseFree) &&
      "At an optimum that is free of noise F has no floor, and the equilibrium is that point.",
    section.weights.length === 2 && `The curves run along ${section.weights[0]}, through the lowest F.`,
  ];
  return {
    id: "inspect-potential",
    title: "The effective potential",
    caption: sentences.filter(Boolean).join(" "),
    panels: [
      potentialPanel(result, section, section.potential),
      ...(densities ? densityPanels(section.weights, densities) : []),
    ],
  };
}
