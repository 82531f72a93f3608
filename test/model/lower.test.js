import { describe, expect, test } from "vitest";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel, parseModel } from "../../src/model/model.ts";
import { nextOf, startOf, stepOf, valuesOf } from "./support.js";

const close = (values) => values.map((value) => expect.closeTo(value, 12));
const noisy = { data: { x: "normal(0, 1)" } };

test("a loss alone moves the weights down its gradient", () => {
  const step = stepOf({ ...noisy, weights: { a: 2, b: [1, 3] }, loss: "(x - a * sum(b))^2 / 2", rate: 0.5 });
  // The error is 5 − 8.
  expect(nextOf(step, { draws: [5] })).toEqual([2 - 0.5 * 3 * 4, 1 - 0.5 * 3 * 2, 3 - 0.5 * 3 * 2]);
  expect(step.state.flatMap(({ labels }) => labels)).toEqual(["a", "b[0]", "b[1]"]);
});

test("with both keys, update moves the weights and may use rate, n and grad", () => {
  const step = stepOf({
    weights: { w: 3 },
    loss: "w^2",
    update: { w: "grad(w) / rate + n" },
    rate: "1 / (n + 1)",
  });
  expect(nextOf(step, { n: 3 })).toEqual([3 + 6 + 3 / 4]);
  expect(valuesOf(step, [step.loss])).toEqual([9]);
  expect(step.scheduled).toBe(true);
});

test("a let may use grad, and the loss a later let", () => {
  const keys = { weights: { w: 3 }, let: { g: "grad(w)", z: "w^2" }, loss: "z", update: { w: "g" } };
  expect(nextOf(stepOf(keys))).toEqual([9]);
});

test("momentum is state that starts at 0", () => {
  const step = stepOf({ update: { w: 2 }, momentum: 0.5, rate: 0.25 });
  expect(step.state.map(({ role }) => role)).toEqual(["weight", "momentum"]);
  expect(startOf(step)).toEqual([0, 0]);
  expect(nextOf(step, { state: { w: 1, "momentum:w": 4 } })).toEqual([2, 4]);
});

test("range is part of the rule only with clip", () => {
  const moved = (w) => nextOf(stepOf({ weights: { w: { start: [0, 0], ...w } }, update: { w: [5, -5] } }));
  expect(moved({ range: [-1, 2] })).toEqual([5, -5]);
  expect(moved({ range: [-1, 2], clip: true })).toEqual([2, -1]);
  expect(
    moved({
      range: [
        [0, 1],
        [-3, 3],
      ],
      clip: true,
    }),
  ).toEqual([1, -3]);
  expect(moved({ range: [0, Infinity], clip: true })).toEqual([5, 0]);
});

test("the open step is the step, once H is put in", () => {
  const step = stepOf({
    weights: { w: { start: 0, range: [-1, 1], clip: true } },
    update: { w: 3 },
    momentum: 0.5,
  });
  const H = { variable: step.open.variables[0], values: Float64Array.of(3) };
  expect(valuesOf({ ...step, parameters: [...step.parameters, H] }, step.open.next)).toEqual(nextOf(step));
});

describe("a batch", () => {
  const draws = [[1, 2, 6]];

  test("averages the update, and squares the mean gradient rather than each", () => {
    expect(nextOf(stepOf({ ...noisy, update: { w: "x^2" }, batch: 3 }), { draws })).toEqual(close([41 / 3]));
    const squared = stepOf({ ...noisy, loss: "x * w", update: { w: "grad(w)^2" }, batch: 3 });
    expect(nextOf(squared, { draws })).toEqual(close([9]));
  });

  test("gives state its first exemplar, and its mean; the rate does not touch state", () => {
    const state = { first: { start: 0, next: "x" }, spread: { start: 0, next: "mean((x - mean(x))^2) + w" } };
    const step = stepOf({ ...noisy, state, update: { w: 1 }, batch: 3, rate: 0.5, momentum: 0 });
    expect(nextOf(step, { draws })).toEqual(close([0.5, 1, 14 / 3]));
  });

  test("is differentiated through a mean inside the loss", () => {
    const step = stepOf({ ...noisy, weights: { w: 2 }, loss: "x * (w * x - mean(w^2 * x))^2", batch: 3 });
    const slope = draws[0].reduce((sum, x) => sum + 2 * x * (2 * x - 12) * (x - 12), 0) / 3;
    expect(nextOf(step, { draws })).toEqual(close([2 - slope]));
  });

  test("keeps a branch not taken out of the gradient", () => {
    const step = stepOf({ ...noisy, weights: { w: -1 }, loss: "if(x > 9, x * sqrt(w), x * w)", batch: 3 });
    expect(nextOf(step, { draws })).toEqual(close([-4]));
  });
});

