import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describe as describeModel } from "../../src/model/describe.ts";
import { ModelError } from "../../src/model/error.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { checkModel, defineModel, parseModel } from "../../src/model/model.ts";
import { notANumber } from "../../src/model/lower/not-a-number.ts";
import { exampleNames, exampleText } from "../../src/node/examples.ts";
import { stepOf } from "./support.js";

const SOUND = { weights: "{ w: 0 }", data: '{ x: "normal(0, 1)" }', loss: "(w - x)^2", rate: "0.1" };

/** A sound model with these lines in place of its own. */
function textWith(lines) {
  const kept = Object.entries(SOUND).filter(
    ([key]) => !new RegExp(`^${key}:`, "m").test(lines.replace(/[‹›]/g, "")),
  );
  return `${kept.map(([key, value]) => `${key}: ${value}\n`).join("")}${lines}\n`;
}

// ‹ and › mark where the message must point.
test.each([
  ["‹los›: w", 'unknown key "los". Did you mean "loss"?'],
  ["weights: { w: { ‹strat›: 0 } }", 'Did you mean "start"?'],
  ["weights: { w: { ‹start:0› } }", 'space after the ":"'],
  ["weights: { ‹w›: { size: 2 } }", '"start" is missing'],
  ["weights: { __proto__: { start: 0, ‹rang›: 1 } }", 'Did you mean "range"?'],
  ["weights: { w: { start: ‹normal(0›, 1) } }", "Put it in quotes"],
  ["weights: { w: { start: ‹(›1 + 2 } }", "never closed"],
  ["weights: { w: 0, ‹w›: 1 }", "given twice"],
  ["weights: { w: { start: ‹[1 -1]›, size: 2 } }", "a list needs commas"],
  ["constants: { a: 1, h: [‹[a −a 1e-3]›] }", "a list needs commas"],
  ["data: { x: 'choice(‹[-1 +1]›)' }", "a list needs commas"],
  ["weights: { w: { start: 0, range: ‹(-1›, 1) } }", "A list has square brackets"],
  ["weights:\n‹w›: 0", 'If it belongs under "weights", indent it'],
  ["name: ‹a›\n  batch: 2", "Line them up"],
  ["loss: w\n‹+ x›\nbatch: 2", "indent this line"],
  ["rate: 0.1 ‹//› small", '"#" before a comment'],
  ['name: "C:‹\\›data"', 'write "/" between the folders'],
  ["‹\u200Bbatch›: 2", String.raw`"\u200bbatch". Did you mean "batch"?`],
  ["let:\n  z:\n    ‹-› w * x", '"- " begins a list'],
  ["state:\n  s:\n    start: 0\n    next:\n      ‹-› s", '"- " begins a list'],
  ["weights: ‹{}›", "needs a weight"],
  ["weights: { w: { start: 0, range: ‹[1, 1]› } }", "1 is not less than 1"],
  ["weights: { w: { start: 0, range: ‹[0, .inf]› } }", "must be finite"],
  ["weights: { w: { start: 0, ‹clip›: true } }", "needs a range"],
  ["weights: { w: { start: ‹[1, 2]›, size: 3 } }", "a vector of 2, and what it starts is a vector of 3"],
  ["weights: { w: { start: 0, size: ‹2.5› } }", "positive whole number"],
  ["weights: { w: ‹x› }", '"x" is data, and only constants'],
  [
    "weights: { w: 0, v: { start: 0, size: ‹[100, 1000]› } }",
    "100,000 scalar weights at most, and this makes 100,001. Past 1,024, only the method moments",
  ],
  ["state: { s: { start: 0, next: s, size: ‹8193› } }", "8,192"],
  ["state: { ‹s›: { start: 0 } }", '"next" is missing'],
  ["version: ‹2›\nfuture: 1", "written for a newer weightspace"],
  ["constants: { ‹n›: 1 }", "reserved for the number of the step"],
  ["constants: { ‹my-rate›: 1 }", "cannot be a name"],
  ["constants: { a: ‹b›, b: 1 }", "only those above it"],
  ["constants: { a: ‹0 / 0› }", "NaN"],
  ["let: { ‹x›: 1 }", '"x" is already data'],
  ["let: { a: ‹b›, b: 1 }", "Move it up"],
  ["let: { a: ‹a› + 1 }", '"state"'],
  ["let: { g: ‹grad(w)› }\nloss: g * w", "the loss cannot use it"],
  ["let:\n  a: [w‹[›0], 1]", "put all of it in quotes"],
  ["loss: (w - ‹xx›)^2", 'unknown name "xx". Did you mean "x"?'],
  ["loss: ‹sigmod›(w)", 'Did you mean "sigmoid"?'],
  ["loss: ‹ln›(w)", "Write log(x)"],
  ["loss: ‹e›^w", "exp(1)"],
  ["loss: ‹w›(1 - w)", '"w * (…)"'],
  ["loss: w * ‹normal›(0, 1)", 'under "data"'],
  ['loss: "w + ‹2x›"', '"2 * x"'],
  ["loss: >\n  w +\n  x * ‹y›", 'unknown name "y"'],
  ["loss: w + x\n  + ‹y›", 'unknown name "y"'],
  ["loss: ‹w * [1, 2]›", "sum(…)"],
  ["loss: sum([w, x] ‹+› [1, 2, 3])", "a vector of 2 and a vector of 3"],
  ["loss: sum(‹mean([w, 1])›)", "sum(…) / 2"],
  ["update: { w: 0, ‹ww›: 0 }", 'not a weight. Did you mean "w"?'],
  ["weights: { w: 0, v: 0 }\n‹update›: { w: 0 }", 'missing from "update": v'],
  ["update: { w: ‹[1, 2]› }", 'a vector of 2, and "w" is a single number'],
  ["update: { w: grad(‹x›) }", "not a weight"],
  ["update: { w: ‹-cost› }", "over all the data"],
  ["data:\n  x: normal(0, ‹-1›)", "cannot be negative"],
  ["data:\n  x: normal(‹w›, 1)", '"w" is a weight'],
  ["data:\n  x: ‹normal›(0)", "Write normal(mean, sd)"],
  ["data:\n  x: ‹norml›(0, 1)", 'Did you mean "normal"?'],
  ["data:\n  x: ‹2 * normal(0, 1)›", '"let"'],
  ["data:\n  x: uniform(‹2›, 1)", "low must be less than high"],
  ["data:\n  x: bernoulli(‹1.5›)", "between 0 and 1"],
  ["data:\n  x: exponential(‹0›)", "positive"],
  ["data:\n  x: student(‹-1›)", "positive"],
  ["data:\n  x: choice(‹1›, 2)", "a list of values"],
  ["data:\n  x: choice([1, 2], ‹[0.5, 0.6]›)", "sum to 1.1"],
  ["data:\n  x: choice([1, 2], ‹[1.5, -0.5]›)", "negative"],
  ["data:\n  x: choice([1, 2], ‹[1]›)", "2 probabilities"],
  ["data:\n  x: mvnormal(0, ‹[[1, 0.5], [0, 1]]›)", "not symmetric"],
  ["data:\n  x: mvnormal(0, ‹[[1, 2], [2, 1]]›)", "positive semi-definite"],
  ["data:\n  x: mvnormal(0, ‹[[0, 1], [1, 0]]›)", "positive semi-definite"],
  ["data:\n  x: mvnormal(0, ‹[[1, 0], [0, -1]]›)", "positive semi-definite"],
  ["data:\n  x: mvnormal(‹[0, 0, 0]›, [[1, 0], [0, 1]])", "sizes do not fit"],
  ["table: { columns: [a, b], rows: [[1, 2], ‹[3]›] }", "2 cells"],
  ["table: { columns: [a, ‹a›], rows: [[1, 2]] }", "defined once"],
  ["table: { columns: [a], rows: [[0.1], [0.1], [0.1]], standardize: [‹a›] }", "same value in every row"],
  ["table: { columns: [ab], rows: [[1]], standardize: [‹abb›] }", 'Did you mean "ab"?'],
  ["table: { columns: { a: b }, file: ‹d.csv› }", "readFile"],
  ["rate: ‹0›", "positive"],
  ["rate: ‹1 / n›", "Infinity at n = 0"],
  ["rate: 0.1 * ‹w›", "only constants and n"],
  ["‹rate›:", "should be a positive number"],
  ["momentum: ‹1›", "less than 1"],
  ["batch: ‹0›", "positive whole number"],
  ["batch: ‹1e7›", "10,000,000"],
  ["rule: ‹signs›", '"gradient" or "sign"'],
  ["target: w ‹=› 1", '"=="'],
  ["target: 0 < w ‹<› 1", "do not chain"],
  ["target: ‹w - 1›", "a target is a condition"],
  ["target: ‹w > x›", 'only inside mean(…), and this uses "x"'],
  ["target: { ‹2›: w > 1, 1: w > 0 }", "needs a letter"],
  ["let:\n‹\t›a: 1", "tabs"],
  ["‹batch:2›", 'a space after its ":"'],
  ["‹batch = 2›", 'not by "="'],
  ["‹```›", "fence"],
  ["name: a‹\0›", "control character"],
  ["target: ! ‹(w > 1)›", '"not"'],
  ["weights: { w: { start: ‹0,5› } }", "cannot stand in a number"],
  ["weights: { w: [1, ‹0,5›] }", "cannot stand in a number"],
  ["weights: { w: [‹0,5›, pi] }", "cannot stand in a number"],
  ["target: norm([w - ‹1,44›, w + 0,36]) < 1", "cannot stand in a number"],
  ["data:\n  x: choice([‹0,5›, 1])", "cannot stand in a number"],
  ["‹A title›\nname: a", 'starts with "#"'],
  ["loss: np‹.›abs(w)", "for np.sqrt(x)"],
  ["weights: { w: [‹0,5›, 1,5] }", "cannot stand in a number"],
  ["weights: { w: { start: ‹“normal(0›, 1)” } }", "straight quotes"],
  ["loss: ‹π› * w", "Write pi"],
  ["weights: { μ: 0 }\nloss: μ\nupdate: { μ: 0, ‹µ›: 1 }", "given twice"],
  ["loss: ‹w * log(x)›", /derivative of the loss by "w" is not a number \(NaN\) at w = 0, x = -/],
  ["data:\n  x: choice([1, 0])\nupdate:\n  w: ‹x / x^2›", "at w = 0, x = 0."],
  ["data:\n  x: choice([1, 2, 0])\nbatch: 5\nupdate:\n  w: ‹x / x^2›", "at w = 0, x = 0."],
  ["state:\n  s: { start: 0, next: ‹s / s› }", 'the next "s" is not a number (NaN) at w = 0, s = 0'],
  ["weights: { w: 800 }\nloss: ‹log(1 + exp(w))›", "overflows"],
])("%j", (lines, reason) => {
  const text = textWith(lines.replace(/[‹›]/g, ""));
  const before = textWith(lines).split("‹")[0].split("\n");
  const position = {
    line: before.length,
    column: before.at(-1).length + 1,
    length: /‹(.*)›/.exec(lines)[1].length,
  };
  const matcher =
    typeof reason === "string" ? expect.stringContaining(reason) : expect.stringMatching(reason);
  expect(checkModel(text)).toContainEqual({ reason: matcher, position });
});

