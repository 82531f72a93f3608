/** The probability current of an equilibrium without detailed balance. */
import { vector } from "@observablehq/plot";
import type { EquilibriumResult } from "../../index.ts";
import { largestMagnitude, mesh } from "../../numerics/arrays.ts";
import { circulationOf, speedsOf } from "../../result/circulation.ts";
import { answersOf } from "../../result/parts.ts";
import type { Current } from "../../result/types.ts";
import { compose, type Composition } from "../figure.ts";
import { heatLayer, ranked } from "../layers/heat.ts";
import type { Layer } from "../panel.ts";
import { INK } from "../theme.ts";
import { cellsOf, planePanel } from "./joint.ts";
import { planeOf } from "./states.ts";

/** In pixels. */
const LONGEST = 17;
/** Against the strongest. Weaker currents get no arrow. */
const FAINTEST = 0.04;
/** Shades are thinned by this, so that arrows show on them. */
const SHADE = 0.25;

/** The mesh fills a square panel, so a direction in its cells is a direction on the page. */
export function arrowLayer({ axes, components }: Pick<Current, "axes" | "components">): Layer {
  const [[xs, ys], speeds] = [mesh(axes), speedsOf(axes, components)];
  const [dx, dy] = axes.map((axis) => axis[1] - axis[0]);
  const strongest = largestMagnitude(speeds);
  const arrows = vector(
    [...speeds.keys()].filter((k) => speeds[k] >= FAINTEST * strongest),
    {
      x: (k: number) => xs[k],
      y: (k: number) => ys[k],
      rotate: (k: number) => (180 / Math.PI) * Math.atan2(components[0][k] / dx, components[1][k] / dy),
      length: { value: (k: number) => LONGEST * Math.sqrt(speeds[k] / strongest), scale: null },
      stroke: INK,
      strokeWidth: 1,
    },
  );
  return { marks: arrows };
}

export function currentFigure(part: EquilibriumResult): Composition[] {
  const panels = answersOf(part).flatMap(({ method, answer: { current, joint } }) => {
    if (!current || circulationOf(current) === 0) return [];
    const { names, spans } = planeOf(part, current.axes);
    const shades = joint
      ? ranked(cellsOf(joint, spans)).map((ranks) => ranks.map((rank) => SHADE * rank))
      : undefined;
    const behind = shades ? [{ marks: heatLayer(method, shades).marks }] : [];
    return { ...planePanel(names, spans, undefined, [...behind, arrowLayer(current)]), title: method };
  });
  return compose({
    id: "equilibrium-current",
    title: "The probability current",
    caption:
      "The density stays as it is, yet probability flows round in it. An arrow's length goes as the square root of the current.",
    panels,
    square: true,
  });
}
