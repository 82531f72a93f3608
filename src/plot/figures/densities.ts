/** The distribution of each weight with the methods overlaid, and of two weights on the contours of the cost. */
import type { MethodName } from "../../index.ts";
import { countUpTo, evenly, indices } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, weightSpan } from "../../result/binning.ts";
import type { Part } from "../../result/parts.ts";
import { formatCount } from "../../result/text/format.ts";
import type { Landscape, Marginal, State } from "../../result/types.ts";
import { type Axis, axisOver, valueAt } from "../axis.ts";
import { cellsOf, heatLayer, ranked } from "../layers/heat.ts";
import { deviationLayer, withDeviation } from "../layers/intervals.ts";
import { costProfile, planePanel, targetBands } from "../layers/landscape.ts";
import {
  backToFront,
  binLayer,
  diamondLayer,
  heightAxis,
  pointsOf,
  ruleLayer,
  sliceIn,
  stemLayer,
} from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { blurOf, smoothLayer } from "../ripples.ts";
import { INK, LOOKS } from "../theme.ts";
import type { Scale, Scales } from "../types.ts";

/** With more weights than this, figures show the first few. */
export const MOST_WEIGHTS = 3;
const BINS = 96;
/** A bin with more than this share of the learners is cut into parts, up to so many. */
const FULL = { share: 0.02, parts: 4 };
/** More masses than this are too close together for stems, and are binned like a density. */
const MOST_STEMS = 120;
/** A standard deviation under this share of an axis is less than a pixel. */
const POINT = 0.002;
/** Against the panel's. */
const DEVIATION_HEIGHT = 0.08;

/** Each method's state at one time. */
export interface Moment {
  /** Absent at equilibrium. */
  when?: string;
  states: { method: MethodName; state: State }[];
}

interface Spread {
  method: MethodName;
  marginal: Marginal;
  blur: number;
}

function statesIn(moments: Moment[]): State[] {
  return moments.flatMap(({ states }) => states.map(({ state }) => state));
}

function massesIn({ x, y }: Marginal, [low, high]: Span) {
  return pointsOf(x, y).filter(([at, mass]) => low <= at && at <= high && mass > 0);
}

/** Even bins, cut finer where the mass is: long tails leave a peak only a few of them. */
function edgesFor(x: Axis, marginals: Marginal[]): Float64Array {
  const even = evenly(0, 1, BINS + 1).map((share) => valueAt(x, share));
  // Finer bins would show the gaps between the points of a lattice.
  const masses = marginals.every(({ kind }) => kind === "density")
    ? marginals.map((each) => binned(each, even))
    : [];
  const lows = indices(BINS).flatMap((i) => {
    const fullest = Math.max(0, ...masses.map((each) => each[i]));
    const parts = Math.min(FULL.parts, Math.floor(fullest / FULL.share) + 1);
    return indices(parts).map((k) => valueAt(x, (i + k / parts) / BINS));
  });
  return Float64Array.from([...lows, x.span[1]]);
}

/**
 * All methods get the same bins, or a spike would be higher for one than for another.
 * But a density that is coarser than the bins throughout keeps its own points, as bins would make it a staircase.
 */
function densityLayer({ method, marginal, blur }: Spread, span: Span, shared: Float64Array): Layer {
  const [from, to] = sliceIn(span, marginal.x);
  const own = marginal.x.slice(from, to);
  const coarse =
    marginal.kind === "density" &&
    own.length > 2 &&
    own.every((x, i) => i === 0 || countUpTo(shared, x) > countUpTo(shared, own[i - 1]));
  const edges = coarse ? own : shared;
  const widths = edges.slice(1).map((edge, i) => edge - edges[i]);
  const heights = binned(marginal, edges).map((mass, i) => mass / widths[i]);
  if (LOOKS[method].shape !== "line") return { ...binLayer(method, edges, heights), widths };
  const middles = widths.map((width, i) => edges[i] + width / 2);
  const points = coarse ? pointsOf(own, marginal.y.slice(from, to)) : pointsOf(middles, heights);
  return { ...smoothLayer(method, points, blur), widths };
}

