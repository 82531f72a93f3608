import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { jsonSchema } from "../../src/model/read/json-schema.ts";
import { ModelError } from "../../src/model/error.ts";
import { defineModel } from "../../src/model/model.ts";
import { exampleNames, exampleText } from "../../src/node/examples.ts";

const schema = JSON.parse(JSON.stringify(jsonSchema()));
const isValid = new Ajv({ allowUnionTypes: true }).compile(schema);
const SOUND = { weights: { w: 0 }, loss: "w^2", rate: 0.1 };

test("every example fits the schema", () => {
  expect(exampleNames().filter((name) => !isValid(parse(exampleText(name))))).toEqual([]);
});

test("so do the keys for data files", () => {
  const columns = { x: [0, { column: 1, equals: ["u", "v"] }], z: { except: [1] } };
  const table = { file: "d.txt", header: false, decimal: ",", columns };
  const model = { ...SOUND, constants: { h: { file: "d.txt", column: 0 } }, table };
  expect(isValid(model)).toBe(true);
  expect(defineModel(model, { readFile: () => "1 u\n2 v\n" }).rule.table.law.count).toBe(2);
});

test("a JSON model may name the schema", () => {
  const model = { $schema: "model.schema.json", ...SOUND };
  expect([isValid(model), defineModel(model).name]).toEqual([true, undefined]);
});

test.each([
  { rate: undefined },
  { loss: undefined },
  { rate: [0.1] },
  { los: "w" },
  { version: 2 },
  { rule: "signs" },
  { weights: ["w"] },
  { weights: { w: { strat: 0 } } },
  { weights: { w: { start: 0, clip: "yes" } } },
  { data: { x: 1 } },
  { state: { s: { start: 0 } } },
  { table: { file: "d.csv", columns: { t: { column: "kind" } } } },
  { table: { file: "d.csv", columns: { x: "x" }, missing: "keep" } },
  { table: { file: "d.csv", columns: { x: ["a", { column: "kind", equal: 1 }] } } },
  { table: { file: "d.csv", columns: { x: "x" }, decimal: ";" } },
  { constants: { h: { path: "h.txt" } } },
  { target: { up: true } },
])("the schema and the reader both refuse %o", (keys) => {
  const model = JSON.parse(JSON.stringify({ ...SOUND, ...keys }));
  expect(isValid(model)).toBe(false);
  expect(() => defineModel(model)).toThrow(ModelError);
});

test("every key, at every depth, has a description", () => {
  const keys = new Map();
  JSON.stringify(schema, (name, value) => {
    if (name === "properties")
      for (const [key, { description }] of Object.entries(value)) keys.set(key, description);
    return value;
  });
  expect([...keys.keys()]).toEqual(expect.arrayContaining(["rate", "clip", "next", "file", "equals"]));
  expect([...keys].filter(([, description]) => !description)).toEqual([]);
});
