// Passage times and averages by plain simulation, for the models that have no other reference.
import { randomFrom } from "../random.js";
import { range, sum } from "./calculus.js";
import { byLevel } from "./state.js";

const STEPS = 4e6;
/** A simulated reference is granted this many standard errors. */
const GRANTED = 3;
const BATCHES = 100;

/** `walk(random)` gives one learner's passage time. */
export function simulatedPassage(walk, at, seed) {
  const [random, times] = [randomFrom(seed), []];
  for (let spent = 0; spent < STEPS; spent += times.at(-1)) times.push(walk(random));
  const [sorted, count] = [Float64Array.from(times).sort(), times.length];
  const meanOf = (f) => {
    const value = sum(times, f) / count;
    return { value, unsure: (GRANTED * Math.sqrt(1 + sum(times, (t) => (f(t) - value) ** 2))) / count };
  };
  const quantile = (q) => {
    const slack = GRANTED * Math.sqrt(count * q * (1 - q));
    const [low, high] = [-slack, slack].map((shift) => sorted[Math.round(q * count + shift)]);
    return { value: (low + high) / 2, unsure: (high - low) / 2 };
  };
  return {
    mean: meanOf((t) => t),
    quantiles: byLevel(quantile),
    within: Object.fromEntries(at.map((n) => [n, meanOf((t) => t <= n)])),
  };
}

/** The long-run mean of what `step(random)` returns, from the means of batches. The first batch is the burn-in. */
export function simulatedAverage(step, seed) {
  const [random, length] = [randomFrom(seed), STEPS / BATCHES];
  const means = range(BATCHES + 1, () => sum(range(length, () => step(random))) / length).slice(1);
  const value = sum(means) / BATCHES;
  return { value, unsure: (GRANTED * Math.sqrt(sum(means, (mean) => (mean - value) ** 2))) / BATCHES };
}
