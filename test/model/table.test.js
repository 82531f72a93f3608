import { describe, expect, test } from "vitest";
import { describe as describeModel } from "../../src/model/describe.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";
import { valuesOf } from "./support.js";

function modelOf(table, { text, names = Object.keys(table.columns), constants } = {}) {
  const definition = {
    constants,
    weights: { w: 0 },
    table,
    update: { w: names.map((name) => `sum(${name})`).join(" + ") },
    rate: 1,
  };
  return defineModel(definition, { readFile: () => text });
}

function rowsOf(model, settings) {
  const step = lower(model, settings);
  const data = step.origin.data.map(({ value }) => value);
  return Array.from({ length: step.data.draws[0].law.count }, (_, row) =>
    valuesOf(step, data, { draws: [row] }),
  );
}

const fromCsv = (text, keys) =>
  rowsOf(modelOf({ file: "d.csv", columns: { a: "A", b: "b c" }, ...keys }, { text }));

describe("a file as people save it", () => {
  test.each([
    ["plain", "A,b c\n1.5,-2\n3,4000\n"],
    ["with a mark and CRLF", "\uFEFFA,b c\r\n1.5,-2\r\n3,4000"],
    ["with old line ends, and mixed ones", "A,b c\r1.5,-2\r\n3,4000\n"],
    ["with a title and empty rows", "Results; A, and more\n\nA,b c\n\n1.5,-2\n,\n3,4e3\n \n"],
    ["in another order and case, with spaces", " B C ,other, a\n-2,x, 1.5\n+4000 ,y,3.\n"],
    ["quoted", '"A","note","b c"\n"1.5","one,\n""two""",-2\n3,,4000\n'],
    ["with semicolons and decimal commas", "sep=;\nA;b c;\n1,5;-2;\n3;4000,0;\n"],
    ["with commas between the thousands", 'A,b c\n1.5,-2\n3,"4,000"\n'],
    ["with points between the thousands", "A;b c\n1,5;-2\n3;4.000,0\n"],
    ["with spaces between the thousands, and a minus sign", "A;b\u00A0c\n1,5;−2\n３;4\u202F000\n"],
    ["with quoted decimal commas", 'A,b c\n"1,5",-2\n3,4000\n'],
    ["with spaces before the quotes", '"A", "b c"\n"1.5", "-2"\n3, 4000\n'],
    ["with NumPy's header", "# A,b c\n1.5,-2\n3,4000\n"],
    ["with headers that differ in case alone", "a,b c,A\n0,-2,1.5\n0,4000,3\n"],
    ["with a category called Total", "kind,A,b c\nTotal,1.5,-2\nTotal,3,4000\n"],
    ["quoted, with CRLF", '"A","b c"\r\n"1.5","-2"\r\n\r\n"3","4000"\r\n'],
    ["with a quoted header after a #", '# "A","b c"\n1.5,-2\n3,4000\n'],
    ["with a note beside the table", "A,b c,,\n1.5,-2,,measured twice\n3,4000,,\n"],
    ["with a separator after each row but the headers", "A,b c,note\n1.5,-2,,\n3,4000,x,\n"],
    ["with tabs", "A\tb c\n1,5\t-2\n3\t4000\n"],
  ])("%s", (_, text) =>
    expect(fromCsv(text)).toEqual([
      [1.5, -2],
      [3, 4000],
    ]),
  );

  test("too long a line, and too many, are refused", () => {
    expect(() => fromCsv(`A,b c\n1,2${",".repeat(2 ** 22)}\n`)).toThrow("4 MB at most");
    expect(() => fromCsv(`A,b c\n1,2${"\n".repeat(2e7)}`)).toThrow("20,000,000 lines");
  });

  test("a note is dropped, and a row with another separator is not", () => {
    expect(fromCsv("A,b c\n1,2\nSource: a book; page 3\n", { missing: "drop" })).toEqual([[1, 2]]);
    expect(() => fromCsv("A,b c\n1,2\n3;4\n", { missing: "drop" })).toThrow(
      "row 3 of d.csv has another separator",
    );
  });

  test("the advice for decimal commas in a single column works", () => {
    const keys = { columns: { a: "A" } };
    expect(() => fromCsv("A\n1,5\n", keys)).toThrow('put ";" after its header');
    expect(fromCsv("A;\n1,5\n", keys)).toEqual([[1.5]]);
  });

  test("other cells settle a mark that could set off thousands", () => {
    expect(fromCsv("A;b c\n1,234;0,5\n")).toEqual([[1.234, 0.5]]);
    expect(fromCsv("A;b c\n1.234;1.234,5\n")).toEqual([[1234, 1234.5]]);
    expect(fromCsv("A;b c;unused\n1,234;5;0,5\n")).toEqual([[1.234, 5]]);
    expect(fromCsv('A,b c,unused\n1.234,0.5,"1,2"\n')).toEqual([[1.234, 0.5]]);
    expect(fromCsv("A\tb c\n1.234\t5\n")).toEqual([[1.234, 5]]);
  });

  test.each([
    [
      "A;b c\n1,234;5\n",
      'row 2 of d.csv holds "1,234" in column "A". That could be read two ways: 1.234 or 1234',
    ],
    ["A;b c\n1,5;3.750\n", "3.750 or 3750"],
    ["A\tb c\n1.5\t3,750\n", "3.750 or 3750"],
    ["A;b c\n1.234;5\n", "1.234 or 1234"],
    ["A\tb c\tunused\n1.234\t5\t0,5\n", "1.234 or 1234"],
    ['A,b c\n"1,234",5\n', "1.234 or 1234"],
    ['A,b c\n"12,34.5",5\n', "not a number"],
    ["name;A;b c\nu;1;2\nv;3;4\nSumme;4;6\nMean;2;3\n", "row 4 of d.csv holds totals or means"],
    ['"A,b c"\n"1,2"\n', "no quotes around a whole row"],
    ["name,A,b c\nu,1,2\nv,3,4\nTotal,4,6\n\n", "row 4 of d.csv holds totals"],
    ["A,b c\n1,2\nA,b c\n3,4\n", "headers are repeated"],
    ["A,b c\n1,2\nSource: a book\n", 'The row has only "Source: a book"'],
    ["A|b c\n1|2\n", "commas, semicolons or tabs"],
    ["A,b c,note\n1,2,x\n3,4,y\n5,6", "row 4 of d.csv has fewer cells"],
    ["A,b c\n1,5,2\n", "more cells than there are headers"],
    ["A,b c,,\n1,5,2,\n", "row 2 of d.csv has more cells"],
    ["A,b c,note\n1,5,2,\n3,4,\n", "row 2 of d.csv has more cells"],
    ['"Best" run\nA,b c\n1,2\n', "quotation mark above the headers"],
    ["name,A,b c\nu,1,2\nTotal,,2\n", "If the row sums up the others"],
    [
      "A,b c\n1,2\n\n3,NA\n",
      'row 4 of d.csv holds "NA" in column "b c". To skip such rows, add "missing: drop"',
    ],
    ["A,b c\n1\n", 'is empty in column "b c"'],
    ["A,b c\n1,yes\n", "equals"],
    ["A,b c\n1,0x10\n", "not a number"],
    ["A,b c\n1,1e999\n", "not a number"],
    ['A,b c\n1,"2\n3,4\n', "quotation mark"],
    ["Title\nA;b_c\n1;2\n", 'no column "b c". Did you mean "b_c"?'],
    ["A,other\n1,2\n", 'It has "A" and "other"'],
    ["A,b c,A\n1,2,3\n", 'two columns "A"'],
    ["A,b c\n", "no rows"],
    ["", "is empty"],
    [undefined, 'there is no file "d.csv"'],
  ])("%j is refused", (text, message) => expect(() => fromCsv(text)).toThrow(message));
});

