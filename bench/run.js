// Prints the tables of docs/benchmark.md. Usage: npm run bench [-- PART…], where a part is speed, scaling or commands.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { commands } from "./commands.js";
import { scaling } from "./scaling.js";
import { speed } from "./speed.js";

/** Each takes a folder for its files, and yields the rows of a table. */
const PARTS = new Map(Object.entries({ speed, scaling, commands }));

const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
const unknown = names.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are ${[...PARTS.keys()].join(", ")}.`);
  process.exit(2);
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

async function printTable(rows) {
  let titles;
  for await (const row of rows) {
    if (!titles) {
      titles = Object.keys(row);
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
    console.log(`\n${name}\n`);
    await printTable(PARTS.get(name)(folder));
  }
} finally {
  rmSync(folder, { recursive: true });
}
