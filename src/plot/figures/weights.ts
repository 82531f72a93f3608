/** Where the weights are: together and one by one, at one time or at several. */
import { compose, type Composition } from "../figure.ts";
import { HOW_TO_READ_SHADES } from "../layers/heat.ts";
import { densityPanels } from "./densities.ts";
import { jointPanels } from "./joint.ts";
import { profileFigure } from "./profile.ts";
import { type Moment, momentsOf, MOST_WEIGHTS, type StateResult, whichWeights } from "./states.ts";

/** With several weights, each gets one row of panels. */
const MOST_TIMES = { oneWeight: 6, more: 4 };

function atOneTime(part: StateResult, moment: Moment, subject: string): Composition[] {
  const joint = jointPanels(part, [moment]);
  const single = densityPanels(part, [{ states: moment.states }]);
  const meaning = moment.when ? "Over all learners." : "The long-run average from the start.";
  return compose({
    id: `${part.command}-densities`,
    title: `The distribution of ${subject} at ${moment.when ?? "equilibrium"}`,
    caption: `${meaning}${joint.length > 0 ? ` ${HOW_TO_READ_SHADES}` : whichWeights(part.model.weights)}`,
    panels: [...joint, ...single],
    square: joint.length > 0,
  });
}

function distributionFigures(part: StateResult): Composition[] {
  const { weights } = part.model;
  const moments = momentsOf(part, weights.length === 1 ? MOST_TIMES.oneWeight : MOST_TIMES.more);
  const subject = weights.length <= 2 ? weights.join(" and ") : "the weights";
  if (moments.length === 1) return atOneTime(part, moments[0], subject);
  const columns = weights.length > 1 ? moments.length : undefined;
  return [
    ...compose({
      id: "evolve-joint",
      title: `The joint distribution of ${subject} over time`,
      caption: HOW_TO_READ_SHADES,
      panels: jointPanels(part, moments),
      columns,
      square: true,
    }),
    ...compose({
      id: "evolve-densities",
      title: `The distribution of ${weights.length === 1 ? subject : "each weight"} over time`,
      caption: `Over all learners, after n steps.${whichWeights(weights)}`,
      panels: densityPanels(part, moments),
      columns,
    }),
  ];
}

export function weightFigures(part: StateResult): Composition[] {
  const distributions = distributionFigures(part);
  if (distributions.length > 0 && part.model.weights.length <= MOST_WEIGHTS) return distributions;
  return [...momentsOf(part, 1).flatMap((last) => profileFigure(part, last)), ...distributions];
}
