// Data with a memory: how it is described, what a mean is over, and how well a keyed shuffle mixes.
import { describe, expect, test } from "vitest";
import { createKernels } from "../../src/kernel/kernels.ts";
import { defineModel } from "../../src/model/model.ts";
import { linesOf } from "../../src/model/process/autonomous.ts";
import { averaged } from "../../src/model/process/long-run.ts";
import { along, modesOf } from "../../src/model/process/modes.ts";
import { packed, unpacked } from "../../src/model/read/portable.ts";
import { dot, indices, total } from "../../src/numerics/arrays.ts";
import { longRunOf, periodOf } from "../../src/numerics/finite-chain.ts";
import { averager } from "../../src/quadrature/outcomes.ts";
import { moveOf } from "../../src/quadrature/transition.ts";
import { expectationsOf, nextOf, stepOf } from "./support.js";

const kernels = createKernels();
const FIVE = {
  table: { columns: { x: [0.5, 1, 1.5, 2, -1], y: [1, 0.5, 2.5, 1, -2] } },
  loss: "(y - w * x)^2 / 2",
  rate: 0.05,
};
const STICKY = "markov([-1, 2], [[0.9, 0.1], [0.3, 0.7]])";

/** The mean and variance of w after so many steps of an affine rule that has no draws beside its modes. */
function byModes(modes, steps) {
  const maps = Array.from(modes.from, (_, edge) => {
    const [b, ab] = [0, 1].map((w) => nextOf(along(modes, edge), { state: { w } })[0]);
    return [ab - b, b];
  });
  let moments = Array.from(modes.start, (p) => [p, 0, 0]);
  for (let n = 0; n < steps; n++) {
    const next = moments.map(() => [0, 0, 0]);
    maps.forEach(([a, b], edge) => {
      const [p, m, s] = moments[modes.from[edge]];
      [p, a * m + b * p, a * a * s + 2 * a * b * m + b * b * p].forEach(
        (term, k) => (next[modes.to[edge]][k] += modes.probability[edge] * term),
      );
    });
    moments = next;
  }
  const [mean, square] = [1, 2].map((k) => total(moments.map((own) => own[k])));
  return { mean, variance: square - mean ** 2 };
}

describe("modes", () => {
  // The references are sums over all 120 permutations, and the closed form for a two-state chain.
  test.each([
    ["shuffle", 31, 23, "variance", 0.0048414226496370505],
    ["shuffle-once", 600, 600, "variance", 0.0024037150058913797],
    ["cycle", 5, 23, "mean", 0.935867980199443],
  ])("under %s there are %d, and they give the moments", (order, count, steps, key, value) => {
    const modes = modesOf(stepOf(FIVE, { order }), 1e4);
    const { law } = longRunOf(modes);
    expect([modes.start.length, periodOf(modes, law)]).toEqual([count, 5]);
    expect(total(law.filter((_, mode) => modes.start[mode] > 0))).toBeCloseTo(1 / 5, 12);
    expect(byModes(modes, steps)[key]).toBeCloseTo(value, 11);
  });

  test("of a Markov chain start in its stationary law", () => {
    const modes = modesOf(stepOf({ data: { x: STICKY }, update: { w: "x - w" }, rate: 0.1 }), 100);
    expect([...modes.start, modes.from.length]).toEqual([expect.closeTo(0.75), expect.closeTo(0.25), 4]);
    expect(byModes(modes, 400).variance).toBeCloseTo(0.2973398169336381, 11);
  });

  test("are found in a chain that is written as state", () => {
    const step = stepOf({
      constants: { phi: [1, 2], reward: [1, 0] },
      state: { s: { start: 0, next: "t" } },
      data: { flip: "bernoulli(0.1)" },
      let: { t: "if(flip, 1 - s, s)" },
      update: { w: "(reward[s] + 0.9 * w * phi[t] - w * phi[s]) * phi[s]" },
      rate: 0.1,
    });
    const { mean, variance } = byModes(modesOf(step, 100), 2000);
    expect([mean, variance]).toEqual([expect.closeTo(1.861719, 5), expect.closeTo(0.942046, 5)]);
  });

  test("of short batches and a chain together agree with simulation", () => {
    const keys = { ...FIVE, data: { s: STICKY }, loss: "(y + s - w * x)^2 / 2", batch: 2, rate: 0.2 };
    const step = stepOf(keys, { order: "shuffle" });
    const { mean, variance } = byModes(modesOf(step, 1e5), 7);
    const ensemble = kernels.ensemble(step, { precision: "f64", seed: 1 });
    const block = ensemble.start(0, 40_000);
    ensemble.advance(block, 7);
    const deviations = block.state[0].map((w) => w - mean);
    expect(Math.abs(total(deviations)) / Math.sqrt(40_000 * variance)).toBeLessThan(3.5);
    expect(dot(deviations, deviations) / 40_000 / variance).toBeCloseTo(1, 1.3);
  });

  test("are withheld past the limit", () => {
    expect(modesOf(stepOf(FIVE, { order: "shuffle" }), 79)).toBeUndefined();
    expect(modesOf(stepOf(FIVE, { order: "shuffle" }), 80).from).toHaveLength(80);
  });
});

