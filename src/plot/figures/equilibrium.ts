/** What only an equilibrium has: a current, slow modes, or no density at all. */
import type { EquilibriumResult, MethodName } from "../../index.ts";
import { brokenLine, largestMagnitude, scaled, total } from "../../numerics/arrays.ts";
import { marginalOf, type Span, spanOf, weightSpan } from "../../result/binning.ts";
import { circulationOf } from "../../result/equilibrium.ts";
import { answersOf } from "../../result/parts.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Mode } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { arrowLayer, colourBands, fieldLayer } from "../layers/field.ts";
import { cellsOf, heatLayer, ranked } from "../layers/heat.ts";
import { deviationLayer, finite, withDeviation } from "../layers/intervals.ts";
import { planePanel } from "../layers/landscape.ts";
import {
  backToFront,
  curveLayer,
  HEADROOM,
  type Point,
  pointsIn,
  shareAxis,
  stemLayer,
  zeroLayer,
} from "../layers/series.ts";
import type { Panel } from "../panel.ts";
import { blurOf, smoothLayer } from "../ripples.ts";
import { PAPER } from "../theme.ts";
import type { Scales } from "../types.ts";
import { axisOfWeight, MOST_WEIGHTS } from "./densities.ts";

/** Shades are thinned by this, so that arrows show on them. */
const SHADE = 0.25;
/** The bands of a mode over two variables. */
const LEVELS = [-1, -0.7, -0.4, -0.1, 0.1, 0.4, 0.7];
const LABELS = ["less", "", "", "0", "", "", "more"];
/** A mode is in view wherever it is this share of its peak. */
const LARGE = 0.05;
/** A method that cannot tell a point is drawn as one if its spread is under this share of the axis. */
const NARROW = 0.01;

/** The probability current of an equilibrium without detailed balance. */
export function currentFigure(part: EquilibriumResult): Composition {
  const panels = answersOf(part).flatMap(({ method, answer: { current, joint } }) => {
    if (!current || circulationOf(current) === 0) return [];
    const { names, spans } = planeOf(part, current.axes);
    const ranks = joint && ranked(cellsOf(joint, spans)).map((column) => scaled(column, SHADE));
    const behind = ranks ? [{ marks: heatLayer(method, ranks).marks }] : [];
    return { ...planePanel(names, spans, undefined, [...behind, arrowLayer(current)]), title: method };
  });
  return {
    id: "equilibrium-current",
    title: "The probability current",
    caption:
      "The density stays as it is, yet probability flows round in it. An arrow's length goes as the square root of the current.",
    panels,
    square: true,
  };
}

/** The names and spans of two state variables: two weights, or a weight and its momentum or state. */
function planeOf({ model }: EquilibriumResult, axes: Float64Array[]): { names: string[]; spans: Span[] } {
  const names = [...model.weights, ...Object.keys(model.definition.state ?? {}), "momentum"].slice(0, 2);
  return { names, spans: axes.map((axis) => spanOf(axis, 0)) };
}

interface FoundMode {
  method: MethodName;
  mode: Mode;
  blur: number;
}

function timesOf({ relaxation, period }: Mode): string {
  const oscillation = period < Infinity ? `, period ${formatNumber(period, 3)}` : "";
  return `${formatNumber(relaxation, 3)} steps${oscillation}`;
}

/** Where a mode of one weight is large. The slowest may move mass to a well that the equilibrium leaves nearly empty. */
function reachOf({ axes: [xs], values }: Mode): Float64Array {
  const size = largestMagnitude(values);
  return xs.filter((_, i) => Math.abs(values[i]) >= LARGE * size);
}

/** A mode has no sign or size of its own. Each gets the sign of the first, and fills what is in view. */
function modePanel(found: FoundMode[], label: string, span: Span): Panel {
  const first = found[0].mode;
  const fit = (points: Point[]): Point[] => {
    const overlap = total(points.map(([x, y]) => y * brokenLine(first.axes[0], first.values, x)));
    const size = (overlap < 0 ? -1 : 1) * (largestMagnitude(Float64Array.from(points, ([, y]) => y)) || 1);
    return points.map(([x, y]) => [x, y / size]);
  };
  const curves = found.map(({ method, mode: { axes, values }, blur }) =>
    smoothLayer(method, pointsIn(span, axes[0], values), blur, fit),
  );
  return {
    title: timesOf(first),
    x: { label, span },
    y: { label: "change in density", span: [-1.1, 1.1] },
    layers: [zeroLayer(), ...curves],
  };
}

