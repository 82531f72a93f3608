// One simulation on one thread, for scaling.js. Usage: node simulate.js MODEL OPTIONS_AS_JSON
import { createEngine } from "weightspace";
import { readModel } from "weightspace/node";
import { peakMegabytes, timed } from "./measure.js";

const options = { ...JSON.parse(process.argv[3]), method: "simulation" };
const engine = createEngine({ threads: 1 });
const read = await timed(() => readModel(process.argv[2]));
const compile = await timed(() => engine.evolve(read.value, { ...options, walkers: 1, at: 1 }));
const run = await timed(() => engine.evolve(read.value, options));
engine.close();
console.log(
  JSON.stringify({
    read: read.seconds,
    compile: compile.seconds,
    run: run.seconds,
    megabytes: peakMegabytes(),
  }),
);