describe("columns", () => {
  const text = "kind,u,v,unused\ncat,1,10,NA\ndog,3,30,\nNA,100,100,x\ncat,NaN,5,x\ncat,,5,x\n";

  test("rows are dropped first, and then standardized with divisor N", () => {
    const columns = { x: ["u", "v"], t: { column: "kind", equals: "cat" } };
    expect(fromCsv(text, { columns, standardize: ["x"], missing: "drop" })).toEqual([
      [-1, -1, 1],
      [1, 1, 0],
    ]);
  });

  test("equals takes numbers by value, and truth in any case", () => {
    const columns = { p: { column: "k", equals: 1 }, q: { column: "ok", equals: true } };
    expect(fromCsv("k,ok\n1.0,TRUE\n10,FALSE\n", { columns })).toEqual([
      [1, 1],
      [0, 0],
    ]);
  });

  test("a value in two spellings is not taken for two values", () => {
    const columns = { t: { column: "sex", equals: "male" } };
    expect(() => fromCsv("sex\nmale\nfemale\nMale\n", { columns })).toThrow('has both "male" and "Male"');
    expect(() => fromCsv("sex\nmale\nmâle\n", { columns })).toThrow('has both "male" and "mâle"');
  });

  test("an equals that matches no row lists the values", () => {
    const keys = { columns: { t: { column: "kind", equals: "Cat" } }, missing: "drop" };
    expect(() => fromCsv(text, keys)).toThrow('no row has "Cat" in column "kind". It has "cat" and "dog".');
  });
});

