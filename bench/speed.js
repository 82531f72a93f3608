// The simulation against hand-tuned C, on one thread. They take turns, so that both meet the machine in the same states.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createEngine } from "weightspace";
import { readModel } from "weightspace/node";
import { here, jsonFrom, timed } from "./measure.js";
import { WORKLOADS } from "./workloads.js";

const FLAGS = "-O3 -march=native -ffast-math -mrecip=none -fschedule-insns -fsched-pressure".split(" ");
/** The peer is built with each of these numbers of vectors in flight, and the faster counts. */
const VECTORS = [2, 4];
/** The first compiles and warms up. Those of f32 are half as long. */
const ROUNDS = { f64: 2, f32: 4 };
/** The two statistics are independent and about as precise, so this many of the 95 % errors are four sigmas. */
const AGREEMENT = 2 * Math.SQRT2;

function buildPeers(folder, precision) {
  return VECTORS.map((vectors) => {
    const binary = join(folder, `peer-${precision}-${vectors}`);
    const defines = [`-D${precision.toUpperCase()}`, `-DK=${vectors}`];
    execFileSync("gcc", [...FLAGS, ...defines, here("peer.c"), "-o", binary, "-lm"]);
    return binary;
  });
}

async function round(id, peers, ask) {
  const [peer] = peers
    .map((binary) => jsonFrom(binary, [id, ...WORKLOADS[id].peer]))
    .sort((a, b) => a.ns - b.ns);
  const { value, seconds } = await timed(ask);
  const { stat, walkerSteps } = value;
  if (!(Math.abs(stat.value - peer.stat) <= AGREEMENT * stat.error))
    throw new Error(`In ${id}, C found ${peer.stat}, and weightspace ${stat.value} ± ${stat.error}.`);
  return { peer: peer.ns, ours: (1e9 * seconds) / walkerSteps };
}

async function compare(id, precision, peers) {
  const { name, target, ask } = WORKLOADS[id];
  const model = await readModel(here("models", `${id}.yaml`));
  const engine = createEngine({ threads: 1 });
  const rounds = [];
  while (rounds.length < ROUNDS[precision])
    rounds.push(await round(id, peers, () => ask(engine, model, { method: "simulation", precision })));
  engine.close();
  const [peer, ours] = ["peer", "ours"].map((side) => Math.min(...rounds.map((times) => times[side])));
  return {
    workload: `${id}, ${name}`,
    precision,
    C: peer.toFixed(2),
    weightspace: ours.toFixed(2),
    ratio: (ours / peer).toFixed(2),
    target: target ?? "",
    "first call": rounds[0].ours.toFixed(2),
  };
}

export async function* speed(folder) {
  for (const precision of Object.keys(ROUNDS)) {
    const peers = buildPeers(folder, precision);
    for (const id of Object.keys(WORKLOADS)) yield await compare(id, precision, peers);
  }
}
