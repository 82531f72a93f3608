// What a shuffle costs beside rows that are drawn with replacement, for a rule so small that its rows are most of its work.
import { defineModel } from "weightspace";
import { platform } from "../dist/lib/host/node.js";
import { createKernels } from "../dist/lib/kernel/kernels.js";
import { lower } from "../dist/lib/model/lower/lower.js";
import { interleaved, spread, timed } from "./measure.js";

const ROWS = [5, 8, 12, 20, 200, 1000, 1e6];
const SHUFFLES = ["shuffle", "shuffle-once"];
const [WALKERS, STEPS, ROUNDS] = [1024, 4000, 5];

const kernels = createKernels(platform);

/** A function that gives the processor's seconds for the steps of one-weight LMS. */
function stepper(rows, order, backend) {
  const column = (f) => Array.from({ length: rows }, (_, i) => f(i));
  const model = defineModel({
    weights: { w: 0 },
    table: { columns: { x: column(Math.sin), y: column(Math.cos) }, order },
    loss: "(y - w * x)^2 / 2",
    rate: 0.05,
  });
  const ensemble = kernels.ensemble(lower(model, {}), { precision: "f64", seed: 1, backend });
  const block = ensemble.start(0, WALKERS);
  return async () => (await timed(() => ensemble.advance(block, STEPS))).seconds;
}

export async function* orders() {
  for (const backend of ["wasm", "native"])
    for (const rows of ROWS) {
      const all = ["random", ...SHUFFLES].map((order) => [order, stepper(rows, order, backend)]);
      const rounds = await interleaved(new Map(all), ROUNDS);
      const over = (order) => spread(rounds.map((round) => round.get(order) / round.get("random")));
      yield {
        [`rows, on ${backend}`]: rows,
        "random, ns a step": spread(rounds.map((round) => (1e9 * round.get("random")) / (WALKERS * STEPS))),
        ...Object.fromEntries(SHUFFLES.map((order) => [`${order} over random`, over(order)])),
      };
    }
}
