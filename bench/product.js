// One measurement of weightspace, in a process of its own so that its peak memory is its own.
// Usage: node product.js WORKLOAD PRECISION
import { join } from "node:path";
import { createEngine } from "weightspace";
import { readModel } from "weightspace/node";
import { WORKLOADS } from "./workloads.js";

const [id, precision] = process.argv.slice(2);
const model = await readModel(join(import.meta.dirname, "models", `${id}.yaml`));
const engine = createEngine({ threads: 1 });

async function measure() {
  const before = process.cpuUsage();
  const { stat, walkerSteps } = await WORKLOADS[id].ask(engine, model, { method: "simulation", precision });
  const { user, system } = process.cpuUsage(before);
  return { stat, ns: (1000 * (user + system)) / walkerSteps };
}

const first = await measure();
const second = await measure();
engine.close();
console.log(
  JSON.stringify({ ...second, firstNs: first.ns, megabytes: process.resourceUsage().maxRSS / 1024 }),
);
