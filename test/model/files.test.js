import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import temml from "temml";
import { afterAll, expect, test } from "vitest";
import { describe } from "../../src/model/describe.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";
import { exampleText, listExamples } from "../../src/node/examples.ts";
import { readModel } from "../../src/node/read-model.ts";

const folder = mkdtempSync(join(tmpdir(), "weightspace-"));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

const typeset = ({ tex }) => temml.renderToString(tex, { throwOnError: true });

test.each(listExamples())(
  "the example $name lowers to plain data, and its formulas typeset",
  async ({ name, title }) => {
    const model = await readModel(name);
    const step = lower(model);
    expect(structuredClone(step).state[0].labels).toEqual(step.state[0].labels);
    const record = describe(model);
    expect(record.name).toBe(title);
    for (const formula of record.formulas) expect(typeset(formula)).toContain("<math");
  },
);

test("the record shows the settings in its formulas, and the definition without them", () => {
  const definition = {
    constants: { sigma2: 1, my_name: -2, μ: 1e-8, é: 1 },
    weights: { w: 0 },
    loss: "-(w - my_name)^2 / (2 * sigma2) - (1 - w)",
    rate: 0.1,
  };
  const record = describe(defineModel(definition), { set: { rate: "μ / (n + 1)" }, target: "w >= 1" });
  expect(record).toMatchObject({ definition, weights: ["w"], targets: { target: "w >= 1" } });
  const tex = Object.fromEntries(record.formulas.map((formula) => [formula.label, formula.tex]));
  expect(tex.Loss).toBe(
    String.raw`L = \frac{-{\left(w - \text{my\_name}\right)}^{2}}{2 \cdot {\sigma}_{2}} - \left(1 - w\right)`,
  );
  expect(tex.Rate).toBe(String.raw`\text{rate} = \frac{μ}{n + 1}`);
  for (const formula of record.formulas) expect(typeset(formula)).toContain("<math");
});

test("a table's file is found beside the model", async () => {
  mkdirSync(join(folder, "data"));
  written("data/engel.csv", "\uFEFFincome;foodexp\r\n1,5;2\r\n3;4\r\n");
  const model = await readModel(written("data/model.yaml", `\uFEFF${exampleText("engel")}`));
  expect(describe(model).table.rows).toBe(2);
});

test("a printed example says where its data is", async () => {
  await expect(readModel(written("mine.yaml", exampleText("penguins")))).rejects.toThrow(
    /mine\.yaml:\d+:\d+: there is no file .* from .*examples.penguins\.csv/,
  );
});

test("what cannot be read is named", async () => {
  await expect(readModel("double-wel.yaml")).rejects.toThrow('Did you mean the example "double-well"?');
  await expect(readModel(folder)).rejects.toThrow("is a folder");
  await expect(readModel(written("wide.yaml", Buffer.from("\uFEFFrate: 1", "utf16le")))).rejects.toThrow(
    "UTF-8",
  );
  expect(() => exampleText("../package")).toThrow("There is no example");
});

test("a data file over 200 MB is refused unread", async () => {
  truncateSync(written("engel.csv", ""), 201 * 2 ** 20);
  await expect(readModel(written("large.yaml", exampleText("engel")))).rejects.toThrow("200 MB");
});
