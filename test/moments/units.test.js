// The same rule in other units, or about another origin, has the same answers.
import { describe, expect, it } from "vitest";
import { defineModel, inspect, passage } from "../../src/index.ts";
import { randomWords } from "../../src/numerics/random.ts";
import { atRest, average, expectWithin, overTime } from "./support.js";

/** A regression whose weight i is unit[i] · (v[i] + shift[i]), whose data is in `scale`, and whose update is in `gain`. */
function regression({ unit, shift, scale, gain }, bend, rest) {
  const size = unit.length;
  return {
    constants: { unit, shift, scale, gain },
    weights: { w: { start: "unit * (shift + 0.5)" } },
    data: { z: `normal(0.3 * scale * ones(${size}), scale)`, y: "normal(scale, 0.5 * scale)" },
    let: { v: "w / unit - shift" },
    update: { w: `gain * unit * ((y - dot(v, z)) * z / scale^2 - ${bend})` },
    rate: "0.02 / gain",
    ...rest,
  };
}

const plain = (size) => ({ unit: Array(size).fill(1), shift: Array(size).fill(0), scale: 1, gain: 1 });

function drawn(size, seed) {
  const random = randomWords(seed);
  const factor = (decades) => 10 ** (decades * (random() / 2 ** 31 - 1));
  const each = (of) => Array.from({ length: size }, of);
  return {
    unit: each(() => factor(12)),
    shift: each(() => (seed % 2) * factor(4)),
    scale: factor(12),
    gain: factor(12),
  };
}

function expectSame(found, wanted, { unit, shift }, relative = 1e-6) {
  unit.forEach((own, i) => {
    const name = `w[${i}]`;
    const back = ({ value, error }, size, by, other) => ({
      value: value / size - by,
      error: error / size + other.error,
    });
    const [mean, variance] = [wanted.mean[name], wanted.variance[name]];
    expectWithin(back(found.mean[name], own, shift[i], mean), mean.value, relative, 1);
    expectWithin(back(found.variance[name], own ** 2, 0, variance), variance.value, relative);
  });
}

describe.each([
  ["moments", 2, "0", {}],
  ["moments", 3, "0", { momentum: 0.7, batch: 2 }],
  ["moments", 10, "0", {}],
  ["gaussian", 2, "v^3", { momentum: 0.5 }],
])("%s with %i weights, less %s, and %j", (method, size, bend, rest) => {
  const model = (units) => regression(units, bend, rest);

  it("has the same equilibrium", async () => {
    const wanted = await atRest(model(plain(size)), { method });
    for (const seed of [1, 2, 3, 4]) {
      const found = await atRest(model(drawn(size, seed)), { method });
      expect(found).toMatchObject({ exists: true, codes: [] });
      expectSame(found, wanted, drawn(size, seed));
      expectWithin(found.relaxation, wanted.relaxation.value, 1e-3);
    }
  });

  it("takes the same way there", async () => {
    const options = { method, at: [5, 300, 1e9] };
    const wanted = await overTime(model(plain(size)), options);
    for (const seed of [5, 6]) {
      const { snapshots } = await overTime(model(drawn(size, seed)), options);
      snapshots.forEach((found, k) => expectSame(found, wanted.snapshots[k], drawn(size, seed), 1e-5));
    }
  });
});

it.each(["0", "v^3"])("inspect finds the same optimum and limits, less %s", async (bend) => {
  const wanted = await inspect(defineModel(regression(plain(2), bend)));
  for (const units of [drawn(2, 7), drawn(2, 8)]) {
    const { optima, stability } = await inspect(defineModel(regression(units, bend)));
    expect(optima).toMatchObject([{ flat: false, noiseFree: false }]);
    optima[0].at.forEach((x, i) =>
      expect(x / units.unit[i] - units.shift[i]).toBeCloseTo(wanted.optima[0].at[i], 7),
    );
    for (const limit of stability ? ["mean", "meanSquare"] : [])
      expect(stability[limit] * units.gain).toBeCloseTo(wanted.stability[limit], 6);
  }
});

