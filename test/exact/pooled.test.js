import { test } from "vitest";
import { ask, expectCovers } from "../diffusion/support.js";

test.each([
  ["a rare class", "bernoulli(0.0005)", [0, 1], [0.9995, 0.0005], 1024],
  ["three kinds of exemplars", "choice([-1, 0, 4], [0.5, 0.49, 0.01])", [-1, 0, 4], [0.5, 0.49, 0.01], 32],
])("a large batch over %s has its third moment", async (_, t, values, chances, batch) => {
  const moment = (power, about) => values.reduce((sum, x, k) => sum + chances[k] * (x - about) ** power, 0);
  const mean = moment(1, 0);
  const cube = `(w - ${mean})^3`;
  const model = { weights: { w: 0 }, data: { t }, loss: "(w - t)^2 / 2", batch, rate: 0.5 };
  const answer = await ask("equilibrium", model, { method: "exact", expect: cube });
  // A cumulant of order k is that of a batch's mean times μᵏ / (1 − (1 − μ)ᵏ).
  expectCovers(answer.variance.w, moment(2, mean) / batch / 3, 1e-3);
  expectCovers(answer.expect[cube], moment(3, mean) / batch ** 2 / 7, 1e-2);
});
