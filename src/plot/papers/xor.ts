/** Slices through the XOR network's weights: Leen and Moody's figure 3, and Orr and Leen's figures 1, 2 and 3. */
import { areaY, dot, line, text } from "@observablehq/plot";
import type { InspectResult, MethodName, Snapshot } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import {
  CANDIDATES,
  IN_TARGET,
  type Laboratory,
  lineDensities,
  NETWORKS,
  PLANE_GRID,
  planeDensities,
  searchPath,
  SIGN_RATE,
  signRule,
  TARGET_RADIUS,
} from "../../papers/experiments.ts";
import { binned, type Span, spanOf } from "../../result/binning.ts";
import { formatCount, formatEstimate } from "../../result/text/format.ts";
import { namedAxis } from "../axis.ts";
import { cellsOf, heatLayer, HOW_TO_READ_SHADES, ranked } from "../layers/heat.ts";
import { planePanel } from "../layers/landscape.ts";
import { highest, lineLayer, type Point, pointsOf, stemLayer } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { FILL_OPACITY, FONT_SIZE, LINE_WIDTH, LOOKS, PAPER } from "../theme.ts";
import {
  costPanel,
  type Drawing,
  fitted,
  marginalOfV,
  optimumLayers,
  present,
  TARGET_KEY,
  targetCircles,
  trailLayer,
} from "./parts.ts";

const NOT_A_TRUE_OPTIMUM = "v = 1 is a minimum along the line, not in all nine weights.";
const RIDGE_BINS = 150;
/** In rows: how high a ridge stands that has all its probability in one bin. */
const TALLEST_RIDGE = 3.2;

export async function drawSignRule(laboratory: Laboratory): Promise<Drawing> {
  const { line: rule, masses } = await signRule(laboratory);
  const [span] = rule.range;
  const panels = masses.results.exact.snapshots.map((snapshot): Panel => {
    const { x, y } = marginalOfV(snapshot);
    const stems = stemLayer("exact", pointsOf(x, y));
    const peak = highest([stems]);
    return {
      title: `n = ${formatCount(snapshot.step)}`,
      x: { label: "v", span },
      y: { label: "probability", span: spanOf([0, peak]) },
      layers: [stems],
    };
  });
  return {
    title: "The sign rule spreads out, then collects at the global optimum",
    caption:
      "XOR along a line, from the local optimum at v = 1. Every step moves v by ±μ or not at all, so the probability sits on a lattice, and eq. 21 gives it exactly. Each panel has a scale of its own.",
    settings: `${fitted("line")} The rate, μ = ${SIGN_RATE}, is ours too, and ${NOT_A_TRUE_OPTIMUM}`,
    panels: [costPanel(rule), ...panels],
  };
}

/** One density above another, the latest at the back. The square root lets a spike and a broad hump share a scale. */
function ridgePanel(title: string, method: MethodName, snapshots: Snapshot[], span: Span): Panel {
  const { colour } = LOOKS[method];
  const edges = evenly(...span, RIDGE_BINS + 1);
  const x = edges.slice(1).map((edge, i) => (edge + edges[i]) / 2);
  const ridges = snapshots.map((snapshot, row) => {
    const y2 = binned(marginalOfV(snapshot), edges).map((mass) => row + TALLEST_RIDGE * Math.sqrt(mass));
    return [
      areaY(x, { x, y1: row, y2, fill: PAPER }),
      areaY(x, { x, y1: row, y2, fill: colour, fillOpacity: FILL_OPACITY }),
      line(pointsOf(x, y2), { stroke: colour, strokeWidth: 1 }),
    ];
  });
  const rows = namedAxis(snapshots.map(({ step }) => formatCount(step)));
  return {
    title,
    x: { label: "v", span },
    y: { ...rows, label: "step n", span: [-0.3, snapshots.length - 1 + TALLEST_RIDGE] },
    layers: [{ marks: ridges.toReversed() }],
  };
}

function diffusionPanel({ sections: [{ axes, diffusion }], range }: InspectResult): Panel {
  const [[values]] = diffusion;
  return {
    title: "Diffusion",
    x: { label: "v", span: range[0] },
    y: { label: "B, the mean of H²", span: spanOf(values) },
    layers: [{ marks: line(pointsOf(axes[0], values), { strokeWidth: LINE_WIDTH }) }],
  };
}

export async function drawLineDensities(laboratory: Laboratory): Promise<Drawing> {
  const { rule, densities } = await lineDensities(laboratory);
  const { "fokker-planck": predicted, simulation } = densities.results;
  const [span] = rule.range;
  return {
    title: "Noise carries the networks out of two local optima",
    caption: `XOR along a line, from v = 1.24, where true gradient descent would stay. The spike at v = 1 is narrow because the diffusion is small there; Fokker–Planck makes it narrower still. Late on, the density collects at the global optimum. A ridge's height is the square root of the density.`,
    settings: `${fitted("line")} The rate, μ = ${rule.rate}, is that of the paper's figure 4, and ${NOT_A_TRUE_OPTIMUM}`,
    columns: 2,
    panels: [
      costPanel(rule),
      diffusionPanel(rule),
      ridgePanel("The density, by Fokker–Planck", "fokker-planck", predicted.snapshots, span),
      ridgePanel(
        `The density, in ${formatCount(NETWORKS)} networks`,
        "simulation",
        simulation.snapshots,
        span,
      ),
    ],
  };
}

function slicePanel(title: string, { model, range, sections }: InspectResult, layers: Layer[]): Panel {
  return { ...planePanel(model.weights, range, sections[0], layers), title };
}

export async function drawSearchPath(laboratory: Laboratory): Promise<Drawing> {
  const { rule, path } = await searchPath(laboratory);
  const distances = path.map((point, n): Point => [n, Math.hypot(...point)]);
  const time = path.length - 1;
  const end = 1.1 * time;
  const edge = lineLayer(pointsOf([0, end], [TARGET_RADIUS, TARGET_RADIUS]), TARGET_KEY);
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
