// Data with a memory. A rule that copies its data into its weights shows what each step was given.
import { expect, test } from "vitest";
import { indices } from "../../src/numerics/arrays.ts";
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
