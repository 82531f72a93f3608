// The sign rule for one or two weights, between walls. Its chain is finite, and is written out in full.
import { range, sum } from "../references/calculus.js";
import { massesAfter, processOf } from "../references/chain.js";
import { choice, LIGHT_LAWS, student } from "../references/laws.js";
import { distributionOf, probesOf, stateOf } from "../references/state.js";
import { passageTrial, stateTrial, stepsFor, targetsOn } from "./questions.js";
import { smoothDrift } from "./wells.js";

const WALL = 2;
const NAMES = ["a", "b"];
/** By then the chain has settled, but for a period of 2. */
const SETTLED = 4000;

/** The states are found as they are reached. `upwards(point, i)` is the chance that weight i rises if it is chosen. */
function latticeChain({ start, rate, upwards }, isTarget) {
  const [points, places, rows] = [[start], new Map([[String(start), 0]]), []];
  for (const point of points) {
    const row = { to: [], chances: [], taken: [0] };
    for (const [i, side] of point.flatMap((_, k) => [-1, 1].map((sign) => [k, sign]))) {
      const next = point.with(i, Math.max(-WALL, Math.min(point[i] + side * rate, WALL)));
      const chance = (side > 0 ? upwards(point, i) : 1 - upwards(point, i)) / point.length;
      if (isTarget(next)) row.taken[0] += chance;
      else {
        if (!places.has(String(next))) places.set(String(next), points.push(next) - 1);
        row.to.push(places.get(String(next)));
        row.chances.push(chance);
      }
    }
    rows.push(row);
  }
  return { points, rows };
}

function signRule(random) {
  const names = NAMES.slice(0, random.whole(1, 2));
  const rate = random.pick([1 / 4, 1 / 8, 1 / 16].slice(0, 4 - names.length));
  const few = choice([-5, random.between(-0.6, 0), random.between(0, 0.6), 5], [0.125, 0.375, 0.375, 0.125]);
  const law = random.pick([...LIGHT_LAWS, student(3), few, few]);
  const [drift, coupling] = [smoothDrift(random), random.between(-0.2, 0.2)];
  const start = names.map(() => -random.whole(1, 4) / 4);
  const update = (name) =>
    `(${drift.text(name)} + ${coupling} * sin(${names.join(" + ")})) / 3 + x - ${law.mean}`;
  const model = {
    weights: Object.fromEntries(
      names.map((name, i) => [name, { start: start[i], range: [-WALL, WALL], clip: true }]),
    ),
    data: { x: law.text },
    update: Object.fromEntries(names.map((name) => [name, update(name)])),
    rule: "sign",
    rate,
  };
  const upwards = (point, i) =>
    law.above(law.mean - (drift.at(point[i]) + coupling * Math.sin(sum(point))) / 3);
  return { names, model, start, rate, upwards };
}

function latticeStates(random, rule) {
  const probes = probesOf("a", random.between(-1, 1.5), random.between(1, 4));
  const { points, rows } = latticeChain(rule, () => false);
  const stateAt = (n, refinement) => {
    const steps = n < Infinity ? [n] : range(2, (k) => Math.round(SETTLED * refinement ** 2) + k);
    const masses = steps.flatMap((count) => [...massesAfter(rows, count)]);
    const along = (i) => steps.flatMap(() => points.map((point) => point[i]));
    const laws = rule.names.map((name, i) => [name, distributionOf(along(i), masses)]);
    return stateOf(Object.fromEntries(laws), probes.means(laws[0][1]));
  };
  const statesAt = (steps, refinement) => steps.map((n) => stateAt(n, refinement));
  const parts = { model: rule.model, at: stepsFor(random, 5 / rule.rate), expect: probes.formulas, statesAt };
  return stateTrial(random.pick(["evolve", "equilibrium"]), parts);
}

function latticePassage(random, rule) {
  const edge = random.between(0.1, 1.2);
  const model = { ...rule.model, target: targetsOn(rule.names.join(" + "), [[edge, Infinity]]) };
  const { rows } = latticeChain(rule, (point) => sum(point) > edge);
  return passageTrial(random, model, () => processOf(rows), 1e-13);
}

export const lattice = (random) => random.pick([latticeStates, latticePassage])(random, signRule(random));
