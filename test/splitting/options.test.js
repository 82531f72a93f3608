import { expect, test } from "vitest";
import { defineModel, ModelError } from "../../src/index.ts";
import { commandsOf } from "../../src/result/text/command.ts";
import { expectNear, hasNaN } from "../simulation/support.js";
import { climb, climbTime, engine, split } from "./support.js";

test("the user's measure finds a target whose condition has no margin, and is recorded", async () => {
  const options = { method: "splitting", target: "w == 12", coordinate: "exp(w)", walkers: 8192 };
  const result = await engine.passage(climb(0.2, 12), { ...options, tolerance: 0.3 });
  expectNear(result.results.splitting.mean, climbTime(0.2, 12), 0.3 * climbTime(0.2, 12));
  expect(result.settings).toMatchObject({ coordinate: "exp(w)", tolerance: 0.3 });
  expect(commandsOf(result, "m.yaml")[0]).toContain("--coordinate 'exp(w)'");
});

test("answers improve until they are within the default tolerance, which a rerun does not replace", async () => {
  const [errors, progress] = [[], []];
  const { results, settings } = await engine.passage(climb(0.2, 8), {
    method: "splitting",
    walkers: 4096,
    onResult: (result) => errors.push(result.results.splitting.mean.error),
    onProgress: ({ done }) => progress.push(done),
  });
  const { mean, effort } = results.splitting;
  expect(mean.error).toBeLessThanOrEqual(0.1 * mean.value);
  expect(errors[0]).toBeGreaterThan(mean.error);
  expect(progress.length).toBeGreaterThan(effort.replicas);
  expect(effort.walkers / effort.replicas).toBe(4096 / 32);
  expect(settings).not.toHaveProperty("tolerance");
});

test("the seed alone fixes the digits", async () => {
  const run = (options) => split(climb(0.2, 6), { walkers: 2048, ...options });
  const first = await run({ seed: 5 });
  expect(await run({ seed: 5, threads: 2 })).toEqual(first);
  expect((await run({ seed: 6 })).mean.value).not.toBe(first.mean.value);
});

test("a run too short to settle still gives what happened within it", async () => {
  const answer = await split(climb(0.5, 2), { steps: 2, at: [2, 3] });
  expectNear(answer.within[2], 1 / 4, 0.05);
  expect(answer).toMatchObject({ mean: null, within: { 3: null }, codes: ["not-converged"] });
  expect(hasNaN(answer)).toBe(false);
});

test.each([
  [{ set: { rate: "1 / (n + 1)" } }, /does not change with n.*simulation/],
  [{ coordinate: "w > 1" }, /--coordinate: .*this is a condition/],
  [{ coordinate: "x" }, /--coordinate: .*data only inside mean/],
  [{ coordinate: "w + n" }, /--coordinate: .*may not use n/],
  [{ coordinate: "[w, w]" }, /--coordinate: /],
])("%j is refused", async (options, message) => {
  await expect(split(climb(0.2, 6), options)).rejects.toThrow(ModelError);
  await expect(split(climb(0.2, 6), options)).rejects.toThrow(message);
});

test("a NaN that only split walkers meet is a mistake, with its place", async () => {
  const model = defineModel({
    weights: { w: 0 },
    data: { x: "uniform(0, 1)" },
    update: { w: "if(x < 0.2, sign(sqrt(11.5 - w)), if(w > 0.5, -1, 0))" },
    rate: 1,
    target: "w > 20",
  });
  await expect(split(model)).rejects.toThrow(/not a number \(NaN\) at w = 12,/);
});
