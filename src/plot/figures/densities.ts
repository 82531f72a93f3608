/** The distribution of each weight with the methods overlaid, and of two weights on the contours of the cost. */
import type { MethodName } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, weightSpan } from "../../result/binning.ts";
import type { Part } from "../../result/parts.ts";
import { formatCount } from "../../result/text/format.ts";
import type { Landscape, Marginal, State } from "../../result/types.ts";
import { cellsOf, heatLayer, ranked } from "../layers/heat.ts";
import { deviationLayer, withDeviation } from "../layers/intervals.ts";
import { costProfile, planePanel, targetBands } from "../layers/landscape.ts";
import {
  backToFront,
  binLayer,
  curveLayer,
  diamondLayer,
  fitHeight,
  pointsOf,
  ruleLayer,
  sliceIn,
  stemLayer,
} from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LOOKS } from "../theme.ts";

/** With more weights than this, figures show the first few. */
export const MOST_WEIGHTS = 3;
const BINS = 96;
/** More masses than this are too close together for stems, and are binned like a density. */
const MOST_STEMS = 120;
/** Against the panel's. */
const DEVIATION_HEIGHT = 0.08;

/** Each method's state at one time. */
export interface Moment {
  /** Absent at equilibrium. */
  when?: string;
  states: { method: MethodName; state: State }[];
}

function statesIn(moments: Moment[]): State[] {
  return moments.flatMap(({ states }) => states.map(({ state }) => state));
}

function massesIn({ x, y }: Marginal, [low, high]: Span) {
  return pointsOf(x, y).filter(([at, mass]) => low <= at && at <= high && mass > 0);
}

/**
 * All methods get the same bins, or a spike would be higher for one than for another.
 * But a density that is coarser than the bins throughout keeps its own points, as bins would make it a staircase.
 */
function densityLayer(method: MethodName, marginal: Marginal, span: Span): Layer {
  const [from, to] = sliceIn(span, marginal.x);
  const own = marginal.x.slice(from, to);
  const bin = (span[1] - span[0]) / BINS;
  const coarse =
    marginal.kind === "density" && own.length > 2 && own.every((x, i) => i === 0 || x - own[i - 1] > bin);
  if (coarse && LOOKS[method].shape === "line")
    return curveLayer(method, pointsOf(own, marginal.y.slice(from, to)));
  const edges = coarse ? own : evenly(...span, BINS + 1);
  const heights = binned(marginal, edges).map((mass, i) => mass / (edges[i + 1] - edges[i]));
  return binLayer(method, edges, heights);
}

function densityPanel({ when, states }: Moment, weight: string, span: Span, landscape?: Landscape): Panel {
  const isMarker = (method: MethodName) => LOOKS[method].shape === "marker";
  const spread = backToFront(states).flatMap(({ method, state }) => {
    const marginal = marginalOf(state, weight);
    return marginal && !isMarker(method) ? [{ method, marginal }] : [];
  });
  const stems = spread.every(
    ({ marginal }) => marginal.kind === "masses" && massesIn(marginal, span).length <= MOST_STEMS,
  );
  const layers = spread.map(({ method, marginal }) =>
    stems ? stemLayer(method, massesIn(marginal, span)) : densityLayer(method, marginal, span),
  );
  const markers = states.flatMap(({ method, state: { mean } }) =>
    isMarker(method) && mean[weight] ? [ruleLayer(method, mean[weight].value)] : [],
  );
  const { y, remark } = fitHeight(stems ? "probability" : "density", layers);
  const deviations = states
    .filter(({ method, state }) => !isMarker(method) && !marginalOf(state, weight) && state.mean[weight])
    .map(({ method, state }, k) =>
      deviationLayer(method, withDeviation(state, weight), (k + 1) * DEVIATION_HEIGHT * y.span[1]),
    );
  return {
    title: when,
    remark,
    x: { label: weight, span },
    y,
    layers: [
      ...targetBands(landscape, "x", span),
      ...costProfile(landscape, span, y.span[1]),
      ...layers,
      ...markers,
      ...deviations,
    ],
    note: states.every(({ state }) => state.diverged === 1) ? "all have diverged" : undefined,
  };
}

/** The span that all times share, unless this one would fit in a single bin of it and is no mere point. */
function spanFor(moment: Moment, weight: string, shared: Span): Span {
  const states = statesIn([moment]);
  const own = weightSpan(states, weight);
  const spread = states.some((state) => marginalOf(state, weight)?.kind === "density");
  return spread && BINS * (own[1] - own[0]) < shared[1] - shared[0] ? own : shared;
}

/** A row for each weight that any method has a distribution of, and a panel in it for each time. */
export function densityPanels({ model, landscape }: Part, moments: Moment[]): Panel[] {
  const states = statesIn(moments);
  return model.weights
    .slice(0, MOST_WEIGHTS)
    .filter((weight) => states.some((state) => marginalOf(state, weight)))
    .flatMap((weight) => {
      const span = weightSpan(states, weight);
      return moments.map((moment) => densityPanel(moment, weight, spanFor(moment, weight, span), landscape));
    });
}

function markersOf({ states }: Moment, weights: string[]): Layer[] {
  return states.flatMap(({ method, state }) => {
    const [x, y] = weights.map((weight) => state.mean[weight]);
    const { shape, colour } = LOOKS[method];
    return shape === "marker" && x && y ? [diamondLayer(method, colour, [[x.value, y.value]])] : [];
  });
}

/** A row for each method that has a joint density, and a panel in it for each time. */
export function jointPanels({ model: { weights }, landscape }: Part, moments: Moment[]): Panel[] {
  if (weights.length !== 2) return [];
  const spans = weights.map((weight) => weightSpan(statesIn(moments), weight));
  const shaded = moments.flatMap(({ states }) =>
    states.filter(({ method, state }) => state.joint && LOOKS[method].shape !== "marker"),
  );
  return [...new Set(shaded.map(({ method }) => method))].flatMap((method) =>
    moments.map((moment) => {
      const joint = moment.states.find((each) => each.method === method)?.state.joint;
      const heat = joint?.values.length ? [heatLayer(method, ranked(cellsOf(joint, spans)))] : [];
      const panel = planePanel(weights, spans, landscape, [...heat, ...markersOf(moment, weights)]);
      return { ...panel, title: [method, moment.when].filter(Boolean).join(", ") };
    }),
  );
}

/** For a caption. */
export function whichWeights(weights: string[]): string {
  return weights.length > MOST_WEIGHTS
    ? ` The first ${MOST_WEIGHTS} of ${formatCount(weights.length)} weights are shown.`
    : "";
}