describe("a mean is over the long-run law", () => {
  const TAPS = { weights: { w: [1, 2, 3] }, loss: "dot(w, u)^2" };
  const costOf = (keys) => {
    const step = stepOf(keys, { expect: ["cost"] });
    return expectationsOf(step, { startDraws: step.startDraws.map(() => 0) })[0];
  };
  const written = { state: { past: { size: 2, start: 0, next: "u[0:2]" } }, let: { u: "concat([x], past)" } };
  const called = { let: { u: "delay(x, 3)" } };
  /** wᵀRw, for the autocorrelation r. */
  const quadratic = (r) => 14 * r(0) + 16 * r(1) + 6 * r(2);

  test.each([
    ["delay", called],
    ["state", written],
  ])("of a line written with %s", (_, line) => {
    const white = { ...TAPS, ...line, data: { x: "normal(1, 2)" } };
    expect(linesOf(stepOf(white))[0].taps.map(({ lag }) => lag)).toEqual([1, 2]);
    for (const batch of [1, 3])
      expect(costOf({ ...white, batch })).toBeCloseTo(
        quadratic((k) => (k ? 1 : 5)),
        10,
      );
    const sticky = quadratic((k) => 1 / 16 + (27 / 16) * 0.6 ** k);
    expect(costOf({ ...TAPS, ...line, data: { x: STICKY } })).toBeCloseTo(sticky, 10);
    const x = [1, -2, 4, 3, 0.5];
    const played = quadratic((k) => total(x.map((value, i) => value * x[(i + k) % 5])) / 5);
    expect(costOf({ ...TAPS, ...line, table: { columns: { x }, order: "cycle" } })).toBeCloseTo(played, 10);
  });

  /** The mean of xₙ xₙ₋ₖ over all rows of a long run, from the share of such pairs that lie in one epoch. */
  function shuffledProduct(x, order, k) {
    const [rows, squares] = [x.length, dot(x, x)];
    const apart = (total(x) ** 2 - squares) / (rows * (rows - 1));
    if (k === 0 || (order === "shuffle-once" && k % rows === 0)) return squares / rows;
    const within = order === "shuffle" ? Math.max(0, 1 - k / rows) : 1;
    return within * apart + (1 - within) * (total(x) / rows) ** 2;
  }

  describe.each(["shuffle", "shuffle-once"])("of a line under %s", (order) => {
    test.each([[[1, -1]], [[1, -2, 4]], [[1, -2, 4, 3]]])("on the rows %j", (x) => {
      const wanted = quadratic((k) => shuffledProduct(x, order, k));
      for (const line of [called, written])
        expect(costOf({ ...TAPS, ...line, table: { columns: { x }, order } })).toBeCloseTo(wanted, 10);
    });

    test.each([1, 2, 3])("and so is the loss of `averaged`, in batches of %i", (batch) => {
      const x = [1, -2, 4];
      const keys = { let: { u: "delay(x, 2)" }, loss: "w * u[0] * u[1]", batch };
      const step = averaged(stepOf({ ...keys, table: { columns: { x }, order } }));
      const { means, isExact } = averager({ ...moveOf(step), outputs: [step.loss] }, 4, kernels);
      expect(isExact).toBe(true);
      expect(means([1, 0], 1)[0][0]).toBeCloseTo(shuffledProduct(x, order, 1), 10);
    });
  });

  test("and is refused for a line that skips the rest of each batch of a sequence", () => {
    const keys = { ...TAPS, ...written, batch: 2 };
    for (const source of [
      { data: { x: STICKY } },
      { table: { columns: { x: [1, 2, 3, 4] }, order: "cycle" } },
    ])
      expect(() => costOf({ ...keys, ...source })).toThrow("sees only the first exemplar of each batch");
  });

  test("but not of a drifting target, a latch or a teacher drawn at the start", () => {
    const data = { x: "normal(0, 1)", flip: "bernoulli(0.5)" };
    for (const [start, next] of [
      [1, "0.9 * s + x"],
      [1, "s * flip"],
      ["choice([1, 2])", "s"],
    ]) {
      const step = stepOf({ data, state: { s: { start, next } }, loss: "(s - w)^2" }, { expect: ["cost"] });
      expect(expectationsOf(step, { state: { s: 3 } })).toEqual([9]);
    }
  });

  test("and so is the mean step of `averaged`", () => {
    const step = averaged(stepOf({ ...TAPS, ...called, data: { x: STICKY } }));
    const r = (k) => 1 / 16 + (27 / 16) * 0.6 ** Math.abs(k);
    const wanted = indices(3).map((i) => i + 1 - 2 * total(indices(3).map((j) => r(i - j) * (j + 1))));
    const means = averager(moveOf(step), 2, kernels).means([1, 2, 3, 0], 1);
    expect(means.slice(0, -1).map(([mean]) => mean)).toEqual(wanted.map((x) => expect.closeTo(x, 10)));
  });
});

