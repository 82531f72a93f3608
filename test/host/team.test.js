import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { chainOf } from "../../src/chain/chain.ts";
import { dissect } from "../../src/chain/dissection.ts";
import { eliminate } from "../../src/chain/elimination.ts";
import { iterate } from "../../src/chain/iteration.ts";
import { preconditionerOf } from "../../src/chain/lumping.ts";
import { spaceOf } from "../../src/chain/space.ts";
import { nodePlatform } from "../../src/host/node.ts";
import { Pool } from "../../src/host/pool.ts";
import { ALONE } from "../../src/kernel/linear/team.ts";
import { advance, times, Workspace } from "../../src/kernel/linear/workspace.ts";
import { doWhile, get, i32, memory, op } from "../../src/kernel/wasm/assembler.ts";
import { indices } from "../../src/numerics/arrays.ts";
import { resultOf } from "../../src/numerics/work.ts";
import { toolchainOf, withCompiler } from "./compiler.js";
import { probe } from "./probe.js";

const MUCH_WORK = 1e12;
const folder = mkdtempSync(join(tmpdir(), "weightspace-"));
const outfile = join(folder, "worker.mjs");
const platform = nodePlatform(() => outfile);
const pool = new Pool(platform);

beforeAll(() => {
  const entryPoints = [join(import.meta.dirname, "probe-worker.js")];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm" });
});
afterAll(() => {
  pool.close();
  rmSync(folder, { recursive: true });
});

/** Each of two parts raises its flag, waits a while for the other's, and notes whether it saw that. */
const MEETING = [
  {
    name: "meet",
    parameters: ["i32", "i32"],
    body() {
      const own = times(get(0), 4);
      const other = memory("i32.load", 0, op("i32.sub", i32(4), own));
      const waits = op("i32.eqz", op("i32.or", other, op("i32.eqz", get(1))));
      return [
        memory("i32.store", 0, own, i32(1)),
        doWhile(advance(1, i32(-1)), waits),
        memory("i32.store", 8, own, other),
      ];
    },
  },
];

/** A team of which a helper has been seen to work at the same time as the caller. */
async function teamAtWork(threads) {
  const { team } = pool.host({ threads }).kernels;
  const workspace = new Workspace(team);
  workspace.reserve(16);
  workspace.open(MEETING);
  const flags = workspace.integers(0, 4);
  while (!(flags[2] && flags[3])) {
    await setTimeout(10);
    flags.fill(0);
    workspace.share("meet", 2, MUCH_WORK, [3e7]);
  }
  return team;
}

const SIDE = 48;
const REACH = 3;

/**
 * A walk on a torus that leaks at every node, and most on one line. Its moves are uneven, so that any change in the order
 * of a sum shows, and they wrap around, so that the first and last bands reach all columns.
 */
function torus(team) {
  const offsets = indices(2 * REACH + 1).map((k) => k - REACH);
  const rows = indices(SIDE * SIDE).map((node) => {
    const [i, j] = [Math.floor(node / SIDE), node % SIDE];
    const moves = offsets
      .flatMap((di) => offsets.map((dj) => ((i + di + SIDE) % SIDE) * SIDE + ((j + dj + SIDE) % SIDE)))
      .filter((next) => next !== node)
      .map((next) => [next, (1.5 + Math.sin(node + 7 * next)) / 150]);
    return {
      moves,
      firstRun: [0, moves.length],
      firstValue: [0, 2 * moves.length],
      runs: moves.flatMap(([next]) => [next, 2]),
      values: moves.flatMap(([, rate]) => [rate, 0]),
      absorbed: [Float64Array.of(i === 0 ? 0.1 : 1e-4)],
    };
  });
  const axis = { kind: "lattice", nodes: Float64Array.from(indices(SIDE)) };
  return { rows, chain: chainOf("steps", spaceOf([axis, axis]), rows, team) };
}

const b = Float64Array.from(indices(SIDE * SIDE), (node) => 1 + Math.cos(node) / 2);
const { rows, chain: lone } = torus(ALONE);
const dissection = dissect(lone);

function solutionsOf(chain) {
  const factors = resultOf(eliminate(chain, dissection, 0));
  const preconditioner = resultOf(preconditionerOf(chain, 0));
  return {
    forward: [factors.forward(b), resultOf(iterate(chain, "forward", b, 1e-10)).x],
    backward: [factors.backward(b), resultOf(iterate(chain, "backward", b, 1e-10, { preconditioner })).x],
  };
}
const alone = solutionsOf(lone);

test("elimination and iteration solve the equations, as plain sums over the moves show", () => {
  for (const [direction, solutions] of Object.entries(alone)) {
    for (const x of solutions) {
      const rest = b.map((value, node) => value - rows[node].absorbed[0][0] * x[node]);
      rows.forEach(({ moves }, node) => {
        for (const [next, rate] of moves) {
          rest[node] -= rate * x[node];
          if (direction === "forward") rest[next] += rate * x[node];
          else rest[node] += rate * x[next];
        }
      });
      expect(Math.max(...rest.map(Math.abs))).toBeLessThan(1e-8);
    }
  }
});

test("lumping saves most of an iteration's work", () => {
  const workOf = (aids) => iterate(lone, "backward", b, 1e-8, aids);
  const preconditioner = resultOf(preconditionerOf(lone, 0));
  const [plain, aided] = [{}, { preconditioner }].map((aids) => Array.from(workOf(aids)).length);
  expect(aided).toBeLessThan(plain / 2);
});

test("products, bases and eliminations give the same bits on three threads as on one", async () => {
  const { chain } = torus(await teamAtWork(3));
  expect(chain.generator.values.buffer).toBeInstanceOf(SharedArrayBuffer);
  expect(solutionsOf(chain)).toEqual(alone);
});

withCompiler("a large elimination", () => {
  const large = { ...dissection, work: MUCH_WORK };

  test("gives the same bits in native code, and without a compiler", () => {
    let calls = 0;
    const system = toolchainOf();
    const counted =
      (native) =>
      (...args) => (calls++, native(...args));
    const counting = { ...system, load: (...args) => system.load(...args).map(counted) };
    for (const toolchain of [counting, toolchainOf("no-such-compiler")])
      expect(resultOf(eliminate({ ...lone, team: { toolchain } }, large, 0)).backward(b)).toEqual(
        alone.backward[0],
      );
    expect(calls).toBeGreaterThan(0);
  });
});

test("a worker that has helped goes on to do pieces, and then helps again", async () => {
  await teamAtWork(2);
  function* endless() {
    for (;;) yield 0;
  }
  let hasHelped = false;
  for await (const { inWorker } of pool.host({ threads: 2 }).map(probe(false), {}, endless(), MUCH_WORK))
    if ((hasHelped = inWorker)) break;
  expect(hasHelped).toBe(true);
  await teamAtWork(2);
});

test("one thread, or a platform without shared memory, has no helpers", () => {
  const plain = new Pool({ ...platform, sharesMemory: undefined });
  for (const host of [pool.host({ threads: 1 }), plain.host({ threads: 4 })])
    expect(torus(host.kernels.team).chain.generator.values.buffer).toBeInstanceOf(ArrayBuffer);
});
