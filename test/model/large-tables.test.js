// Means over a table of many rows: condensed where they are quadratic, and otherwise taken for fewer walkers.
import { expect, test } from "vitest";
import { createEngine, defineModel, describeModel } from "weightspace";
import { expectationsOf, stepOf } from "./support.js";

const engine = createEngine({ threads: 1 });
const meanOf = (rows, f) => rows.reduce((sum, row) => sum + f(row), 0) / rows.length;
const tableOf = (rows) => ({ columns: { x: rows.map(({ x }) => x), y: rows.map(({ y }) => y) } });

/** One column is far from 0, one is constant, one repeats another, and one row is gross. */
const ROWS = Array.from({ length: 2000 }, (_, k) => {
  const u = k === 7 ? 1e4 : Math.sin(k);
  return { x: [u, 1e6 + Math.cos(3 * k), 1, 2 * u], y: 3 * u + (k % 5) };
});
const W = [0.5, 1e-6, -2, 1];
const residual = ({ x, y }) => y - x.reduce((sum, own, i) => sum + own * W[i], 0);
const OFFSET = meanOf(ROWS, ({ x }) => x[1] - 1e6);
const KEYS = { weights: { w: W }, table: tableOf(ROWS), loss: "(y - dot(w, x))^2" };

test.each([
  ["cost", (row) => residual(row) ** 2],
  ["mean(x[0] * y + 2 * x[1])", ({ x, y }) => x[0] * y + 2 * x[1]],
  ["mean((x[1] - mean(x[1]))^2)", ({ x }) => (x[1] - 1e6 - OFFSET) ** 2],
  ["mean(y^3)", ({ y }) => y ** 3],
  ["mean(abs(y))", ({ y }) => Math.abs(y)],
])("%s is the mean over all the rows", (formula, f) => {
  const [value] = expectationsOf(stepOf(KEYS, { expect: [formula] }));
  expect(value / meanOf(ROWS, f)).toBeCloseTo(1, 9);
});

test("a squared error takes no more work over more rows, and keeps its digits near 0", () => {
  const workOver = (rows) => describeModel(defineModel({ ...KEYS, table: tableOf(rows), rate: 1 })).costWork;
  expect(workOver(ROWS)).toBe(workOver(ROWS.slice(0, 1000)));
  const rows = ROWS.map(({ x: [u] }, k) => ({ x: u, y: 3 * u + (k % 2 ? 1e-6 : -1e-6) }));
  const step = stepOf(
    { weights: { w: 3 }, table: tableOf(rows), loss: "(y - w * x)^2" },
    { expect: ["cost"] },
  );
  expect(expectationsOf(step)[0] / 1e-12).toBeCloseTo(1, 4);
});

test("descent on least squares is exact for more rows than a quadrature holds", async () => {
  const rows = Array.from({ length: 270_000 }, (_, k) => ({ x: Math.exp(Math.sin(k)), y: k % 11 }));
  const model = defineModel({
    weights: { w: 0 },
    table: tableOf(rows),
    loss: "(y - w * x)^2 / 2",
    rate: 0.1,
  });
  const { results, warnings } = await engine.evolve(model, { method: "descent", at: 5, landscape: false });
  const [xx, xy] = [meanOf(rows, ({ x }) => x * x), meanOf(rows, ({ x, y }) => x * y)];
  const { value, error } = results.descent.snapshots[0].mean.w;
  expect(value).toBeCloseTo((xy / xx) * (1 - (1 - 0.1 * xx) ** 5), 10);
  expect(error).toBeLessThan(1e-10);
  expect(warnings).toEqual([]);
});

test("another cost is taken for the first walkers, with an error that holds", async () => {
  // One step takes w to the row that was drawn, so the mean cost is that of |a − b| over all pairs of rows.
  const x = Array.from({ length: 200_000 }, (_, k) => k % 100);
  const model = defineModel({
    weights: { w: 0 },
    table: { columns: { x } },
    loss: "abs(w - x)",
    update: { w: "x - w" },
    rate: 1,
  });
  const options = {
    method: "simulation",
    at: [0, 1],
    walkers: 20_000,
    expect: ["w", "cost", "w^2"],
    landscape: false,
  };
  const { snapshots, effort } = (await engine.evolve(model, options)).results.simulation;
  expect(effort.costWalkers).toBeLessThan(effort.walkers);
  expect(Object.keys(snapshots[1].expect)).toEqual(options.expect);
  expect(snapshots[0].expect.cost.value).toBeCloseTo(49.5, 9);
  const { value, error } = snapshots[1].expect.cost;
  expect(Math.abs(value - (100 ** 2 - 1) / 300)).toBeLessThan(2 * error);
  expect(error).toBeLessThan(1);
});