function densityPanel({ when, states }: Moment, x: Axis, landscape?: Landscape, yScale?: Scale): Panel {
  const { label: weight, span } = x;
  const isMarker = (method: MethodName) => LOOKS[method].shape === "marker";
  const spread = backToFront(states).flatMap(({ method, state }) => {
    const marginal = marginalOf(state, weight);
    return marginal && !isMarker(method) ? [{ method, marginal, blur: blurOf(state, weight) }] : [];
  });
  const stems = spread.every(
    ({ marginal }) => marginal.kind === "masses" && massesIn(marginal, span).length <= MOST_STEMS,
  );
  const edges = edgesFor(
    x,
    spread.map(({ marginal }) => marginal),
  );
  const layers = spread.map((each) =>
    stems ? stemLayer(each.method, massesIn(each.marginal, span)) : densityLayer(each, span, edges),
  );
  const markers = states.flatMap(({ method, state: { mean } }) =>
    isMarker(method) && mean[weight] ? [ruleLayer(method, mean[weight].value)] : [],
  );
  const y = heightAxis(stems ? "probability" : "density", layers, yScale);
  const deviations = states
    .filter(({ method, state }) => !isMarker(method) && !marginalOf(state, weight) && state.mean[weight])
    .map(({ method, state }, k) =>
      deviationLayer(method, withDeviation(state, weight), valueAt(y, (k + 1) * DEVIATION_HEIGHT)),
    );
  return {
    title: when,
    x,
    y,
    layers: [
      ...targetBands(landscape, "x", span),
      ...costProfile(landscape, span, y),
      ...layers,
      ...markers,
      ...deviations,
    ],
    note: states.every(({ state }) => state.diverged === 1) ? "all have diverged" : undefined,
  };
}

/** An axis over where a weight is in any of these states. */
export function axisOfWeight(states: State[], weight: string, scale?: Scale): Axis {
  return axisOver(weight, weightSpan(states, weight, 0), scale, weightSpan(states, weight));
}

/** The axis that all times share, unless this one would fit in a single bin of it and is no mere point. */
function axisFor(moment: Moment, shared: Axis): Axis {
  const [states, { label: weight, span }] = [statesIn([moment]), shared];
  const own = weightSpan(states, weight);
  const spread = states.some((state) => marginalOf(state, weight)?.kind === "density");
  return spread && !shared.log && BINS * (own[1] - own[0]) < span[1] - span[0]
    ? { ...shared, span: own }
    : shared;
}

/** A row for each weight that any method has a distribution of, and a panel in it for each time. */
export function densityPanels(
  { model, landscape }: Part,
  moments: Moment[],
  { xScale, yScale }: Scales,
): Panel[] {
  const states = statesIn(moments);
  return model.weights
    .slice(0, MOST_WEIGHTS)
    .filter((weight) => states.some((state) => marginalOf(state, weight)))
    .flatMap((weight) => {
      const shared = axisOfWeight(states, weight, xScale);
      const rowOn = (scale?: Scale) =>
        moments.map((moment) => densityPanel(moment, axisFor(moment, shared), landscape, scale));
      // The times are compared by eye, so all get the scale that suits most.
      const row = rowOn(yScale);
      const logs = row.filter(({ y }) => y.log).length;
      return logs === 0 || logs === row.length ? row : rowOn(2 * logs > row.length ? "log" : "linear");
    });
}

function markersOf({ states }: Moment, weights: string[]): Layer[] {
  return states.flatMap(({ method, state }) => {
    const [x, y] = weights.map((weight) => state.mean[weight]);
    const { shape, colour } = LOOKS[method];
    return shape === "marker" && x && y ? [diamondLayer(method, colour, [[x.value, y.value]])] : [];
  });
}

/** Learners that are all at one point, as at the start, would leave no shade to be seen. */
function jointLayers(method: MethodName, state: State, weights: string[], spans: Span[]): Layer[] {
  const [x, y] = weights.map((weight) => withDeviation(state, weight));
  if ([x, y].every(([mean, low], k) => mean - low < POINT * (spans[k][1] - spans[k][0])))
    return [diamondLayer("all learners", INK, [[x[0], y[0]]])];
  return state.joint?.values.length ? [heatLayer(method, ranked(cellsOf(state.joint, spans)))] : [];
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
      const state = moment.states.find((each) => each.method === method)?.state;
      const heat = state ? jointLayers(method, state, weights, spans) : [];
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