describe("features in different units", () => {
  const model = (rest) => ({
    weights: { a: 0, b: 0 },
    data: { x: "normal(0, 1e9)", e: "normal(0, 1)" },
    loss: "(3 + 2e-9 * x + e - a - b * x)^2 / 2",
    rate: 1e-19,
    ...rest,
  });

  it("settle, the slow one last", async () => {
    const rest = await atRest(model());
    expect(rest).toMatchObject({ exists: true, codes: [] });
    expectWithin(rest.mean.a, 3);
    expectWithin(rest.mean.b, 2e-9);
    expectWithin(rest.relaxation, 1e19, 1e-6);
    expectWithin((await overTime(model(), { at: 1e15 })).snapshots[0].mean.a, -3 * Math.expm1(-1e-4));
  });

  it("have no stable rate if the slow one repels", async () => {
    const loss = "(e - (b + 1e-9 * a) * x)^2 / 2 - a^2";
    expect((await inspect(defineModel(model({ loss })))).stability).toMatchObject({ mean: 0, meanSquare: 0 });
    expect((await atRest(model({ loss }))).exists).not.toBe(true);
  });
});

describe("a time stamp beside a bias", () => {
  const ticks = Array.from({ length: 20 }, (_, k) => k - 9.5);
  const model = (loss, y) => ({
    weights: { a: 0, b: 0 },
    table: { columns: { t: ticks.map((k) => 1.7e12 + 1000 * k), y: ticks.map(y) } },
    loss,
    rate: 1e-25,
  });
  // The noise is even about the middle, so it leaves the slope alone.
  const line = model("(y - a * t - b)^2 / 2", (k) => 5 * k + Math.cos(k));

  it("has the optimum of least squares", async () => {
    const { optima, stability } = await inspect(defineModel(line));
    expect(optima).toMatchObject([{ flat: false, noiseFree: false }]);
    expect(optima[0].at[0] / 0.005).toBeCloseTo(1, 6);
    for (const limit of [stability.mean, stability.meanSquare]) expect(limit * 1.7e12 ** 2).toBeCloseTo(2, 6);
  });

  it("has that of a logistic regression", async () => {
    const logistic = model("log(1 + exp(a * t + b)) - y * (a * t + b)", (k) => 1 / (1 + Math.exp(-0.3 * k)));
    const { optima } = await inspect(defineModel(logistic));
    expect(optima).toMatchObject([{ flat: false }]);
    expect(optima[0].at[0] / 3e-4).toBeCloseTo(1, 5);
  });

  it.each(["moments", "gaussian"])("is not taken by %s for a direction that stands still", async (method) => {
    expect(await atRest(line, { method })).toMatchObject({
      exists: null,
      mean: { a: null },
      codes: ["not-converged"],
    });
  });
});

it("an offset that costs most digits is told of, and the errors hold", async () => {
  const data = { x: "normal(1e5, 1)", e: "normal(0, 1)" };
  const rest = await atRest({
    weights: { a: 0, b: 0 },
    data,
    loss: "(3 + 2 * x + e - a - b * x)^2",
    rate: 1e-12,
  });
  expect(rest.codes).toEqual(["not-converged"]);
  expectWithin(rest.mean.b, 2, 1e-2);
  expectWithin(rest.mean.a, 3, Infinity);
});

describe("descent", () => {
  it.each([1e-30, 1e-200])("reaches a cost of %d", async (depth) => {
    const model = defineModel({ weights: { w: 1 }, loss: "w^2 / 2", rate: 0.1, target: `cost < ${depth}` });
    const { results } = await passage(model, { method: "descent" });
    expect(results.descent.mean.value).toBe(Math.ceil(Math.log(2 * depth) / Math.log(0.81)));
  });

  it.each([
    [1e-9, 0.5, "censored"],
    [0.1, 2, "never-arrives"],
  ])("at the rate %d, for a target %d away, is %s", async (rate, distance, code) => {
    const model = { weights: { w: 1e9 }, loss: "(w - 1e9 - 1)^2 / 2", rate, target: `w > 1e9 + ${distance}` };
    expect((await passage(defineModel(model), { method: "descent" })).warnings).toMatchObject([{ code }]);
  });

  it.each(["descent", "gaussian"])(
    "by %s counts the moves that are below a weight's last digit",
    async (method) => {
      const model = average(undefined, {
        weights: { w: 1e9 },
        loss: "(w - 1e9 - 1 - x)^2 / 2 + 1e-80 * w^4",
        rate: 1e-9,
      });
      const [{ mean }] = (await overTime(model, { method, at: 1e9 })).snapshots;
      expect(Math.abs(mean.w.value - 1e9 + Math.expm1(-1))).toBeLessThanOrEqual(mean.w.error);
    },
  );
});
