/** The distribution of the passage time, and the chance of having arrived, with the methods overlaid. */
import type { MethodName, PassageResult } from "../../index.ts";
import { countUpTo } from "../../numerics/arrays.ts";
import { anyArrive, arrivalsBetween, timeAxis, type TimeAxis, timeEdges } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { targetOf } from "../../result/text/summary.ts";
import type { ArrivalCurve } from "../../result/types.ts";
import { type Axis, namedAxis, valueAxis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { whiskerLayer, withError } from "../layers/intervals.ts";
import {
  backToFront,
  binLayer,
  curveLayer,
  heightAxis,
  highest,
  pointsOf,
  ruleLayer,
  shareAxis,
  sliceIn,
  stemLayer,
} from "../layers/series.ts";
import type { Layer, Panel } from "../panel.ts";
import { LOOKS } from "../theme.ts";
import type { Scale, Scales } from "../types.ts";

const BINS = 120;
/** A sample gets about the square root of its size in bins, since more would show only its noise. */
const binsFor = (size: number) => Math.min(BINS, Math.max(8, Math.round(1.5 * Math.sqrt(size))));

/** Whether there is a bin for each step, which is then drawn by itself. */
const stepwise = ({ span, log }: TimeAxis) => !log && span[1] + 1 <= BINS;

interface Arrivals {
  method: MethodName;
  curve: ArrivalCurve;
  /** Whether nobody arrives after the curve's end. */
  complete: boolean;
  /** How many were simulated; infinite if the curve is computed. */
  learners: number;
}

/** Edges moved down to steps at which the curve is known, since interpolating it would show as ripples. */
function knownEdges({ steps }: ArrivalCurve, edges: Float64Array): Float64Array {
  const moved = edges.map((edge) => (edge < 0 ? edge : steps[countUpTo(steps, edge) - 1]));
  return Float64Array.from(new Set(moved));
}

function distributionLayer({ method, curve, learners }: Arrivals, time: TimeAxis): Layer {
  const { shape } = LOOKS[method];
  if (shape === "marker")
    return ruleLayer(method, curve.steps[curve.arrived.findIndex((share) => share > 0)]);
  const bins = stepwise(time) ? BINS : binsFor(learners * curve.arrived.at(-1)!);
  const edges = knownEdges(curve, timeEdges(time, bins));
  const masses = arrivalsBetween(curve, edges);
  if (stepwise(time)) return stemLayer(method, pointsOf(edges.slice(1), masses));
  // Step n stands for the stretch from n − ½ to n + ½.
  const bounds = edges.map((edge) => edge + 0.5);
  const widthOf = (i: number) =>
    time.log ? Math.log10(bounds[i + 1] / bounds[i]) : bounds[i + 1] - bounds[i];
  const heights = masses.map((mass, i) => mass / widthOf(i));
  return binLayer(method, bounds, heights);
}

function arrivedLayer({ method, curve: { steps, arrived }, complete }: Arrivals, time: TimeAxis): Layer {
  const [low, high] = time.span;
  const [from, to] = sliceIn(time.span, steps);
  const points = pointsOf(steps, arrived).slice(from, to);
  const single = LOOKS[method].shape === "marker";
  if (complete && to > steps.length) points.push([high, arrived[arrived.length - 1]]);
  // A log axis has no place for step 0.
  if (time.log && from === 0) points[0][0] = low;
  return curveLayer(method, points, single || stepwise(time) ? "step-after" : "linear");
}

function passagePanels(all: Arrivals[], { xScale, yScale }: Scales): Panel[] {
  const time = timeAxis(
    all.map(({ curve }) => curve),
    xScale && xScale === "log",
  );
  const arriving = all.filter(({ curve }) => anyArrive(curve));
  const distributions = arriving.map((arrivals) => distributionLayer(arrivals, time));
  const curves = all.map((arrivals) => arrivedLayer(arrivals, time));
  // Room for what is drawn at step 0.
  const x: Omit<Axis, "label"> = {
    ...time,
    span: stepwise(time) ? [-0.5, time.span[1]] : time.span,
    whole: true,
  };
  const top = highest(curves) > 0.5 ? 1 : highest(curves) || 1;
  const arrived: Panel = {
    title: "Arrived by step n",
    x: { ...x, label: "step n" },
    y: shareAxis("P(T ≤ n)", curves, top, yScale),
    layers: curves,
  };
  if (arriving.length === 0) {
    const known = Math.max(...all.map(({ curve, complete }) => (complete ? Infinity : curve.steps.at(-1)!)));
    const note = known < time.span[1] ? `none arrives by step ${known}` : "none arrives in this time";
    return [{ ...arrived, note }];
  }
  const y = heightAxis(time.log ? "probability per decade" : "probability per step", distributions, yScale);
  const across = { ...x, label: "passage time T, in steps" };
  return [{ title: "Distribution of T", x: across, y, layers: distributions }, arrived];
}

/** A method that knows only the mean would otherwise not be seen. */
function meanPanels(part: PassageResult, scale?: Scale): Panel[] {
  const answers = answersOf(part).filter(({ answer }) => Number.isFinite(answer.mean?.value));
  if (answers.every(({ answer }) => answer.curve)) return [];
  const intervals = answers.map(({ answer }) => withError(answer.mean));
  const y = valueAxis(
    "steps",
    intervals.flat().map((steps) => Math.max(0, steps)),
    scale,
  );
  return [
    {
      title: "Mean of T, with its error",
      x: namedAxis(answers.map(({ method }) => method)),
      y: y.log ? y : { ...y, span: [0, 1.05 * y.span[1]] },
      layers: answers.map(({ method }, k) => whiskerLayer(method, [k], [intervals[k]])),
    },
  ];
}

export function passageFigure(part: PassageResult, scales: Scales): Composition {
  const all = backToFront(answersOf(part)).flatMap(({ method, answer: { curve, mean, effort } }) => {
    if (!curve) return [];
    const complete = curve.arrived.at(-1) === 1 || (mean?.value === Infinity && !anyArrive(curve));
    return { method, curve, complete, learners: effort.walkers ?? Infinity };
  });
  return {
    id: "passage-times",
    title: "Passage times",
    caption: `${targetOf(part)}.`,
    small: all.length === 0,
    panels: [...(all.length > 0 ? passagePanels(all, scales) : []), ...meanPanels(part, scales.yScale)],
  };
}
