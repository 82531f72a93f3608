/** Where the weights are: together and one by one, at one time or at several. */
import type { EquilibriumResult, EvolveResult, PassageResult } from "../../index.ts";
import { answersOf, spreadOver } from "../../result/parts.ts";
import { formatCount } from "../../result/text/format.ts";
import { type Axis, axisOver, namedAxis } from "../axis.ts";
import type { Composition } from "../figure.ts";
import { HOW_TO_READ_SHADES } from "../layers/heat.ts";
import { bandLayer, whiskerLayer, withDeviation } from "../layers/intervals.ts";
import { backToFront, curveLayer, pointsOf } from "../layers/series.ts";
import type { Scales } from "../types.ts";
import { densityPanels, jointPanels, type Moment, MOST_WEIGHTS, whichWeights } from "./densities.ts";

/** With several weights, each gets one row of panels. */
const MOST_TIMES = { oneWeight: 6, more: 4 };
const MOST_NAMED = 12;
const MOST_WHISKERS = 48;
/** The part of a weight's slot over which the methods' whiskers are spread. */
const DODGE = 0.5;

/** `evolve` and `equilibrium` both say where the weights are, at several times or at one. */
export type StateResult = EvolveResult | EquilibriumResult;

/** At most `count` times. The start, which is mostly a single point, is the first to be left out. */
export function momentsOf(part: StateResult, count: number): Moment[] {
  if (part.command === "equilibrium") {
    return [{ states: answersOf(part).map(({ method, answer }) => ({ method, state: answer })) }];
  }
  const answers = answersOf(part);
  const steps = answers.at(0)?.answer.snapshots.map(({ step }) => step) ?? [];
  return spreadOver(steps.length > count ? steps.filter((step) => step > 0) : steps, count).map((step) => ({
    when: `n = ${formatCount(step)}`,
    states: answers.flatMap(({ method, answer }) =>
      answer.snapshots.filter((state) => state.step === step).map((state) => ({ method, state })),
    ),
  }));
}

function atOneTime(part: StateResult, moment: Moment, subject: string, scales: Scales): Composition {
  const joint = jointPanels(part, [moment]);
  const single = densityPanels(part, [{ states: moment.states }], scales);
  const meaning = moment.when ? "Over all learners." : "The long-run average from the start.";
  return {
    id: `${part.command}-densities`,
    title: `The distribution of ${subject} at ${moment.when ?? "equilibrium"}`,
    caption: `${meaning}${joint.length > 0 ? ` ${HOW_TO_READ_SHADES}` : whichWeights(part.model.weights)}`,
    panels: [...joint, ...single],
    square: joint.length > 0,
  };
}

function distributionFigures(part: StateResult, scales: Scales): Composition[] {
  const { weights } = part.model;
  const moments = momentsOf(part, weights.length === 1 ? MOST_TIMES.oneWeight : MOST_TIMES.more);
  const subject = weights.length <= 2 ? weights.join(" and ") : "the weights";
  if (moments.length === 1) return [atOneTime(part, moments[0], subject, scales)];
  const columns = weights.length > 1 ? moments.length : undefined;
  return [
    {
      id: "evolve-joint",
      title: `The joint distribution of ${subject} over time`,
      caption: HOW_TO_READ_SHADES,
      panels: jointPanels(part, moments),
      columns,
      square: true,
    },
    {
      id: "evolve-densities",
      title: `The distribution of ${weights.length === 1 ? subject : "each weight"} over time`,
      caption: `Over all learners, after n steps.${whichWeights(weights)}`,
      panels: densityPanels(part, moments, scales),
      columns,
    },
  ];
}

export function weightFigures(part: StateResult, scales: Scales): Composition[] {
  const distributions = distributionFigures(part, scales).filter(({ panels }) => panels.length > 0);
  if (distributions.length > 0 && part.model.weights.length <= MOST_WEIGHTS) return distributions;
  return [...momentsOf(part, 1).map((last) => profileFigure(part, last, scales)), ...distributions];
}

/** Every weight's mean and standard deviation at one time: what can be shown of many weights, or without densities. */
function profileFigure(
  { command, model: { weights } }: StateResult,
  { when, states }: Moment,
  { yScale }: Scales,
): Composition {
  const profiles = backToFront(states)
    .map(({ method, state }) => ({
      method,
      intervals: weights.map((weight) => withDeviation(state, weight)),
    }))
    .filter(({ intervals }) => intervals.some(([mean]) => Number.isFinite(mean)));
  const layers = profiles.flatMap(({ method, intervals }, k) => {
    const places = [...weights.keys()];
    if (weights.length * profiles.length <= MOST_WHISKERS) {
      const dodged = places.map((place) => place + DODGE * ((k + 0.5) / profiles.length - 0.5));
      return whiskerLayer(method, dodged, intervals);
    }
    const means = intervals.map(([mean]) => mean);
    return [bandLayer(method, places, intervals, k), curveLayer(method, pointsOf(places, means))];
  });
  const x: Axis =
    weights.length <= MOST_NAMED
      ? namedAxis(weights)
      : { label: "weight, counted from 0", span: [-0.7, weights.length - 0.3], whole: true };
  const y = axisOver(
    "value",
    profiles.flatMap(({ intervals }) => intervals.flat()),
    yScale,
  );
  return {
    id: `${command}-profile`,
    title: `${weights.length > 1 ? "Each weight" : weights[0]} at ${when ?? "equilibrium"}`,
    caption: "The mean over all learners ± one standard deviation.",
    panels: layers.length > 0 ? [{ x, y, layers }] : [],
  };
}

/** Where the learners wait that have not yet arrived. */
export function survivorFigure(part: PassageResult, scales: Scales): Composition {
  const unknown = Object.fromEntries(part.model.weights.map((weight) => [weight, null]));
  const blank = { mean: unknown, variance: unknown, quantiles: {}, expect: {}, diverged: 0 };
  const states = answersOf(part).flatMap(({ method, answer: { survivors } }) =>
    survivors ? [{ method, state: { ...blank, ...survivors } }] : [],
  );
  const joint = jointPanels(part, [{ states }]);
  const times = states.map(({ method, state }) => `n = ${formatCount(state.step)} (${method})`);
  return {
    id: "passage-survivors",
    title: "Those that have not yet arrived",
    caption: `Their distribution at ${times.join(", ")}.${joint.length > 0 ? ` ${HOW_TO_READ_SHADES}` : ""}`,
    panels: joint.length > 0 ? joint : densityPanels(part, [{ states }], scales),
    square: joint.length > 0,
  };
}
