/** Every weight's mean and standard deviation at one time: what can be shown of many weights, or without densities. */
import { spanOf } from "../../result/binning.ts";
import { type Axis, namedAxis } from "../axis.ts";
import { compose, type Composition } from "../figure.ts";
import { bandLayer, whiskerLayer, withDeviation } from "../layers/intervals.ts";
import { backToFront, curveLayer } from "../layers/series.ts";
import type { Moment, StateResult } from "./states.ts";

const MOST_NAMED = 12;
const MOST_WHISKERS = 48;
/** The part of a weight's slot over which the methods' whiskers are spread. */
const DODGE = 0.5;

export function profileFigure(
  { command, model: { weights } }: StateResult,
  { when, states }: Moment,
): Composition[] {
  const profiles = backToFront(states)
    .map(({ method, state }) => ({
      method,
      intervals: weights.map((weight) => withDeviation(state, weight)),
    }))
    .filter(({ intervals }) => intervals.some(([mean]) => Number.isFinite(mean)));
  const layers = profiles.flatMap(({ method, intervals }, k) => {
    const places = [...weights.keys()];
    const aside = DODGE * ((k + 0.5) / profiles.length - 0.5);
    if (weights.length * profiles.length <= MOST_WHISKERS)
      return whiskerLayer(
        method,
        places.map((place) => place + aside),
        intervals,
      );
    return [
      bandLayer(method, places, intervals, k),
      curveLayer(
        method,
        intervals.map(([mean], i) => [i, mean]),
      ),
    ];
  });
  const x: Axis =
    weights.length <= MOST_NAMED
      ? namedAxis(weights)
      : { label: "weight, counted from 0", span: [-1, weights.length], whole: true };
  const y = { label: "value", span: spanOf(profiles.flatMap(({ intervals }) => intervals.flat())) };
  return compose({
    id: `${command}-profile`,
    title: `${weights.length > 1 ? "Each weight" : weights[0]} at ${when ?? "equilibrium"}`,
    caption: "The mean over all learners ± one standard deviation.",
    panels: layers.length > 0 ? [{ x, y, layers }] : [],
  });
}