describe("a shuffle", () => {
  function after(keys, walkers, steps, precision = "f64") {
    const ensemble = kernels.ensemble(stepOf(keys), { precision, seed: 1 });
    const block = ensemble.start(0, walkers);
    ensemble.advance(block, steps);
    return block.state;
  }

  /** Pearson's χ² against so many `kinds` of code, all alike. */
  function misfit(codes, kinds) {
    const [counts, mean] = [new Map(), codes.length / kinds];
    for (const code of codes) counts.set(code, (counts.get(code) ?? 0) + 1);
    expect(counts.size).toBe(kinds);
    return total([...counts.values()].map((count) => (count - mean) ** 2 / mean));
  }

  test("of four rows gives all 24 orders alike", () => {
    const [codes] = after(
      { table: { columns: { x: indices(4) }, order: "shuffle" }, update: { w: "3 * w + x" } },
      48_000,
      4,
    );
    // The 99.9 % point of χ² with 23 degrees of freedom.
    expect(misfit(codes, 24)).toBeLessThan(49.7);
  });

  test.each([1, 2])("of eight rows in batches of %d has each row in each batch alike, in f32", (batch) => {
    const table = { columns: { x: indices(8).map((i) => 2 ** i) }, order: "shuffle-once" };
    const at = (steps) => after({ table, update: { w: `${batch} * x - w` }, batch }, 28_000, steps, "f32")[0];
    expect(at(16 / batch)).toEqual(at(8 / batch));
    // The 99.9 % points of χ² with 7 and 27 degrees of freedom.
    expect(misfit(at(8 / batch), batch === 1 ? 8 : 28)).toBeLessThan(batch === 1 ? 24.3 : 55.5);
  });

  test.each([9, 12, 13])("of %d rows has all triples of rows alike, across its middle", (rows) => {
    const table = { columns: { x: indices(rows) }, order: "shuffle" };
    const update = { w: `if(n >= ${(rows >> 1) - 2}, ${rows - 1} * w + x, 0)` };
    const kinds = rows * (rows - 1) * (rows - 2);
    const [codes] = after({ table, update }, 100_000, (rows >> 1) + 1);
    expect(misfit(codes, kinds)).toBeLessThan(kinds + 3.5 * Math.sqrt(2 * kinds));
  });

  test.each([9, 12, 13, 64, 210])(
    "of %d sorted rows sums them as sampling without replacement does",
    (rows) => {
      const [x, taken, walkers] = [
        indices(rows).map((i) => i - (rows - 1) / 2),
        Math.floor(rows / 3),
        100_000,
      ];
      const [sums] = after(
        { table: { columns: { x }, order: "shuffle" }, update: { w: "x" } },
        walkers,
        rows + taken,
      );
      const variance = (taken * (rows - taken) * (rows + 1)) / 12;
      expect(Math.abs(total(sums)) / Math.sqrt(walkers * variance)).toBeLessThan(3.5);
      expect(Math.abs(dot(sums, sums) / walkers / variance - 1)).toBeLessThan(3.5 * Math.sqrt(2 / walkers));
    },
  );

  test.each([2, 300])(
    "of a long, sorted table sums %d rows as sampling without replacement does",
    (taken) => {
      const [rows, walkers] = [2 ** 18 + 2, 100_000];
      const x = new Float64Array(rows).map((_, i) => i - (rows - 1) / 2);
      const [sums] = after(
        { table: { columns: { x }, order: "shuffle" }, update: { w: "x" } },
        walkers,
        taken,
      );
      const variance = (taken * (rows - taken) * (rows + 1)) / 12;
      expect(Math.abs(dot(sums, sums) / walkers / variance - 1)).toBeLessThan(3.5 * Math.sqrt(2 / walkers));
    },
  );

  test("of a long table gives alternate places any half of the rows", () => {
    const [rows, walkers] = [2 ** 18, 256];
    const x = new Float64Array(rows).map((_, i) => (i < rows / 2 ? 1 : -1));
    const keys = { table: { columns: { x }, order: "shuffle" }, update: { w: "x * mod(n, 2)" } };
    const [sums] = after(keys, walkers, rows);
    expect(Math.abs(dot(sums, sums) / walkers / (rows / 4) - 1)).toBeLessThan(3.5 * Math.sqrt(2 / walkers));
  });

  test("reads the training rows alone, where some are held out", () => {
    const table = { columns: { x: indices(25).map((i) => 2 ** i) }, order: "shuffle", holdout: 0.2 };
    const [sums] = after({ table, update: { w: "x" }, loss: "(w - x)^2", target: "test(cost) < 0" }, 4, 20);
    expect([...sums].map((sum) => sum.toString(2).replaceAll("0", "").length)).toEqual([20, 20, 20, 20]);
    expect(new Set(sums).size).toBe(1);
  });

  test("of a table too wide to be written out for every deal meets each row once", () => {
    const x = indices(12).map((i) => indices(16).map((j) => j * 2 ** i));
    const [sums] = after({ table: { columns: { x }, order: "shuffle" }, update: { w: "x[1]" } }, 4, 24);
    expect([...sums]).toEqual(Array(4).fill(2 * (2 ** 12 - 1)));
  });

  test.each([
    [270_001, 1],
    [270_270, 1],
    [70_001, 1000],
  ])("of %d rows in batches of %d meets each once, in f32", (rows, batch) => {
    const x = Float64Array.from(indices(rows), (i) => (i * i) % 23);
    const size = `if(n == ${Math.ceil(rows / batch) - 1}, ${rows % batch || batch}, ${batch})`;
    const keys = { table: { columns: { x }, order: "shuffle" }, update: { w: `x * ${size}` }, batch };
    const state = after(keys, 4, Math.ceil(rows / batch), "f32");
    expect(state.length).toBeLessThan(7);
    expect([...state[0]]).toEqual(Array(4).fill(expect.closeTo(total(x), 0)));
  });
});

