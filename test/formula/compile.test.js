import fc from "fast-check";
import { expect, test } from "vitest";
import { degreeIn } from "../../src/formula/measure.ts";
import { compiled, valueOf } from "./support.js";

const values = {
  x: 2,
  k: 1,
  v: [1, 2, 3],
  M: [
    [1, 2],
    [3, 4],
    [5, 6],
  ],
};

test.each([
  ["v * x + 1", "[3, 5, 7]"],
  ["M + [10, 20]", "[[11, 22], [13, 24], [15, 26]]"],
  ["M * [[1], [0], [-1]]", "[[1, 2], [0, 0], [-5, -6]]"],
  ["[x, v[0], 7]", "[2, 1, 7]"],
  ["[v, -v][1]", "[-1, -2, -3]"],
  ["[v[-1], M[1][0], M[2, 1], v[k], M[k][k]]", "[3, 3, 6, 2, 4]"],
  ["M[k]", "[3, 4]"],
  ["M[:, k]", "[2, 4, 6]"],
  ["M[1:, 0]", "[3, 5]"],
  ["concat(v[0:2], v[:-2], v[2:99], v[::-2])", "[1, 2, 1, 3, 3, 1]"],
  ["concat([x], v[0:0])", "[2]"],
  ["concat(M[2:], M[:1])", "[[5, 6], [1, 2]]"],
  ["dot(v, v)", "14"],
  ["dot(M, [1, -1])", "[-1, -1, -1]"],
  ["dot(v, M)", "[22, 28]"],
  ["dot(transpose(M), M)", "[[35, 44], [44, 56]]"],
  ["outer(v[:2], v)", "[[1, 2, 3], [2, 4, 6]]"],
  ["toeplitz(v)", "[[1, 2, 3], [2, 1, 2], [3, 2, 1]]"],
  ["toeplitz([x])", "[[2]]"],
  ["zeros(2) + ones([1, 2]) + arange(2)", "[[1, 2]]"],
  ["[sum(M), norm(M[1]), argmax(M), argmin(-v), argmax(0 * v)]", "[21, 5, 5, 2, 0]"],
  ["if(v > 1, v, -x)", "[-2, 2, 3]"],
  ["clip(v, 1.5, 2.5) + relu(v - 2) + min(v, 2) + max(v, 2)", "[4.5, 6, 8.5]"],
  ["(-x)^arange(4)", "[1, -2, 4, -8]"],
  ["[x^5, x^-2, x^0, (2 * x)^0.5, sign(0 * x)]", "[32, 0.25, 1, 2, 0]"],
  ["[sigmoid(500 * x), sigmoid(-500 * x), softplus(500 * x), softplus(-500 * x)]", "[1, 0, 1000, 0]"],
  ["[floor(-2.5 * v), ceil(-2.5 * v), round(2.5 * v)]", "[[-3, -5, -8], [-2, -5, -7], [2, 5, 8]]"],
  ["[mod(-7 * v, 4), mod(7 * v, -4)]", "[[1, 2, 3], [-1, -2, -3]]"],
  ["[max(v), min(v), max(-M), min(x)]", "[3, 1, -1, 2]"],
  ["eye(3) + diag(v)", "[[2, 0, 0], [0, 3, 0], [0, 0, 4]]"],
  ["concat(diag(outer(v, [1, x])), trace(outer([1, x], v)))", "[1, 4, 5]"],
  ["solve([[0, x], [4, 0]], [[2, 4, 6], [4, 8, 4]])", "[[1, 2, 1], [1, 2, 3]]"],
  ["logsumexp(1000 * v)", "3000"],
  ["if(x > 0, 1, log(-x))", "1"],
])("%s is %s", (text, value) => expect(valueOf(text, values)).toEqual(JSON.parse(value)));

test("functions of one number", () => {
  expect(valueOf("log10(500 * x)", values)).toBeCloseTo(3, 14);
  expect(valueOf("cos(pi / x) + sin(pi / x)", values)).toBeCloseTo(1, 14);
  expect(valueOf("exp(logsumexp(log(v)))", values)).toBeCloseTo(6, 13);
  expect(valueOf("[asin(1 / x), asin(-x / 2), atan(x / 2)]", values)).toEqual(
    [Math.PI / 6, -Math.PI / 2, Math.PI / 4].map((angle) => expect.closeTo(angle, 15)),
  );
});

