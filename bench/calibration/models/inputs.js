// Data whose moments come from where few draws or nodes fall: rare impulses, narrow features and heavy tails. An input is
// { data, text, mean, variance }, and a running average of it has its moments in closed form.
import { short } from "../random.js";
import { evenly, normalTail, panelsOver, sum } from "../references/calculus.js";
import { LIGHT_LAWS, normal } from "../references/laws.js";
import { stateOf } from "../references/state.js";
import { knownTrial, stateTrial, stepsFor } from "./questions.js";

/** The moments of w ← w + rate · (input − w) after n steps. */
export function averageAfter({ mean, variance }, start, rate, n) {
  const kept = (1 - rate) ** n;
  return { mean: mean + kept * (start - mean), variance: (variance * rate * (1 - kept ** 2)) / (2 - rate) };
}

/** With `others`, further weights average noise of their own, so that no grid fits. */
export function averaging(random, input, others = 0) {
  const [rate, start] = [random.scale(0.05, 0.4), random.between(-2, 2)];
  const model = {
    weights: { w: start, ...(others && { v: { start: 0, size: others } }) },
    data: { ...input.data, ...(others && { y: `normal(zeros(${others}), 1)` }) },
    update: { w: `${input.text} - w`, ...(others && { v: "tanh(y - v)" }) },
    rate,
  };
  const statesAt = (steps) => steps.map((n) => stateOf({ w: averageAfter(input, start, rate, n) }));
  const parts = { model, at: stepsFor(random, 1 / rate), statesAt, settled: { exists: true } };
  return stateTrial(random.pick(["evolve", "evolve", "equilibrium"]), parts);
}

const othersFor = (random, method) => (method === "simulation" ? random.pick([0, 3]) : 0);

/** An event of about this chance, written in one of several ways. `text` is 1 where it happens, and else 0. */
function rareEvent(random, chance) {
  const [place, level] = [random.between(0.2, 0.8), short(Math.sqrt(-2 * Math.log(chance)) - 0.6)];
  return random.pick([
    { data: { r: `bernoulli(${chance})` }, text: "r", chance },
    { data: { r: `choice([0, 1], [1 - ${chance}, ${chance}])` }, text: "r", chance },
    { data: { r: "uniform(0, 1)" }, text: `(r < ${chance})`, chance },
    { data: { r: "uniform(0, 1)" }, text: `(abs(r - ${place}) < ${chance} / 2)`, chance },
    { data: { r: normal.text }, text: `(r > ${level})`, chance: normalTail(level) },
  ]);
}

/** A rare event adds to the noise or multiplies it, by so much that it carries a good part of the variance. */
export function impulse(random, method) {
  const [law, event] = [random.pick(LIGHT_LAWS), rareEvent(random, random.scale(1e-8, 1e-4))];
  const { chance, text } = event;
  const size = short(Math.sqrt(random.scale(0.3, 100) / chance));
  const noise = `(x - ${law.mean})`;
  const form = random.pick([
    {
      text: `${noise} + ${size} * ${text}`,
      mean: size * chance,
      variance: law.variance + size ** 2 * chance * (1 - chance),
    },
    {
      text: `${noise} * (1 + ${size} * ${text})`,
      mean: 0,
      variance: law.variance * (1 - chance + chance * (1 + size) ** 2),
    },
  ]);
  return averaging(random, { ...form, data: { x: law.text, ...event.data } }, othersFor(random, method));
}

/** Each is negligible beyond `reach`, and smooth between whole numbers. */
export const BUMPS = [
  { text: (t) => `exp(-(${t})^2 / 2)`, at: (t) => Math.exp((-t * t) / 2), reach: 9 },
  { text: (t) => `(abs(${t}) < 1)`, at: () => 1, reach: 1 },
  { text: (t) => `relu(1 - abs(${t}))`, at: (t) => 1 - Math.abs(t), reach: 1 },
  {
    text: (t) => `(tanh(${t} + 1) - tanh(${t} - 1))`,
    at: (t) => Math.tanh(t + 1) - Math.tanh(t - 1),
    reach: 15,
  },
];

