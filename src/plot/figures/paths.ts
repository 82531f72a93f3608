/** What single learners did. */
import { line } from "@observablehq/plot";
import type { MethodName } from "../../index.ts";
import { spanOf } from "../../result/binning.ts";
import { answersOf, type Part } from "../../result/parts.ts";
import { counted } from "../../result/text/format.ts";
import type { Paths } from "../../result/types.ts";
import { weightAxis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { planePanel, targetBands } from "../layers/landscape.ts";
import { backToFront, type Point, pointsOf, ringLayer } from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LINE_WIDTH, LOOKS } from "../theme.ts";
import type { Scales } from "../types.ts";
import { MOST_WEIGHTS, whichWeights } from "./densities.ts";

/** More would only be a tangle. */
const MOST_PATHS = 12;
const TITLES = {
  evolve: "Sample paths",
  equilibrium: "Sample paths in the long run",
  passage: "Sample paths to the target",
};

interface Track extends Paths {
  method: MethodName;
}

/** The first path stands out, so that the eye can follow one. */
function pathLayer(method: MethodName, paths: Point[][]): Layer {
  const { colour, dash, shape } = LOOKS[method];
  const first = { strokeWidth: shape === "marker" ? LINE_WIDTH : 1.3, strokeDasharray: dash };
  const rest = { strokeWidth: 0.8, strokeOpacity: 0.6 };
  return {
    marks: paths
      .map((points, k) => line(points, { stroke: colour, ...(k === 0 ? first : rest) }))
      .toReversed(),
    key: { label: method, colour, dash, shape: "line" },
  };
}

function valuesOf(tracks: Track[], weight: string): number[] {
  return tracks.flatMap(({ learners }) => learners.flatMap((path) => [...path[weight]]));
}

function timePanel(part: Part, tracks: Track[], weight: string, { xScale, yScale }: Scales): Panel {
  const ends = tracks.flatMap(({ steps, learners }) =>
    learners.map((path) => steps[path[weight].length - 1] ?? 0),
  );
  const layers = tracks.map(({ method, steps, learners }) =>
    pathLayer(
      method,
      learners.map((path) => pointsOf(steps, path[weight])),
    ),
  );
  const y = weightAxis(weight, valuesOf(tracks, weight), yScale);
  return {
    x: { label: "step n", span: [0, Math.max(1, ...ends)], log: xScale === "log", whole: true },
    y,
    layers: [...targetBands(part.landscape, "y", y.span), ...layers],
  };
}

function trailPanel({ model: { weights }, landscape }: Part, tracks: Track[]): Panel {
  const trails = tracks.map(({ learners }) =>
    learners.map((path) => pointsOf(path[weights[0]], path[weights[1]])),
  );
  const starts = trails.flat().flatMap((points) => points.slice(0, 1));
  const layers = tracks.map(({ method }, k) => pathLayer(method, trails[k]));
  const spans = weights.map((weight) => spanOf(valuesOf(tracks, weight)));
  return planePanel(weights, spans, landscape, [...layers, ringLayer("start", starts)]);
}

export function pathFigure(part: Part, scales: Scales): Composition | undefined {
  const tracks = backToFront(answersOf(part)).flatMap(({ method, answer: { paths } }) =>
    paths?.learners.length
      ? [{ method, steps: paths.steps, learners: paths.learners.slice(0, MOST_PATHS) }]
      : [],
  );
  if (tracks.length === 0) return undefined;
  const { weights } = part.model;
  const inTime = weights.slice(0, MOST_WEIGHTS).map((weight) => timePanel(part, tracks, weight, scales));
  const count = Math.max(...tracks.map(({ learners }) => learners.length));

  return {
    id: `${part.command}-paths`,
    title: TITLES[part.command],
    caption: `${counted(count, "learner")}.${count > 1 ? " One is drawn more boldly." : ""}${whichWeights(weights)}`,
    panels: weights.length === 2 ? [trailPanel(part, tracks), ...inTime] : inTime,
    square: weights.length === 2,
  };
}
