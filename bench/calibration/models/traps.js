// Wells that few learners find, or that none leaves in a run, and that decide the answer all the same.
import { short } from "../random.js";
import { passageWithin } from "../references/arrivals.js";
import { evenly, least, panelsOver, range, sum } from "../references/calculus.js";
import { meanTimeOf, processOf } from "../references/chain.js";
import { diffusionExit } from "../references/diffusion.js";
import { laplace, normal } from "../references/laws.js";
import { chainOf, distributionAfter } from "../references/nystrom.js";
import { stateOf } from "../references/state.js";
import { knownTrial, targetsOn } from "./questions.js";
import { additive, modelOf, smoothRule, targetsFor } from "./wells.js";

/** The share of a mean time that is granted for taking two routes as independent and each as memoryless. */
const ROUTES_UNSURE = 0.02;

export const QUARTIC = { text: (w) => `${w} - ${w}^3`, at: (w) => w - w ** 3 };

/** An odd drift, with a summit at 0 and wells near ±1. */
function twoWells(random) {
  const gain = random.between(2, 3.5);
  return random.pick([
    QUARTIC,
    { text: (w) => `tanh(${gain} * ${w}) - ${w}`, at: (w) => Math.tanh(gain * w) - w },
    { text: (w) => `2 * ${w} / (1 + ${w}^2) - ${w}`, at: (w) => (2 * w) / (1 + w * w) - w },
  ]);
}

/** How far the potential falls from the summit to w. */
const fallTo = (drift, w) => sum(panelsOver(evenly(0, w, 4)), ({ at, weight }) => weight * drift.at(at));

/** The noise under which a diffusion leaves either well in a time of about e^height. */
const noiseFor = (drift, law, rate, height) =>
  short(Math.sqrt((2 * fallTo(drift, 1)) / (rate * height * law.variance)));

/** A rule that passes from `start` to beyond `edge`, with panels that are narrow enough for the rarest path. */
export function crossing(random, { drift, law = normal, rate, noise, start, edge }) {
  const rule = additive(random, { law, drift, rate, noise });
  const span = [-1.2 - 7 * noise * Math.sqrt(rate * law.variance), edge];
  return { ...rule, start, span, width: () => 3.5 * rate * noise, targets: [[edge, Infinity]] };
}

const passageModel = (rule) => ({ ...modelOf(rule), target: targetsOn("w", rule.targets) });

/** The start is on the target's side of the summit. About e^−depth of the learners fall back, for far longer than e^depth. */
function fallingRule(random, depths) {
  const [drift, law, rate] = [
    twoWells(random),
    random.pick([normal, normal, laplace]),
    random.scale(0.04, 0.12),
  ];
  const depth = random.between(...depths);
  const height = depth + random.between(10, 25);
  const start = short(least((w) => fallTo(drift, w) / fallTo(drift, 1) > depth / height, 0, 1));
  const edge = short(start + (0.95 - start) * random.between(0.5, 0.9));
  return crossing(random, { drift, law, rate, noise: noiseFor(drift, law, rate, height), start, edge });
}

export function rareFall(random, method) {
  const rule = fallingRule(random, [5, 16]);
  const at = Math.ceil(random.between(0.5, 1.5) / rule.rate);
  const truth = (refinement) => {
    if (method === "sde")
      return { mean: diffusionExit(rule, method, [-Infinity, rule.span[1]], refinement).mean };
    const { rows } = chainOf(rule, refinement);
    const within = { [at]: passageWithin(processOf(rows), at).arrives };
    return { mean: meanTimeOf(rows), arrives: 1, within, warns: { "never-arrives": false, diverges: false } };
  };
  return { question: "passage", model: passageModel(rule), options: { at: [at] }, truth };
}

/** A simulation of at most `steps`. It may not know the mean, but it knows the mean up to its last step. */
function restricted(rule, steps) {
  return {
    question: "passage",
    model: passageModel(rule),
    options: { steps },
    truth: (refinement) => ({ mean: meanTimeOf(chainOf(rule, refinement).rows) }),
    truthGiven: (effort) => (refinement) =>
      passageWithin(processOf(chainOf(rule, refinement).rows), effort.steps),
    mayNotTell: ["mean"],
  };
}

export const unmetTrap = (random) => restricted(fallingRule(random, [8, 16]), random.whole(200, 600));

/** An ordinary passage, stopped when few, most or all have arrived. */
export function cutShort(random) {
  const rule = smoothRule(random);
  return restricted({ ...rule, targets: targetsFor(random, rule) }, Math.round(random.scale(10, 1000)));
}

/** A narrow dip at 0 in the side of a wide bowl. The potential is in units of the temperature. */
function dipInBowl(random, rate) {
  const depth = random.between(30, 55);
  const dip = short(Math.sqrt((rate * depth) / random.between(0.2, 0.4)));
  const bowl = short(dip * random.between(1.6, 2.4));
  const centre = short(bowl * Math.sqrt(2 * (depth + random.between(-3, 8))));
  const drift = {
    text: (w) => `(${centre} - ${w}) / ${bowl}^2 - ${depth} * ${w} / ${dip}^2 * exp(-(${w} / ${dip})^2 / 2)`,
    at: (w) => (centre - w) / bowl ** 2 - ((depth * w) / dip ** 2) * Math.exp(-((w / dip) ** 2) / 2),
  };
  return { drift, ridge: short(2.5 * dip), span: [-3 * dip, centre + 8 * bowl] };
}