test("a message gives the place, the cause, the remedy and the line", () => {
  const message = [
    'well.yaml:4:7: unknown function "sigmod". Did you mean "sigmoid"?',
    "  4 | loss: sigmod(w * x)",
    "    |       ^^^^^^",
  ];
  const text = textWith("loss: sigmod(w * x)").replaceAll("\n", "\r\n");
  expect(() => parseModel(text, { file: "well.yaml" })).toThrow(
    expect.objectContaining({ message: message.join("\n") }),
  );
});

test("in an object, a message gives the path", () => {
  const definition = { weights: { w: { start: [0, "2 pi"] } }, loss: "sum(w)", rate: 1 };
  expect(() => defineModel(definition)).toThrow(/^weights\.w\.start\[1\]: an operator is missing/);
  expect(() => defineModel("weights: …")).toThrow(/^a model should be/);
});

test("checkModel lists all the formulas that do not parse, and nothing for a sound model", () => {
  expect(checkModel(textWith("loss: 2w\nrate: 1 +")).map(({ position }) => position.line)).toEqual([3, 4]);
  expect(checkModel(textWith(""))).toEqual([]);
  const lets = Array.from({ length: 50 }, (_, i) => `z${i}: 2w`);
  expect(checkModel(textWith(`let: { ${lets.join(", ")} }`))).toHaveLength(20);
});

