/** A power-law tail, on the log-log axes on which it is a straight line. */
import { line } from "@observablehq/plot";
import type { EquilibriumResult, MethodName } from "../../index.ts";
import { brokenLine, evenly } from "../../numerics/arrays.ts";
import { extentOf, marginalOf, type Span } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Equilibrium, Marginal } from "../../result/types.ts";
import type { Composition } from "../figure.ts";
import { backToFront, curveLayer, type Point } from "../layers/series.ts";
import type { Layer } from "../panel.ts";
import { LOOKS } from "../theme.ts";

/** A steeper tail has fallen out of view before it has become straight. */
const MOST_INDEX = 8;
/** The least probability shown: of a grid, and in learners of a sample. */
const FLOOR = { grid: 1e-7, learners: 5 };
const POINTS = 160;
/** A curve whose slope is more than this many times the index has not reached its tail. */
const STEEPEST = 2;
/** The slope is drawn beside the part of the curve below this probability, raised by this factor. */
const SLOPE = { from: 0.02, raised: 3 };

interface Tail {
  method: MethodName;
  index: number;
  /** P(|w − centre| > x) against x. */
  points: Point[];
}

/** One side's share beyond a distance. Its points lie far apart out there, so they are joined as a power law. */
function sideOf(points: Point[]): (logDistance: number) => number {
  const known = points.filter(([distance, share]) => distance > 0 && share > 0);
  const [xs, ys] = [0, 1].map((k) => known.map((point) => Math.log(point[k])));
  return (log) => (log <= xs[xs.length - 1] ? Math.exp(brokenLine(xs, ys, log)) : 0);
}

/** Out to the part `reach` of the marginal's extent. The share `outermost` lies at each of its ends. */
function pointsOfTail(
  { x, cumulative }: Marginal,
  centre: number,
  reach: number,
  outermost: number,
): Point[] {
  const [lower, upper] = [0.3, 0.7].map((q) => brokenLine(cumulative, x, q));
  const [near, far] = [(upper - lower) / 2, reach * Math.max(centre - x[0], x[x.length - 1] - centre)];
  if (!(0 < near && near < far)) return [];
  const left = sideOf(Array.from(x, (w, i): Point => [centre - w, cumulative[i] || outermost]).toReversed());
  const right = sideOf(Array.from(x, (w, i) => [w - centre, 1 - cumulative[i] || outermost]));
  return Array.from(evenly(Math.log(near), Math.log(far), POINTS), (log) => [
    Math.exp(log),
    left(log) + right(log),
  ]);
}

function tailsOf(method: MethodName, answer: Equilibrium, weight: string, centre: number): Tail[] {
  const [marginal, index] = [marginalOf(answer, weight), answer.tailIndex?.value ?? Infinity];
  const oneLearner = 1 / (answer.effort.walkers ?? Infinity);
  const floor = FLOOR.learners * oneLearner || FLOOR.grid;
  // The ends of a grid's range bend a power law.
  const points =
    marginal &&
    pointsOfTail(marginal, centre, index < Infinity ? 0.5 : 1, oneLearner).filter(
      ([, share]) => share >= floor,
    );
  return points && points.length > 1 ? [{ method, index, points }] : [];
}

function farPartOf({ points }: Tail): Point[] {
  return points.filter(([, beyond], k) => beyond < SLOPE.from || k >= points.length - 2);
}

/** A power law may begin far beyond where the curve ends, and its slope would then belong to nothing in view. */
function isInView(tail: Tail): boolean {
  const far = farPartOf(tail);
  const [[x1, y1], [x2, y2]] = [far[0], far[far.length - 1]];
  const slope = Math.log(y1 / y2) / Math.log(x2 / x1);
  return 0 < tail.index && tail.index <= MOST_INDEX && slope < STEEPEST * tail.index;
}

function slopeLayer(tail: Tail): Layer {
  const [{ method, index }, far] = [tail, farPartOf(tail)];
  const [x, y] = far[Math.floor(far.length / 2)];
  const ends = [far[0], far[far.length - 1]].map(([at]) => [at, SLOPE.raised * y * (at / x) ** -index]);
  const { colour } = LOOKS[method];
  return {
    marks: line(ends, { stroke: colour, strokeWidth: 1.2, strokeDasharray: "1 3" }),
    key: { label: `slope −${formatNumber(index, 3)} (${method})`, colour, dash: "1 3", shape: "line" },
  };
}

/** Curves can be compared only if they share their centre. It is the median by the most trusted method. */
function centreOf(part: EquilibriumResult, weight: string): { method: MethodName; at: number } | undefined {
  const medians = answersOf(part).flatMap(({ method, answer }) => {
    const marginal = marginalOf(answer, weight);
    return marginal ? [{ method, at: brokenLine(marginal.cumulative, marginal.x, 0.5) }] : [];
  });
  return Object.keys(LOOKS)
    .flatMap((name) => medians.filter(({ method }) => method === name))
    .at(0);
}

export function tailFigure(part: EquilibriumResult): Composition | undefined {
  const [weight] = part.model.weights;
  const centre = centreOf(part, weight);
  if (!centre) return undefined;
  const tails = backToFront(answersOf(part)).flatMap(({ method, answer }) =>
    tailsOf(method, answer, weight, centre.at),
  );
  const heavy = tails.filter(isInView);
  if (heavy.length === 0) return undefined;
  const [across, up] = [0, 1].map((k) =>
    extentOf(tails.flatMap(({ points }) => points.map((point) => point[k]))),
  );
  const panel = {
    x: { label: "distance x from the median", span: across, log: true },
    y: { label: "share of learners beyond x", span: [up[0] / 1.5, 1.5] as Span, log: true },
    layers: [...tails.map(({ method, points }) => curveLayer(method, points)), ...heavy.map(slopeLayer)],
  };
  return {
    id: "equilibrium-tail",
    title: `The tail of ${weight}`,
    caption: `A power law is a straight line here, whose slope is minus the tail index. The variance is finite only if that exceeds 2.${tails.length > 1 ? ` Every curve is measured from the median by ${centre.method}.` : ""}`,
    panels: [panel],
  };
}
