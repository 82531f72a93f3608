// One weight with data of a few values, off any lattice: the distributions are atoms or Cantor measures.
import { short } from "../random.js";
import { atomProcess, atomsAfter } from "../references/atoms.js";
import { probesOf, stateOf } from "../references/state.js";
import { fewValues, passageTrial, stateTrial, stepsFor, targetsOn } from "./questions.js";
import { targetsFor } from "./wells.js";

/** The pull towards 0 is at least half of w, so the rule forgets its start. */
function finiteRule(random) {
  const [law, rate] = [fewValues(random), random.scale(0.08, 0.6)];
  const [bend, noise] = [random.between(-0.5, 0.5), short(random.between(1.3, 1.6) / rate ** 0.3)];
  const start = random.between(-1.2, -0.3);
  const model = {
    weights: { w: start },
    data: { x: law.text },
    update: { w: `${noise} * (x - ${short(law.mean)}) - w + ${bend} * sin(w)` },
    rate,
  };
  const centre = short(law.mean);
  const move = (w) => w + rate * (bend * Math.sin(w) - w - noise * centre);
  return { model, law, rate, start, move, noise: rate * noise };
}

export function finiteStates(random) {
  const rule = finiteRule(random);
  const probes = probesOf("w", random.between(-0.5, 1), random.between(1, 4));
  const statesAt = (steps, refinement) =>
    steps.map((n) => {
      const w = atomsAfter(rule, n < Infinity ? n : Math.ceil((30 * refinement) / rule.rate), refinement);
      return stateOf({ w }, probes.means(w));
    });
  const at = stepsFor(random, 3 / rule.rate).map((n) => Math.min(n, Math.ceil(20 / rule.rate)));
  const parts = { model: rule.model, at, expect: probes.formulas, statesAt };
  return stateTrial(random.pick(["evolve", "equilibrium"]), parts);
}

export function finitePassage(random) {
  const rule = finiteRule(random);
  const highest = rule.law.values.at(-1);
  // Each target is within reach: the largest exemplar still moves the weight up there.
  const isReached = ([low]) => low === -Infinity || rule.move(low + 0.1) + rule.noise * highest > low + 0.1;
  const targets = targetsFor(random, rule);
  if (!targets.every(isReached)) return finitePassage(random);
  const model = { ...rule.model, target: targetsOn("w", targets) };
  return passageTrial(random, model, (refinement) => atomProcess({ ...rule, targets }, refinement), 1e-4);
}
