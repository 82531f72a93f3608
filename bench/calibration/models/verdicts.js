// Rules on both sides of a verdict: whether there is an equilibrium, whether it is a point, whether a moment is finite,
// and whether the target is ever reached. Each truth follows from an argument that its comment gives.
import { short } from "../random.js";
import { range, sum } from "../references/calculus.js";
import { LIGHT_LAWS, normal } from "../references/laws.js";
import { knownTrial, STATE } from "./questions.js";

const SPREAD = { exists: true, isPoint: false, warns: { diverges: false } };
const DIVERGES = { exists: false, isPoint: false, warns: { diverges: true } };
const NEAR_ZERO = "abs(w) < 1e-6";

const settling = (model, truth) =>
  knownTrial("equilibrium", model, truth, { expect: Object.keys(truth.expect ?? {}) });

/**
 * Where every margin t · x is positive, each step raises the weight, by ever less, and it has no limit. One wrong label
 * gives the loss a minimum, at which the exemplars disagree.
 */
export function separable(random, method) {
  const isSeparable = random.chance(0.7);
  const rows = range(random.pick([3, 4, 8]), (k) => [(-1) ** k * random.between(0.4, 2), (-1) ** k]);
  if (!isSeparable) rows.push([random.between(0.4, 1), -1]);
  const losses = [
    "softplus(-t * w * x)",
    ...(isSeparable ? ["exp(-t * w * x)", "sigmoid(-t * w * x)^2"] : []),
  ];
  const model = {
    weights: { w: random.between(-0.5, 0.5) },
    table: { columns: ["x", "t"], rows },
    loss: random.pick(losses),
    rate: random.scale(0.1, 0.8),
  };
  if (isSeparable) return { ...settling(model, { exists: false, isPoint: false }), mayNotTell: ["exists"] };
  return { ...settling(model, SPREAD), mayNotTell: method === "simulation" ? ["exists"] : [] };
}

/** w ← w · exp(rate · (level − pull(w) + x)). Where log w settles its mean step is 0, so the mean of the pull is the level. */
function multiplicative(random, law, steepness) {
  const [rate, pull] = [random.scale(0.1, 0.4), random.pick(["w", "w^2", "log1p(w)"])];
  // Near 0 the density of log w is e^(steepness · log w).
  const level = short((steepness * rate * law.variance) / 2);
  const update = { w: `w * (exp(${rate} * (${level} - ${pull} + x - ${law.mean})) - 1) / ${rate}` };
  return {
    model: { weights: { w: random.between(0.3, 1.5) }, data: { x: law.text }, update, rate },
    pull,
    level,
  };
}

/** The weight stays positive, and 0 repels it. A wall at 0 is never reached. */
export function positive(random) {
  const { model, pull, level } = multiplicative(
    random,
    random.pick([normal, LIGHT_LAWS[1]]),
    random.scale(0.7, 6),
  );
  if (random.chance(0.4)) model.weights.w = { start: model.weights.w, range: [0, Infinity], clip: true };
  // Beside an offset, rounding would put the weight on the point.
  return { ...settling(model, { ...SPREAD, expect: { [pull]: level } }), farthest: 0 };
}

/**
 * One tap, whose input is 1 or rarely `big`. A step multiplies w by A = 1 − rate · x², so it settles if <log |A|> < 0, and
 * has a variance if <A²> < 1. Momentum is given only where both are far from their limits.
 */
export function leverage(random) {
  const kind = random.pick(["finite", "infinite", "infinite", "unstable"]);
  const rate = random.scale(0.05, 0.3);
  const chance = kind === "unstable" ? random.between(0.15, 0.3) : random.scale(1e-6, 1e-3);
  const load = {
    finite: rate * random.between(0.2, 1),
    infinite: random.scale(5, 100),
    unstable: random.scale(50, 500),
  }[kind];
  const big = short(Math.sqrt((1 + Math.sqrt(load / chance)) / rate));
  const meanOf = (f) => (1 - chance) * f(1) + chance * f(big);
  const model = {
    weights: { w: random.between(-1, 1) },
    data: { x: `choice([1, ${big}], [1 - ${chance}, ${chance}])`, e: normal.text },
    loss: "(e - w * x)^2 / 2",
    rate,
    ...(kind === "infinite" && random.chance(0.4) && { momentum: random.between(0.2, 0.6) }),
  };
  if (meanOf((x) => Math.log(Math.abs(1 - rate * x * x))) > 0) return settling(model, DIVERGES);
  const growth = meanOf((x) => (1 - rate * x * x) ** 2);
  const variance = growth < 1 ? meanOf((x) => (rate * x) ** 2) / (1 - growth) : Infinity;
  return settling(model, { ...SPREAD, variance: { w: variance } });
}

