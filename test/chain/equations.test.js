import { describe, expect, it } from "vitest";
import { arrivalRates, chainOf } from "../../src/chain/chain.ts";
import { dissect } from "../../src/chain/dissection.ts";
import {
  arrivalProbability,
  arrivalStep,
  discountedOccupation,
  kolmogorovStep,
  occupationMeasure,
  passageTime,
  stationaryDistribution,
} from "../../src/chain/equations.ts";
import { Solver } from "../../src/chain/solver.ts";
import { spaceOf } from "../../src/chain/space.ts";
import { byIteration } from "../../src/chain/stationary.ts";
import { addScaled } from "../../src/numerics/arrays.ts";
import { finish } from "../exact/support.js";

/** `moves` has a list of [node, probability] for each node, and `absorbed` a list of probabilities for each exit. */
function chainWith(moves, absorbed) {
  const rows = moves.map((row, node) => ({
    firstRun: [0, row.length],
    firstValue: [0, 2 * row.length],
    runs: row.flatMap(([next]) => [next, 2]),
    values: row.flatMap(([, probability]) => [probability, 0]),
    absorbed: absorbed.map((rates) => Float64Array.of(rates[node])),
  }));
  return chainOf("steps", spaceOf([{ kind: "lattice", nodes: Float64Array.from(moves.keys()) }]), rows);
}

/** Node k − 1 is a fortune of k, which grows by 1 with the probability `win`. The target is `goal`, and ruin a loss. */
function gambler(win, goal) {
  const fortunes = Array.from({ length: goal - 1 }, (_, node) => node + 1);
  const moves = fortunes.map((k) => [
    ...(k > 1 ? [[k - 2, 1 - win]] : []),
    ...(k < goal - 1 ? [[k, win]] : []),
  ]);
  return chainWith(moves, [
    fortunes.map((k) => (k === goal - 1 ? win : 0)),
    fortunes.map((k) => (k === 1 ? 1 - win : 0)),
  ]);
}

const twoStates = (there, back) => chainWith([[[1, there]], [[0, back]]], [[0, 0]]);
const solverOf = (chain, mostWork = Infinity) => new Solver(chain, { mostWork, accuracy: 1e-12 });
const massOn = (node, { space }) => new Float64Array(space.size).fill(1, node, node + 1);
const expectDigits = (found, truth, digits = 11) => expect(found / truth).toBeCloseTo(1, digits);

describe("a chain of two states", () => {
  const [there, back] = [0.3, 0.1];
  const [chain, settled, decay] = [twoStates(there, back), there / (there + back), 1 - there - back];

  it("relaxes geometrically under Kolmogorov's step", () => {
    const mass = massOn(0, chain);
    for (let n = 1; n <= 20; n++) {
      kolmogorovStep(chain, mass);
      expectDigits(mass[1], settled * (1 - decay ** n));
      expectDigits(mass[0] + mass[1], 1);
    }
  });

  it("has the discounted occupation of that law", () => {
    const visits = finish(discountedOccupation(chain, dissect(chain), massOn(0, chain), 0.25));
    expectDigits(visits[1], settled * (1 / 0.25 - 1 / (1.25 - decay)));
  });

  it.each([
    ["mixes", 0.3, 0.1],
    ["alternates", 1, 1],
    ["moves once in 1e40 steps", 1e-40, 3e-40],
  ])("has the stationary distribution of detailed balance if it %s", (_, p, q) => {
    const own = twoStates(p, q);
    expectDigits(finish(stationaryDistribution(own, dissect(own), massOn(0, own)))[1], p / (p + q));
  });

  it("has the same by iteration", () => {
    expectDigits(finish(byIteration(solverOf(chain), massOn(0, chain), 1e-12)).mass[1], settled);
  });
});

describe("gambler's ruin", () => {
  it("first reaches a goal of 3 from 1 at step 2j with the probability p² (p q)ʲ⁻¹", () => {
    const chain = gambler(0.4, 3);
    const [mass, absorbed, arrive] = [massOn(0, chain), new Float64Array(2), arrivalStep(chain)];
    for (let n = 1; n <= 12; n++) {
      arrive(mass, absorbed);
      kolmogorovStep(chain, mass);
      expect(absorbed[0]).toBeCloseTo((0.16 * (1 - 0.24 ** Math.floor(n / 2))) / 0.76, 14);
      expectDigits(absorbed[0] + absorbed[1] + mass[0] + mass[1], 1);
    }
  });

  it("arrives as the backward recursion F(n + 1) = a + P F(n) says", () => {
    const chain = gambler(0.45, 9);
    const [mass, absorbed, arrive] = [massOn(4, chain), new Float64Array(2), arrivalStep(chain)];
    const arrived = new Float64Array(chain.space.size);
    for (let n = 0; n < 40; n++) {
      arrive(mass, absorbed);
      kolmogorovStep(chain, mass);
      addScaled(chain.generator.pull(arrived, 1, arrived), 1, arrivalRates(chain));
    }
    expectDigits(absorbed[0], arrived[4]);
  });

  it("is escaped with the probability (rᵏ − 1) / (rᴺ − 1), for r = q / p, even where that is 1e-95", () => {
    const { x } = finish(arrivalProbability(solverOf(gambler(0.25, 200))));
    x.forEach((h, node) => expectDigits(h, (3 ** (node + 1) - 1) / (3 ** 200 - 1)));
  });

  describe.each([
    ["elimination", Infinity],
    ["iteration", 0],
  ])("in a fair game, by %s,", (_, mostWork) => {
    const goal = 40;
    const solver = solverOf(gambler(0.5, goal), mostWork);

    it("takes the winners (N² − k²) / 3 steps", () => {
      const { x: h } = finish(arrivalProbability(solver));
      const { x: time } = finish(passageTime(solver, h));
      time.forEach((sum, node) => expectDigits(sum / h[node], (goal ** 2 - (node + 1) ** 2) / 3, 8));
    });

    it("visits j from k 2 min(j, k) (N − max(j, k)) / N times", () => {
      const { x } = finish(occupationMeasure(solver, massOn(9, solver.chain)));
      x.forEach((visits, node) =>
        expectDigits(visits, (2 * Math.min(node + 1, 10) * (goal - Math.max(node + 1, 10))) / goal, 8),
      );
    });
  });
});