/** Two parabolas that meet in a ridge. */
function twoBowls(random) {
  const [ridge, bowl] = [random.between(6, 10), random.between(1, 4)];
  const centre = short(ridge + bowl * Math.sqrt(ridge ** 2 + random.between(-8, 12)));
  const drift = {
    text: (w) => `if(${w} < ${ridge}, -${w}, (${centre} - ${w}) / ${bowl}^2)`,
    at: (w) => (w < ridge ? -w : (centre - w) / bowl ** 2),
    jumps: [ridge],
  };
  return { drift, ridge, span: [-9, centre + 8 * bowl] };
}

/** The learners start in one well, and much or nearly all of the equilibrium lies in another. */
export function farWell(random) {
  const rate = random.scale(0.1, 0.3);
  const { drift, ridge, span } = random.pick([dipInBowl, twoBowls])(random, rate);
  const noise = short(Math.sqrt(2 / rate));
  const rule = {
    ...additive(random, { law: normal, drift, rate, noise }),
    span,
    width: () => 3.5 * rate * noise,
  };
  const beyond = `w > ${ridge}`;
  const truth = (refinement) => {
    const { mean, variance, above } = distributionAfter(rule, chainOf(rule, refinement), Infinity);
    return { ...stateOf({ w: { mean, variance } }, { [beyond]: above(ridge) }), exists: true };
  };
  return { question: "equilibrium", model: modelOf(rule), options: { expect: [beyond] }, truth };
}

/**
 * The other well lies hundreds of widths away or more, in a wide bowl or at the foot of a long slope. It is deeper by over
 * 60 temperatures, so it holds the whole equilibrium, which is that of a linear rule.
 */
export function remoteWell(random) {
  const [rate, ridge, centre] = [random.scale(0.05, 0.3), random.between(7, 11), random.scale(300, 3e4)];
  const [noise, bowl] = [short(Math.sqrt(2 / rate)), short(centre / random.between(17, 40))];
  const { pull, stiffness } = random.pick([
    { pull: `(${centre} - w) / ${bowl}^2`, stiffness: 1 / bowl ** 2 },
    { pull: `min(${centre} - w, 9)`, stiffness: 1 },
  ]);
  const far = `sigmoid(2 * (w - ${ridge}))`;
  const drift = random.pick([`if(w < ${ridge}, -w, ${pull})`, `${far} * (${pull}) - (1 - ${far}) * w`]);
  const model = {
    weights: { w: 0 },
    data: { x: normal.text },
    update: { w: `${drift} + ${noise} * x` },
    rate,
  };
  const variance = (rate * noise ** 2) / (stiffness * (2 - rate * stiffness));
  return knownTrial("equilibrium", model, { exists: true, mean: { w: centre }, variance: { w: variance } });
}

/** Each weight has two wells that mirror each other, so in the end it is in either as often. */
export function mirroredWells(random) {
  const [drift, rate, size] = [twoWells(random), random.scale(0.03, 0.2), random.whole(1, 5)];
  const model = {
    weights: { w: { start: range(size, () => random.pick([-1, 1]) * random.between(0.7, 1.2)) } },
    data: { x: `normal(zeros(${size}), ${noiseFor(drift, normal, rate, random.scale(8, 40))})` },
    update: { w: `${drift.text("w")} + x` },
    rate,
  };
  const truth = { exists: true, mean: { "w[0]": 0 }, expect: { "w[0] > 0": 0.5 } };
  return knownTrial("equilibrium", model, truth, { expect: ["w[0] > 0"] });
}

/** The data sees only the sum of the weights. Their differences feel no noise, and decay very slowly to 0. */
export function slowValley(random) {
  const size = random.whole(2, 5);
  const fit = random.pick(["(sum(w) - t)^2 / 2", "softplus(-t * sum(w))"]);
  const model = {
    weights: { w: { start: range(size, (i) => [1, -1][i] ?? random.between(-1, 1)) } },
    data: { t: "choice([-1, 1])" },
    loss: `${fit} + ${random.scale(1e-9, 1e-5)} * dot(w, w) / 2`,
    rate: random.scale(0.03, 0.2),
  };
  return knownTrial("equilibrium", model, { exists: true, mean: { "w[0]": 0, "w[1]": 0 } });
}

/** The mean time until the first of several independent crossings. All are rare, so their rates add. */
export function byEither(rules, refinement) {
  const value = 1 / sum(rules, (rule) => 1 / meanTimeOf(chainOf(rule, refinement).rows));
  return { value, unsure: ROUTES_UNSURE * value };
}

/**
 * The weight a can climb to the target by itself. Or b climbs its own barrier, which is mostly the lower, and then
 * carries a across within a few steps.
 */
export function twoRoutes(random) {
  const [rate, easy] = [random.scale(0.08, 0.2), random.between(11, 18)];
  const [a, b] = [easy + random.pick([-2, random.between(3, 12), random.between(3, 12)]), easy].map(
    (height) => {
      const drift = twoWells(random);
      return crossing(random, {
        drift,
        rate,
        noise: noiseFor(drift, normal, rate, height),
        start: -1,
        edge: 0.8,
      });
    },
  );
  const own = a.update("a", "x");
  const carried = random.pick([
    `${own} + 2 * (b > 0.5)`,
    `${own} + 2 * sigmoid(30 * (b - 0.6))`,
    `if(b > 0.8, (1 - a) / ${rate}, ${own})`,
  ]);
  const model = {
    weights: { a: -1, b: -1 },
    data: { x: normal.text, y: normal.text },
    update: { a: carried, b: b.update("b", "y") },
    rate,
    target: "a > 0.8",
  };
  return {
    question: "passage",
    model,
    options: {},
    truth: (refinement) => ({ mean: byEither([a, b], refinement) }),
  };
}
