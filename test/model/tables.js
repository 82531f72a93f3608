// Small models around a table, and the rows that they draw.
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";
import { valuesOf } from "./support.js";

export function modelOf(table, { text, names = Object.keys(table.columns), constants } = {}) {
  const definition = {
    constants,
    weights: { w: 0 },
    table,
    update: { w: names.map((name) => `sum(${name})`).join(" + ") },
    rate: 1,
  };
  return defineModel(definition, { readFile: () => text });
}

export function rowsOf(model, settings) {
  const step = lower(model, settings);
  const data = step.origin.data.map(({ value }) => value);
  return Array.from({ length: step.data.draws[0].law.count }, (_, row) =>
    valuesOf(step, data, { draws: [row] }),
  );
}

export const fromCsv = (text, keys) =>
  rowsOf(modelOf({ file: "d.csv", columns: { a: "A", b: "b c" }, ...keys }, { text }));
