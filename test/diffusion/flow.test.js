import { expect, test } from "vitest";
import { chainOf } from "../../src/chain/chain.ts";
import { Flow } from "../../src/chain/flow.ts";
import { Solver } from "../../src/chain/solver.ts";
import { spaceOf } from "../../src/chain/space.ts";
import { total } from "../../src/numerics/arrays.ts";

/** Each node moves to the next at this rate, so the count of moves is Poisson. */
function ring(size, rate, leak = 0) {
  const ramp = (length, entry) => Int32Array.from({ length }, (_, k) => entry(k));
  const rows = {
    firstRun: ramp(size + 1, (k) => k),
    firstValue: ramp(size + 1, (k) => 2 * k),
    runs: ramp(2 * size, (k) => (k % 2 ? 2 : (k / 2 + 1) % size)),
    values: new Float64Array(2 * size).map((_, k) => (k % 2 ? 0 : rate)),
    absorbed: [new Float64Array(size).fill(leak)],
  };
  return chainOf(
    "continuous",
    spaceOf([{ kind: "lattice", nodes: Float64Array.from(ramp(size, (k) => k)) }]),
    [rows],
  );
}

test.each([
  [60, 10, 100],
  [200, 30, 400],
  [40, 0.01, 3000],
])("strides keep a wave that circles %d nodes at the rate %d for %d steps", (size, rate, end) => {
  const mass = new Float64Array(size).with(0, 1);
  const flow = new Flow({ time: 0, mass, absorbed: new Float64Array(1) }, 1e-6);
  Array.from(
    flow.advance(new Solver(ring(size, rate), { mostWork: Infinity, accuracy: 1e-6 }), end, () => {}),
  );

  const truth = new Float64Array(size);
  for (let moves = 0, log = -rate * end; moves < 3 * rate * end; log += Math.log((rate * end) / ++moves))
    truth[moves % size] += Math.exp(log);
  expect(total(truth.map((share, node) => Math.abs(share - flow.mass[node])))).toBeLessThanOrEqual(
    flow.error,
  );
  expect(flow.error).toBeLessThan(1e-3);
  expect(total(flow.mass)).toBeCloseTo(1, 10);
});

test("over a short time, masses, their integral and what has leaked are exact but for rounding", () => {
  const [size, rate, leak, end] = [100, 3, 0.1, 4];
  const flow = new Flow(
    { time: 0, mass: new Float64Array(size).with(0, 1), absorbed: new Float64Array(1) },
    1e-2,
  );
  Array.from(flow.advance(new Solver(ring(size, rate, leak), { mostWork: Infinity, accuracy: 1e-2 }), end));

  for (let moves = 0, share = Math.exp(-(rate + leak) * end); moves < 30; share *= (rate * end) / ++moves)
    expect(flow.mass[moves] / share).toBeCloseTo(1, 12);
  expect(flow.absorbed[0]).toBeCloseTo(-Math.expm1(-leak * end), 13);
  expect(flow.occupancy[0]).toBeCloseTo(-Math.expm1(-(rate + leak) * end) / (rate + leak), 13);
  expect(flow.error).toBeLessThan(1e-13);
});
