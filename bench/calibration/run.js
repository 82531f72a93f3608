// The calibration benchmark: does `error` cover the truth, and are the verdicts true? See docs/calibration.md.
// Usage: node run.js [FAMILY | FAMILY:INDEX]... [--seed N] [--count N] [--jobs N] [--seconds N] [--out FOLDER]
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { FAMILIES } from "./families.js";
import { range } from "./references/calculus.js";
import { isAmiss, modelFile } from "./remarks.js";
import { verdictOn } from "./verdict.js";

const twoDigits = (x) => Number(x.toPrecision(2));

const COLUMNS = {
  models: (row) => row.models,
  estimates: (row) => row.estimates,
  covered: (row) => (row.estimates > 0 ? `${(100 * row.covered).toFixed(1)} %` : "–"),
  overstates: (row) => (row.overstatement ? twoDigits(row.overstatement) : "–"),
  spread: (row) => (row.overstatement ? row.spread.map(twoDigits).join(" to ") : "–"),
  "worst miss": (row) => (row.worst < 1000 ? row.worst.toFixed(2) : row.worst.toPrecision(2)),
  verdicts: (row) => row.verdicts,
  false: (row) => row.falseVerdicts,
  "not told": (row) => row.untold,
  warned: (row) => row.warned,
  failed: (row) => row.failures,
  seconds: (row) => Math.round(row.seconds),
};

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "5" },
    count: { type: "string" },
    jobs: { type: "string", default: String(availableParallelism()) },
    seconds: { type: "string", default: "120" },
    out: { type: "string" },
  },
});
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

function whole(what, text, least) {
  if (!/^\d+$/.test(text) || Number(text) < least)
    throw new Error(`${what} must be a whole number from ${least} up, not "${text}".`);
  return Number(text);
}

/** A row of the table, with the indices of its models. */
function choose(word) {
  const [name, index] = word.split(":");
  const family = FAMILIES.find((candidate) => candidate.name === name);
  if (!family)
    throw new Error(`No family "${name}". There are: ${FAMILIES.map((one) => one.name).join(", ")}.`);
  const count = flags.count === undefined ? family.count : whole("--count", flags.count, 1);
  const isSingle = index !== undefined;
  return {
    name,
    isSingle,
    indices: isSingle ? [whole(`The index in ${word}`, index, 0)] : range(count),
    models: [],
  };
}

const rows = (positionals.length > 0 ? positionals : FAMILIES.map(({ name }) => name)).map(choose);
const [jobs, seconds] = [whole("--jobs", flags.jobs, 1), whole("--seconds", flags.seconds, 1)];
const waiting = rows.flatMap((row) => row.indices.map((index) => ({ row, index })));
const [everyModel, faults] = [[], []];

/** Shows a model that is amiss, or that was asked for by its index. */
function remark({ name, isSingle }, index, { trial, judged }) {
  if (!isSingle && !judged.failure && !judged.checks.some(isAmiss)) return;
  const file = `${name}-${index}-seed-${flags.seed}.yaml`;
  const text = modelFile(file, trial, judged, isSingle);
  console.error(`---\n${text}`);
  if (flags.out) writeFileSync(join(flags.out, file), text);
}

function printVerdict(label, models) {
  const row = verdictOn(models);
  printRow([label, ...Object.values(COLUMNS).map((cell) => cell(row))]);
  return row;
}

/** Prints the leading rows whose models are all judged, so that the table keeps its order. */
function printFinished() {
  while (rows.length > 0 && rows[0].models.length === rows[0].indices.length) {
    const { name, models } = rows.shift();
    const row = printVerdict(`\`${name}\``, models);
    everyModel.push(...models);
    faults.push(...row.faults.map((fault) => `${name}: ${fault}.`));
  }
}

async function work() {
  const worker = fork(join(import.meta.dirname, "worker.js"), { serialization: "advanced" });
  let task;
  worker.on("exit", () => {
    if (task)
      throw new Error(`The process that judged ${task.row.name}:${task.index} ended without a result.`);
  });
  while ((task = waiting.shift())) {
    const { row, index } = task;
    worker.send({ name: row.name, index, seed: flags.seed, seconds });
    const [reply] = await once(worker, "message");
    row.models.push(reply.judged);
    remark(row, index, reply);
    printFinished();
  }
  worker.disconnect();
}

if (flags.out) mkdirSync(flags.out, { recursive: true });
printRow(["family", ...Object.keys(COLUMNS)]);
printRow(["---", ...Object.keys(COLUMNS).map(() => "--:")]);
await Promise.all(range(Math.min(jobs, waiting.length), work));
printVerdict("all", everyModel);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
