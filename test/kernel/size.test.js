import { expect, test, vi } from "vitest";
import * as build from "../../src/formula/build.ts";
import { createKernels } from "../../src/kernel/kernels.ts";
import { flatten } from "../../src/kernel/program/program.ts";
import { assemble } from "../../src/kernel/wasm/assembler.ts";
import { createWasmBackend } from "../../src/kernel/wasm/backend.ts";
import { ModelError } from "../../src/model/error.ts";
import { tabulate } from "./support.js";

const { add, loop, mul, sum, take, unary, variable } = build;
const wasm = createWasmBackend();
const [x, i] = [variable("x"), variable("i")];
const parameter = (name, size, value) => ({
  variable: variable(name, [size]),
  values: Float64Array.from({ length: size }, (_, k) => value(k)),
});

function programOf(outputs, parameters) {
  let program;
  createKernels({ portable: (job) => (program = job.program) }).evaluator({
    inputs: [x],
    outputs,
    parameters,
  });
  return program;
}

const loopsOf = (statements) => flatten(statements).filter(({ kind }) => kind === "loop");

test("a chain on a long vector is one loop, whatever its length", () => {
  const [short, long] = [100, 100_000].map((size) => {
    const v = parameter("v", size, () => 1);
    return programOf([sum(unary("tanh", add(mul(x, v.variable), x)))], [v]);
  });
  expect(flatten(long.body)).toHaveLength(flatten(short.body).length);
  expect(loopsOf(long.body)).toHaveLength(1);
  expect(long.sizes.scratch).toBeLessThan(100);
});

test("sums over one index are fused, and what does not change is hoisted", () => {
  const data = parameter("data", 1000, (k) => k);
  const row = take(data.variable, i);
  const sums = [mul(unary("exp", x), row), add(x, row)].map((term) => loop(i, 1000, term));
  const { body } = programOf(sums, [data]);
  expect(loopsOf(body)).toHaveLength(1);
  expect(loopsOf(body)[0].body.length).toBeLessThan(body.length / 2);
  expect(loopsOf(programOf([mul(x, loop(i, 1000, row))], [data]).body)).toHaveLength(0);
});

test("a table of a million rows is summed and looked up", () => {
  const rows = 1_000_000;
  const data = parameter("data", rows, (k) => k);
  const outputs = [loop(i, rows, add(x, take(data.variable, i))), take(data.variable, x)];
  const results = tabulate(wasm, "f64", { inputs: [x], outputs, parameters: [data] }, [
    Float64Array.of(999_999, rows, 0.5),
  ]);
  expect([...results[0]]).toEqual(
    [999_999, rows, 0.5].map((value) => rows * value + (rows * (rows - 1)) / 2),
  );
  expect([...results[1]]).toEqual([999_999, NaN, NaN]);
});

const lookUp = (kernels, data) => {
  const evaluate = kernels.evaluator({ inputs: [x], outputs: [take(data.variable, x)], parameters: [data] });
  return (row) => {
    const result = new Float64Array(1);
    evaluate([row], 1, [result]);
    return result[0];
  };
};

test("evaluators that alternate, or share a table, copy it once", () => {
  const kernels = createKernels();
  const [a, b] = [1, -1].map((sign) => parameter("data", 50_000, (k) => sign * k));
  const evaluators = [a, b, a].map((data) => lookUp(kernels, data));
  const copies = vi.spyOn(Object.getPrototypeOf(Float64Array.prototype), "set");
  for (const row of [7, 49_999]) expect(evaluators.map((at) => at(row))).toEqual([row, -row, row]);
  const copied = copies.mock.calls.filter(([values]) => values === a.values || values === b.values).length;
  copies.mockRestore();
  expect(copied).toBe(2);
});

test("a table is right after others, or a larger work area, have taken its place", () => {
  const kernels = createKernels();
  const evaluators = Array.from({ length: 12 }, (_, j) =>
    lookUp(
      kernels,
      parameter("data", 20_000, (k) => j * k),
    ),
  );
  const wanted = evaluators.map((_, j) => j * 19_999);
  expect(evaluators.map((at) => at(19_999))).toEqual(wanted);
  const v = variable("v", [3000]);
  const sums = new Float64Array(64);
  kernels.evaluator({ inputs: [v], outputs: [sum(v)], parameters: [] })(Array(3000).fill(2), 64, [sums]);
  expect(sums[63]).toBe(6000);
  expect(evaluators.toReversed().map((at) => at(19_999))).toEqual(wanted.toReversed());
});

test("a kernel and its table are right after the memory has been exchanged for a larger one", () => {
  const kernels = createKernels();
  const [small, large] = [100, 1_000_000].map((size) =>
    lookUp(
      kernels,
      parameter("data", size, (k) => size + k),
    ),
  );
  expect([small(7), large(999_999), small(9), large(1)]).toEqual([107, 1_999_999, 109, 1_000_001]);
});

test("a chain of 4,000 operations on a long vector needs neither a deep stack nor an array for each", () => {
  const v = parameter("v", 50, (k) => k);
  let chain = v.variable;
  for (let link = 0; link < 4000; link++) chain = add(chain, x);
  expect(programOf([chain], [v]).sizes.scratch).toBeLessThanOrEqual(3 * 50);
  const results = tabulate(wasm, "f64", { inputs: [x], outputs: [chain], parameters: [v] }, [
    Float64Array.of(2),
  ]);
  expect(results.map(([value]) => value)).toEqual([...v.values].map((value) => value + 8000));
});

/** x, passed `count` times through `link`. */
function compileChain(count, link) {
  let chain = x;
  for (let k = 0; k < count; k++) chain = link(chain);
  return createKernels().evaluator({ inputs: [x], outputs: [chain], parameters: [] });
}

test.each([
  ["instructions", 7000, (a) => unary("tanh", a)],
  ["loops and branches", 500, (a) => unary("sin", a)],
])("formulas with too many %s are refused by name", (what, count, link) => {
  expect(() => compileChain(count, link)).toThrow(
    expect.objectContaining({ constructor: ModelError, message: expect.stringContaining(what) }),
  );
});

test("sines nested as deep as a formula may be are right", () => {
  const result = new Float64Array(1);
  compileChain(200, (a) => unary("sin", a))([1e9], 1, [result]);
  expect(result[0]).toBeCloseTo(
    Array.from({ length: 200 }).reduce((a) => Math.sin(a), 1e9),
    13,
  );
});

test("the assembler refuses just the functions that the engine would", () => {
  const NOP = 0x01;
  const moduleOf = (locals, bytes) => {
    function body(local) {
      for (let k = 0; k < locals; k++) local("i32");
      return Array(bytes).fill(NOP);
    }
    return assemble([{ name: "f", parameters: ["i32"], body }]);
  };
  // A body also has its count of locals, and its end.
  for (const largest of [moduleOf(49_999, 0), moduleOf(0, 7_654_319)])
    expect(WebAssembly.validate(largest)).toBe(true);
  expect(() => moduleOf(50_000, 0)).toThrow(/limit of 50000 numbers/);
  expect(() => moduleOf(0, 7_654_320)).toThrow(/limit of 7654321 bytes/);
});
