import fc from "fast-check";
import { expect, test } from "vitest";
import { element } from "../../src/formula/build.ts";
import { gradient } from "../../src/formula/differentiate.ts";
import { evaluate } from "../../src/formula/evaluate.ts";
import { workOf } from "../../src/formula/measure.ts";
import { compiled, valueIn } from "./support.js";

const POINT = {
  x: 0.731,
  y: -0.413,
  v: [0.357, -0.619, 0.883],
  M: [
    [0.21, -0.47, 0.13],
    [0.93, 0.29, -0.71],
  ],
};

/** Each letter in a template is a scalar (S) or a vector (V) to fill in. Every one is finite everywhere. */
const SCALARS = `(S + S); (S - S); (S * S); (S / (2 + sin(S))); (-S); (3 * S); (S / 4); (S)^2; (S)^3; (2 + cos(S))^-2;
  (2 + sin(S))^1.3; (2 + sin(S))^tanh(S); exp(sin(S)); log(2 + cos(S)); log1p((S)^2); log10(2 + sin(S)); sqrt(1 + (S)^2);
  atan(S); erf(S); erfc(S); asin(sin(S) / 2); max(V + [0, 0.037, 0.041]); trace(outer(V, V)); tanh(S); sigmoid(S); softplus(S); abs(S + 0.011); relu(S + 0.013); min(S, S + 0.017); max(S + 0.019, S);
  clip(S, -0.5, 0.5); if(S > 0.023, S, S); if(x < 0, sqrt(-x), S); sum(V); dot(V, V); norm(V + 0.029); logsumexp(V);
  (V)[1]; (V)[argmax(v)]; sum(outer(V, V) * toeplitz(V)); dot(M, V)[y < 0]; sum(dot(transpose(M), M)[:, x > 0] * V)`;
const VECTORS = `(V + V); (V * V); (S * V); (V - S); (-V); tanh(V); (V)^2; [S, S, S]; if(v > 0, V, S); (V)[::-1];
  concat([S], (V)[0:2]); dot([S, S], M); M[x > 0]; solve(diag(2 + sin(V)) + outer(v, v), V); relu(V + 0.031)`;

const formulas = fc.letrec((tie) => {
  const filled = (template) =>
    fc.tuple(
      ...template
        .trim()
        .split(/([SV])/)
        .map((part) => (/^[SV]$/.test(part) ? tie(part) : fc.constant(part))),
    );
  const grammar = (leaves, templates) =>
    fc.oneof(
      { maxDepth: 4, depthIdentifier: "formula", depthSize: "xlarge" },
      fc.constantFrom(...leaves),
      ...templates.split(";").map((template) => filled(template).map((parts) => parts.join(""))),
    );
  return { S: grammar(["x", "y", "v[0]", "1.5"], SCALARS), V: grammar(["v", "M[0]"], VECTORS) };
});

/** Richardson's extrapolation of central differences. */
function finiteDifference(root, bindings, name, i) {
  const at = (shift) => {
    const values = bindings.get(name);
    return valueIn(root, new Map(bindings).set(name, values.with(i, values[i] + shift)));
  };
  const h = 1e-6;
  return (8 * (at(h) - at(-h)) - (at(2 * h) - at(-2 * h))) / (12 * h);
}

function expectTrueGradient(root, variables, bindings) {
  const slopes = evaluate(gradient(root, [...variables.values()]), bindings);
  const size = 1 + Math.abs(valueIn(root, bindings));
  [...variables.keys()].forEach((name, j) =>
    slopes[j].forEach((slope, i) => {
      const gap = Math.abs(slope - finiteDifference(root, bindings, name, i));
      expect(gap).toBeLessThan(1e-7 * (size + Math.abs(slope)));
    }),
  );
}

test("the gradient of a random formula is its finite difference", () => {
  const holds = (text) => {
    const { root, variables, bindings } = compiled(text, POINT);
    expectTrueGradient(root, variables, bindings);
  };
  fc.assert(fc.property(formulas.S, holds), { numRuns: 300 });
});

test("so is the gradient of a gradient", () => {
  const holds = (text) => {
    const { root, variables, bindings } = compiled(text, POINT);
    expectTrueGradient(element(gradient(root, [variables.get("v")])[0], 2), variables, bindings);
  };
  fc.assert(fc.property(formulas.S, holds), { numRuns: 100 });
});

test.each([
  ["if(w > 0, sqrt(w), 3 * w)", -1, 3],
  ["if(w > 0, w * log(w), 0)", 0, 0],
  ["if(w != 0, sin(w) / w, 1) + w", 0, 1],
  ["if(w > 0, if(w > 1, sqrt(w - 1), log(w)), w)", -2, 1],
  ["sum(if(w > 0, sqrt(w), 2 * w))", [4, -1], [0.25, 2]],
  ["sum(if([1, 0] * w > 0, sqrt(w), 0))", -1, 0],
  ["sqrt(w)[0]", [4, 0], [0.25, 0]],
  ["log(w)[argmax(w)]", [4, 0], [0.25, 0]],
  ["sqrt(relu(w))", -1, 0],
  ["max(log(w), 0)", 0, 0],
  ["abs(w) + relu(w) + max(0, w) + sign(w)", 0, 0],
  ["max(w, w * 1 + 0 * w)", 1, 1],
  ["norm(w)", [0, 0], [0, 0]],
  ["abs(w)^1.5", 0, 0],
  ["softplus(w) + sigmoid(w) + tanh(w)", 1000, 1],
  ["softplus(w) + sigmoid(w) + tanh(w)", -1000, 0],
  ["logsumexp(w)", [1000, 1000], [0.5, 0.5]],
])("the slope of %s at %j is %j", (text, w, slope) => {
  const { root, variables, bindings } = compiled(text, { w });
  expect(valueIn(gradient(root, [variables.get("w")])[0], bindings)).toEqual(slope);
});

test.each([
  ["(s * w - e)^2 / 2", "(s * w - e) * s"],
  ["(w^2 - 1)^2 / 4 + s * w", "(w^2 - 1) * w + s"],
  ["softplus(s * w) - e * (s * w)", "sigmoid(s * w) * s - e * s"],
])("the slope of %s costs no more than %s", (loss, byHand) => {
  const values = { w: 1, s: 1, e: 1 };
  const { root, variables } = compiled(loss, values);
  expect(workOf(gradient(root, [variables.get("w")]))).toBeLessThanOrEqual(
    workOf([compiled(byHand, values).root]),
  );
});