/** The disturbances of an equilibrium that die out last. */
export function modeFigure(part: EquilibriumResult): Composition | undefined {
  // Where the relaxation time did not converge, the modes belong to the grid and not to the rule.
  const answers = answersOf(part).filter(({ answer }) => answer.relaxation && answer.modes?.length);
  if (answers.length === 0) return undefined;
  const [{ method: leading, answer: first }] = answers;
  const modes = first.modes ?? [];
  const isPlane = modes[0].axes.length === 2;
  const bands = colourBands("burd", [0.08, 0.92], LEVELS, LABELS);
  bands[LABELS.indexOf("0")].colour = PAPER;
  const panels = modes.map((mode, k): Panel => {
    if (isPlane) {
      const { names, spans } = planeOf(part, first.current?.axes ?? mode.axes);
      const layer = fieldLayer("change in density", mode, spans, bands);
      return { ...planePanel(names, spans, undefined, [layer]), title: timesOf(mode) };
    }
    const [weight] = part.model.weights;
    const found = answers.flatMap(({ method, answer }) =>
      answer.modes?.[k] ? { method, mode: answer.modes[k], blur: blurOf(answer, weight) } : [],
    );
    return modePanel(found, weight, spanOf([...weightSpan([first], weight, 0), ...reachOf(mode)]));
  });
  return {
    id: "equilibrium-modes",
    title: "The slowest modes",
    caption: `Each is a disturbance of the equilibrium that keeps its shape as it dies out. Above it is the time in which it falls by e, by ${leading}.`,
    panels,
    square: isPlane,
  };
}

export function pointFigure(part: EquilibriumResult): Composition {
  const answers = backToFront(answersOf(part)).filter(({ answer }) => answer.exists);
  const panels = part.model.weights.map((weight): Panel => {
    const middle = finite(answers.find(({ answer }) => answer.isPoint)?.answer.mean[weight]) || 0;
    const reach = Math.max(1, Math.abs(middle)) / 2;
    return {
      x: { label: weight, span: [middle - reach, middle + reach] },
      y: { label: "probability", span: [0, HEADROOM] },
      layers: answers.map(({ method, answer }) => {
        const interval = withDeviation(answer, weight);
        const [mean, low] = interval;
        return answer.isPoint || mean - low < NARROW * reach
          ? stemLayer(method, [[mean, 1]])
          : deviationLayer(method, interval, 0.5);
      }),
    };
  });
  return {
    id: "equilibrium-point",
    title: "The equilibrium is a single point",
    caption: "No exemplar moves the weights there, so the density is a delta function.",
    panels,
  };
}

/** For a singular distribution, which has no density. */
export function cumulativeFigure(part: EquilibriumResult, scales: Scales): Composition {
  const answers = backToFront(answersOf(part));
  const states = answers.map(({ answer }) => answer);
  const panels = part.model.weights.slice(0, MOST_WEIGHTS).map((weight): Panel => {
    const across = axisOfWeight(states, weight, scales.xScale);
    const { span } = across;
    const layers = answers.flatMap(({ method, answer }) => {
      const marginal = marginalOf(answer, weight);
      if (!marginal) return [];
      const { kind, x, cumulative } = marginal;
      const points = pointsIn(
        span,
        Float64Array.from([Math.min(span[0], x[0]), ...x, Math.max(span[1], x[x.length - 1])]),
        Float64Array.from([0, ...cumulative, 1]),
      );
      return curveLayer(method, points, kind === "masses" ? "step-after" : "linear");
    });
    return {
      x: across,
      y: shareAxis("share of learners below", layers, 1, scales.yScale),
      layers,
    };
  });
  return {
    id: "equilibrium-cumulative",
    title: "The distribution function at equilibrium",
    caption:
      "There is no density: it would look different at every resolution. No learner is found where the curve is level.",
    panels,
  };
}
