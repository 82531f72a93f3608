import { expect, test } from "vitest";
import { createEngine, defineModel, ModelError } from "../../src/index.ts";

const engine = createEngine({ threads: 1 });
const model = (rate) => defineModel({ weights: { w: 0 }, update: { w: "1" }, rate, target: "w > 1e9" });
const evolve = (rate, at) => engine.evolve(model(rate), { method: "simulation", walkers: 2, at });

test.each([
  ["1 - n / 100", 102, /this is -0.01 at n = 101\. Ask for at most 101 steps/],
  ["1 - n / 7654321", 1e9, /at n = 7,654,322\./],
  ["sqrt(10 - n)", 20, /this is NaN at n = 11\./],
  ["1 / abs(5 - n)", 20, /this is Infinity at n = 5\./],
  ["cos(n)", 7, /at n = 2\./],
])("the rate %s is a mistake within %d steps", async (rate, at, message) => {
  await expect(evolve(rate, at)).rejects.toThrow(ModelError);
  await expect(evolve(rate, at)).rejects.toThrow(message);
});

test("a rate may fall to 0 at the last update, even if it rounds to just below", async () => {
  const { results } = await evolve("0.3 - 0.1 * n", 4);
  expect(results.simulation.snapshots[0].mean.w.value).toBeCloseTo(0.3 + 0.2 + 0.1, 12);
});

test("a passage checks the steps that it is allowed, or else those that it takes", async () => {
  const passage = (options) =>
    engine.passage(model("1 - n / 100"), { method: "simulation", walkers: 2, ...options });
  await expect(passage({ steps: 200 })).rejects.toThrow(/at n = 101\./);
  await expect(passage({ target: "w < -1" })).rejects.toThrow(/at n = 101\./);
  expect((await passage({ target: "w > 1.5" })).results.simulation.mean.value).toBe(2);
});