// From Python's math.erf.
test.each([
  [1e-9, 1.1283791670955127e-9],
  [0.5, 0.5204998778130465],
  [0.999, 0.8422852702064969],
  [1, 0.8427007929497149],
  [-2, -0.9953222650189527],
  [4, 0.9999999845827421],
])("erf(%d) is %d", (x, value) => expect(valueOf("erf(x)", { x }) / value).toBeCloseTo(1, 15));

test.each(["1 + erf(-x)", "1 - erf(x)", "2 * (0.5 + 0.5 * erf(-x))", "2 * (erf(-x) / 2 + 0.5)", "erfc(x)"])(
  "%s keeps the digits of a far tail",
  (text) => expect(valueOf(text, { x: 10 }) / 2.088487583762545e-45).toBeCloseTo(1, 14),
);

test("solve is as good as the matrix's condition allows", () => {
  const hilbert = "1 / (1 + outer(arange(6), ones(6)) + arange(6) + 0 * x)";
  const miss = valueOf(`max(abs(solve(${hilbert}, dot(${hilbert}, arange(6))) - arange(6)))`, values);
  expect(miss).toBeLessThan(5 * 1.5e7 * Number.EPSILON);
});

test.each(["0 * log(-x)", "log(-x) - log(-x)", "max(log(-x), 0)", "v[x + 1]", "v[x / 4]"])(
  "%s stays NaN",
  (text) => expect(valueOf(text, values)).toBeNaN(),
);

test.each([
  ["v + [1, 2]", "a vector of 3 and a vector of 2"],
  ["dot(M, v)", "a 3 by 2 matrix and a vector of 3"],
  ["[v, x]", "this is a single number, and the list's first item is a vector of 3"],
  ["concat(M, v)", "sizes do not fit"],
  ["v[3]", "numbered from 0 to 2"],
  ["v[0.5]", "whole number"],
  ["v[0][0]", "one index too many"],
  ["v[v]", "an index is a single number"],
  ["v[0:k]", "formula of constants"],
  ["sum(v[2:1])", "no elements"],
  ["zeros(x)", "formula of constants"],
  ["max(v, v, v)", "max does not take 3 arguments"],
  ["zeros(1e9)", "10,000,000"],
  ["outer(arange(1e4), arange(1e4))", "10,000,000"],
  ["toeplitz(ones(1e5))", "10,000,000"],
])("%s is refused", (text, reason) => expect(() => compiled(text, values)).toThrow(reason));

test("simplification changes no value", () => {
  const operations = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
  };
  const leaves = [
    ["x", 1.7],
    ["y", -0.3],
    ["z", NaN],
    ...[0, 1, -1, 2, 0.5, -4, 3].map((c) => [`(${c})`, c]),
  ];
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(...leaves),
      tie("formula").map(([text, value]) => [`(-${text})`, -value]),
      fc
        .tuple(tie("formula"), fc.constantFrom(...Object.keys(operations)), tie("formula"))
        // The sign of a zero is not kept, and a quotient would show it.
        .filter(([, op, [, b]]) => op !== "/" || b !== 0)
        .map(([[s, a], op, [t, b]]) => [`(${s} ${op} ${t})`, operations[op](a, b)]),
    ),
  }));
  const holds = ([text, value]) => Object.is(valueOf(text, { x: 1.7, y: -0.3, z: NaN }), value + 0);
  fc.assert(fc.property(formula, holds), { numRuns: 3000 });
});

test.each([
  ["x^2 * sum(v) + tanh(k)", 3],
  ["dot(v, v) / k", 2],
  ["if(k > 0, x, v[k]^4)", 4],
  ["exp(k)", 0],
  ["abs(x)", Infinity],
  ["k / x", Infinity],
  ["if(x > 0, 1, k)", Infinity],
])("%s has degree %d in x and v", (text, degree) => {
  const { root, variables } = compiled(text, values);
  expect(degreeIn(root, [variables.get("x"), variables.get("v")])).toBe(degree);
});
