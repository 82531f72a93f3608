import { randomWords } from "../../src/numerics/random.ts";

/** `sample(law, count)` gives fresh seeded draws each time. */
export function sampler(seed) {
  const word = randomWords(seed);
  const uniform = () => (word() + 0.5) / 2 ** 32;
  return (law, count) => Float64Array.from({ length: count }, () => law(uniform));
}

export const normal = (u) => Math.sqrt(-2 * Math.log(u())) * Math.cos(2 * Math.PI * u());
export const exponential = (u) => -Math.log(u());
export const logNormal = (u) => Math.exp(normal(u));
export const pareto = (index) => (u) => u() ** (-1 / index);

export const covers = ({ value, error }, truth) => Math.abs(value - truth) <= error;

export function shareOf(trials, test) {
  return Array.from({ length: trials }, test).filter(Boolean).length / trials;
}

/** The least share of hits that is consistent, at 1 in 1,000, with a 95 % bound. */
export const leastCover = (trials) => 0.95 - 3.1 * Math.sqrt((0.95 * 0.05) / trials);
