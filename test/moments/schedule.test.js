import { expect, test } from "vitest";
import { defineModel } from "../../src/index.ts";
import { separatedSources } from "../../src/methods/covariance/separation.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { average, expectWithin, INFINITE, overTime } from "./support.js";

const isCompiled = (definition, steps) =>
  separatedSources(lower(defineModel(definition)), steps) !== undefined;

/** The moments of an affine z ← next(z, x, n), for x one of `rows`, as the second moment of (z, 1). */
function followed(start, rows, next, steps) {
  const lifted = (x, n) => {
    const push = next(
      start.map(() => 0),
      x,
      n,
    );
    const columns = start.map((_, j) =>
      next(
        start.map((__, i) => Number(i === j)),
        x,
        n,
      ).map((y, i) => y - push[i]),
    );
    return [...push.map((c, i) => [...columns.map((column) => column[i]), c]), [...start.map(() => 0), 1]];
  };
  const inner = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
  let second = [...start, 1].map((x, _, all) => all.map((y) => x * y));
  for (let n = 0; n < steps; n++) {
    const [before, maps] = [second, rows.map((x) => lifted(x, n))];
    second = before.map((row, i) =>
      row.map(
        (_, j) =>
          maps.reduce(
            (sum, A) =>
              sum +
              inner(
                A[i],
                before.map((own) => inner(own, A[j])),
              ),
            0,
          ) / rows.length,
      ),
    );
  }
  return second;
}

test.each([5000, 50_000])("a running mean has the variance 1 / n, after %i steps", async (last) => {
  const definition = average("normal(1000, 1)", { rate: "1 / (n + 1)" });
  expect(isCompiled(definition, last)).toBe(true);
  for (const { step, mean, variance } of (await overTime(definition, { at: [3, 700, last] })).snapshots) {
    expectWithin(mean.w, 1000);
    expectWithin(variance.w, 1 / step, 1e-8);
  }
});

test("momentum, an update that uses the rate, and an average of the weight", async () => {
  const definition = {
    weights: { w: 2 },
    state: { mid: { start: 0, next: "mid + (w - mid) / (n + 1)" } },
    data: { x: "choice([-1, 0.5, 2])" },
    update: { w: "x * (1 - x * w) - rate * (w - mid) * x" },
    momentum: 0.5,
    rate: "0.2 / sqrt(n + 1)",
  };
  const next = ([w, u, mid], x, n) => {
    const rate = 0.2 / Math.sqrt(n + 1);
    const moved = 0.5 * u + x * (1 - x * w) - rate * (w - mid) * x;
    return [w + rate * moved, moved, mid + (w - mid) / (n + 1)];
  };
  expect(isCompiled(definition, 600)).toBe(true);
  const [found] = (await overTime(definition, { at: [600], expect: ["w * mid"] })).snapshots;
  const second = followed([2, 0, 0], [-1, 0.5, 2], next, 600);
  expectWithin(found.mean.w, second[0][3]);
  expectWithin(found.variance.w, second[0][0] - second[0][3] ** 2);
  expectWithin(found.expect["w * mid"], second[0][2]);
});

test("a variance that dies out far from 0 keeps its digits", async () => {
  const definition = average(undefined, {
    weights: { w: 1001 },
    loss: "(x * (w - 1000))^2 / 2",
    rate: "0.02 / (1 + n / 1000)",
  });
  let [mean, square] = [1, 1];
  for (let n = 0; n < 600; n++) {
    const rate = 0.02 / (1 + n / 1000);
    [mean, square] = [mean * (1 - rate), square * (1 - 2 * rate + 3 * rate ** 2)];
  }
  const [{ variance }] = (await overTime(definition, { at: [600] })).snapshots;
  expectWithin(variance.w, square - mean ** 2, 1e-6);
});

test("an overflow on the way is told", async () => {
  const definition = average(undefined, { loss: "(x * w)^2 / 2", rate: "1.5 + 0.1 / (n + 1)" });
  const { snapshots, codes } = await overTime(definition, { at: [700] });
  expect(snapshots[0].variance.w).toEqual(INFINITE);
  expect(codes).toContain("heavy-tails");
});

test("a schedule that mixes with the data is stepped one by one", async () => {
  const definition = average("choice([0, 1])", { loss: "(w - cos(x * n))^2 / 2", rate: 0.5 });
  expect(isCompiled(definition, 50)).toBe(false);
  const second = followed([1], [0, 1], ([w], x, n) => [(w + Math.cos(x * n)) / 2], 50);
  expectWithin((await overTime(definition, { at: [50] })).snapshots[0].mean.w, second[0][1]);
});
