// Time and memory as one size of a simulation grows tenfold. Each size runs in a process of its own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { here, jsonFrom } from "./measure.js";

const [FEATURES, CELL_DIGITS] = [["a", "b", "c"], 4];

/** Linear regression on a CSV file of random numbers. */
function regression(folder, rows) {
  const headers = [...FEATURES, "y"];
  const line = () => headers.map(() => Math.round((Math.random() - 0.5) * 10 ** CELL_DIGITS) / 1000).join();
  writeFileSync(join(folder, "rows.csv"), [headers, ...Array.from({ length: rows }, line)].join("\n"));
  const model = {
    weights: { w: { size: FEATURES.length, start: 0 } },
    table: { file: "rows.csv", columns: { x: FEATURES, y: "y" } },
    loss: "(y - dot(w, x))^2 / 2",
    rate: 0.001,
  };
  writeFileSync(join(folder, "rows.yaml"), JSON.stringify(model));
  return join(folder, "rows.yaml");
}

const oneTap = here("models", "w1.yaml");

/** The smaller size of each, and the model and the options of `evolve` at any size. */
const AXES = {
  weights: [100, (taps) => ["lms-taps", { set: { taps, rate: 0.5 / taps }, walkers: 1000, at: 100 }]],
  rows: [1e5, (rows, folder) => [regression(folder, rows), { walkers: 10_000, at: 2000 }]],
  walkers: [1e5, (walkers) => [oneTap, { walkers, at: 100 }]],
  steps: [1e4, (at) => [oneTap, { walkers: 1000, at }]],
};

export function* scaling(folder) {
  for (const [axis, [smaller, jobAt]] of Object.entries(AXES)) {
    const sizes = [smaller, 10 * smaller];
    const runs = sizes.map((size) => {
      const [model, options] = jobAt(size, folder);
      return jsonFrom(process.execPath, [here("simulate.js"), model, JSON.stringify(options)]);
    });
    const both = (key, digits) => runs.map((run) => run[key].toFixed(digits)).join(" → ");
    yield {
      size: `${sizes.map((size) => size.toLocaleString("en")).join(" → ")} ${axis}`,
      "read, s": both("read", 2),
      "compile, s": both("compile", 2),
      "run, s": both("run", 2),
      "growth of run": (runs[1].run / runs[0].run).toFixed(1),
      "peak MB": both("megabytes", 0),
    };
  }
}
