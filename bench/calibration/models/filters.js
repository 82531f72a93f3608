// Least mean squares, whose noise grows with the weight: on Gaussian inputs, on tables, and with Kesten's power tails.
import { short } from "../random.js";
import { dot, least, range, sum } from "../references/calculus.js";
import { choice, normal } from "../references/laws.js";
import { momentsAfter } from "../references/moments.js";
import { chainOf, distributionAfter } from "../references/nystrom.js";
import { stateOf } from "../references/state.js";
import { simulatedAverage } from "../references/walkers.js";
import { stateTrial, stepsFor } from "./questions.js";

/** It has the moments of a standard normal variable up to the fifth. */
const THREE_POINTS = choice([-Math.sqrt(3), 0, Math.sqrt(3)], [1 / 6, 2 / 3, 1 / 6]);

/** Each way that `count` standard normal variables can fall. */
function normalPoints(count) {
  if (count === 0) return [{ chance: 1, x: [] }];
  return normalPoints(count - 1).flatMap(({ chance, x }) =>
    THREE_POINTS.values.map((value, k) => ({ chance: chance * THREE_POINTS.chances[k], x: [...x, value] })),
  );
}

/** Inputs s and a label t: the keys that give them to a model, and the `exemplars` that give their moments. */
function gaussianData(random, size) {
  const sizes = range(size, () => random.between(0.6, 1.2));
  const [best, noise] = [range(size, () => random.between(-1, 1)), random.scale(0.1, 1)];
  const exemplars = normalPoints(size + 1).map(({ chance, x }) => {
    const s = sizes.map((scale, i) => scale * x[i]);
    return { chance, s, t: dot(best, s) + noise * x[size] };
  });
  const data = { s: `normal(0, [${sizes.join(", ")}])`, e: `normal(0, ${noise})` };
  return { keys: { data, let: { t: `dot([${best.join(", ")}], s) + e` } }, exemplars };
}

function tableData(random, size) {
  const count = random.pick([4, 7, 20, 60]);
  // Each input is large in some rows, so that the rule forgets its start along every axis.
  const input = (row, i) => (row % size === i ? random.between(0.7, 1.4) : random.between(-0.6, 0.6));
  const exemplars = range(count, (row) => ({
    chance: 1 / count,
    s: range(size, (i) => input(row, i)),
    t: short(random.normal()),
  }));
  const columns = { s: exemplars.map(({ s }) => s), t: exemplars.map(({ t }) => t) };
  return { keys: { table: { columns } }, exemplars };
}

export function filter(random, size, method = "exact") {
  const { keys, exemplars } = random.pick([gaussianData, tableData])(random, size);
  const [rate, start] = [random.scale(0.03, 0.3 / size), range(size, () => random.between(-1, 1))];
  const model = { weights: { w: { start } }, ...keys, loss: "(t - dot(w, s))^2 / 2", rate };
  const outcomes = exemplars.map(({ chance, s, t }) => ({
    chance,
    move: s.map((x) => [...s.map((y) => -rate * x * y), rate * x * t]),
  }));
  const statesAt = (steps) =>
    steps.map((n) => {
      const moments = momentsAfter({ outcomes, start }, method, n);
      return stateOf(Object.fromEntries(moments.map((law, i) => [`w[${i}]`, law])));
    });
  return stateTrial(random.pick(["evolve", "equilibrium"]), {
    model,
    at: stepsFor(random, 1 / rate),
    statesAt,
  });
}

/** w ← (1 − s²) w + s x, where a rare large input s overshoots. The tail index solves E |1 − s²|^α = 1. */
export function kesten(random) {
  const rare = random.whole(1, 3) / 16;
  const inputs = choice([random.between(0.5, 0.8), random.between(1.6, 2.4)], [1 - rare, rare]);
  const meanOf = (f) => sum(inputs.values, (s, k) => inputs.chances[k] * f(s));
  const tailIndex = least((power) => meanOf((s) => Math.abs(1 - s * s) ** power) > 1, 1e-3, 50);
  if (tailIndex < 0.8) return kesten(random);
  const model = {
    weights: { w: 1 },
    data: { s: inputs.text, x: normal.text },
    loss: "(x - w * s)^2 / 2",
    rate: 1,
  };
  const rule = {
    law: normal,
    start: 1,
    span: [-1, 1].map((side) => side * (30 + 10 ** (7 / tailIndex))),
    width: (w) => 1.2 + 1.5 * Math.max(Math.abs(w) - 4, 0),
    branches: (w) =>
      inputs.values.map((s, k) => ({ chance: inputs.chances[k], centre: (1 - s * s) * w, scale: s })),
  };
  const variance = tailIndex > 2 ? meanOf((s) => s * s) / (1 - meanOf((s) => (1 - s * s) ** 2)) : Infinity;
  const statesAt = (_, refinement) => {
    const { below } = distributionAfter(rule, chainOf(rule, refinement), Infinity);
    return [stateOf({ w: { below, span: [-1e3, 1e3], variance, mean: tailIndex > 2 ? 0 : undefined } })];
  };
  return stateTrial("equilibrium", { model, statesAt, settled: { tailIndex } });
}

/** Inputs of unit variance, each with a way to draw it. */
export const SOURCES = [
  { text: normal.text, draw: (stream) => stream.normal() },
  { text: "uniform(-sqrt(3), sqrt(3))", draw: (stream) => Math.sqrt(3) * (2 * stream.unit() - 1) },
  { text: "choice([-1, 1])", draw: (stream) => (stream.chance(0.5) ? 1 : -1) },
];

/** The mean square of the weights' error, for LMS on a delay line whose input is white or coloured. */
export function tapError({ taps, source, colour, noise, rate }) {
  const [v, u] = [range(taps, () => 0), range(taps, () => 0)];
  const step = (stream) => {
    u.unshift(source.draw(stream) + colour * u[0]);
    u.pop();
    const error = noise * stream.normal() - dot(v, u);
    for (let i = 0; i < taps; i++) v[i] += rate * error * u[i];
    return dot(v, v);
  };
  return simulatedAverage(step, `${source.text} ${rate}`);
}

/** Successive inputs share their samples, so the recursion of the moments does not hold. */
export function delayLine(random) {
  const [taps, source] = [random.pick([2, 2, 3]), random.pick([SOURCES[0], ...SOURCES])];
  const [colour, noise] = [random.pick([0, random.between(-0.5, 0.5)]), random.scale(0.03, 0.5)];
  const rate = random.scale(0.03, 0.25 / taps);
  const model = {
    weights: { v: { start: range(taps, () => random.between(-1, 1)) } },
    state: { past: { size: taps - 1, start: 0, next: `u[0:${taps - 1}]` } },
    data: { x: source.text, e: `normal(0, ${noise})` },
    let: { u: colour ? `concat([x + ${colour} * past[0]], past)` : "concat([x], past)" },
    ...random.pick([{ loss: "(e - dot(v, u))^2 / 2" }, { update: { v: "(e - dot(v, u)) * u" } }]),
    rate,
  };
  let known;
  const truth = () => ({
    exists: true,
    expect: { "dot(v, v)": (known ??= tapError({ taps, source, colour, noise, rate })) },
  });
  return { question: "equilibrium", model, options: { expect: ["dot(v, v)"] }, truth, usable: 0.05 };
}
