/** One weight's density against time, when there are snapshots enough for a continuous picture. */
import { scale } from "@observablehq/plot";
import type { EvolveResult } from "../../index.ts";
import { evenly } from "../../numerics/arrays.ts";
import { binned, marginalOf, type Span, weightSpan } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import type { Snapshot } from "../../result/types.ts";
import { type Axis, scaleOf, stepAxis } from "../axis.ts";
import { compose, type Composition } from "../figure.ts";
import { heatLayer, HOW_TO_READ_SHADES, ranked } from "../layers/heat.ts";
import { targetBands } from "../layers/landscape.ts";
import { curveLayer } from "../layers/series.ts";
import { LOOKS } from "../theme.ts";

/** Fewer snapshots would show as stripes. */
const LEAST_COLUMNS = 12;
const CELLS = { across: 400, up: 160 };

/** For each column of the picture, the snapshot that is nearest on the axis. */
function shadesOf(snapshots: Snapshot[], weight: string, time: Axis, span: Span): Float64Array[] {
  const edges = evenly(...span, CELLS.up + 1);
  const across = scale({ x: { ...scaleOf(time), range: [0, CELLS.across] } });
  const places = snapshots.map(({ step }) => across.apply(step) as number);
  let nearest = 0;
  return Array.from({ length: CELLS.across }, (_, i) => {
    while ((places[nearest] + places[nearest + 1]) / 2 < i + 0.5) nearest += 1;
    const marginal = marginalOf(snapshots[nearest], weight);
    return marginal ? ranked([binned(marginal, edges)])[0] : new Float64Array(CELLS.up);
  });
}

export function densityMapFigure(part: EvolveResult): Composition[] {
  const [weight, ...others] = part.model.weights;
  const answers = answersOf(part).filter(({ answer }) => answer.snapshots.length >= LEAST_COLUMNS);
  if (others.length > 0 || answers.length === 0) return [];
  const x = stepAxis(answers[0].answer.snapshots.map(({ step }) => step));
  const y = {
    label: weight,
    span: weightSpan(
      answers.flatMap(({ answer }) => answer.snapshots),
      weight,
    ),
  };
  const single = answers.filter(({ method }) => LOOKS[method].shape === "marker");
  const tracks = single.map(({ method, answer }) =>
    curveLayer(
      method,
      answer.snapshots.map(({ step, mean }) => [step, mean[weight]?.value ?? NaN]),
    ),
  );
  const panels = answers
    .filter((each) => !single.includes(each))
    .map(({ method, answer }) => ({
      title: method,
      x,
      y,
      layers: [
        ...targetBands(part.landscape, "y"),
        heatLayer(method, shadesOf(answer.snapshots, weight, x, y.span)),
        ...tracks,
      ],
    }));
  return compose({
    id: "evolve-density-map",
    title: `The density of ${weight} over time`,
    caption: HOW_TO_READ_SHADES,
    panels,
  });
}
