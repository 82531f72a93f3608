/** Basin hopping times: Orr and Leen's figures 4, 5 and 6. */
import { dot } from "@observablehq/plot";
import type { MethodName, PassageResult } from "../../index.ts";
import {
  CANDIDATES,
  competitiveLearning,
  type Laboratory,
  lineTimes,
  NETWORKS,
  steepTimes,
} from "../../papers/experiments.ts";
import { arrivalsBetween, timeEdges } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { formatCount, formatEstimate, formatNumber } from "../../result/text/format.ts";
import type { ArrivalCurve } from "../../result/types.ts";
import { backToFront, binLayer, HEADROOM, highest, type Point } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { COST_COLOUR, LOOKS } from "../theme.ts";
import {
  costPanel,
  type Drawing,
  fitted,
  optimumLayers,
  present,
  targetCircles,
  trailLayer,
} from "./parts.ts";

/** Few enough that the noise of a histogram does not hide its shape. */
const BINS = 60;
/** The last step that each panel shows. Those of the paper's own panels are the paper's. */
const LAST = { line: [1000, 300, 100], steep: 800, competitive: 500 };
const networks = formatCount(NETWORKS);

/** P(T = n), eq. 11. A computed curve is read at its own steps, as any others would show as ripples. */
function timeLayer(method: MethodName, curve: ArrivalCurve, last: number): Layer {
  const sampled = LOOKS[method].shape === "histogram";
  const edges = sampled ? timeEdges({ span: [0, last], log: false }, BINS) : curve.steps;
  const heights = arrivalsBetween(curve, edges).map((mass, i) => mass / (edges[i + 1] - edges[i]));
  // Step n stands for the stretch from n − ½ to n + ½.
  const bounds = edges.map((edge) => edge + 0.5);
  return binLayer(method, bounds, heights);
}

function timePanel(title: string, times: PassageResult, last: number): Panel {
  const layers = backToFront(answersOf(times)).map(({ method, answer }) =>
    timeLayer(method, present(answer.curve), last),
  );
  return {
    title,
    x: { label: "first passage time", span: [0, last], whole: true },
    y: { label: "probability", span: [0, HEADROOM * highest(layers)] },
    layers,
  };
}

export async function drawLineTimes(laboratory: Laboratory): Promise<Drawing> {
  const { runs } = await lineTimes(laboratory);
  return {
    title: "Fokker–Planck predicts the passage times while the rate is small",
    caption: `XOR along a line: the time from v = 1.2 to within 0.1 of the global optimum, by the backward Fokker–Planck equation and in ${networks} networks. The higher terms of eq. 12 grow with μ. The gap is the largest between the two distribution functions.`,
    settings: `${fitted("line")} The first rate is the paper's; the other two are ours.`,
    panels: runs.map(({ rate, times }, k) => {
      const { distance, verdict } = present(times.comparison?.["fokker-planck"]);
      return {
        ...timePanel(`μ = ${rate}`, times, LAST.line[k]),
        remark: `gap ${formatNumber(distance, 2)}: ${verdict}`,
      };
    }),
  };
}

export async function drawSteepTimes(laboratory: Laboratory): Promise<Drawing> {
  const { rule, times } = await steepTimes(laboratory);
  return {
    title: "On a steep cost Fokker–Planck fails, and the exact recursion does not",
    caption: `XOR along another line, from v = 1 to within 0.1 of the global optimum. The mean time is ${formatEstimate(times.results.exact.mean)} steps by the exact recursion of eq. 8 and ${formatEstimate(times.results.simulation.mean)} in ${networks} networks, but ${formatEstimate(times.results["fokker-planck"].mean)} by Fokker–Planck.`,
    settings: `${fitted("line")} Even the failure was fitted. The rate, μ = ${rule.rate}, and the start are ours too.`,
    panels: [costPanel(rule), timePanel("Passage times", times, LAST.steep)],
  };
}

export async function drawCompetitiveLearning(laboratory: Laboratory): Promise<Drawing> {
  const { rule, exemplars, path, times } = await competitiveLearning(laboratory);
  const mirrored = path.map(([w1, w2]): Point => [-w1, -w2]);
  const { colour } = LOOKS.simulation;
  const [span] = rule.range;
  const layers: Layer[] = [
    { marks: dot(exemplars, { r: 1.1, fill: COST_COLOUR }) },
    { marks: dot(mirrored, { r: 2.2, fill: colour, fillOpacity: 0.3 }) },
    { marks: trailLayer("simulation", path).marks },
    ...targetCircles(rule),
    ...optimumLayers(rule),
  ];
  return {
    title: "Competitive learning hops from the local optimum to the global one",
    caption: `Two units, at w and −w (paler), share a rectangle 1.1 wide and 1 high. They start by splitting it into top and bottom, and hop to left and right. The mean time to come within 0.1 of that is ${formatEstimate(times.results.exact.mean)} steps by eq. 8, and ${formatEstimate(times.results.simulation.mean)} in ${networks} networks.`,
    settings: `The rectangle and the target are the paper's. Our reconstruction: the rate, μ = ${rule.rate}, and the exact start, which it does not give. Of ${CANDIDATES} paths, this shows one hop best.`,
    square: true,
    panels: [
      {
        title: `Data (grey), and ${path.length - 1} steps of one path`,
        x: { label: "w1", span },
        y: { label: "w2", span },
        layers,
      },
      timePanel("Passage times", times, LAST.competitive),
    ],
  };
}
