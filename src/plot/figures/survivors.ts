/** Where the learners wait that have not yet arrived. */
import type { PassageResult } from "../../index.ts";
import { answersOf } from "../../result/parts.ts";
import { formatCount } from "../../result/text/format.ts";
import { compose, type Composition } from "../figure.ts";
import { HOW_TO_READ_SHADES } from "../layers/heat.ts";
import { densityPanels } from "./densities.ts";
import { jointPanels } from "./joint.ts";

export function survivorFigure(part: PassageResult): Composition[] {
  const unknown = Object.fromEntries(part.model.weights.map((weight) => [weight, null]));
  const blank = { mean: unknown, variance: unknown, quantiles: {}, expect: {}, diverged: 0 };
  const states = answersOf(part).flatMap(({ method, answer: { survivors } }) =>
    survivors ? [{ method, state: { ...blank, ...survivors } }] : [],
  );
  const joint = jointPanels(part, [{ states }]);
  const times = states.map(({ method, state }) => `n = ${formatCount(state.step)} (${method})`);
  return compose({
    id: "passage-survivors",
    title: "Those that have not yet arrived",
    caption: `Their distribution at ${times.join(", ")}.${joint.length > 0 ? ` ${HOW_TO_READ_SHADES}` : ""}`,
    panels: joint.length > 0 ? joint : densityPanels(part, [{ states }]),
    square: joint.length > 0,
  });
}
