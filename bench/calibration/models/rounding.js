// Models whose numbers differ by many decades, or that single precision cannot hold.
import { short } from "../random.js";
import { range, sum } from "../references/calculus.js";
import { LIGHT_LAWS, normal } from "../references/laws.js";
import { averaging } from "./inputs.js";
import { knownTrial } from "./questions.js";

/** One tap with very little noise is no point. Its variance is rate · noise² / (2 − 3 · rate). */
export function quietFilter(random) {
  const [rate, noise, best] = [random.scale(0.02, 0.2), random.scale(1e-9, 1e-4), random.between(0.5, 2)];
  const model = {
    weights: { w: 0 },
    data: { x: normal.text, e: `normal(0, ${noise})` },
    loss: `(${best} * x + e - w * x)^2 / 2`,
    rate,
  };
  const value = (rate * noise ** 2) / (2 - 3 * rate);
  const truth = {
    exists: true,
    isPoint: false,
    mean: { w: best },
    variance: { w: { value, unsure: 1e-6 * value } },
  };
  return { ...knownTrial("equilibrium", model, truth), farthest: 0 };
}

/** A regression with an intercept, on a feature in large or small units. In the end the means are the best fit. */
export function unscaledFeatures(random) {
  const size = short(random.scale(1e3, 1e8) ** random.pick([1, -1]));
  const [a, b] = [random.between(1, 5), short(random.between(1, 5) / size)];
  const model = {
    weights: { a: 0, b: 0 },
    data: { x: random.pick([`normal(0, ${size})`, `uniform(0, ${size})`]), e: normal.text },
    loss: `(${a} + ${b} * x + e - a - b * x)^2 / 2`,
    rate: short(random.scale(0.02, 0.2) / Math.max(size, 1) ** 2),
  };
  return { ...knownTrial("equilibrium", model, { exists: true, mean: { a, b } }), ownUnits: true };
}

/** The chance of at least so many hits in `count` trials. */
export function binomialAbove(hits, count, chance) {
  const ways = (k) => range(k).reduce((product, i) => (product * (count - i)) / (i + 1), 1);
  return sum(range(count + 1), (k) => (k < hits ? 0 : ways(k) * chance ** k * (1 - chance) ** (count - k)));
}

/** The weight counts hits in decimal steps, and the threshold lies exactly on one of them. */
export function tie(random) {
  const [rate, chance, start] = [
    random.pick([0.1, 0.01, 0.3, 0.07]),
    random.between(0.3, 0.7),
    random.pick([0, 0.2, -1.1]),
  ];
  const [steps, isStrict] = [random.whole(12, 40), random.chance(0.5)];
  const level = Math.round(steps * chance) + random.whole(-2, 1);
  const condition = `w ${isStrict ? ">" : ">="} ${Number((start + level * rate).toFixed(2))}`;
  const model = { weights: { w: start }, data: { b: `bernoulli(${chance})` }, update: { w: "b" }, rate };
  const hits = level + Number(isStrict);
  const snapshots = [{ expect: { [condition]: binomialAbove(hits, steps, chance) } }];
  const trial = random.chance(0.5)
    ? knownTrial("passage", { ...model, target: condition }, { mean: hits / chance })
    : knownTrial("evolve", model, { snapshots }, { at: [steps], expect: [condition] });
  return { ...trial, ownUnits: true };
}

/** The scale cancels, but on the way its square underflows or overflows in single precision. */
export function underflow(random) {
  const scale = short(random.scale(1e21, 1e30) ** random.pick([1, -1, -1]));
  const form = random.pick([
    { text: `sqrt(x^2) / ${scale}`, mean: Math.sqrt(2 / Math.PI), variance: 1 - 2 / Math.PI },
    { text: `norm([x, z]) / ${scale}`, mean: Math.sqrt(Math.PI / 2), variance: 2 - Math.PI / 2 },
    { text: `x / (sqrt(x^2 + z^2) + 1e-12 * ${scale})`, mean: 0, variance: 1 / 2 },
  ]);
  return averaging(random, { ...form, data: { x: `normal(0, ${scale})`, z: `normal(0, ${scale})` } });
}

/** Beside its offset, the weight's last digit in single precision is about as large as a step. */
export function coarseWeight(random) {
  const law = random.pick(LIGHT_LAWS);
  return { ...averaging(random, { ...law, data: { x: law.text }, text: "x" }), farthest: 1e8 };
}
