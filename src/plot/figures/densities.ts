/** The distribution of each weight, with the methods overlaid. */
import type { MethodName } from "../../index.ts";
import { countUpTo, evenly } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, weightSpan } from "../../result/binning.ts";
import type { Landscape, Marginal } from "../../result/types.ts";
import { heightAxis } from "../layers/heights.ts";

import { costProfile, targetBands } from "../layers/landscape.ts";
import { backToFront, binLayer, curveLayer, pointsOf, ruleLayer, stemLayer } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LOOKS } from "../theme.ts";
import { type Moment, MOST_WEIGHTS, type StateResult, statesIn } from "./states.ts";

const BINS = 96;
/** Fewer nodes than this make a spike, not a curve. */
const FEWEST_NODES = 8;
/** More masses than this are too close together for stems, and are binned like a density. */
const MOST_STEMS = 120;

function massesIn({ x, y }: Marginal, [low, high]: Span) {
  return pointsOf(x, y).filter(([at, mass]) => low <= at && at <= high && mass > 0);
}

/** All methods get the same bins, or a spike would be higher for one than for another. */
function densityLayer(method: MethodName, marginal: Marginal, span: Span): Layer {
  const [from, to] = span.map((end) => countUpTo(marginal.x, end));
  if (
    LOOKS[method].shape === "line" &&
    marginal.kind === "density" &&
    to - from > FEWEST_NODES &&
    to - from < BINS
  ) {
    // Bins finer than its grid would turn the line into a staircase.
    return curveLayer(method, pointsOf(marginal.x, marginal.y).slice(Math.max(0, from - 1), to + 1));
  }
  const edges = evenly(...span, BINS + 1);
  return binLayer(
    method,
    edges,
    binned(marginal, edges).map((mass) => mass / (edges[1] - edges[0])),
  );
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
  const { axis: y, remarks } = heightAxis(stems ? "probability" : "density", layers);
  return {
    title: when,
    x: { label: weight, span },
    y,
    layers: [
      ...targetBands(landscape, "x"),
      ...costProfile(landscape, span, y.span[1]),
      ...layers,
      ...markers,
      ...remarks,
    ],
    note: states.every(({ state }) => state.diverged === 1) ? "all have diverged" : undefined,
  };
}

/** A row for each weight that any method knows of, and a panel in it for each time. */
export function densityPanels({ model, landscape }: StateResult, moments: Moment[]): Panel[] {
  const states = statesIn(moments);
  return model.weights
    .slice(0, MOST_WEIGHTS)
    .filter((weight) => states.some((state) => marginalOf(state, weight) ?? state.mean[weight]))
    .flatMap((weight) => {
      const span = weightSpan(states, weight);
      return moments.map((moment) => densityPanel(moment, weight, span, landscape));
    });
}
