import { describe, expect, test } from "vitest";
import { defineModel, equilibrium, evolve, passage, refusals } from "../../src/index.ts";
import { traitsOf } from "../../src/questions/methods.ts";
import { explained } from "../../src/questions/notices.ts";
import { estimate, evolution, snapshot } from "../output/support.js";

const QUIET = { threads: 1, landscape: false, walkers: 500 };
const modelWith = (w, more) =>
  defineModel({ weights: { w: 1 }, data: { x: "normal(0, 1)" }, update: { w }, rate: 0.2, ...more });
const messageOf = ({ warnings }, code) => warnings.find((warning) => warning.code === code)?.message;

describe("a start in a target is pointed out", () => {
  test.each(["exact", "fokker-planck", "simulation", "descent", "splitting"])("by %s", async (method) => {
    const result = await passage(modelWith("x - w", { target: "w > 0.5" }), { ...QUIET, method });
    expect(messageOf(result, "starts-in-target")).toMatch(/^The start lies in a target/);
  });

  test("with its share, and only if there is one", async () => {
    const from = (w) => passage(modelWith("x - w", { weights: { w }, target: "w < 0.25" }), QUIET);
    expect(messageOf(await from("uniform(0, 1)"), "starts-in-target")).toMatch(/^25 % of the learners/);
    expect((await from(1)).warnings).toEqual([]);
  });
});

describe("an unstable rate is pointed out in evolve", () => {
  // LMS on L white taps keeps its mean square below the rate 2 / (L + 2).
  const lms = (size, rate) =>
    modelWith("(e - dot(w, x)) * x", {
      weights: { w: { size, start: 1 } },
      data: { x: `normal(zeros(${size}), 1)`, e: "normal(0, 1)" },
      rate,
    });

  test.each(["simulation", "moments", "gaussian", "descent"])("by %s, with the limit", async (method) => {
    const result = await evolve(lms(8, 0.23), { ...QUIET, method, at: 5 });
    expect(messageOf(result, "unstable")).toMatch(/^The rate 0.23 is unstable: .* below 0.2\.$/);
  });

  test("for one weight, and not below the limit", async () => {
    const at = async (size, rate) =>
      messageOf(await evolve(lms(size, rate), { ...QUIET, method: "simulation", at: 5 }), "unstable");
    expect(await at(1, 0.68)).toMatch(/rare bursts.*below 0.667/);
    expect(await at(1, 4)).toContain("single runs");
    expect([await at(1, 0.65), await at(8, 0.19)]).toEqual([undefined, undefined]);
  });
});

describe("no number goes missing in silence", () => {
  test("where a method says nothing", () => {
    const result = evolution([snapshot(7, ["w"], { variance: { w: estimate(1, Infinity) } })]);
    expect(explained({ result, warnings: [] }, traitsOf("simulation")).warnings).toEqual([
      { code: "no-bound", message: expect.stringMatching(/variance of w at step 7.*--walkers/) },
    ]);
  });

  /** The paths of the estimates that are `null` or have an infinite error. */
  function* holes(node, path = "") {
    if (node === null || node?.error === Infinity) yield path;
    else if (typeof node === "object" && !ArrayBuffer.isView(node))
      for (const [key, item] of Object.entries(node)) yield* holes(item, `${path}.${key}`);
  }

  test.each([
    ["noise without a mean", evolve, "x - w", { data: { x: "student(1)" } }, { at: 3 }],
    ["an overflow", evolve, "x + w^3", {}, { at: 50 }],
    ["a random walk", equilibrium, "x", {}, {}],
    ["a single walker", evolve, "x - w", {}, { at: 3, walkers: 1 }],
    ["a formula without a value", evolve, "x - w", {}, { at: 9, expect: "log(w)" }],
    ["a target out of reach", passage, "x - w", { target: "w > 40" }, {}],
  ])("under %s", async (_, question, w, more, options) => {
    const [model, asked] = [modelWith(w, more), { ...QUIET, budget: 0.2, ...options }];
    const refused = refusals(question.name, model, asked);
    let found = 0;
    for (const method of ["exact", "simulation", "moments", "gaussian", "descent"].filter(
      (name) => !refused[name],
    )) {
      const { results, warnings } = await question(model, { ...asked, method });
      const optional = method === "moments" ? /relaxation|tailIndex|quantiles/ : /relaxation|tailIndex/;
      const missing = [...holes(results[method])].filter((path) => !optional.test(path));
      found += missing.length;
      expect(warnings.some((warning) => warning.method === method) ? [] : missing, method).toEqual([]);
    }
    expect(found).toBeGreaterThan(0);
  });
});
