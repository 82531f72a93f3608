// Linear rules with additive noise of every law, in any units: with random starts, batches, schedules and momentum.
import { EigenvalueDecomposition } from "ml-matrix";
import { short } from "../random.js";
import { range } from "../references/calculus.js";
import { bernoulli, LIGHT_LAWS, normal, student, uniform } from "../references/laws.js";
import { distributionOfSum, projectionAfter } from "../references/linear.js";
import { probesOf, stateOf } from "../references/state.js";
import { fewValues, stateTrial, stepsFor } from "./questions.js";

/** The steps in which the slowest mode of z ← matrix · z falls by e. */
export function memoryOf(matrix) {
  const { realEigenvalues: re, imaginaryEigenvalues: im } = new EigenvalueDecomposition(matrix);
  return -1 / Math.log(Math.max(...re.map((x, k) => Math.hypot(x, im[k]))));
}

/** The weights of `model` are the first variables of `system`. */
function linearTrial(random, question, model, system, settled = {}) {
  const names = Object.keys(model.weights);
  const memory = memoryOf(system.stepAt(0).matrix);
  const at = stepsFor(random, Math.max(memory, 2));
  const along = (k, n, refinement) => {
    const direction = system.start.shift.map((_, i) => Number(i === k));
    const steps = Math.min(n, Math.ceil(40 * memory) + (n < Infinity ? n : 0));
    return distributionOfSum(projectionAfter(system, direction, steps), refinement);
  };
  const [low, high] = along(0, question === "evolve" ? at[1] : Infinity, 0.1).span;
  const threshold = Number((low + (high - low) * random.between(0.3, 0.95)).toPrecision(6));
  const probes = probesOf(names[0], threshold, short(8 / (high - low)));
  const statesAt = (steps, refinement) =>
    steps.map((n) => {
      const laws = names.map((_, k) => along(k, n, refinement));
      return stateOf(Object.fromEntries(names.map((name, k) => [name, laws[k]])), probes.means(laws[0]));
    });
  return stateTrial(question, {
    model,
    at,
    expect: probes.formulas,
    statesAt,
    settled: { relaxation: memory, ...settled },
  });
}

function startOf(random, place, unit) {
  const [law, size] = [random.pick([normal, uniform]), short(unit * random.scale(0.03, 1))];
  if (random.chance(0.75)) return { text: place, terms: [] };
  const text =
    law === normal ? `normal(${place}, ${size})` : `uniform(${place} - 2 * ${size}, ${place} + 2 * ${size})`;
  return { text, terms: [{ law, vector: [size] }] };
}

/** A running average: w ← w + rate · (centre + unit · x − w). */
function average(random, law, rate) {
  const question = random.pick(["evolve", "equilibrium"]);
  const unit = random.scale(1e-3, 1e3);
  const centre = random.pick([0, short(unit * random.between(-30, 30))]);
  const place = short(centre + unit * random.between(-4, 4));
  const start = startOf(random, place, unit);
  const batch = random.pick([1, 1, 1, 1, 1, 1, 2, 3]);
  const decay = question === "evolve" && random.chance(0.25) ? random.whole(5, 50) : undefined;
  const model = {
    weights: { w: { start: start.text } },
    data: { x: law.text },
    update: { w: `${centre} + ${unit} * x - w` },
    rate: decay ? `${rate} / (1 + n / ${decay})` : rate,
    batch,
  };
  const stepAt = (n) => {
    const now = decay ? rate / (1 + n / decay) : rate;
    return {
      matrix: [[1 - now]],
      shift: [now * centre],
      terms: range(batch, () => ({ law, vector: [(now * unit) / batch] })),
    };
  };
  const system = { start: { shift: [place], terms: start.terms }, stepAt };
  return linearTrial(random, question, model, system, { tailIndex: law.tailIndex ?? Infinity });
}

export const lightAverage = (random) => average(random, random.pick(LIGHT_LAWS), random.scale(0.02, 1.6));

export const heavyAverage = (random) =>
  average(random, student(random.pick([1, 3, 3, 5, 5])), random.scale(0.05, 0.9));

