import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { binary, scalar, unary } from "../../src/formula/build.ts";
import { evaluate } from "../../src/formula/evaluate.ts";
import { sizeOf } from "../../src/formula/graph.ts";
import { BINARY, UNARY } from "../../src/formula/operations.ts";
import { interpret } from "../../src/kernel/interpreter.ts";
import { createWasmBackend } from "../../src/kernel/wasm/backend.ts";
import { INPUTS, PARAMETERS, randomFormulas } from "./random-formula.js";
import { PRECISIONS, tabulate } from "./support.js";

const wasm = createWasmBackend();
const RUNS = Number(process.env.FORMULA_RUNS ?? 100);

/** On small whole numbers these round nothing, so any order of summing gives the same result. */
const WHOLE = {
  unary: ["neg", "abs", "sign", "round", "not"],
  binary: ["add", "sub", "mul", "mul", "min", "max", "lt", "le", "eq", "ne", "and", "or"],
  tame: (a) => binary("max", binary("min", a, scalar(9)), scalar(-9)),
  value: (integer) => integer(-3, 3),
};

const ANY = {
  unary: Object.keys(UNARY),
  binary: Object.keys(BINARY),
  tame: (a) => a,
  value: (integer) => integer(-4000, 4000) / 1024,
};

function forRandomFormulas(family, count, numRuns, check) {
  const property = fc.property(
    fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()), { noHistory: true })),
    (stream) => {
      const integer = (low, high) => low + (stream.next().value % (high - low + 1));
      const values = (length) => Float64Array.from({ length }, () => family.value(integer));
      const parameters = PARAMETERS.map((variable) => ({ variable, values: values(sizeOf(variable.shape)) }));
      const columns = INPUTS.flatMap(({ shape }) =>
        Array.from({ length: sizeOf(shape) }, () => values(count)),
      );
      check({ inputs: INPUTS, outputs: randomFormulas(integer, family), parameters }, columns);
    },
  );
  fc.assert(property, { numRuns });
}

function plainly({ inputs, outputs, parameters }, columns, point) {
  const bindings = new Map(parameters.map(({ variable, values }) => [variable.name, values]));
  const row = columns.map((column) => column[point]);
  for (const { name, shape } of inputs) bindings.set(name, Float64Array.from(row.splice(0, sizeOf(shape))));
  return evaluate(outputs, bindings).flatMap((values) => [...values]);
}

/** As text, in which NaN equals itself and −0 equals 0. */
const rowOf = (columns, point) => columns.map((column) => column[point]).join();

describe.each(PRECISIONS)("random formulas in %s", (precision) => {
  test("on whole numbers, WebAssembly gives what the graph means", () => {
    forRandomFormulas(WHOLE, 19, RUNS, (formulas, columns) => {
      const results = tabulate(wasm, precision, formulas, columns);
      for (const point of [0, 1, 6, 15, 18])
        expect(rowOf(results, point)).toBe(plainly(formulas, columns, point).join());
    });
  });

  test("WebAssembly agrees with the interpreter to the bit", () => {
    forRandomFormulas(ANY, 3, RUNS / 4, (formulas, columns) => {
      const [fast, slow] = [wasm, interpret].map((backend) =>
        tabulate(backend, precision, formulas, columns),
      );
      expect(fast.map((column) => [...column])).toEqual(slow.map((column) => [...column]));
    });
  });
});

test("every element-wise operation treats special values as the graph does", () => {
  const special = [
    0,
    -0,
    1,
    -1,
    2,
    -2,
    3,
    -3,
    0.5,
    -0.5,
    2.5,
    Infinity,
    -Infinity,
    NaN,
    5e-324,
    1e308,
    -1e308,
  ];
  const [x, y] = INPUTS;
  const columns = [special.flatMap((a) => special.map(() => a)), special.flatMap(() => special)].map((list) =>
    Float64Array.from(list),
  );
  const nodes = [...ANY.unary.map((op) => unary(op, x)), ...ANY.binary.map((op) => binary(op, x, y))];
  const results = tabulate(wasm, "f64", { inputs: [x, y], outputs: nodes }, columns);
  const wrong = nodes.flatMap(({ op }, i) =>
    [...results[i]].flatMap((got, point) => {
      const [a, b] = columns.map((column) => column[point]);
      const wanted = (UNARY[op] ?? BINARY[op])(a, b);
      const close = Number.isFinite(wanted) && Math.abs(got - wanted) <= 1e-14 * Math.abs(wanted);
      return close || Object.is(got, wanted) ? [] : [`${op}(${a}, ${b}) = ${got}, not ${wanted}`];
    }),
  );
  expect(wrong).toEqual([]);
});
