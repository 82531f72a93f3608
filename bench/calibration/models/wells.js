// Nonlinear rules for one weight with continuous data, smooth or not, answered by Nyström's method.
import { short } from "../random.js";
import { processOf } from "../references/chain.js";
import { LIGHT_LAWS, normal, student } from "../references/laws.js";
import { chainOf, distributionAfter } from "../references/nystrom.js";
import { probesOf, stateOf } from "../references/state.js";
import { passageTrial, stateTrial, stepsFor, targetsOn } from "./questions.js";

/** A drift with its wells near ±1, or one well near 0. `text` takes the weight's name. */
export function smoothDrift(random) {
  const [tilt, gain] = [random.between(-0.1, 0.1), random.between(1.5, 3)];
  return random.pick([
    { text: (w) => `${tilt} + tanh(${gain} * ${w}) - ${w}`, at: (w) => tilt + Math.tanh(gain * w) - w },
    {
      text: (w) => `${tilt} + 0.8 * sin(${gain} * ${w}) - ${w}`,
      at: (w) => tilt + 0.8 * Math.sin(gain * w) - w,
    },
    {
      text: (w) => `${tilt} - 0.3 * ${w} - tanh(${gain} * ${w})`,
      at: (w) => tilt - 0.3 * w - Math.tanh(gain * w),
    },
  ]);
}

/** H = drift + noise · x, with x centred. The noise may depend on the weight. */
export function additive(random, { law, drift, rate, noise, growth = 0 }) {
  const size = (w) => noise * (1 + growth * Math.tanh(w));
  const amount = (w) => (growth ? `${noise} * (1 + ${growth} * tanh(${w}))` : noise);
  const step = rate * noise * (1 - Math.abs(growth));
  const bulk = 1.5 + 4 * noise * Math.sqrt(rate);
  const far = law.tailIndex
    ? 1e3 + 10 ** (9 / law.tailIndex)
    : bulk + 12 * noise * Math.sqrt(rate) + 50 * rate * noise;
  return {
    law,
    rate,
    start: random.between(-1.3, -0.6),
    span: [-far, far],
    jumps: drift.jumps,
    width: (w) => 4.5 * step + Math.max(Math.abs(w) - bulk, 0),
    update: (w, x) => `${drift.text(w)} + ${amount(w)} * (${x} - ${law.mean})`,
    branches: (w) => [{ centre: w + rate * (drift.at(w) - size(w) * law.mean), scale: rate * size(w) }],
  };
}

export function smoothRule(random, law = random.pick(LIGHT_LAWS), rate = random.scale(0.08, 0.6)) {
  const noise = short(random.between(0.4, 0.8) / Math.sqrt(rate * Math.min(law.variance, 3)));
  const growth = random.pick([0, random.between(-0.4, 0.4)]);
  return additive(random, { law, drift: smoothDrift(random), rate, noise, growth });
}

/** The drift jumps at one place, as under a penalty on |w|. */
export function jumping(random) {
  const [law, rate] = [random.pick(LIGHT_LAWS), random.scale(0.08, 0.5)];
  const [place, size] = [random.between(-0.4, 0.4), random.between(-0.6, 1)];
  const drift = {
    text: (w) => `-${w} - ${size} * sign(${w} - ${place})`,
    at: (w) => -w - size * Math.sign(w - place),
    jumps: [place],
  };
  return additive(random, { law, drift, rate, noise: short(random.between(0.5, 0.9) / Math.sqrt(rate)) });
}

/** H jumps where the exemplar passes the weight. */
function switching(random) {
  const [rule, kick] = [smoothRule(random), random.between(0.3, 1.5)];
  const branches = (w) => {
    const [{ centre, scale }] = rule.branches(w);
    return [
      { centre: centre - rule.rate * kick, scale, to: w },
      { centre: centre + rule.rate * kick, scale, from: w },
    ];
  };
  const update = (w, x) => `${rule.update(w, x)} + ${kick} * sign(${x} - ${w})`;
  // The jumps of its density move with the weight, so no panel can end on them, and panels must be narrow.
  return { ...rule, jumps: rule.law.kinks, branches, update, width: (w) => rule.width(w) / 3 };
}