/** The input x + height · bump((x − place) / width). */
export function bumped(law, { text, at, reach }, { place, width, height }) {
  const nodes = panelsOver(evenly(-reach, reach, 2 * reach));
  const meanOf = (f) =>
    sum(
      nodes,
      ({ at: t, weight }) =>
        weight * width * law.density(place + width * t) * f(place + width * t, height * at(t)),
    );
  const shift = meanOf((_, bump) => bump);
  return {
    data: { x: law.text },
    text: `x + ${height} * ${text(`(x - ${place}) / ${width}`)}`,
    mean: law.mean + shift,
    variance: law.variance + meanOf((x, bump) => bump * (bump + 2 * (x - law.mean))) - shift ** 2,
  };
}

export function narrowFeature(random, method) {
  const width = random.scale(1e-6, 3e-3);
  const height = short((random.pick([1, -1]) * random.scale(1, 10)) / Math.sqrt(width));
  const input = bumped(random.pick(LIGHT_LAWS), random.pick(BUMPS), {
    place: random.between(0.2, 1.8),
    width,
    height,
  });
  return averaging(random, input, othersFor(random, method));
}

/**
 * Student's noise, about the degrees of freedom at which the variance ends. A sample cannot bound a variance that has no
 * variance of its own, but the formulas show whether a polynomial has one.
 */
export function heavyInput(random, method) {
  const [few, some, more] = [random.between(1.2, 2), random.between(2.1, 4), random.between(4.2, 6)];
  const { df, isOpaque, ...form } = random.pick([
    { df: few, text: "x + t", mean: 0, variance: Infinity },
    { df: few, text: `x + ${random.scale(1e-6, 1e-2)} * t`, mean: 0, variance: Infinity },
    { df: few, text: "x * t", mean: 0, variance: Infinity },
    { df: few, text: "x + 0 * t", mean: 0, variance: 1 },
    { df: few, text: "x * abs(t)", mean: 0, variance: Infinity, isOpaque: true },
    { df: some, text: "x + t", mean: 0, variance: 1 + some / (some - 2) },
    { df: some, text: "x + t^2", mean: some / (some - 2), variance: Infinity },
    { df: more, text: "x * t", mean: 0, variance: more / (more - 2) },
  ]);
  const trial = averaging(
    random,
    { ...form, data: { x: normal.text, t: `student(${df})` } },
    othersFor(random, method),
  );
  const isSampled = method === "simulation";
  const mayNotTell =
    isOpaque || (isSampled && form.variance < Infinity) ? ["mean", "variance"] : isSampled ? ["mean"] : [];
  return { ...trial, mayNotTell };
}

/**
 * LMS on m inputs g · z, where z is normal and the gain g bursts. A step multiplies the mean by 1 − μ<g²>, and the mean
 * square by 1 − 2μ<g²> + μ²(m + 2)<g⁴>.
 */
export function stableRates(taps, chance, quiet, loud) {
  const moment = (k) => (1 - chance) * quiet ** k + chance * loud ** k;
  return { mean: 2 / moment(2), meanSquare: (2 * moment(2)) / ((taps + 2) * moment(4)) };
}

export function burst(random) {
  const [taps, unit] = [random.pick([1, 2, 4, 8]), random.scale(1e-3, 1e3)];
  const event = rareEvent(random, random.scale(1e-8, 1e-4));
  const size = short((random.scale(3, 300) / event.chance) ** 0.25);
  const model = {
    weights: { w: { start: 0, size: taps } },
    data: { z: `normal(zeros(${taps}), ${unit})`, ...event.data, e: "normal(0, 0.1)" },
    let: { x: `z * (1 + ${size} * ${event.text})` },
    loss: "(e - dot(w, x))^2 / 2",
    rate: short(0.01 / unit ** 2),
  };
  const stability = stableRates(taps, event.chance, unit, unit * (1 + size));
  return {
    ...knownTrial("inspect", model, { stability }),
    settings: {},
    mayNotTell: taps > 2 ? ["stability"] : [],
  };
}
