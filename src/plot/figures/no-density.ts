/** Equilibria that have no density to draw: a single point, or a singular distribution. */
import type { EquilibriumResult } from "../../index.ts";
import { marginalOf, weightSpan } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { compose, type Composition } from "../figure.ts";
import { HEADROOM } from "../layers/heights.ts";
import { deviationLayer, finite, withDeviation } from "../layers/intervals.ts";
import { backToFront, curveLayer, pointsIn, stemLayer } from "../layers/series.ts";
import type { Panel } from "../panel.ts";
import { MOST_WEIGHTS } from "./states.ts";

/** Against the axis. A method that cannot tell a point is drawn as one if its spread is less. */
const NARROW = 0.01;

export function pointFigure(part: EquilibriumResult): Composition[] {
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
  return compose({
    id: "equilibrium-point",
    title: "The equilibrium is a single point",
    caption: "No exemplar moves the weights there, so the density is a delta function.",
    panels,
  });
}

export function cumulativeFigure(part: EquilibriumResult): Composition[] {
  const answers = backToFront(answersOf(part));
  const panels = part.model.weights.slice(0, MOST_WEIGHTS).map((weight): Panel => {
    const span = weightSpan(
      answers.map(({ answer }) => answer),
      weight,
    );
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
      x: { label: weight, span },
      y: { label: "share of learners below", span: [-0.02, 1.04] },
      layers,
    };
  });
  return compose({
    id: "equilibrium-cumulative",
    title: "The distribution function at equilibrium",
    caption:
      "There is no density: it would look different at every resolution. No learner is found where the curve is level.",
    panels,
  });
}