export function clipped(random) {
  return {
    ...smoothRule(random),
    span: [random.between(-1.8, -1.31), random.between(1.25, 1.6)],
    walls: true,
  };
}

const roughRule = (random) => random.pick([jumping, switching, clipped])(random);

export function modelOf({ law, rate, start, update, walls, span }) {
  const w = walls ? { start, range: span, clip: true } : start;
  return { weights: { w }, data: { x: law.text }, update: { w: update("w", "x") }, rate };
}

export function states(random, rule) {
  const probes = probesOf("w", random.between(-1, 2.5), random.between(1, 4));
  const statesAt = (steps, refinement) => {
    const chain = chainOf(rule, refinement);
    const laws = steps.map((n) => distributionAfter(rule, chain, n));
    return laws.map((w) => stateOf({ w }, probes.means(w)));
  };
  const parts = {
    model: modelOf(rule),
    at: stepsFor(random, 3 / rule.rate),
    expect: probes.formulas,
    statesAt,
  };
  return stateTrial(random.pick(["evolve", "equilibrium"]), parts);
}

/** A half-line, a window that a step can jump, or one target on each side of the start. */
export function targetsFor(random, { start, walls }) {
  const edge = random.between(0.2, 0.9);
  const beyond = [edge, Infinity];
  const behind = [-Infinity, short(start - random.between(0.2, 0.8))];
  const window = [edge, short(edge + random.scale(0.03, 0.3))];
  return random.pick([
    [beyond],
    [window],
    ...(walls
      ? []
      : [
          [behind, beyond],
          [window, behind],
        ]),
  ]);
}

function passage(random, rule, targets = targetsFor(random, rule)) {
  const model = { ...modelOf(rule), target: targetsOn("w", targets) };
  return passageTrial(random, model, (refinement) =>
    processOf(chainOf({ ...rule, targets }, refinement).rows),
  );
}

export const smoothStates = (random) => states(random, smoothRule(random));
export const roughStates = (random) => states(random, roughRule(random));
export const smoothPassage = (random) => passage(random, smoothRule(random));
export const roughPassage = (random) => passage(random, roughRule(random));
export const heavyPassage = (random) => passage(random, smoothRule(random, student(random.pick([1, 3, 5]))));

/** A quartic double well whose barrier gives a mean time of about e^height under normal noise. */
export function deepWell(random, law, height) {
  const [rate, tilt] = [random.scale(0.05, 0.2), random.between(-0.05, 0.05)];
  const drift = { text: (w) => `${tilt} + ${w} - ${w}^3`, at: (w) => tilt + w - w ** 3 };
  const noise = short(Math.sqrt(0.5 / (rate * height * law.variance)));
  const reach = 1.3 + 9 * noise * Math.sqrt(rate * law.variance);
  return {
    ...additive(random, { law, drift, rate, noise }),
    span: [-Math.min(reach, 2.8), 1],
    width: () => 2.4 * rate * noise,
  };
}

export function rareEscape(random, heights = [10, 120]) {
  const law = random.pick([normal, normal, ...LIGHT_LAWS]);
  // Bounded noise cannot climb a higher barrier.
  const height = Math.min(random.scale(...heights), law.reach[1] < 3 ? 12 : Infinity);
  return passage(random, deepWell(random, law, height), [[random.between(-0.2, 0.8), Infinity]]);
}

/** The start is near a summit, and those that fall down its far side run off for good. */
export function runaway(random) {
  const [law, rate, push] = [random.pick(LIGHT_LAWS), random.scale(0.05, 0.3), random.between(0.3, 1)];
  const drift = { text: (w) => `${push} * tanh(${w} + 1)`, at: (w) => push * Math.tanh(w + 1) };
  const noise = short(random.between(0.3, 0.6) / Math.sqrt(rate * law.variance));
  const rule = { ...additive(random, { law, drift, rate, noise }), span: [-25, 1] };
  const targets = [[random.between(-0.3, 0.8), Infinity]];
  const model = { ...modelOf(rule), target: targetsOn("w", targets) };
  const withLoss = { ...rule, targets: [...targets, [-Infinity, -25]] };
  return passageTrial(random, model, (refinement) => processOf(chainOf(withLoss, refinement).rows));
}