test.each([
  ["a file over 1 MB", textWith("#".repeat(2 ** 20)), "1 MB"],
  [
    "lists too deep to parse",
    textWith(`constants: { a: ${"[".repeat(20_000)}${"]".repeat(20_000)} }`),
    "200 deep",
  ],
  ["a list that holds itself", textWith("constants: { a: &a [*a, *a] }"), "200 deep"],
  [
    "a few aliases of a long text",
    textWith(`constants: { a: &a ${"1 + ".repeat(5e4)}1, b: [${"*a, ".repeat(9)}] }`),
    "1 MB",
  ],
  [
    "aliases that multiply",
    textWith(
      `constants:\n  a: &a0 [0]${Array.from({ length: 40 }, (_, i) => `\n  a${i}: &a${i + 1} [*a${i}, *a${i}]`).join("")}`,
    ),
    "1 MB",
  ],
  ["an alias with no anchor", textWith("rate: *r"), "alias"],
  ["a great many laws", textWith("data:\n  x: bernoulli(arange(1e5) / 1e5)"), "16,384"],
  ["an empty file", "", "a model should be"],
  ["neither loss nor update", "weights: { w: 0 }\nrate: 1", 'Add "loss" or "update"'],
])("%s is refused", (_, text, reason) => expect(checkModel(text)[0].reason).toContain(reason));