/**
 * No exemplar moves w = 0, and near it a step multiplies w by 1 − rate · x, with x = a or −b. The point attracts where
 * the mean logarithm of that is negative, which is above the rate (b − a) / ab. Below it the linear rule diverges. The
 * other also divides by √(1 + w²), so it settles where the mean of log(1 + w²) / 2 makes up for the growth.
 */
function twoCurvatures(random, side) {
  const a = random.between(0.5, 2);
  const b = short(a * random.between(1.6, 2.5));
  const rate = short(((b - a) / (a * b)) * (1 + side * random.scale(0.04, 0.4)));
  const growth = sum([a, -b], (x) => Math.log(1 - rate * x)) / 2;
  const model = { weights: { w: random.between(0.3, 1.5) }, data: { x: `choice([${a}, -${b}])` }, rate };
  if (random.chance(0.5)) return { model: { ...model, loss: "x * w^2 / 2" }, otherwise: DIVERGES };
  const update = { w: `w * ((1 - ${rate} * x) / sqrt(1 + w^2) - 1) / ${rate}` };
  return { model: { ...model, update }, otherwise: { ...SPREAD, expect: { "log1p(w^2)": 2 * growth } } };
}

function shrinking(random, side) {
  const { model, pull, level } = multiplicative(random, normal, -side * random.scale(0.1, 1));
  return { model, otherwise: { ...SPREAD, expect: { [pull]: level } } };
}

/** On one side of a critical value all learners end on the point 0, and on the other they do not. */
export function collapse(random, method) {
  const side = random.pick([1, -1]);
  const { model, otherwise } = random.pick([twoCurvatures, twoCurvatures, shrinking])(random, side);
  if (side < 0) return { ...settling(model, otherwise), farthest: 0 };
  const isPoint = method === "exact" ? true : undefined;
  return settling(model, { exists: true, isPoint, expect: { [NEAR_ZERO]: 1 }, warns: { diverges: false } });
}

/**
 * The weight tracks a level d that walks at random, in steps far below the noise, so neither settles. The gap between
 * them does: it shrinks by 1 − rate, and gains both noises. With a leak, d settles too, however slowly, about 0.
 */
export function slowWalk(random, method) {
  const [rate, step] = [random.scale(0.03, 0.4), random.scale(1e-8, 1e-3)];
  const [leak, isState] = [random.chance(0.3) ? random.scale(1e-7, 1e-4) : 0, random.chance(0.6)];
  const data = { q: `normal(0, ${step})`, e: normal.text };
  const move = leak ? `q - ${leak} * d` : "q";
  const model = isState
    ? {
        weights: { w: 0 },
        state: { d: { start: 0, next: `d + ${move}` } },
        data,
        loss: "(w - d - e)^2 / 2",
        rate,
      }
    : { weights: { w: 0, d: 0 }, data, update: { w: "d + e - w", d: `(${move}) / ${rate}` }, rate };
  const gap = (rate ** 2 + step ** 2) / (rate * (2 - rate));
  const truth = leak ? { ...SPREAD, mean: { w: 0 } } : { exists: false, expect: { "(w - d)^2": gap } };
  return { ...settling(model, truth), mayNotTell: method === "simulation" ? STATE : [] };
}

/** An average of inputs within ±1 stays within ±1, and a run of large inputs takes it as near to 1 as one likes. */
export function outOfReach(random) {
  const isReached = random.chance(0.5);
  const { data, input } = random.pick([
    { data: "uniform(-1, 1)", input: "x" },
    { data: "choice([-1, 0.3, 1])", input: "x" },
    { data: normal.text, input: "clip(x, -1, 1)" },
    { data: normal.text, input: "sin(2 * x)" },
  ]);
  const model = {
    weights: { w: random.between(-0.5, 0.3) },
    data: { x: data },
    update: { w: `${input} - w` },
    rate: random.scale(0.2, 0.6),
    target: `w > ${isReached ? random.between(0.6, 0.9) : random.between(1.03, 1.5)}`,
  };
  return knownTrial("passage", model, { arrives: Number(isReached), warns: { "never-arrives": !isReached } });
}
