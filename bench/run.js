// Prints the tables of docs/benchmark.md. Usage: npm run bench [-- PART…], with parts from the list below.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { answer } from "./answer.js";
import { commands } from "./commands.js";
import { orders } from "./orders.js";
import { product } from "./product.js";
import { scaling } from "./scaling.js";
import { speed } from "./speed.js";
import { sweep } from "./sweep.js";
import { tails } from "./tails.js";
import { threads } from "./threads.js";
import { tune } from "./tune.js";
import { workbench } from "./workbench.js";

/** Each takes a folder for its files, and yields rows. Other titles begin another table. */
const PARTS = new Map(
  Object.entries({
    speed,
    threads,
    orders,
    product,
    answer,
    scaling,
    sweep,
    tails,
    tune,
    commands,
    workbench,
  }),
);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
const unknown = names.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are ${[...PARTS.keys()].join(", ")}.`);
  process.exit(2);
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

async function printTables(rows) {
  let titles;
  for await (const row of rows) {
    if (String(titles) !== String(Object.keys(row))) {
      titles = Object.keys(row);
      console.log();
      printRow(titles);
      printRow(titles.map(() => "---"));
    }
    printRow(Object.values(row));
  }
}

const folder = mkdtempSync(join(tmpdir(), "weightspace-bench-"));
try {
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
  for (const name of names) {
    console.log(`\n${name}`);
    await printTables(PARTS.get(name)(folder));
  }
} finally {
  rmSync(folder, { recursive: true });
}