describe("NaN during a run", () => {
  const at = (keys, w) => notANumber(stepOf({ weights: { w: 1 }, ...keys }), Float64Array.of(w), 7)?.reason;

  test("is traced to one row of a large table", () => {
    const x = Float64Array.from({ length: 20_000 }, (_, i) => 10 + i);
    expect(at({ table: { columns: { x } }, update: { w: "(w - x) / (w - x)" } }, 20_000)).toContain(
      "w = 20000, x = 20000",
    );
  });

  test("is worded for the draws given, however rare", () => {
    const step = stepOf({ data: { x: "normal(0, 1)" }, update: { w: "sqrt(x + 9)" }, batch: 3 });
    const given = (...xs) => notANumber(step, Float64Array.of(0), 0, [Float64Array.from(xs)])?.reason;
    expect(given(1, -10, 2)).toContain("w = 0, x = -10.");
    expect(given(1, 0, 2)).toBeUndefined();
  });

  test("is a mistake at ordinary weights, even by way of a pole", () => {
    expect(at({ update: { w: "sqrt(w)" } }, -2)).toContain("at w = -2.");
    expect(at({ update: { w: "w * log(w)" } }, 0)).toContain("at w = 0.");
    expect(at({ update: { w: "sqrt(w)" } }, 2)).toBeUndefined();
  });

  test("is no mistake when it comes from overflow", () => {
    expect(at({ update: { w: "exp(w) - exp(2 * w)" } }, 800)).toBeUndefined();
    expect(at({ update: { w: "w^3 - w^4" } }, 1e200)).toBeUndefined();
  });

  test("at the model's own start does not stop a question from another", () => {
    expect(() => stepOf({ update: { w: "w / w" } })).toThrow("NaN");
    expect(stepOf({ update: { w: "w / w" } }, { start: { w: 1 } }).state).toHaveLength(1);
  });
});

test("a damaged example gives a model or a ModelError", () => {
  const pieces = fc.constantFrom(
    ...'\n| |:|,|[|]|{|}|(|)|"|-|0|1e9|w|n|null|*a|&a |!|mean(|grad(|cost|.inf|[]|? |#'.split("|"),
    "",
  );
  const edit = fc.tuple(fc.nat(2000), fc.nat(8), pieces);
  const readFile = (name) =>
    name === "penguins.csv" ? readFileSync(`examples/${name}`, "utf8").slice(0, 600) : undefined;
  const texts = exampleNames().map((name) => exampleText(name).replace(/^[^]*?(?=^constants|^weights)/m, ""));
  const holds = (original, edits) => {
    const text = edits.reduce(
      (now, [at, cut, piece]) => now.slice(0, at % now.length) + piece + now.slice((at % now.length) + cut),
      original,
    );
    try {
      const model = parseModel(text, { readFile });
      return describeModel(model).weights.length <= lower(model).state.flatMap(({ labels }) => labels).length;
    } catch (error) {
      if (error instanceof ModelError) return error.position !== undefined;
      throw error;
    }
  };
  fc.assert(fc.property(fc.constantFrom(...texts), fc.array(edit, { minLength: 1, maxLength: 2 }), holds), {
    numRuns: 800,
  });
});

test("a formula of 50,001 operators is refused", () => {
  expect(() => stepOf({ update: { w: `w${"+w".repeat(50_001)}` } })).toThrow("50,000 operators");
});
