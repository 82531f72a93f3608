import { expect, test } from "vitest";
import { defineModel, evolve } from "../../src/index.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { packed, unpacked } from "../../src/model/read/portable.ts";
import { identityOf } from "../../src/node/sweep/identity.ts";
import { figures } from "../../src/plot/index.ts";
import { expectationsOf } from "./support.js";

const FILES = {
  "train.csv": "a,b,y\n1,0,no\n3,1,yes\n",
  "test.csv": "y,b,a\nno,5,4\nno,7,0\nno,0,8\n",
  "odd.csv": "a,b,y\n1,1,Yes\n",
};
const modelOf = (table, keys) =>
  defineModel(
    { weights: { w: 1 }, table, loss: "(w - x)^2", rate: 0.1, ...keys },
    { readFile: (name) => FILES[name] },
  );
const means = (model, ...formulas) => expectationsOf(lower(model, { expect: formulas }));
const written = { columns: ["x"], rows: [[1], [3]] };
const inFile = { file: "train.csv", columns: { x: "a" } };
const inArrays = { columns: { x: [1, 3] } };

test.each([
  { ...written, test: [[4], [0], ["2 * 4"]] },
  { ...inFile, test: "test.csv" },
  { ...inFile, test: { file: "test.csv" } },
  { ...inArrays, test: { x: Float64Array.of(4, 0, 8) } },
])("test rows take the training rows' mean and deviation, and travel with the model: %#", (table) => {
  // They become 2, −2 and 6, and the training rows −1 and 1.
  const model = modelOf({ ...table, standardize: ["x"] }, { let: { gap: "test(cost) - cost" } });
  for (const own of [model, unpacked(packed(model))])
    expect(means(own, "test(mean(x))", "test(cost)", "gap", "test(grad(w))")).toEqual([
      2,
      35 / 3,
      35 / 3 - 2,
      -2,
    ]);
});

test("a test file may order its columns otherwise, and lack a category", () => {
  const columns = { x: { except: ["y"] }, t: { column: "y", equals: "yes" } };
  const from = (name) => modelOf({ file: "train.csv", test: name, columns }, { loss: "w * t" });
  expect(means(from("test.csv"), "test(mean(x[0]^2))", "test(mean(x[1]))", "test(mean(t))")).toEqual([
    80 / 3,
    4,
    0,
  ]);
  expect(() => from("odd.csv")).toThrow(/odd.csv has "Yes" where the training rows have "yes"/);
});

test("holdout parts the rows, from all over a sorted table, or at the end of a sequence", () => {
  const x = Array.from({ length: 1000 }, (_, i) => i);
  const sides = (order) => {
    const { columns, test: held } = packed(modelOf({ columns: { x }, holdout: 0.2, order }));
    return [columns, held].map((side) => [...side.get("x").values]);
  };
  const [train, held] = sides("random");
  expect(held).toHaveLength(200);
  expect([...train, ...held].sort((a, b) => a - b)).toEqual(x);
  for (const quarter of [0, 1, 2, 3])
    expect(Math.abs(held.filter((row) => Math.floor(row / 250) === quarter).length - 50)).toBeLessThan(17);
  expect(sides("cycle")[1]).toEqual(x.slice(800));
});

test("a delay line, built in or written as state, plays the test rows", () => {
  const table = { ...written, test: [[2], [5], [7]], order: "cycle" };
  const model = modelOf(table, { let: { u: "delay(x, 2)" }, state: { last: { start: 0, next: "x" } } });
  expect(means(model, "test(mean(u[0] * u[1]))", "test(mean(x * last))", "mean(u[0] * u[1])")).toEqual([
    59 / 3,
    59 / 3,
    3,
  ]);
});

test("the test rows count in a store's identity", () => {
  const header = { settings: { set: {}, start: {} }, product: {} };
  const identity = (x) =>
    identityOf({ job: { model: packed(modelOf({ ...inArrays, test: { x } })) }, header });
  expect(identity([1])).toEqual(identity([1]));
  expect(identity([1])).not.toEqual(identity([2]));
});

test("evolve gives both learning curves, in one panel", async () => {
  const at = [0, 1, 2, 4, 8];
  const options = { at, method: ["moments", "simulation"], walkers: 2000, threads: 1 };
  const result = await evolve(modelOf({ ...written, test: [[5]] }), options);
  for (const { snapshots } of Object.values(result.results))
    for (const { step, cost } of snapshots) {
      const wanted = (3 + 0.8 ** step) ** 2 + (1 - 0.64 ** step) / 9;
      expect(Math.abs(cost.test.value - wanted)).toBeLessThanOrEqual(2 * cost.test.error);
      expect(cost.test.error).toBeLessThan(0.2);
    }
  expect(figures(result, { only: ["evolve-cost"] })[0].svg).toContain("test rows");
});

test("a constant may be called test", () => {
  const model = modelOf({ ...written, test: [["test"]] }, { constants: { test: 4 } });
  expect(means(model, "test(cost) + test")).toEqual([13]);
});

test.each([
  [written, { target: "test(cost) < 1" }, /needs test rows/],
  [{ ...written, holdout: 0.5 }, { update: { w: "test(mean(x))" } }, /a step does not see/],
  [{ ...written, holdout: 0.5 }, { target: "test(w) < 1" }, /this has neither/],
  [{ ...written, holdout: 0.5 }, { target: "test(x) < 1" }, /only inside mean/],
  [{ ...written, holdout: 20 }, {}, /between 0 and 1/],
  [{ ...written, holdout: 0.1 }, {}, /no row to test on/],
  [{ ...written, holdout: 0.5, test: [[1]] }, {}, /not both/],
  [{ ...written, test: 0.2 }, {}, /use "holdout"/],
  [{ ...written, test: "test.csv" }, {}, /list of rows too/],
  [{ ...written, test: [[[1, 2]]] }, {}, /sizes do not fit/],
  [{ ...inFile, test: "none.csv" }, {}, /table.test: there is no file "none.csv"/],
  [{ ...inArrays, test: { y: [1] } }, {}, /the same names: x/],
  [written, { holdout: 0.2 }, /belongs under "table"/],
])("mistake %# is named", (table, keys, message) => expect(() => modelOf(table, keys)).toThrow(message));
