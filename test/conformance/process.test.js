// Data with a memory. A rule that copies its data into its weights shows what each step was given.
import { expect, test } from "vitest";
import { staggered } from "../../src/model/process/epochs.ts";
import { indices, total } from "../../src/numerics/arrays.ts";
import { stepOf } from "../model/support.js";
import { BACKENDS, INTERPRETER, onEach } from "./backends.js";
import { advanced } from "./steps.js";

const numbered = (rows, order) => ({ columns: { x: indices(rows) }, order });

onEach(BACKENDS, (backend, precision) => {
  const ensembleOf = (step, on = backend) => on.ensemble(step, { precision, seed: 3 });

  /** For each walker and step, its first `width` scalars of state. */
  async function history(step, walkers, steps, { width = 1, n = 0 } = {}) {
    const ensemble = ensembleOf(step);
    const block = { ...(await ensemble.start(0, walkers)), n };
    const seen = indices(walkers).map(() => []);
    for (let i = 0; i < steps; i++) {
      await ensemble.advance(block, 1);
      seen.forEach((own, k) => own.push(block.state.slice(0, width).map((column) => column[k] + 0)));
    }
    return seen;
  }

  test.each([
    ["shuffle", 5],
    ["shuffle", 12],
    ["shuffle-once", 12],
    ["shuffle-once", 8],
    ["shuffle", 17],
  ])("%s gives each of %d rows once an epoch, also where n passes 2^24", async (order, rows) => {
    const step = stepOf({ table: numbered(rows, order), update: { w: "x - w" } });
    const seen = await history(step, 8, 2 * rows, { n: 2 ** 24 - 7 });
    const epochs = seen.map((own) => [own.slice(0, rows).flat(), own.slice(rows).flat()]);
    for (const epoch of epochs.flat()) expect(epoch.toSorted((a, b) => a - b)).toEqual(indices(rows));
    expect(epochs.every(([a, b]) => a.join() === b.join())).toBe(order === "shuffle-once");
    expect(new Set(epochs.map(([first]) => first.join())).size).toBeGreaterThan(5);
  });

  test.each([
    ["shuffle", 7, 3],
    ["shuffle-once", 7, 3],
    ["shuffle-once", 8, 4],
    ["shuffle", 300, 7],
  ])(
    "%s of %d rows in batches of %d meets each once an epoch, with all its columns",
    async (order, rows, batch) => {
      const period = Math.ceil(rows / batch);
      const size = `if(mod(n, ${period}) == ${period - 1}, ${rows % batch || batch}, ${batch})`;
      const columns = { x: indices(rows), y: indices(rows).map((i) => [i % 5, i * i]) };
      const update = { w: `[x, y[0] * x, y[1]] * ${size}` };
      const step = stepOf({ weights: { w: [0, 0, 0] }, table: { columns, order }, update, batch });
      const { state } = await advanced(ensembleOf(step), 0, 5, 3 * period);
      const sums = [(i) => i, (i) => (i % 5) * i, (i) => i * i].map((f) => 3 * total(indices(rows).map(f)));
      sums.forEach((sum, j) => state[j].forEach((found) => expect(found / sum).toBeCloseTo(1, 5)));
    },
  );

  test.each([3, 10, 13])(
    "learners that are spread over a shuffle of %d rows get a new order each epoch",
    async (rows) => {
      const { step, wait } = staggered(
        stepOf({ weights: { w: -1 }, table: numbered(rows, "shuffle"), update: { w: "x - w" } }),
      );
      const seen = await history(step, 96, wait + 2 * rows);
      const starts = seen.map((own) => own.findIndex(([row]) => row >= 0));
      const epochs = seen.map((own, k) =>
        [0, 1].map((e) =>
          own
            .slice(starts[k] + e * rows)
            .slice(0, rows)
            .flat(),
        ),
      );
      expect(new Set(starts).size).toBe(rows);
      for (const epoch of epochs.flat()) expect(epoch.toSorted((a, b) => a - b)).toEqual(indices(rows));
      // Two epochs of three rows are alike for one learner in six.
      expect(epochs.filter(([a, b]) => a.join() === b.join()).length).toBeLessThan(rows === 3 ? 30 : 1);
    },
  );

  test("a batch takes the next rows along a delay line, and an epoch's last is short", async () => {
    const step = stepOf({
      weights: { w: [0, 0, 0] },
      table: { columns: { x: [2, 4, 8, 16, 32] }, order: "cycle" },
      update: { w: "delay(x, 3) - w" },
      batch: 2,
    });
    const [seen] = await history(step, 1, 4, { width: 3 });
    expect(seen).toEqual([
      [3, 1, 0],
      [12, 6, 3],
      [32, 16, 8],
      [3, 17, 24],
    ]);
  });

  test("rows, a chain and noise together are the interpreter's, however the steps are divided", async () => {
    const step = stepOf({
      table: numbered(22, "shuffle"),
      data: { s: "markov([0, 1, 5], [[0.5, 0.5, 0], [0.25, 0.25, 0.5], [1, 0, 0]])" },
      noise: { coin: "choice([-1, 1])" },
      update: { w: "x * s + coin + delay(s, 2)[1]" },
      batch: 4,
    });
    const wanted = await advanced(ensembleOf(step, INTERPRETER), 2, 3, 14);
    const found = await advanced(ensembleOf(step), 0, 5, 5, 1, 8);
    const digits = (columns, from) => columns.map((own) => Array.from(own.slice(from), (x) => x.toFixed(2)));
    expect(digits(found.state, 2)).toEqual(digits(wanted.state, 0));
  });
});
