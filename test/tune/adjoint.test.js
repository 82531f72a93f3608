import { platform } from "#platform";
import { expect, test } from "vitest";
import { Pool } from "../../src/host/pool.ts";
import { defineModel, evolve } from "../../src/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { questionOf } from "../../src/questions/inquiry.ts";
import { traitsOf } from "../../src/questions/methods.ts";

const STEPS = 12;
const RATES = Float64Array.from({ length: STEPS }, (_, n) => 0.12 + 0.07 * Math.sin(n));

const under = (definition, rates) =>
  defineModel({
    ...definition,
    constants: { ...definition.constants, rates: [...rates] },
    rate: `rates[min(n, ${rates.length - 1})]`,
  });

async function adjointOf(method, definition, formula, sign) {
  const options = { expect: [formula] };
  const stepAt = (rates) => lower(under(definition, rates), options);
  const question = questionOf("evolve", { model: under(definition, RATES), options, step: stepAt(RATES) }, [
    STEPS,
  ]);
  const request = { stepAt, question, range: [0, 0.2], sign, refinement: 2 };
  const work = (await traitsOf(method).adjoint())(request, new Pool(platform).host({ threads: 1 }));
  for (let next = await work.next(); ; next = await work.next()) if (next.done) return next.value;
}

const FILTER = {
  weights: { v: [1001, -2, 0.5, 1, 1] },
  data: { s: "uniform(-[1, 2, 1, 0.5, 1], [1, 2, 1, 0.5, 1])", noise: "normal(0, 0.5)" },
  loss: "(noise - dot(v - [1000, 0, 1, 0, 0], s))^2 / 2",
};
const COLOURED = {
  constants: {
    mix: [
      [1, 0.5],
      [0, 0.7],
    ],
  },
  weights: { v: [1, -1] },
  data: { x: "normal(zeros(2), 1)", noise: "normal(0, 0.3)" },
  loss: "(noise - dot(v, dot(mix, x)))^2 / 2",
};
const TRACKER = {
  weights: { w: "normal(2, 0.5)" },
  state: { mean: { start: 0, next: "0.9 * mean + 0.1 * w" } },
  data: { s: "normal(1, 1)", shift: "normal(0, 0.1)" },
  update: { w: "s * (1 - s * w) - shift / rate" },
};
const WELLS = { weights: { w: -0.3 }, data: { x: "normal(0, 1)" }, loss: "(w^2 - 1)^2 / 4 + x * w" };

test.each([
  [
    "modes",
    "moments",
    { ...FILTER, batch: 2 },
    "sum([1, 2, 3, 4, 5] * (v - [1000, 0, 0, 0, 0])^2) + v[1]",
    1,
    1e-9,
  ],
  ["modes with momentum", "moments", { ...FILTER, momentum: 0.6 }, "v[1]^2 + v[2]^2 - v[3]", -1, 1e-9],
  ["correlated inputs", "moments", COLOURED, "dot(v, v)", 1, 1e-9],
  ["a product of weights, with momentum", "moments", { ...COLOURED, momentum: 0.5 }, "v[0] * v[1]", 1, 1e-9],
  ["state, and an update that uses the rate", "moments", TRACKER, "(mean - w)^2", 1, 1e-9],
  ["a grid", "exact", WELLS, "w > 0", -1, 1e-3],
])(
  "%s: the mean is that of evolve, and its slopes are its finite differences",
  async (_, method, model, formula, sign, tolerance) => {
    const adjoint = await adjointOf(method, model, formula, sign);
    const [curve, slopes] = [new Float64Array(STEPS + 1), new Float64Array(STEPS)];
    const value = adjoint.forward(RATES, curve);
    adjoint.backward(RATES, slopes);

    const { results } = await evolve(under(model, RATES), {
      method,
      at: [5, STEPS],
      expect: formula,
      threads: 1,
    });
    const [early, late] = results[method].snapshots.map((snapshot) => sign * snapshot.expect[formula].value);
    expect(Math.abs(value / late - 1)).toBeLessThan(tolerance);
    expect(Math.abs(curve[5] / early - 1)).toBeLessThan(10 * tolerance);

    const largest = Math.max(...slopes.map(Math.abs));
    for (const [n, rate] of RATES.entries()) {
      const [up, down] = [1e-6, -1e-6].map((change) => adjoint.forward(RATES.with(n, rate + change)));
      expect(Math.abs(slopes[n] - (up - down) / 2e-6)).toBeLessThan(1e-5 * largest);
    }
  },
);

test("moments has no adjoint where the step is no quadratic in the rate", async () => {
  const langevin = { weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w: "x / sqrt(rate) - w" } };
  expect(
    await adjointOf("moments", { ...langevin, update: { w: "x / sqrt(rate) - w + x" } }, "w^2", 1),
  ).toBeUndefined();
  // Here the root is squared again.
  expect(await adjointOf("moments", langevin, "w^2", 1)).toBeDefined();
});
