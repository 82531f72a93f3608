// Passage times of a process that is followed step by step, until its survival falls geometrically. Nothing is
// subtracted, so the rarest escape keeps its digits. A process is a function that takes one step, and returns what
// each target has `taken` in it and the mass that is `left`.
import { range, sum } from "./calculus.js";
import { byLevel } from "./state.js";

/** Steps are taken in rounds that hold any short period of a lattice. */
const ROUND = 12;
const MOST_ROUNDS = 4000;

export class Unsettled extends Error {}

function follow(process, steadiness) {
  const steps = [];
  for (let [left, hazard, calm] = [1, NaN, 0]; steps.length < ROUND * MOST_ROUNDS;) {
    const round = range(ROUND, process);
    steps.push(...round.map(({ taken }) => taken));
    const latest = sum(round, ({ taken }) => sum(taken)) / left;
    calm = left * Math.abs(latest / hazard - 1) < steadiness ? calm + 1 : 0;
    [left, hazard] = [round.at(-1).left, latest];
    if (left < 1e-14) return { steps, hazard: 1 };
    if (calm === 3) return { steps, hazard };
  }
  throw new Unsettled("The reference's survival did not become geometric.");
}

/** `names` are the targets'. What a further one takes is lost. The start is in none of them. */
export function passageOf(process, names, at, steadiness) {
  const { steps, hazard } = follow(process, steadiness);
  const first = steps.length - ROUND;
  // The last round repeats for ever, each time smaller by 1 − hazard.
  const repeats = (count) => (count === 0 ? 0 : -Math.expm1(count * Math.log1p(-hazard)) / hazard);
  const weigh = (taken, i, n) =>
    i >= n ? 0 : taken * (i < first ? 1 : repeats(Math.floor((n - i - 1) / ROUND) + 1));
  const arrived = steps.map((taken) => sum(taken.slice(0, names.length)));
  const within = (n) => sum(arrived, (taken, i) => weigh(taken, i, n));
  const arrives = within(Infinity);
  const timeOf = (i) => i + 1 + (i < first ? 0 : (ROUND * (1 - hazard)) / hazard);
  const share = (k) => sum(steps, (taken, i) => weigh(taken[k], i, Infinity));
  return {
    arrives,
    mean: sum(arrived, (taken, i) => weigh(taken, i, Infinity) * timeOf(i)) / arrives,
    quantiles: byLevel((q) => (arrives < q ? Infinity : firstStep((n) => within(n) >= q - 1e-12))),
    within: Object.fromEntries(at.map((n) => [n.toLocaleString("en", { useGrouping: false }), within(n)])),
    targets: names.length > 1 ? Object.fromEntries(names.map((name, k) => [name, share(k)])) : {},
  };
}

function firstStep(holds) {
  let [low, high] = [0, 1];
  while (!holds(high)) [low, high] = [high, 2 * high];
  for (let middle; (middle = Math.floor((low + high) / 2)) > low && middle < high;) {
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** P(T ≤ steps) and E[min(T, steps)], which is the sum of P(T > n) over the steps n before. */
export function passageWithin(process, steps) {
  const taken = range(steps, process);
  return {
    arrives: sum(taken, (step) => sum(step.taken)),
    restrictedMean: 1 + sum(taken.slice(0, -1), ({ left }) => left),
  };
}

/** Two independent processes, stopped by whichever arrives first. At a tie the first wins. */
export function race(one, other) {
  let before = 1;
  return () => {
    const [a, b] = [one(), other()];
    const taken = [...a.taken.map((x) => x * before), ...b.taken.map((x) => x * a.left)];
    before = b.left;
    return { taken, left: a.left * b.left };
  };
}