test("noise is drawn once a step, whatever the batch", () => {
  const step = stepOf({
    data: { x: "normal(0, 1)" },
    noise: { kick: "normal(0, 1)" },
    update: { w: "x * kick" },
    batch: 2,
  });
  expect(nextOf(step, { draws: [[1, 2], 10] })).toEqual([15]);
});

test("the order of a table from arrays goes with a model to another thread", () => {
  const model = defineModel({ weights: { w: 0 }, ...FIVE, table: { ...FIVE.table, order: "cycle" } });
  expect(unpacked(packed(model)).rule.order).toBe("cycle");
});

test("a model may call its own things noise, delay, markov and order", () => {
  const keys = {
    constants: { delay: 2, order: 3 },
    data: { noise: "choice([5])" },
    let: { markov: "delay * order" },
  };
  expect(nextOf(stepOf({ ...keys, update: { w: "markov + delay(noise, delay)[0]" } }))[0]).toBe(11);
});

test.each([
  [{ table: { columns: { x: [1] }, order: "shuffled" } }, '"shuffle", "shuffle-once" or "cycle"'],
  [{ order: "shuffle" }, 'It belongs under "table"'],
  [{ data: { x: "markov([1, 2], [[0.9, 0.3], [0.1, 0.7]])" } }, "The columns sum to 1"],
  [{ data: { x: "markov([1, 2], [0.5, 0.5])" } }, "there are 2 values"],
  [{ data: { x: "markov([1, 2], [[1, 0], [0, 1]])" } }, "no one stationary law"],
  [{ weights: { w: STICKY } }, "a start is drawn once"],
  [{ let: { u: "delay(w, 0)" } }, "counts x itself"],
  [{ let: { u: "delay(w, w)" } }, "a formula of constants"],
  [{ let: { u: "delay(w, 9000)" } }, "8,192 earlier values at most"],
  [{ target: "delay(w, 2)[1] > 0" }, 'Name it under "let"'],
  [{ data: { x: STICKY }, target: "x > 0" }, "only inside mean"],
  [{ noise: { kick: 1 } }, "should be a distribution"],
])("%j is refused", (keys, words) => {
  expect(() => stepOf({ update: { w: 1 }, ...keys })).toThrow(words);
});
