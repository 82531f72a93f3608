// What a shuffle costs beside rows that are drawn with replacement: for a rule so small that its rows are most of its work,
// and for some examples.
import { defineModel } from "weightspace";
import { readModel } from "weightspace/node";
import { platform } from "../dist/lib/host/node.js";
import { createKernels } from "../dist/lib/kernel/kernels.js";
import { lower } from "../dist/lib/model/lower/lower.js";
import { interleaved, spread, timed } from "./measure.js";

const ROWS = [5, 12, 200, 1e4, 1e6];
const EXAMPLES = ["xor-line", "penguins", "engel", "xor-network"];
const SHUFFLES = ["shuffle", "shuffle-once"];
const [WALKERS, STEPS, ROUNDS] = [1024, 20_000, 7];

const kernels = createKernels(platform);

function lmsOn(rows) {
  const column = (f) => Float64Array.from({ length: rows }, (_, i) => f(i));
  return defineModel({
    weights: { w: 0 },
    table: { columns: { x: column(Math.sin), y: column(Math.cos) } },
    loss: "(y - w * x)^2 / 2",
    rate: 0.05,
  });
}

/** A function that gives the processor's seconds for some steps. */
function stepper(model, order, backend) {
  const ensemble = kernels.ensemble(lower(model, { order }), { precision: "f64", seed: 1, backend });
  const block = ensemble.start(0, WALKERS);
  return async () => (await timed(() => ensemble.advance(block, STEPS))).seconds;
}

export async function* orders() {
  const models = ROWS.map((rows) => [`one-weight LMS, ${rows.toLocaleString("en")} rows`, lmsOn(rows)]);
  for (const name of EXAMPLES) models.push([`\`${name}\``, await readModel(name)]);
  for (const [name, model] of models) {
    const row = { "times the cost of `random`": name };
    for (const backend of ["wasm", "native"]) {
      const all = ["random", ...SHUFFLES].map((order) => [order, stepper(model, order, backend)]);
      const rounds = await interleaved(new Map(all), ROUNDS);
      for (const order of SHUFFLES)
        row[`${order}, ${backend}`] = spread(rounds.map((round) => round.get(order) / round.get("random")));
    }
    yield row;
  }
}
