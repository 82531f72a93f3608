/** Models as people type and paste them. Each must move its weights as the plain one does. */
import { expect, test } from "vitest";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel, parseModel } from "../../src/model/model.ts";
import { nextOf, startOf } from "./support.js";

const [MICRO, MU] = ["\u00B5", "\u03BC"];
const PLAIN = "constants:\n  k: 3\nweights:\n  w: 2\nloss: k * (w - 1)^2 / 2\nrate: 0.25\n";

test.each([
  ["a byte-order mark and CRLF", `\uFEFF${PLAIN.replaceAll("\n", "\r\n")}`],
  ["no-break spaces", PLAIN.replaceAll(" ", "\u00A0")],
  ["signs from print", PLAIN.replace("* (w - 1)^2 /", "× (𝑤 − 1)² ÷")],
  [
    "commas with and without spaces",
    PLAIN.replace("k: 3", "k: clip(sum([[1,2], [0,0]]) + sum([1,0,1, 0,1,1]), 0,3)"),
  ],
  [
    "differences in a list and in a subscript",
    PLAIN.replace("k: 3", "c: [4 - 1]\n  k: c[1 -1] * sum([1 or -1])"),
  ],
  ["a comment in a list", PLAIN.replace("k: 3", "k: [3, # not 1,000\n    4]").replace("k *", "k[0] *")],
  ["both mus", PLAIN.replace("k:", `${MU}:`).replace("k *", `${MICRO} *`)],
  ["an accent in both forms", PLAIN.replace("k:", "\u00E9:").replace("k *", "e\u0301 *")],
  ["a YAML 1.1 directive, and a name that is false there", `%YAML 1.1\n---\n${PLAIN.replaceAll("k", "no")}`],
  [
    "hundreds of aliases",
    PLAIN.replace("k: 3", `c: &c 3\n  k: &k [${"*c, ".repeat(300)}]`).replace("k *", "k[299] *"),
  ],
])("%s", (_, text) => expect(nextOf(lower(parseModel(text)))).toEqual([2 - 0.25 * 3]));

test("a name keeps the spelling that defines it, in updates and settings too", () => {
  const model = defineModel({ constants: { é: 1 }, weights: { [MICRO]: 0 }, update: { [MU]: "é" }, rate: 1 });
  const step = lower(model, { set: { "e\u0301": 5 }, start: { [MU]: 2 } });
  expect([step.state[0].labels, startOf(step), nextOf(step)]).toEqual([[MICRO], [2], [7]]);
});

test("an object that holds one list many times over is refused", () => {
  const sparse = Object.assign([], { length: 2 ** 21 });
  const constants = { a: [sparse, sparse] };
  expect(() => defineModel({ constants, weights: { w: 0 }, loss: "w", rate: 1 })).toThrow("2,097,152 items");
});

test("a model may be a proxy, as a reactive framework makes, and is recorded as plain data", () => {
  const weights = new Proxy({ w: new Proxy([1, 2], {}) }, {});
  const { definition } = defineModel({
    weights,
    constants: new Map([["k", 3]]),
    loss: "k * sum(w)",
    rate: 1,
  });
  expect(structuredClone(definition)).toMatchObject({ weights: { w: [1, 2] }, constants: { k: 3 } });
});
