// The diffusion approximations, each against the answers of its own equation.
import { short } from "../random.js";
import { least, normalTail } from "../references/calculus.js";
import { diffusionEquilibrium, diffusionExit } from "../references/diffusion.js";
import { LIGHT_LAWS, normal } from "../references/laws.js";
import { byLevel, probesOf, stateOf } from "../references/state.js";
import { filter } from "./filters.js";
import { bystander, pairStates, smoothPair, turned } from "./planes.js";
import { stateTrial, targetsOn } from "./questions.js";
import { clipped, deepWell, jumping, modelOf, smoothRule } from "./wells.js";

const anyRule = (random) => random.pick([smoothRule, smoothRule, jumping, clipped])(random);

function settled(random, method) {
  const rule = anyRule(random);
  const probes = probesOf("w", random.between(-1, 2.5), random.between(1, 4));
  const statesAt = (_, refinement) => {
    const w = diffusionEquilibrium(rule, method, refinement);
    return [stateOf({ w }, probes.means(w))];
  };
  return stateTrial("equilibrium", { model: modelOf(rule), expect: probes.formulas, statesAt });
}

/** Of `rule`, whose weight is `name` in `model`. */
function exit(random, method, rule, { model, name, mayFall }) {
  const high = random.between(0.1, 0.9);
  const low = mayFall && random.chance(0.5) ? short(rule.start - random.between(0.2, 0.8)) : -Infinity;
  const targets = [[high, Infinity], ...(low > -Infinity ? [[-Infinity, low]] : [])];
  const truth = (refinement) => {
    const { mean, upwards } = diffusionExit(rule, method, [low, high], refinement);
    return { mean, targets: low > -Infinity ? { first: upwards } : {} };
  };
  return { question: "passage", model: { ...model, target: targetsOn(name, targets) }, options: {}, truth };
}

function lineExit(random, method) {
  const isRare = random.chance(0.4);
  const rule = isRare ? deepWell(random, normal, random.scale(8, 120)) : anyRule(random);
  return exit(random, method, rule, { model: modelOf(rule), name: "w", mayFall: !isRare && !rule.walls });
}

/** Under a constant drift the time has the inverse Gaussian distribution. */
function steadyDrift(random, method) {
  const [law, rate] = [random.pick(LIGHT_LAWS), random.scale(0.01, 0.2)];
  const [push, edge] = [random.between(0.2, 1), random.between(0.3, 2)];
  const [drift, variance] = [rate * push, rate ** 2 * (law.variance + (method === "sde" ? 0 : push ** 2))];
  const tail = (distance, t) => normalTail(distance / Math.sqrt(variance * t));
  const within = (t) =>
    tail(edge - drift * t, t) + Math.exp((2 * drift * edge) / variance) * tail(edge + drift * t, t);
  const mean = edge / drift;
  const at = [0.5, 1.5].map((share) => Math.ceil(share * mean));
  const update = { w: `${push} + x - ${law.mean}` };
  const model = { weights: { w: 0 }, data: { x: law.text }, update, rate, target: `w > ${edge}` };
  const truth = () => ({
    mean,
    quantiles: byLevel((q) => Math.ceil(least((t) => within(t) >= q, 0, 10 * mean))),
    within: Object.fromEntries(at.map((n) => [n, within(n)])),
  });
  return { question: "passage", model, options: { at }, truth };
}

export const lineDiffusion = (random, method) =>
  random.pick([settled, settled, lineExit, lineExit, steadyDrift, () => filter(random, 1, method)])(
    random,
    method,
  );

/** The drift and the diffusion of u do not depend on v, so u is a diffusion by itself. */
function planeExit(random, method) {
  const isRare = random.chance(0.3);
  const deep = deepWell(random, normal, random.scale(5, 12));
  const rules = isRare ? [deep, bystander(random, deep.rate)] : smoothPair(random);
  return exit(random, method, rules[0], {
    model: turned(random, ...rules).model,
    name: "u",
    mayFall: !isRare,
  });
}

/** The raw moment ties u to v, so only under the SDE are they independent. */
const planeSettled = (random, method) =>
  method === "sde"
    ? pairStates(random, "equilibrium", (rule, _, refinement) => [
        diffusionEquilibrium(rule, method, refinement),
      ])
    : filter(random, 2, method);

export const planeDiffusion = (random, method) =>
  random.pick([planeExit, planeSettled, () => filter(random, 2, method)])(random, method);
