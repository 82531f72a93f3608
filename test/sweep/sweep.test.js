import { describe, expect, test } from "vitest";
import { createEngine, defineModel, equilibrium, evolve, ModelError, sweep } from "../../src/index.ts";
import { briefJson } from "../../src/result/files/json.ts";
import { AVERAGE, varianceOf } from "./support.js";

const model = defineModel(AVERAGE);
const settle = (over, more) => sweep("equilibrium", model, { over, method: "moments", threads: 1, ...more });

describe("the points", () => {
  test("are all combinations, the last name changing fastest", async () => {
    const { points } = await settle({ rate: [0.5, 0.1], batch: "1,2,4" });
    expect(points.map(({ settings }) => [settings.rate, settings.batch])).toEqual(
      [0.5, 0.1].flatMap((rate) => [1, 2, 4].map((batch) => [rate, batch])),
    );
    for (const { settings, results } of points)
      expect(results.moments.variance.w.value).toBeCloseTo(varianceOf(settings), 12);
  });

  test.each([
    ["rate", "0.2:0.05:3:log", [0.2, 0.1, 0.05]],
    ["rate", "0.1:0.4:4, 1", [0.1, 0.2, 0.3, 0.4, 1]],
    ["centre", "−0.3:0.1:5", [-0.3, -0.2, -0.1, 0, 0.1]],
    ["centre", "-1:-100:3:log", [-1, -10, -100]],
    ["batch", "1:10:7:log", [1, 2, 3, 5, 7, 10]],
  ])("of %s=%s are round numbers", async (name, text, values) => {
    expect((await settle({ [name]: text })).settings.over).toEqual({ [name]: values });
  });

  test("may change a start, whole or by element, and a size", async () => {
    const vector = defineModel({
      ...AVERAGE,
      constants: { centre: 0, d: 2 },
      weights: { w: { size: "d", start: 0 } },
    });
    const over = { "w[1]": [8], w: [2, 4], d: [2, 3] };
    const result = await sweep("evolve", vector, {
      over,
      method: "descent",
      at: 1,
      set: { rate: 0.5 },
      threads: 1,
    });
    const means = result.points.map(({ results }) => Object.values(results.descent.snapshots[0].mean));
    expect(means.map((mean) => mean.map(({ value }) => value))).toEqual([
      [1, 4],
      [1, 4, 1],
      [2, 4],
      [2, 4, 2],
    ]);
    expect(result.model.weights).toEqual(["w[0]", "w[1]", "w[2]"]);
  });

  test("that fail or diverge are recorded, and the rest go on", async () => {
    const { points, warnings } = await settle({ rate: [-1, 3, 0.5] });
    expect(points[0]).toMatchObject({ results: {}, failure: expect.stringMatching(/rate.*positive/) });
    expect(points[1].results.moments.exists).toBe(false);
    expect(points[2].results.moments.variance.w.value).toBeCloseTo(1 / 3, 12);
    expect(warnings).toContainEqual({ code: "failed", message: expect.stringMatching(/^At rate = -1: /) });
    expect(warnings).toContainEqual(expect.objectContaining({ code: "diverges", method: "moments" }));
  });

  test("of evolve share the steps that are picked for them", async () => {
    const { settings, points } = await sweep("evolve", model, {
      over: { rate: [0.5, 0.01] },
      method: "moments",
      threads: 1,
    });
    for (const { results } of points)
      expect(results.moments.snapshots.map(({ step }) => step)).toEqual(settings.at);
  });
});

test.each([
  [{}, {}, /needs the option over/],
  [{ rat: [1] }, {}, /"rat" is no constant.*Did you mean "rate"/],
  [{ "w[3]": [1] }, {}, /no such element/],
  [{ rate: [] }, {}, /at least one value/],
  [{ rate: [NaN] }, {}, /finite number/],
  [{ rate: "0.1,,0.2" }, {}, /takes numbers/],
  [{ rate: "0,05" }, {}, /comma separates/],
  [{ rate: "0.1:0.2" }, {}, /low:high:count/],
  [{ rate: "0.1:0.2:1" }, {}, /count of at least 2/],
  [{ rate: "0.1:0.1:5" }, {}, /different ends/],
  [{ rate: "0:1:5:log" }, {}, /one sign/],
  [{ rate: "0.1:1:1e9" }, {}, /100,000 points/],
  [{ rate: "0.1:1:1000", centre: "0:1:1000" }, {}, /would have 1,000,000/],
  [{ rate: [-1, 0] }, {}, /positive/],
  [{ rate: [1] }, { set: { rate: 1 } }, /both over and set/],
  [{ rate: [1] }, { method: "splitting" }, /does not answer equilibrium/],
  [{ rate: [1] }, { expect: "v" }, /unknown name "v"/],
])("%j with %j is refused before any work", async (over, more, message) => {
  const heard = [];
  const error = await settle(over, { ...more, onProgress: (progress) => heard.push(progress) }).catch(
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ModelError);
  expect(error.message).toMatch(message);
  expect(heard).toEqual([]);
});

describe("the digits", () => {
  test("are those of the single question, whose arrays are kept only on request", async () => {
    const options = {
      method: ["exact", "simulation", "gaussian"],
      at: 5,
      walkers: 500,
      grid: 32,
      threads: 1,
    };
    const single = await evolve(model, { ...options, set: { rate: 0.3 } });
    const [lean, whole] = await Promise.all(
      [false, true].map((arrays) => sweep("evolve", model, { ...options, over: { rate: [0.3] }, arrays })),
    );
    expect(whole.points[0].results).toEqual(single.results);
    expect(lean.points[0].results).toEqual(JSON.parse(briefJson(single)).results);
    expect(lean.points[0].comparison).toEqual(single.comparison);
  });

  test("are those of the single question for a table that is standardized and has gaps", async () => {
    const table = {
      columns: {
        x: [
          [1, 2],
          [3, 1],
          [NaN, 0],
          [0, 5],
          [1, 2],
        ],
        t: [1, 2, 3, 4, 1],
      },
      standardize: ["x"],
      missing: "drop",
    };
    const fitted = defineModel({ weights: { w: [0, 0] }, table, loss: "(t - dot(w, x))^2", rate: 0.1 });
    const options = { method: "simulation", walkers: 100, steps: 64, threads: 1 };
    const { points } = await sweep("equilibrium", fitted, {
      ...options,
      over: { rate: [0.05] },
      arrays: true,
    });
    expect(points[0].results).toEqual(
      (await equilibrium(fitted, { ...options, set: { rate: 0.05 } })).results,
    );
  });

  test("do not depend on the threads, and an abort leaves the engine sound", async () => {
    const engine = createEngine({ threads: 3 });
    const options = { over: { rate: "-0.1:2.4:40" }, method: "simulation", walkers: 500, at: 200 };
    const stop = new AbortController();
    const onProgress = ({ finished }) => finished > 20 && stop.abort(new Error("enough"));
    await expect(
      engine.sweep("evolve", model, { ...options, signal: stop.signal, onProgress }),
    ).rejects.toThrow("enough");
    const shared = await engine.sweep("evolve", model, options);
    expect(shared).toEqual(await engine.sweep("evolve", model, { ...options, threads: 1 }));
    engine.close();
  });
});

test("progress rises to 1, and provisional results have the points so far", async () => {
  const [shares, counts] = [[], []];
  await settle(
    { rate: "0.1:1:5" },
    { onProgress: ({ done }) => shares.push(done), onResult: ({ points }) => counts.push(points.length) },
  );
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect([shares[0], shares.at(-1), counts[0]]).toEqual([0, 1, 1]);
});
