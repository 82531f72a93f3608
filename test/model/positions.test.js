import { describe, expect, test } from "vitest";
import { describe as describeModel } from "../../src/model/describe.ts";
import { fromCsv, modelOf } from "./tables.js";

describe("columns by position", () => {
  const columns = { x: [0, 1] };

  test.each([
    ["commas", "1.5,-2,a b\n3,4000,c d\n\n"],
    ["commas and spaces", "1.5, -2, a\n3, 4000, b\n"],
    ["semicolons and decimal commas", "1,5;-2;0,5\n3,0;4000;1,5\n"],
    ["spaces, under a comment", "# made by hand, today\n 1.5e+00  -2\n 3.0e+00  4000\n"],
    ["spaces and tabs", '1.5   -2\t"ford pinto"\n3   4000\t"vw"\n'],
    ["tabs, some of them doubled", "1.5\t-2\n3\t\t4000\n"],
  ])("with %s", (_, text) =>
    expect(fromCsv(text, { columns, header: false }).flat()).toEqual([1.5, -2, 3, 4000]),
  );

  test("an empty cell between tabs is missing, and a space within a cell separates nothing", () => {
    const keys = { columns: { x: [1, 2] }, header: false, missing: "drop" };
    expect(fromCsv("Route 66\t1\t2\nRoute 9\t\t3\n", keys)).toEqual([[1, 2]]);
  });

  test("commas that may be either are left to `decimal`", () => {
    const text = "1,5 2,5\n3,5 4,5\n";
    expect(() => fromCsv(text, { columns, header: false })).toThrow(`'decimal: ","'`);
    expect(fromCsv(text, { columns, header: false, decimal: "," }).flat()).toEqual([1.5, 2.5, 3.5, 4.5]);
  });

  test("numbers are headers as pandas writes them, as years, or where the model says so", () => {
    expect(fromCsv(",0,1\n0,0,1\n", { columns })).toEqual([[0, 1]]);
    expect(fromCsv("0,1\n0.5,2.0\n", { columns })).toEqual([[0.5, 2]]);
    expect(fromCsv("0,1,2,3\n0.5,2.5,0.1,0.2\n", { columns })).toEqual([[0.5, 2.5]]);
    expect(fromCsv("0,1,label\n5,6,1\n", { columns })).toEqual([[5, 6]]);
    expect(fromCsv("2019,2020\n1,2\n", { columns: { x: 2020 } })).toEqual([[2]]);
    expect(fromCsv("1,0\n5,6\n", { columns, header: true })).toEqual([[6, 5]]);
  });

  test.each([
    "30,64,2,2\n40,65,0,1\n31,59,2,1\n",
    "3,4,a\n0,1,b\n5,6,c\n",
    "0,1,1\n1,0,1\n",
    "0,1\n0,0\n1,1\n",
    "5,6\n7,8\n",
    "0,1\n0.1,0.905\n0.2,0.819\n",
    "0,1,2,3\n4,5,6,7\n",
    "0,1,a\n5,6,b\n",
  ])("no row of %j is taken for headers", (text) =>
    expect(() => fromCsv(text, { columns })).toThrow('"header: false"'),
  );

  test("nor is one where columns are counted from 1", () =>
    expect(() => fromCsv("1,2\n5,6\n", { columns: { x: [1, 2] } })).toThrow('"header: false"'));

  test.each(["0,1,2\n5,6,7\n", "?,1\n3,2\n", "NA,NA\n3,2\n", "True,False\nFalse,True\n", "inf,1\n3,2\n"])(
    "nor is the first of %j, where all columns are wanted",
    (text) => expect(() => fromCsv(text, { columns: { x: { except: [] } } })).toThrow('"header: false"'),
  );

  test("Octave's notes are no rows", () => {
    const text = "# name: a\n# rows: 1\n# columns: 2\n 1 2\n";
    const model = describeModel(modelOf({ file: "d.txt", columns, header: false }, { text }));
    expect(model.table).toMatchObject({ rows: 1, dropped: 0 });
  });

  test.each([
    ["1,2\n3\n4,5\n", "row 2 of d.csv has 1 cell, and the first has 2"],
    ["a,b\n1,2\n", 'remove "header: false"'],
    ["1\n2\n", "it has only 0"],
    ["0,5\n0,05\n", `'decimal: ","'`],
    ["\n", "is empty"],
  ])("%j is refused", (text, message) =>
    expect(() => fromCsv(text, { columns, header: false })).toThrow(message),
  );
});