function pair(random, laws) {
  const rate = random.scale(0.08, 0.4);
  const pull = [
    [random.between(0.6, 2), random.between(-0.5, 0.5)],
    [random.between(-0.5, 0.5), random.between(0.6, 2)],
  ];
  const noise = [
    [1, random.between(-0.7, 0.7)],
    [random.between(-1, 1), random.scale(0.3, 3)],
  ];
  const start = [random.between(-2, 2), random.between(-2, 2)];
  const update = (i) => `${noise[i][0]} * x + ${noise[i][1]} * y - ${pull[i][0]} * a - ${pull[i][1]} * b`;
  const model = {
    weights: { a: start[0], b: start[1] },
    data: { x: laws[0].text, y: laws[1].text },
    update: { a: update(0), b: update(1) },
    rate,
  };
  const step = {
    matrix: pull.map((row, i) => row.map((x, j) => Number(i === j) - rate * x)),
    shift: [0, 0],
    terms: laws.map((law, k) => ({ law, vector: noise.map((row) => rate * row[k]) })),
  };
  const system = { start: { shift: start, terms: [] }, stepAt: () => step };
  return linearTrial(random, random.pick(["evolve", "equilibrium"]), model, system);
}

export function linearPair(random) {
  const other = random.pick([...LIGHT_LAWS, fewValues(random), bernoulli(random.between(0.2, 0.8))]);
  return pair(random, [random.pick(LIGHT_LAWS), other]);
}

/** u ← β u + x − w, and then w ← w + rate · u. */
export function heavyBall(random) {
  const [law, rate, momentum] = [random.pick(LIGHT_LAWS), random.scale(0.05, 0.5), random.between(0.2, 0.85)];
  const start = random.between(-2, 2);
  const model = { weights: { w: start }, data: { x: law.text }, loss: "(w - x)^2 / 2", rate, momentum };
  const step = {
    matrix: [
      [1 - rate, rate * momentum],
      [-1, momentum],
    ],
    shift: [0, 0],
    terms: [{ law, vector: [rate, 1] }],
  };
  const system = { start: { shift: [start, 0], terms: [] }, stepAt: () => step };
  return linearTrial(random, random.pick(["evolve", "equilibrium"]), model, system);
}

/** The weight follows a state that filters the data, or the state follows the weight and pulls it back. */
export function remembering(random) {
  const [law, rate, keep] = [random.pick(LIGHT_LAWS), random.scale(0.1, 0.5), random.between(0.2, 0.8)];
  const [start, noise, pull] = [random.between(-2, 2), random.between(0.3, 1), random.between(0.3, 1)];
  const { next, update, matrix, vector } = random.pick([
    {
      next: `${keep} * d + x`,
      update: `d + ${noise} * x - w`,
      matrix: [
        [1 - rate, rate],
        [0, keep],
      ],
      vector: [rate * noise, 1],
    },
    {
      next: `${keep} * d + (1 - ${keep}) * w`,
      update: `${noise} * x - w - ${pull} * d`,
      matrix: [
        [1 - rate, -rate * pull],
        [1 - keep, keep],
      ],
      vector: [rate * noise, 0],
    },
  ]);
  const model = {
    weights: { w: start },
    state: { d: { start: 0, next } },
    data: { x: law.text },
    update: { w: update },
    rate,
  };
  const step = { matrix, shift: [0, 0], terms: [{ law, vector }] };
  const system = { start: { shift: [start, 0], terms: [] }, stepAt: () => step };
  return linearTrial(random, random.pick(["evolve", "equilibrium"]), model, system);
}

/** Three weights in a ring, each pulled by the next. Two variables drive them, and one of those has few values. */
export function linearTriple(random) {
  const [names, laws] = [
    ["a", "b", "c"],
    [random.pick([normal, uniform]), bernoulli(random.between(0.3, 0.7))],
  ];
  const rate = random.scale(0.3, 0.6);
  const rows = names.map((_, i) => ({
    start: random.between(-1, 1),
    own: random.between(0.8, 1.6),
    next: random.between(-0.5, 0.5),
    noise: [
      [1, 0],
      [0, 2],
      [-0.6, 1],
    ][i].map((size) => size && short(size * random.between(0.7, 1.3))),
  }));
  const byName = (of) => Object.fromEntries(names.map((name, i) => [name, of(rows[i], i)]));
  const model = {
    weights: byName(({ start }) => start),
    data: { x: laws[0].text, y: laws[1].text },
    update: byName(
      ({ own, next, noise }, i) =>
        `${noise[0]} * x + ${noise[1]} * y - ${own} * ${names[i]} - ${next} * ${names[(i + 1) % 3]}`,
    ),
    rate,
  };
  const step = {
    matrix: rows.map(({ own, next }, i) =>
      range(3, (j) => [1 - rate * own, -rate * next, 0][(j - i + 3) % 3]),
    ),
    shift: [0, 0, 0],
    terms: laws.map((law, k) => ({ law, vector: rows.map(({ noise }) => rate * noise[k]) })),
  };
  const system = { start: { shift: rows.map(({ start }) => start), terms: [] }, stepAt: () => step };
  return linearTrial(random, random.pick(["evolve", "equilibrium"]), model, system);
}
