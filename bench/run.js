// Compares the simulation with hand-tuned C on one thread, and prints the table of docs/benchmark.md.
// Usage: npm run bench [-- ROUNDS]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { WORKLOADS } from "./workloads.js";

const FLAGS = "-O3 -march=native -ffast-math -mrecip=none -fschedule-insns -fsched-pressure".split(" ");
/** The peer is built with each of these numbers of vectors in flight, and the faster counts. */
const VECTORS = [2, 4];
/** The two statistics are independent and about as precise, so this many of the 95 % errors are four sigmas. */
const AGREEMENT = 2 * Math.SQRT2;

const here = (file) => join(import.meta.dirname, file);
const json = (command, args) => JSON.parse(execFileSync(command, args.map(String), { encoding: "utf8" }));
const least = (runs, key) => Math.min(...runs.map((run) => run[key]));

function buildPeers(folder, precision) {
  return VECTORS.map((vectors) => {
    const binary = join(folder, `peer-${precision}-${vectors}`);
    execFileSync("gcc", [
      ...FLAGS,
      `-D${precision.toUpperCase()}`,
      `-DK=${vectors}`,
      here("peer.c"),
      "-o",
      binary,
      "-lm",
    ]);
    return binary;
  });
}

function round(id, precision, peers) {
  const [peer] = peers.map((binary) => json(binary, [id, ...WORKLOADS[id].peer])).sort((a, b) => a.ns - b.ns);
  const ours = json(process.execPath, [here("product.js"), id, precision]);
  if (!(Math.abs(ours.stat.value - peer.stat) <= AGREEMENT * ours.stat.error))
    throw new Error(
      `${id} in ${precision}: C found ${peer.stat}, and weightspace ${JSON.stringify(ours.stat)}.`,
    );
  return { ...ours, peerNs: peer.ns, peerStat: peer.stat };
}

function summary(id, precision, runs) {
  const ratios = runs.map(({ ns, peerNs }) => ns / peerNs).sort((a, b) => a - b);
  const [lowest, median, highest] = [0, ratios.length >> 1, -1].map((i) => ratios.at(i).toFixed(1));
  const [{ stat, peerStat }] = runs;
  return {
    workload: `${id}, ${WORKLOADS[id].name}`,
    precision,
    "C, ns": least(runs, "peerNs").toFixed(1),
    "weightspace, ns": least(runs, "ns").toFixed(1),
    ratio: (least(runs, "ns") / least(runs, "peerNs")).toFixed(2),
    "by round": `${median} (${lowest} to ${highest})`,
    "first call, ns": least(runs, "firstNs").toFixed(1),
    "peak MB": Math.max(...runs.map(({ megabytes }) => megabytes)).toFixed(0),
    "C's statistic": peerStat.toPrecision(4),
    ours: `${stat.value.toPrecision(4)} ± ${stat.error.toPrecision(1)}`,
  };
}

const rounds = Number(process.argv[2] ?? 5);
if (!Number.isInteger(rounds) || rounds < 1)
  throw new RangeError("The number of rounds must be a whole number from 1.");
const folder = mkdtempSync(join(tmpdir(), "weightspace-bench-"));
try {
  const rows = ["f64", "f32"].flatMap((precision) => {
    const peers = buildPeers(folder, precision);
    return Object.keys(WORKLOADS).map((id) =>
      summary(
        id,
        precision,
        Array.from({ length: rounds }, () => round(id, precision, peers)),
      ),
    );
  });
  const titles = Object.keys(rows[0]);
  console.log(`${cpus()[0].model}, Node ${process.versions.node}, ${rounds} rounds\n`);
  for (const cells of [titles, titles.map(() => "---"), ...rows.map(Object.values)])
    console.log(`| ${cells.join(" | ")} |`);
} finally {
  rmSync(folder, { recursive: true });
}
