// Passage times by plain simulation, for the models that have no other reference.
import { randomFrom } from "../random.js";
import { sum } from "./calculus.js";
import { byLevel } from "./state.js";

const STEPS = 4e6;
/** A simulated reference is granted this many standard errors. */
const GRANTED = 3;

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
