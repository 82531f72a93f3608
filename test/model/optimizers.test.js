import { expect, test } from "vitest";
import { defineModel, equilibrium, evolve } from "../../src/index.ts";

const ROWS = [
  [1, 2],
  [-0.5, 1],
  [2, -1],
  [0.3, 0.4],
  [-1, 3],
];
const base = {
  constants: { b: 0.8 },
  weights: { w: { start: [1, -1], range: [-1.2, 1.1], clip: true } },
  table: { columns: ["x", "t"], rows: ROWS, order: "cycle" },
  loss: "(t - w[0] * x - w[1])^2 / 2",
  batch: 2,
  rate: "0.2 / (1 + n / 10)",
};

/** The optimisers as their manuals state them, in terms of the gradient, one scalar at a time. */
function plainRun(name, options, steps) {
  const { betas: [b1, b2] = [0.9, 0.999], eps = 1e-8, alpha = 0.99, centered } = options;
  const { weight_decay: decay = name === "adamw" ? 0.01 : 0, momentum = name === "nesterov" ? 0.9 : 0 } =
    options;
  const w = [1, -1];
  const slots = w.map(() => ({ m: 0, v: 0, top: 0, buffer: 0 }));
  for (let t = 1; t <= steps; t++) {
    const lr = 0.2 / (1 + (t - 1) / 10);
    const rows = ROWS.slice(2 * ((t - 1) % 3), 2 * ((t - 1) % 3) + 2);
    const gradient = [0, 1].map(
      (i) => rows.reduce((sum, [x, y]) => sum + (w[0] * x + w[1] - y) * (i ? 1 : x), 0) / rows.length,
    );
    slots.forEach((s, i) => {
      let g = gradient[i];
      if (name === "adamw") w[i] *= 1 - lr * decay;
      else g += decay * w[i];
      if (name === "nesterov") {
        s.buffer = momentum * s.buffer + g;
        w[i] -= lr * (g + momentum * s.buffer);
      } else if (name === "rmsprop") {
        s.v = alpha * s.v + (1 - alpha) * g * g;
        if (centered) s.m = alpha * s.m + (1 - alpha) * g;
        s.buffer = momentum * s.buffer + g / (Math.sqrt(s.v - s.m ** 2) + eps);
        w[i] -= lr * s.buffer;
      } else {
        s.m = b1 * s.m + (1 - b1) * g;
        s.v = b2 * s.v + (1 - b2) * g * g;
        s.top = name === "amsgrad" || options.amsgrad ? Math.max(s.top, s.v) : s.v;
        w[i] -= (lr * s.m) / (1 - b1 ** t) / (Math.sqrt(s.top / (1 - b2 ** t)) + eps);
      }
      w[i] = Math.min(1.1, Math.max(-1.2, w[i]));
    });
  }
  return w;
}

async function expectRun(keys, settings, wanted) {
  const options = { at: 20, method: "simulation", walkers: 2, threads: 1, landscape: false, ...settings };
  const { results } = await evolve(defineModel({ ...base, ...keys }), options);
  Object.values(results.simulation.snapshots[0].mean).forEach(({ value }, i) =>
    expect(value).toBeCloseTo(wanted[i], 11),
  );
}

test.each(["nesterov", "rmsprop", "adam", "adamw", "amsgrad"])(
  "%s has PyTorch's formulas and defaults",
  (name) => expectRun({ optimizer: name }, {}, plainRun(name, {}, 20)),
);

test.each([
  ["nesterov", { momentum: 0.5, weight_decay: 0.1 }],
  ["rmsprop", { alpha: 0.8, eps: 0.01, momentum: 0.5, centered: true, weight_decay: 0.1 }],
  ["adam", { betas: [0, 0.7], eps: 0.1, weight_decay: 0.1 }],
  ["adamw", { betas: [0.5, 0.6], weight_decay: 0.3, amsgrad: true }],
])("%s takes %j", (name, options) =>
  expectRun({ optimizer: { name, ...options } }, {}, plainRun(name, options, 20)),
);

test("settings reach the parameters", async () => {
  const adam = { name: "adam", betas: ["b", "1 - b / 10"] };
  await expectRun({ optimizer: adam }, { set: { b: 0.5 } }, plainRun("adam", { betas: [0.5, 0.95] }, 20));
  const wanted = plainRun("nesterov", { momentum: 0.3 }, 20);
  await expectRun({ optimizer: "nesterov", momentum: 0.3 }, {}, wanted);
  await expectRun({ optimizer: "nesterov" }, { set: { momentum: 0.3 } }, wanted);
});

const quadratic = { weights: { w: 1 }, data: { x: "normal(0, 1)" }, loss: "(w - x)^2 / 2", rate: 0.05 };

test("an equilibrium under Adam is that of the rule without its corrections", async () => {
  const limit = defineModel({
    ...quadratic,
    state: { m: { start: 0, next: "mean1" }, v: { start: 1, next: "mean2" } },
    let: { mean1: "0.9 * m + 0.1 * grad(w)", mean2: "0.95 * v + 0.05 * grad(w)^2" },
    update: { w: "-mean1 / (sqrt(mean2) + 1e-8)" },
  });
  const named = defineModel({ ...quadratic, optimizer: { name: "adam", betas: [0.9, 0.95] } });
  const options = { method: "simulation", walkers: 1000, threads: 1, landscape: false };
  const a = (await equilibrium(named, options)).results.simulation.variance.w;
  const b = (await equilibrium(limit, { ...options, seed: 2 })).results.simulation.variance.w;
  expect(a.error).toBeLessThan(0.1 * a.value);
  expect(Math.abs(a.value - b.value)).toBeLessThan(a.error + b.error);
});

test.each([
  [{ optimizer: "adamm" }, /unknown optimizer "adamm". Did you mean "adamw?"/],
  [{ optimizer: "sgd" }, /Plain descent is the default/],
  [{ optimizer: { betas: [0.9, 0.99] } }, /"name" is missing/],
  [{ optimizer: { name: "adam", beta1: 0.5 } }, /betas: \[0.9, 0.999\]/],
  [{ optimizer: { name: "adam", lr: 0.5 } }, /own key "rate"/],
  [{ optimizer: { name: "adam", alpha: 0.5 } }, /adam has no "alpha"/],
  [{ optimizer: { name: "adam", betas: 0.5 } }, /"betas" is two numbers/],
  [{ optimizer: { name: "adam", betas: [0.9, 1] } }, /less than 1, and this is 1/],
  [{ optimizer: { name: "rmsprop", eps: -1 } }, /"eps" must be at least 0/],
  [{ optimizer: { name: "rmsprop", eps: "w" } }, /only constants/],
  [{ optimizer: "adam", momentum: 0.9 }, /adam has a momentum of its own/],
  [{ optimizer: { name: "nesterov", momentum: 0.5 }, momentum: 0.9 }, /under "optimizer" too/],
  [{ optimizer: "rmsprop", rule: "sign" }, /"rule: sign" and "optimizer"/],
])("%j is a mistake", (keys, message) =>
  expect(() => defineModel({ ...quadratic, ...keys })).toThrow(message),
);
