import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import temml from "temml";
import { afterAll, expect, test } from "vitest";
import { describe } from "../../src/model/describe.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";
import { packed, unpacked } from "../../src/model/read/portable.ts";
import { checkNotInput } from "../../src/node/inputs.ts";
import { exampleText, listExamples } from "../../src/node/examples.ts";
import { readModel } from "../../src/node/read-model.ts";
import { scratch } from "../cli/support.js";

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

test("a quoted name of a file keeps its kinds of space, while those around it are plain ones", async () => {
  const [folder, name] = [scratch(), "run\u202F1\u3000a\u00A0b.csv"];
  writeFileSync(join(folder, name), "x\n1\n2\n");
  const text =
    "weights: { w: 0 }\ntable: { file: 'NAME', columns: { x: x } }\nupdate: { w: x - w }\nrate: 0.1";
  writeFileSync(join(folder, "m.yaml"), text.replaceAll(" ", "\u00A0").replace("NAME", name));
  expect(describe(await readModel(join(folder, "m.yaml"))).table.rows).toBe(2);
});

test("a printed example says where its data is", async () => {
  await expect(readModel(written("mine.yaml", exampleText("penguins")))).rejects.toThrow(
    /mine\.yaml:\d+:\d+: there is no file .* from .*examples.penguins\.csv/,
  );
});

test("what cannot be read is named", async () => {
  await expect(readModel("double-wel.yaml")).rejects.toThrow('Did you mean the example "double-well"?');
  await expect(readModel(folder)).rejects.toThrow("is a folder");
  expect(() => exampleText("../package")).toThrow("There is no example");
});

test("a data file over 200 MB is refused unread", async () => {
  truncateSync(written("engel.csv", ""), 201 * 2 ** 20);
  await expect(readModel(written("large.yaml", exampleText("engel")))).rejects.toThrow("200 MB");
});

test("a model file may be in UTF-16, as PowerShell writes it", async () => {
  const text = "\uFEFFname: Größe\r\nweights: { w: 0 }\r\nloss: w^2\r\nrate: 0.1\r\n";
  expect((await readModel(written("wide.yaml", Buffer.from(text, "utf16le")))).name).toBe("Größe");
});

test("a model reads several files, needs none of them once it is packed, and guards them", async () => {
  const files = [written("h.txt.gz", gzipSync("0.5\n-0.25\n")), written("x.txt", "1 2\n3 4\n")];
  const text = `constants: { h: { file: h.txt.gz } }
weights: { w: 0 }
table: { file: x.txt, header: false, columns: { x: 1 } }
update: { w: sum(h) * x }
rate: 1`;
  const model = await readModel(written("two.yaml", text));
  expect(packed(model).definition.constants).toEqual({ h: [0.5, -0.25] });
  expect(describe(unpacked(packed(model))).formulas).toEqual(describe(model).formulas);
  for (const file of files) expect(() => checkNotInput(file, model)).toThrow("the model's data file");
  written("h.txt.gz", gzipSync("0.5\n-0.25\n").subarray(0, 20));
  await expect(readModel(written("two.yaml", text))).rejects.toThrow(
    /two.yaml:1:\d+: h.txt.gz cannot be unpacked/,
  );
});
