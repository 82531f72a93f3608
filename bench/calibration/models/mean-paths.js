// The methods that follow the mean step, each against its own equation: `descent` is m ← f(m), and `gaussian` adds
// C ← f′(m)² C + the variance of a step from m.
import { short } from "../random.js";
import { normalTail } from "../references/calculus.js";
import { probesOf, stateOf } from "../references/state.js";
import { turned } from "./planes.js";
import { knownTrial, stateTrial, stepsFor } from "./questions.js";
import { modelOf, smoothRule } from "./wells.js";

/** Long enough for any of the paths to come to rest. */
const FOR_EVER = 20_000;

/** The normal law after so many steps, for a rule of nystrom.js with a single branch. */
export function linearNoiseAfter({ law, start, branches }, steps, refinement) {
  const next = (w) => branches(w)[0].centre + branches(w)[0].scale * law.mean;
  const h = 1e-5 / refinement;
  let [mean, variance] = [start, 0];
  for (let n = 0; n < Math.min(steps, FOR_EVER); n++) {
    const slope = (next(mean + h) - next(mean - h)) / (2 * h);
    [mean, variance] = [next(mean), slope ** 2 * variance + branches(mean)[0].scale ** 2 * law.variance];
  }
  const spread = Math.sqrt(variance);
  return {
    mean,
    variance,
    span: [mean - 4 * spread, mean + 4 * spread],
    below: (x) => normalTail((mean - x) / spread),
    above: (x) => normalTail((x - mean) / spread),
    cosine: (k) => Math.cos(k * mean) * Math.exp((-k * k * variance) / 2),
  };
}

/** One smooth rule, or two turned by an angle. `name` is the first one's weight. */
function smoothRules(random) {
  const first = smoothRule(random, undefined, random.scale(0.03, 0.4));
  if (random.chance(0.6))
    return { rules: [first], name: "w", model: modelOf(first), weightsOf: ([w]) => ({ w }) };
  const rules = [first, smoothRule(random, undefined, first.rate)];
  return { rules, name: "u", ...turned(random, ...rules) };
}

export function linearNoise(random) {
  const { rules, name, model, weightsOf } = smoothRules(random);
  const probes = probesOf(name, random.between(-1, 0.5), random.between(1, 3));
  const statesAt = (steps, refinement) =>
    steps.map((n) => {
      const laws = rules.map((rule) => linearNoiseAfter(rule, n, refinement));
      return stateOf(weightsOf(laws), probes.means(laws[0]));
    });
  const parts = { model, at: stepsFor(random, 3 / model.rate), expect: probes.formulas, statesAt };
  return stateTrial(random.pick(["evolve", "equilibrium"]), parts);
}

function descentStates(random) {
  const { rules, model, weightsOf } = smoothRules(random);
  const statesAt = (steps) =>
    steps.map((n) =>
      stateOf(weightsOf(rules.map((rule) => ({ mean: linearNoiseAfter(rule, n, 1).mean, variance: 0 })))),
    );
  const parts = { model, at: stepsFor(random, 3 / model.rate), statesAt };
  return stateTrial("evolve", parts);
}

/** On a parabola each step multiplies the cost by (1 − rate)², however small it has become. */
function descentToCost(random) {
  const [rate, start, goal] = [
    random.scale(0.01, 0.5),
    random.between(0.5, 3),
    short(10 ** -random.between(3, 60)),
  ];
  const model = { weights: { w: start }, loss: "w^2 / 2", rate, target: `cost < ${goal}` };
  const mean = Math.ceil(Math.log((2 * goal) / start ** 2) / (2 * Math.log(1 - rate)));
  return {
    ...knownTrial("passage", model, { mean, arrives: 1, warns: { "never-arrives": false } }),
    farthest: 0,
  };
}

export const descentTrial = (random) => random.pick([descentStates, descentStates, descentToCost])(random);