describe("the sign rule", () => {
  const walk = (keys, moves) => {
    const step = stepOf({ ...noisy, update: { w: "x" }, rule: "sign", ...keys });
    return moves.reduce((w, x) => nextOf(step, { state: { w }, draws: [x] })[0], startOf(step)[0]);
  };

  test("lands on the decimals that a user would write", () => {
    expect(walk({ weights: { w: 0.3 }, rate: 0.1 }, Array(7).fill(0.2))).toBe(1);
    expect(walk({ weights: { w: 0.33 }, rate: 0.3 }, [1, 1, 0, 1])).toBe(1.23);
    expect(walk({ weights: { w: 0 }, rate: "1 / 3" }, [-1, -1, -1])).toBe(-1);
  });

  test("comes back exactly from any path, whatever the rate", () => {
    const moves = [...Array(9).fill(1), ...Array(9).fill(-1)];
    expect(walk({ weights: { w: "pi / 10" }, rate: "sqrt(2)" }, moves)).toBe(Math.PI / 10);
  });

  test("goes on from a wall that lies off the lattice", () => {
    expect(walk({ weights: { w: { start: 0, range: [-1, 0.25], clip: true } }, rate: 0.2 }, [1, 1, -1])).toBe(
      0.05,
    );
  });

  test("moves one scalar weight, and each as often", () => {
    const step = stepOf({ weights: { a: 0, b: [0, 0] }, update: { a: 7, b: [-2, 3] }, rule: "sign" });
    expect(step.data.draws.map(({ law }) => law)).toEqual([{ kind: "index", count: 3 }]);
    expect([0, 1, 2].map((k) => nextOf(step, { draws: [k] }))).toEqual([
      [1, 0, 0],
      [0, -1, 0],
      [0, 0, 1],
    ]);
  });
});

describe("settings", () => {
  const model = defineModel({
    constants: { k: 2, twice: "2 * k" },
    weights: { W: { size: ["k", 2], start: "twice" } },
    update: { W: 1 },
    rate: 1,
    target: { low: "sum(W) < 0", high: "sum(W) > 9" },
  });

  test("a constant carries on to later constants and to sizes", () => {
    const step = lower(model, { set: { k: "1 + 2" } });
    expect(startOf(step)).toEqual(Array(6).fill(6));
    expect(step.state[0].labels.at(-2)).toBe("W[2][0]");
  });

  test("the rate may become a schedule", () => {
    expect(lower(model).scheduled).toBe(false);
    expect(nextOf(lower(model, { set: { rate: "k / (n + 1)" } }), { n: 3 })).toEqual(Array(4).fill(4.5));
  });

  test("a start is replaced whole, by row or by element", () => {
    expect(startOf(lower(model, { start: { "W[1][0]": 9, W: "[1, 2]" } }))).toEqual([1, 2, 9, 2]);
    expect(startOf(lower(model, { start: { "W[0]": "normal(k, 1)" } }), { startDraws: [[1, 5]] })).toEqual([
      3, 7, 4, 4,
    ]);
  });

  test("a target replaces all of them, and the model stays as it was", () => {
    expect(lower(model, { target: "W[0][0] > 1" }).targets.map(({ name }) => name)).toEqual(["target"]);
    expect(lower(model).targets.map(({ name }) => name)).toEqual(["low", "high"]);
  });

  test.each([
    [{ set: { twic: 1 } }, '--set: "twic" is not a constant of this model. Did you mean "twice"?'],
    [{ set: { W: 1 } }, "use --start W="],
    [{ set: { rate: -1 } }, "--set rate: the rate must be a positive number"],
    [{ set: { k: "2k" } }, "--set k: an operator is missing"],
    [{ set: { k: null } }, "--set k: expected a number"],
    [{ start: { w: 1 } }, 'Did you mean "W"?'],
    [{ start: { "W[2]": 1 } }, '--start W[2]: there is no such element: "W" is a 2 by 2 matrix'],
    [{ start: { W: "[1, 2, 3]" } }, "--start W: the sizes do not fit"],
    [{ target: "V > 1" }, '--target: unknown name "V"'],
    [{ expect: ["W"] }, "--expect: an expectation must be a single number"],
    [{ expect: ["cost"] }, 'cost needs a "loss"'],
  ])("%j is refused", (settings, message) => expect(() => lower(model, settings)).toThrow(message));
});

test("constants and the rate are parameters, so a new value leaves the graph as it is", () => {
  const keys = {
    constants: { sd: 1, unused: 1 },
    data: { x: "normal(0, 2 * sd)", idle: "normal(0, 1)" },
    loss: "x * w",
  };
  const [before, after] = [stepOf(keys), stepOf(keys, { set: { sd: 3, rate: 0.5 } })];
  expect(after.state).toEqual(before.state);
  expect(after.data.draws).toHaveLength(1);
  expect(after.parameters.map(({ variable }) => variable.name)).not.toContain("unused");
  expect(nextOf(after, { draws: [1] })).toEqual([-3]);
});

test("every name but the four reserved ones is the user's", () => {
  const text = `
    constants: { __proto__: 2, constructor: 3, no: 5, batch: 7, mean: 11, "null": 13 }
    weights: { toString: 0, e: 0 }
    update: { toString: __proto__ * constructor * no, e: batch * mean * null }
    rate: 1`;
  expect(nextOf(lower(parseModel(text)))).toEqual([30, 1001]);
  expect(nextOf(lower(parseModel(text), { set: JSON.parse('{"__proto__": 1, "batch": 1}') }))).toEqual([
    15, 143,
  ]);
});

test("a chain of lets may be longer than the call stack", () => {
  const links = Array.from({ length: 12_000 }, (_, i) => [`z${i + 1}`, `z${i} + w`]);
  const step = stepOf({
    let: Object.fromEntries([["z0", "w"], ...links]),
    loss: "z12000",
    target: "z12000 > 1",
  });
  expect(nextOf(step)).toEqual([-12_001]);
});

test("a model keeps its own copy of the definition", () => {
  const definition = { weights: { w: [1, 2] }, update: { w: 0 }, rate: 1 };
  const model = defineModel(definition);
  definition.weights.w[0] = 9;
  expect(startOf(lower(model))).toEqual([1, 2]);
  expect(() => lower(definition)).toThrow("not a model");
});
