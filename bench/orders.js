// What a shuffle costs beside rows that are drawn with replacement, for a rule so small that its rows are most of its work.
import { defineModel, evolve } from "weightspace";
import { platform } from "../dist/lib/host/node.js";
import { createKernels } from "../dist/lib/kernel/kernels.js";
import { lower } from "../dist/lib/model/lower/lower.js";
import { interleaved, spread, timed } from "./measure.js";

const ROWS = [5, 12, 200, 1e4, 1e6];
const SHUFFLES = ["shuffle", "shuffle-once"];
const [WALKERS, STEPS, ROUNDS] = [1024, 4000, 3];
const QUESTION = { method: "simulation", at: 1000, walkers: 100_000, threads: 1 };

const kernels = createKernels(platform);

function modelOf(rows, order) {
  const column = (f) => Float64Array.from({ length: rows }, (_, i) => f(i));
  return defineModel({
    weights: { w: 0 },
    table: { columns: { x: column(Math.sin), y: column(Math.cos) }, order },
    loss: "(y - w * x)^2 / 2",
    rate: 0.05,
  });
}

/** Each gives a function that does some work on one-weight LMS. */
const TASKS = {
  steps(model, backend) {
    const ensemble = kernels.ensemble(lower(model, {}), { precision: "f64", seed: 1, backend });
    const block = ensemble.start(0, WALKERS);
    return () => ensemble.advance(block, STEPS);
  },
  evolve: (model, backend) => () => evolve(model, { ...QUESTION, backend }),
};

export async function* orders() {
  for (const backend of ["wasm", "native"])
    for (const rows of ROWS) {
      const models = ["random", ...SHUFFLES].map((order) => [order, modelOf(rows, order)]);
      const row = { "times the cost of `random`": `${rows.toLocaleString("en")} rows, ${backend}` };
      for (const [task, prepare] of Object.entries(TASKS)) {
        const works = models.map(([order, model]) => [order, prepare(model, backend)]);
        const timers = works.map(([order, work]) => [order, async () => (await timed(work)).seconds]);
        const rounds = await interleaved(new Map(timers), ROUNDS);
        for (const order of SHUFFLES)
          row[`${order}, ${task}`] = spread(rounds.map((round) => round.get(order) / round.get("random")));
      }
      yield row;
    }
}
