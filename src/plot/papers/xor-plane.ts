/** A plane through the XOR network's weights: Orr and Leen's figures 1 and 3. */
import { dot, text } from "@observablehq/plot";
import type { InspectResult, Snapshot } from "../../index.ts";
import type { Laboratory } from "../../papers/laboratory.ts";
import {
  CANDIDATES,
  IN_TARGET,
  PLANE_GRID,
  planeDensities,
  searchPath,
  TARGET_RADIUS,
} from "../../papers/orr-leen.ts";
import { formatCount, formatEstimate } from "../../result/text/format.ts";
import { cellsOf, heatLayer, HOW_TO_READ_SHADES, ranked } from "../layers/heat.ts";
import { planePanel } from "../layers/landscape.ts";
import { lineLayer, type Point } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { FONT_SIZE, LOOKS } from "../theme.ts";
import {
  type Drawing,
  fitted,
  optimumLayers,
  present,
  TARGET_KEY,
  targetCircles,
  trailLayer,
} from "./parts.ts";

function slicePanel(title: string, { model, range, sections }: InspectResult, layers: Layer[]): Panel {
  return { ...planePanel(model.weights, range, sections[0], layers), title };
}

export async function drawSearchPath(laboratory: Laboratory): Promise<Drawing> {
  const { rule, path } = await searchPath(laboratory);
  const distances = path.map((point, n): Point => [n, Math.hypot(...point)]);
  const time = path.length - 1;
  const end = 1.1 * time;
  const edge = lineLayer(
    [
      [0, TARGET_RADIUS],
      [end, TARGET_RADIUS],
    ],
    TARGET_KEY,
  );
  return {
    title: "A search path, and its first passage time",
    caption: `One XOR network learns on a plane through its weights. Its first passage time T is the first step at which it is in the target, within ${TARGET_RADIUS} of the global optimum. Another order of the four patterns would give another T.`,
    settings: `${fitted("plane")} The rate, μ = ${rule.rate}, and the second panel are ours too. Of ${CANDIDATES} paths, this has the median T.`,
    square: true,
    panels: [
      slicePanel("The path", rule, [
        ...targetCircles(rule),
        trailLayer("simulation", path),
        ...optimumLayers(rule),
        { marks: text([path[0]], { text: ["start"], dx: -8, textAnchor: "end", fontSize: FONT_SIZE }) },
      ]),
      {
        title: "Its distance from the global optimum",
        remark: `T = ${time}`,
        x: { label: "step n", span: [0, end], whole: true },
        y: { label: "distance", span: [0, 1.05 * Math.max(...distances.map(([, distance]) => distance))] },
        layers: [edge, trailLayer("simulation", distances)],
      },
    ],
  };
}

function densityPanel(rule: InspectResult, { step, joint, expect }: Snapshot): Panel {
  const layer: Layer =
    step === 0
      ? { marks: dot([rule.point.at], { r: 4, fill: LOOKS.exact.colour }) }
      : heatLayer("exact", ranked(cellsOf(present(joint), rule.range)));
  const { value, error } = present(expect[IN_TARGET]);
  const percent = formatEstimate({ value: 100 * value, error: 100 * error });
  return {
    ...slicePanel(`n = ${formatCount(step)}`, rule, [layer, ...targetCircles(rule)]),
    remark: `${percent} % in target`,
  };
}

export async function drawPlaneDensities(laboratory: Laboratory): Promise<Drawing> {
  const { rule, descent, densities } = await planeDensities(laboratory);
  const path = descent.results.descent.snapshots.map(({ mean: { u, v } }): Point => [
    present(u).value,
    present(v).value,
  ]);
  return {
    title: "Gradient descent is trapped, and noise escapes",
    caption: `XOR on a plane. In ${path.length - 1} steps true gradient descent settles in a local optimum. From the same start, the density of stochastic learners (eq. 2) spreads, then concentrates at the global optimum. ${HOW_TO_READ_SHADES}`,
    settings: `${fitted("plane")} The rate, μ = ${rule.rate}, is ours too. The grid is fixed at ${PLANE_GRID} × ${PLANE_GRID} nodes, for speed; from n = 28 on, it shows as faint ripples.`,
    square: true,
    panels: [
      slicePanel("True gradient descent", rule, [...targetCircles(rule), trailLayer("descent", path)]),
      ...densities.results.exact.snapshots.map((snapshot) => densityPanel(rule, snapshot)),
    ],
  };
}
