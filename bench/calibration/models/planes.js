// Nonlinear rules for two state variables.
import { short } from "../random.js";
import { race } from "../references/arrivals.js";
import { range } from "../references/calculus.js";
import { processOf } from "../references/chain.js";
import { bernoulli, LIGHT_LAWS, normal } from "../references/laws.js";
import { chainOf, distributionAfter } from "../references/nystrom.js";
import { probesOf, stateOf } from "../references/state.js";
import { simulatedPassage } from "../references/walkers.js";
import { passageTrial, stateTrial, stepsFor, targetsOn } from "./questions.js";
import { additive, deepWell, smoothDrift, smoothRule } from "./wells.js";

/** Cosines and sines that are exact in decimals. */
const TURNS = [
  [1, 0],
  [0.96, 0.28],
  [0.8, -0.6],
];

/** Two independent rules, for u and v. The product sees only a and b, which are those turned by an angle. */
export function turned(random, u, v) {
  const [c, s] = random.pick(TURNS);
  const model = {
    weights: { a: c * u.start - s * v.start, b: s * u.start + c * v.start },
    data: { x: u.law.text, y: v.law.text },
    let: { u: `${c} * a + ${s} * b`, v: `${c} * b - ${s} * a`, f: u.update("u", "x"), g: v.update("v", "y") },
    update: { a: `${c} * f - ${s} * g`, b: `${s} * f + ${c} * g` },
    rate: u.rate,
  };
  const mixed = (p, q, [first, second]) => ({
    mean: p * first.mean + q * second.mean,
    variance: p * p * first.variance + q * q * second.variance,
  });
  return {
    model,
    weightsOf: (laws) =>
      s === 0 ? { a: laws[0], b: laws[1] } : { a: mixed(c, -s, laws), b: mixed(s, c, laws) },
  };
}

export function smoothPair(random) {
  const rate = random.scale(0.2, 0.6);
  return range(2, () => smoothRule(random, random.pick([normal, ...LIGHT_LAWS]), rate));
}

/** `lawsAt(rule, steps, refinement)` gives the distributions of one of the two. */
export function pairStates(random, question, lawsAt, rules = smoothPair(random)) {
  const { model, weightsOf } = turned(random, ...rules);
  const probes = probesOf("u", random.between(-1, 1.5), random.between(1, 3));
  const statesAt = (steps, refinement) => {
    const [us, vs] = rules.map((rule) => lawsAt(rule, steps, refinement));
    return us.map((u, k) => stateOf(weightsOf([u, vs[k]]), probes.means(u)));
  };
  return stateTrial(question, {
    model,
    at: stepsFor(random, 3 / model.rate),
    expect: probes.formulas,
    statesAt,
  });
}

export const planeStates = (random, rules) =>
  pairStates(
    random,
    random.pick(["evolve", "equilibrium"]),
    (rule, steps, refinement) => {
      const chain = chainOf(rule, refinement);
      return steps.map((n) => distributionAfter(rule, chain, n));
    },
    rules,
  );

/** A rule for v that keeps it near 0. Its data is a coin, which makes the product's mean over the data much cheaper. */
export function bystander(random, rate) {
  const drift = { text: (w) => `-${w}`, at: (w) => -w };
  return additive(random, { law: bernoulli(0.5), drift, rate, noise: random.between(1, 3) });
}

/** The target is a half-plane of u. */
function halfPlane(random, u, v) {
  const targets = [[random.between(0.1, 0.8), Infinity]];
  const model = {
    ...turned(random, u, v ?? bystander(random, u.rate)).model,
    target: targetsOn("u", targets),
  };
  return passageTrial(random, model, (refinement) => processOf(chainOf({ ...u, targets }, refinement).rows));
}

/** u and v each have a target, and the two meet at a corner. */
function corner(random, rules = smoothPair(random)) {
  const edges = rules.map(() => random.between(0.1, 0.8));
  const model = {
    ...turned(random, ...rules).model,
    target: { first: `u > ${edges[0]}`, second: `v > ${edges[1]}` },
  };
  const alone = (k, refinement) =>
    processOf(chainOf({ ...rules[k], targets: [[edges[k], Infinity]] }, refinement).rows);
  return passageTrial(random, model, (refinement) => race(alone(0, refinement), alone(1, refinement)));
}

export const planePassage = (random) =>
  random.chance(0.2) ? corner(random) : halfPlane(random, smoothPair(random)[0]);

/**
 * Both rules have normal noise, so a step has a density. `exact` takes its rows from that only where the rule is smooth over
 * the length of a step, which needs low rates.
 */
export function normalPlane(random) {
  const rate = random.scale(0.02, 0.05);
  const rules = range(2, () => smoothRule(random, normal, rate));
  if (random.chance(0.5)) return planeStates(random, rules);
  return random.chance(0.5) ? halfPlane(random, ...rules) : corner(random, rules);
}

export const rarePlane = (random) => halfPlane(random, deepWell(random, normal, random.scale(6, 16)));

export function simulatedTrial(random, model, walk) {
  const at = [random.whole(5, 20), random.whole(30, 100)];
  let known;
  const truth = () => (known ??= simulatedPassage(walk, at, JSON.stringify(model)));
  return { question: "passage", model, options: { at }, truth };
}

function momentumPassage(random) {
  const [drift, rate, momentum] = [smoothDrift(random), random.scale(0.1, 0.3), random.between(0.3, 0.7)];
  const [noise, edge] = [
    short(random.between(0.6, 0.9) * Math.sqrt((1 - momentum) / rate)),
    random.between(0, 0.6),
  ];
  const update = { w: `${drift.text("w")} + ${noise} * x` };
  const model = {
    weights: { w: -1 },
    data: { x: normal.text },
    update,
    rate,
    momentum,
    target: `w > ${edge}`,
  };
  return simulatedTrial(random, model, (stream) => {
    let [w, u, n] = [-1, 0, 0];
    for (; !(w > edge); n++) w += rate * (u = momentum * u + drift.at(w) + noise * stream.normal());
    return n;
  });
}

/** Logistic regression on a small table, until the weights enter a disc that they are known to visit. */
function logisticPassage(random) {
  const rows = range(random.pick([6, 12, 40]), (k) => [short(random.normal() + (k % 2) - 0.5), k % 2]);
  const [rate, radius] = [random.scale(0.15, 0.5), random.between(0.15, 0.4)];
  const step = (w, stream) => {
    const [x, t] = stream.pick(rows);
    const miss = t - 1 / (1 + Math.exp(-w[0] * x - w[1]));
    return [w[0] + rate * (miss * x - 0.2 * w[0]), w[1] + rate * (miss - 0.2 * w[1])];
  };
  const centre = range(200)
    .reduce((w) => step(w, random), [0, 0])
    .map(short);
  const model = {
    weights: { a: -2, b: 1.5 },
    table: { columns: ["x", "t"], rows },
    loss: "softplus(a * x + b) - t * (a * x + b) + 0.1 * (a^2 + b^2)",
    rate,
    target: `(a - ${centre[0]})^2 + (b - ${centre[1]})^2 < ${radius}^2`,
  };
  return simulatedTrial(random, model, (stream) => {
    let [w, n] = [[-2, 1.5], 0];
    for (; !((w[0] - centre[0]) ** 2 + (w[1] - centre[1]) ** 2 < radius ** 2); n++) w = step(w, stream);
    return n;
  });
}

export const coupledPassage = (random) => random.pick([momentumPassage, logisticPassage])(random);
