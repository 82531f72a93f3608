// The model that is written for a table's columns.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeModel, parseModel } from "weightspace";
import { previewOf } from "../../workbench/worker/edits/recipients.ts";
import { withTable } from "../../workbench/worker/edits/table.ts";
import { readerOf } from "../../workbench/worker/subject.ts";

const example = (name) => readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), "utf8");
/** Sorted by kind, as such files are. */
const ROWS = Array.from({ length: 1500 }, (_, k) => [
  k,
  k % 7,
  (k * k) % 11,
  Math.sin(k),
  ["ash", "elm", "oak"][Math.floor(k / 500)],
]);
const FILE = ["a,b,c,out,kind", ...ROWS].join("\n");
const readFile = () => FILE;

/** `picks` has the headers for each name, or one header and the value that counts as 1. */
function fitted(text, picks, place = 0) {
  const preview = previewOf(text, "trees.csv", FILE, undefined, readFile);
  const recipient = preview.recipients[place];
  const selections = recipient.slots.map(({ name }) => {
    const [headers, category] = picks[name]?.split("=") ?? [];
    return { headers: headers?.split(" ") ?? [], category };
  });
  const edit = withTable("trees.csv", preview, { recipient, selections, isStandardized: true }, readFile);
  expect(edit.text, edit.notice).toBeDefined();
  return describeModel(parseModel(edit.text, { readFile }));
}

test.each([
  ["engel", { income: "a b c", food: "out" }, 3, "out against a, b and c"],
  ["regression", { x: "a", y: "out" }, 2, "Linear regression on trees.csv"],
  ["regression", { x: "a b c kind", y: "out" }, 6, "Linear regression on trees.csv"],
  ["penguins", { depth: "a b", adelie: "kind=oak" }, 3, "Logistic regression on trees.csv"],
  ["penguins-network", { x: "a b c out", male: "kind=elm" }, 4 * 4 + 4 + 4, "A small network on trees.csv"],
  ["perceptron", { x: "a b", gentoo: "b=3" }, 3, "A perceptron on trees.csv"],
  ["overfitting", { x: "a", y: "out" }, 18, "out against a"],
  ["double-well", { x: "a b", y: "out" }, 3, "Linear regression on trees.csv"],
])("%s with %j has %i weights", (name, picks, weights, title) => {
  const model = fitted(example(name), picks);
  expect(model.weights).toHaveLength(weights);
  expect(model.name).toBe(title);
  expect(JSON.stringify(model.definition)).not.toMatch(/penguin|bird|Engel|1\.4418/i);
});

test("a rule that draws its data can read it instead", () => {
  const model = fitted(example("lms-2d"), { s: "a b c", noise: "out" }, 2);
  expect(model).toMatchObject({ weights: ["v[0]", "v[1]", "v[2]"], table: { rows: 1500 } });
  expect(model.definition.data).toBeUndefined();
});

test("a size follows its column wherever it is written, and no other size does", () => {
  const text = `constants: { hidden: 2, inputs: 2 }
weights:
  W: { size: [hidden, inputs + 1], start: 0.1 }
  V: { size: [2, 2], start: 0.1 }
table: { file: old.csv, columns: { x: [p, q], t: { column: r, equals: [u, v] } } }
let: { z: "dot(V, tanh(dot(W, concat([1], x))))" }
loss: logsumexp(z) - dot(t, z)
rate: 0.1
`;
  const { constants, weights, table } = fitted(text, { x: "a b c out", t: "kind" }).definition;
  expect(constants).toEqual({ hidden: 2, inputs: 4 });
  expect(weights.V.size).toEqual([3, 2]);
  expect(table.columns.t).toEqual({ column: "kind", equals: ["ash", "elm", "oak"] });
});

test("several predictors are offered only where the rule can take them", () => {
  const slotsOf = (text) => previewOf(text, "trees.csv", FILE, undefined, readFile).recipients[0].slots;
  const takesMany = (loss) => slotsOf(example("engel").replace(/loss.*/, `loss: ${loss}`))[0].takesMany;
  expect(
    ["food - 2 * share * income", "food - share * income^2", "food - 1 / share * income"].map(takesMany),
  ).toEqual([true, false, false]);
  expect(slotsOf(example("overfitting")).map(({ takesMany }) => takesMany)).toEqual([false, false]);
});

test("one dropped file does not stand for two of its name", async () => {
  const read = await readerOf({ data: [{ name: "rows.csv", text: "x\n1\n" }] });
  expect(read("train/rows.csv")).toBe("x\n1\n");
  expect(() => read("test/rows.csv")).toThrow('cannot tell "test/rows.csv" from "train/rows.csv"');
});