test("written cells follow the constants, and so does the checksum", () => {
  const table = {
    columns: ["x", "t"],
    rows: [
      [[0, 1], "d"],
      [[2, 3], "1 - d"],
    ],
  };
  const model = modelOf(table, { names: table.columns, constants: { d: 0.25 } });
  expect(rowsOf(model, { set: { d: 2 } })).toEqual([
    [0, 1, 2],
    [2, 3, -1],
  ]);
  const checksums = [0.25, 0.25, 0.75].map((d) => describeModel(model, { set: { d } }).table.checksum);
  expect(new Set(checksums).size).toBe(2);
});

describe("columns as arrays", () => {
  test("are copied, and left out of the record", () => {
    const x = Float64Array.of(1, NaN, 3);
    const model = modelOf({
      columns: {
        x,
        v: [
          [1, 2],
          [3, 4],
          [5, 6],
        ],
      },
      missing: "drop",
      standardize: ["x"],
    });
    expect(rowsOf(model)).toEqual([
      [-1, 1, 2],
      [1, 5, 6],
    ]);
    expect([...x]).toEqual([1, NaN, 3]);
    expect(describeModel(model).definition.table.columns).toEqual({});
  });

  test("equal rows are pooled on the first", () => {
    const lawOf = (x, y) => lower(modelOf({ columns: { x, y } })).data.draws[0].law;
    expect([...lawOf([1, 2, 1, 1], [0, 0, 0, 5]).pooled]).toEqual([0.5, 0.25, 0, 0.25]);
    expect(lawOf([1, 2], [2, 1])).toEqual({ kind: "index", count: 2 });
  });

  test.each([
    [{ x: [1, 2], y: [1] }, 'table.columns.y: columns must be of one length: this one has 1, and "x" has 2'],
    [{ x: [1, NaN] }, "table.columns.x[1]: this value is missing"],
    [{ x: [1, "2"] }, "table.columns.x[1]: this should be a finite number"],
    [{ x: [[1, 2], [3]] }, "a list of 2 finite numbers"],
    [{ x: [] }, "empty"],
    [{ x: "header" }, 'needs a "file"'],
  ])("%j is refused", (columns, message) => expect(() => modelOf({ columns })).toThrow(message));
});
