import { describe, expect, test } from "vitest";
import { describe as describeModel } from "../../src/model/describe.ts";
import { lower } from "../../src/model/lower/lower.ts";
import { defineModel } from "../../src/model/model.ts";
import { packed } from "../../src/model/read/portable.ts";
import { describeTable } from "../../src/model/tables/first-look.ts";
import { factsOf } from "../../src/result/text/summary.ts";
import { fromCsv, modelOf, rowsOf } from "./tables.js";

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
    ["with a row of units", "id,A,b c\n,m/s²,[counts]\n1,1.5,-2\n2,3,4000\n"],
    ["with bars", "A|b c\n1.5|-2\n3|4000\n"],
    ["aligned by spaces", 'The A is here\n   A  "b c"\n 1.5     -2  # first\n   3\t4000\r\n'],
    ["with comments", '# "b c" A\n# A "b c"\n1.5 -2\n  # 9 9\n3 4000\n# end'],
    ["with a row commented out", "id,A,b c\n1,1.5,-2\n#2,9,9\n#N/A,3,4000\n"],
    ["with codes that start with #", "colour,A,b c\n#f00,1.5,-2\n#0f0,3,4000\n# end\n"],
    ["with one such code in quotes", 'colour,A,b c\n#f00,1.5,-2\n"#0f0",3,4000\n'],
    ["with R's row names", '"A" "b c"\n"Fiat \\"X\\" 1" 1.5 -2\n"7" 3 4000\n'],
    ["with R's row names and commas", '"A","b c"\n"4",1.5,-2\n"9",3,4000\n'],
    ["with row numbers and no quotes", "A\tb c\n1\t1.5\t-2\n2\t3\t4000\n"],
    ["with a last row for Max", "name,A,b c\nAll,1.5,-2\nMax,3,4000\n"],
    ["with doses for names", "dose,A,b c\nnone,1.5,-2\n10%,3,4000\n"],
    ["with stray bytes in another column", "A,b c,Gr\uFFFDe\n1.5,-2,\0\n3,4000,\uFFFD\n"],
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
    expect(() => fromCsv("A\n1,5\n", keys)).toThrow(`add 'decimal: ","'`);
    expect(fromCsv("A\n1,5\n", { ...keys, decimal: "," })).toEqual([[1.5]]);
    expect(fromCsv("A;\n1,5\n", keys)).toEqual([[1.5]]);
  });

  test("a single column may have R's row names", () =>
    expect(fromCsv('"A"\n"1" 100\n"2" 2.5\n', { columns: { a: "A" } })).toEqual([[100], [2.5]]));

  test("other cells settle a mark that could set off thousands", () => {
    expect(fromCsv("A;b c\n1,234;0,5\n")).toEqual([[1.234, 0.5]]);
    expect(fromCsv("A;b c\n1.234;1.234,5\n")).toEqual([[1234, 1234.5]]);
    expect(fromCsv("A;b c;unused\n1,234;5;0,5\n")).toEqual([[1.234, 5]]);
    expect(fromCsv('A,b c,unused\n1.234,0.5,"1,2"\n')).toEqual([[1.234, 0.5]]);
    expect(fromCsv("A\tb c\n1.234\t5\n")).toEqual([[1.234, 5]]);
  });

  test("a column of dotted codes settles nothing, and `decimal` settles all", () => {
    expect(fromCsv("part,A,b c\n412.100.200.101,1.234,5\n")).toEqual([[1.234, 5]]);
    expect(fromCsv("A\tb c\thost\n1.234\t5\t10.0.0.1\n")).toEqual([[1.234, 5]]);
    expect(fromCsv("A;b c\n1.234;1,234\n", { decimal: "," })).toEqual([[1234, 1.234]]);
    expect(fromCsv("A;b c\n1.234;1,234\n", { decimal: "." })).toEqual([[1.234, 1234]]);
    expect(() => fromCsv("A;b c\n1.5;2\n", { decimal: "," })).toThrow('gives "," as the decimal mark');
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
    ["A;b c;code\n1.234;5;1.234.567\n", `add 'decimal: "."' or 'decimal: ","'`],
    ["A\tb c\tcode\n1.234\t5\t1.234.567\n", "1.234 or 1234"],
    ["7,8\nA,b c\n1,2\n", "row 1 of d.csv holds numbers, but stands above the headers"],
    [",A,b c\n0,1,2\n1,3,4\nmean,2,3\nstd,1,1\n", 'row 4 of d.csv holds totals or means ("mean")'],
    [",A,b c\n0,1,2\n1,3,4\nmean,2,3\nskew,0,0\n", '("mean")'],
    [",A,b c\n0,1,2\n1,3,4\nMin,1,2\nMax,3,4\n", '("Min")'],
    ['A,b c\n"x",2,7\n"y",4,8\n', "more cells than there are headers"],
    ["A\tb c\tids\n1,234\t5\t1,2,3\n2,871\t6\t100,200,300\n", "1.234 or 1234"],
    ["g,A,b c\nu,1,2\nv,3,4\nAll,4,6\n", '("All")'],
    ["g,A,b c\nu,1,2\nv,3,4\nAverage,2,3\nStd. Dev.,1,1\nMax,3,4\n", '("Average")'],
    [",A,b c\ncount,2,2\nmean,2,3\n50%,2,3\n", '("count")'],
    ["g,A,b c\n#f00,1,2\n#0f0,3,4\nblue,5,6\n", 'starts with "#", as most rows do'],
    ['A "b c" d\n1 2 3\n4 5\n', "row 3 of d.csv has 2 cells, and the first has 3"],
    ["A,b c\n1,2\n3 4\n", "another separator"],
    ["A,b c\n1,5,2\n2,5,3\n", "more cells than there are headers"],
    ["A,b c\n1,2\uFFFD\n", "not in UTF-8"],
    ["A,b c\n1,?\n", 'holds "?"'],
    ["\0\x01A\0,\0b\0", "not plain text"],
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

describe("wide tables", () => {
  const text = ",a,bias,g,ok,label\n0,1,1,u,True,0\n1,3,1,v,false,1\n2,2,1,w,TRUE,0\n";
  const read = (x, keys) => fromCsv(text, { columns: { x }, ...keys });

  test("`except` leaves out those columns, and one with no header", () => {
    expect(read({ except: ["g", "label"] }).join(" ")).toBe("1,1,1 3,1,0 2,1,1");
    expect(fromCsv("a b\n1 2\n", { columns: { x: { except: [] } } })).toEqual([[1, 2]]);
  });

  test("tests and one-hot vectors stand in a vector", () => {
    const x = ["a", { column: "g", equals: ["w", "u"] }, { column: "label", equals: 1 }];
    expect(read(x).join(" ")).toBe("1,0,1,0 3,0,0,1 2,1,0,0");
  });

  test("standardizing makes 0 of a column that is constant but for rounding, and refuses it alone", () => {
    const flat = `g,t\n0.3,1650000000000000\n${0.1 + 0.2},1650000000000002\n`;
    expect(fromCsv(flat, { columns: { x: ["g", "t"] }, standardize: ["x"] }).flat()).toEqual([0, -1, 0, 1]);
    expect(() => fromCsv(flat, { columns: { g: "g" }, standardize: ["g"] })).toThrow("the same value");
  });

  test.each([
    [{ except: ["lable"] }, 'x.except[0]: d.csv has no column "lable". Did you mean "label"?'],
    [{ except: "label" }, "should be a list of headers"],
    [{ exept: ["label"] }, 'Did you mean "except"?'],
    [{ except: ["a", "bias", "g", "ok", "label"] }, "leaves no column"],
    [{ except: ["a"], column: "g" }, '"except" stands alone'],
    [["a", { column: "g" }], 'x[1]: "equals" is missing'],
    [["a", { column: "g", equal: "u" }], 'x[1].equal: unknown key "equal". Did you mean "equals"?'],
    [["a", ["g"]], "x[1]: this should be a header"],
    [{ column: "g", equals: ["u", "z"] }, 'no row has "z"'],
    [{ column: "g", equals: ["u", "u"] }, "given twice"],
    [{ column: "g", equals: [] }, "needs a value"],
  ])("%j is refused", (x, message) => expect(() => read(x)).toThrow(message));

  test.each([
    [{ decimal: "comma" }, '"decimal" should be "." or ","'],
    [{ header: "no" }, '"header" should be true or false'],
    [{ sheet: "one" }, "is no workbook"],
    [{ file: undefined, header: false }, '"header" goes with "file"'],
  ])("%j is refused", (keys, message) => expect(() => read("a", keys)).toThrow(message));
});

describe("a constant from a file", () => {
  const constantOf = (text, keys) => {
    const definition = {
      constants: { h: { file: "h.txt", ...keys } },
      weights: { w: 0 },
      loss: "w^2",
      rate: 1,
    };
    return packed(defineModel(definition, { readFile: () => text })).definition.constants.h;
  };

  test("is a vector or a matrix, or one column", () => {
    expect(constantOf("# taps\n0.5\n-0.25\n")).toEqual([0.5, -0.25]);
    expect(constantOf("0.5, -0.25")).toEqual([0.5, -0.25]);
    expect(constantOf("1 2\n3 4\n").join(" ")).toBe("1,2 3,4");
    expect(constantOf("1 2\n3 4\n", { column: 1 })).toEqual([2, 4]);
    expect(constantOf("k,h\n0,5\n1,6\n", { column: "h" })).toEqual([5, 6]);
    expect(constantOf("0,5\n1,5\n", { decimal: "," })).toEqual([0.5, 1.5]);
  });

  test.each([
    ["h\n1\n", {}, 'name it under "column"'],
    ["1\nNaN\n", {}, "A constant needs every value"],
    [undefined, {}, 'constants.h.file: there is no file "h.txt"'],
    ["1", { colum: 0 }, 'Did you mean "column"?'],
  ])("%j with %j is refused", (text, keys, message) => expect(() => constantOf(text, keys)).toThrow(message));
});

test("a gap in a single column is counted, and is refused in a constant", () => {
  const text = 'A\n1\n""\n\n3\n';
  const { table } = describeModel(modelOf({ file: "d.csv", columns: { a: "A" } }, { text }));
  expect(table).toMatchObject({ rows: 2, dropped: 1 });
  const constants = { h: { file: "h.csv", column: "A" } };
  expect(() => modelOf({ columns: { a: [1] } }, { text, constants })).toThrow("row 3 of h.csv is empty");
});

test("a result says how many rows were read and dropped", () => {
  const text = "id,A\n1,1\n2,?\n#3,5\n# a note\n4,2\n5,3\n";
  const model = describeModel(modelOf({ file: "d.csv", columns: { a: "A" }, missing: "drop" }, { text }));
  expect(model.table).toMatchObject({ rows: 3, dropped: 2 });
  expect(factsOf({ model })).toContain("3 rows of data (5 read, 2 dropped)");
});

test.each([
  ["Results\n\nname;X\na;1,5\nb;NA\n", "name X#?"],
  ["Title,,\nu,v,w\n1,x,True\n", "u# v w#"],
  ["u,v,w\ncm,cm,kg\n1,2,3\n", "u# v# w#"],
  ["Title,,\nm,g,s\n1,2,3\n", "m# g# s#"],
  ["sex,age\nm,\nf,3\n", "sex age#?"],
  ["kind,isle,mass\ncat,Man,NA\ndog,Skye,3\n", "kind isle mass#?"],
  ["# a b\n1 2\n", "a# b#"],
  ['"a" "b"\n"1" 1 2\n"2" 3 4\n', "a# b#"],
  [",0,1\n0,0.5,2\n", "0# 1#"],
  ["# some flowers\n5.1,3.5,setosa\n4.9,?,setosa\n", "by position: 0# 1#? 2"],
])("a first look at %j finds %s", (text, expected) => {
  const { hasHeaders, columns } = describeTable(text);
  const marked = columns.map((each) => each.header + (each.isNumeric ? "#" : "") + (each.hasGaps ? "?" : ""));
  expect((hasHeaders ? "" : "by position: ") + marked.join(" ")).toBe(expected);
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
