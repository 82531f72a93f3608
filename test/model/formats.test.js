import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { ModelError } from "../../src/model/error.ts";
import { defineModel } from "../../src/model/model.ts";
import { packed } from "../../src/model/read/portable.ts";
import { decodeFile } from "../../src/model/tables/decode.ts";
import { describeTable } from "../../src/model/tables/first-look.ts";

const RULE = { weights: { w: 0 }, loss: "w^2", rate: 1 };
const fixture = (name) => readFileSync(new URL(`../fixtures/data/${name}`, import.meta.url));

async function read(bytes, x, { file = "data", ...keys } = {}) {
  const content = await decodeFile(bytes, file);
  const model = defineModel(
    { ...RULE, table: { file, columns: { x }, ...keys } },
    { readFile: () => content },
  );
  return [...model.rule.table.columns.get("x").values];
}

function npy(type, shape, data) {
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape}), }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}\n`, "latin1"), Buffer.from(data.buffer)]);
}

function chunk(id, ...parts) {
  const body = Buffer.concat(
    parts.map((part) => Buffer.from(part.buffer ?? part, part.byteOffset, part.byteLength)),
  );
  return Buffer.concat([Buffer.from(id), Buffer.from(Uint32Array.of(body.length).buffer), body]);
}

/** Of two channels. */
function wav(format, bits, samples, { extension = [], others = [] } = {}) {
  const fields = Uint16Array.of(format, 2, 8000, 0, 0, 0, bits / 4, bits, ...extension);
  return chunk("RIFF", "WAVE", chunk("fmt ", fields), ...others, chunk("data", samples));
}

/** The workbook, with the XML of its second sheet changed. */
function edited(change) {
  const [parts, sheet] = [unzipSync(fixture("pandas.xlsx")), "xl/worksheets/sheet2.xml"];
  return zipSync({ ...parts, [sheet]: strToU8(change(strFromU8(parts[sheet]))) });
}

describe("arrays", () => {
  // NumPy wrote [[1, -2, 3], [4, 5, -6]] into each.
  test.each(["fortran.npy", "big-endian.npy"])("%s", async (name) =>
    expect(await read(fixture(name), [0, 2])).toEqual([1, 3, 4, -6]),
  );

  test("truth values, categories and gaps", async () => {
    expect(await read(npy("|b1", "3,", Uint8Array.of(1, 0, 1)), 0)).toEqual([1, 0, 1]);
    const bytes = npy("<f4", "3, 2", Float32Array.of(0.5, 2, NaN, 2, 1.5, 7));
    const x = [0, { column: 1, equals: [7, 2] }];
    expect(await read(bytes, x, { missing: "drop" })).toEqual([0.5, 0, 1, 1.5, 1, 0]);
    await expect(read(bytes, x)).rejects.toThrow('row 2 of data holds "NaN"');
  });

  test("a constant keeps its shape", async () => {
    for (const [shape, h] of [
      ["", 7],
      ["1,", [7]],
      ["1, 1", [[7]]],
    ]) {
      const content = await decodeFile(npy("|u1", shape, Uint8Array.of(7)), "h.npy");
      const model = defineModel(
        { ...RULE, constants: { h: { file: "h.npy" } } },
        { readFile: () => content },
      );
      expect(packed(model).definition.constants).toEqual({ h });
    }
  });
});

describe("recordings", () => {
  const floats = Float32Array.of(0.5, -1, 0, 0.25);
  const shorts = Int16Array.of(2 ** 14, -(2 ** 15), 0, 2 ** 13);
  test.each([
    ["8 bits", wav(1, 8, Uint8Array.of(192, 0, 128, 160))],
    ["16 bits", wav(1, 16, shorts)],
    ["24 bits", wav(1, 24, Uint8Array.of(0, 0, 64, 0, 0, 128, 0, 0, 0, 0, 0, 32))],
    ["floats", wav(3, 32, floats)],
    ["floats, extensible", wav(0xfffe, 32, floats, { extension: [22, 32, 3, 0, 3, 0, 0, 0, 0, 0, 0, 0] })],
    ["a wrong count of cue points", wav(1, 16, shorts, { others: [chunk("cue ", Uint32Array.of(4e9))] })],
  ])("%s", async (_, bytes) => expect(await read(bytes, [0, 1])).toEqual([0.5, -1, 0, 0.25]));
});

describe("workbooks", () => {
  // pandas wrote a sheet of notes, and then "Data": a = 1.234, 2.871; ok = True, False; and dates.
  const [bytes, sheet] = [fixture("pandas.xlsx"), "Data"];

  test("numbers are taken as they are, whatever `decimal` says of text", async () => {
    expect(await read(bytes, ["a", "ok"], { sheet })).toEqual([1.234, 1, 2.871, 0]);
    expect(await read(bytes, "a", { sheet, decimal: "," })).toEqual([1.234, 2.871]);
  });

  test("a digit that was damaged in the archive is not read", async () => {
    const stored = Buffer.from(zipSync(unzipSync(bytes), { level: 0 }));
    expect(await read(stored, "a", { sheet })).toEqual([1.234, 2.871]);
    stored.write("3", stored.indexOf("2.871"));
    await expect(read(stored, "a", { sheet })).rejects.toThrow("is damaged");
  });

  test("the other sheets are named, and a date is no number", async () => {
    await expect(read(bytes, "a")).rejects.toThrow('Under "sheet", name another: "Data"');
    await expect(read(bytes, "day", { sheet })).rejects.toThrow('holds "2020-01-01"');
  });
});

test("text may be packed, in UTF-16, or have stray bytes in a column that is not used", async () => {
  const text = "x,Größe\n1.5,café\n";
  const wide = Buffer.from(`\uFEFF${text}`, "utf16le");
  for (const bytes of [gzipSync(text), wide, Buffer.from(wide).swap16(), Buffer.from(text, "latin1")])
    expect(await read(bytes, "x", { file: "export.xls" })).toEqual([1.5]);
  await expect(read(Buffer.from("x\ncafé\n", "latin1"), { column: "x", equals: "café" })).rejects.toThrow(
    "UTF-8",
  );
});

test.each([
  ["a.npy", npy("<c8", "1,", Float32Array.of(1, 2)), "no real numbers"],
  ["a.npy", npy("<f8", "2,", Float64Array.of(1)), "cut short"],
  ["a.npy", npy("<f8", "1, 1, 1", Float64Array.of(1)), "3 dimensions"],
  ["a.npy", npy("<f8", "0, 3", new Float64Array()), "is empty"],
  ["a.npy", npy("<f8", "1,", Float64Array.of(Infinity)), "not a finite number"],
  ["a.wav", wav(1, 16, new Int16Array(8)).subarray(0, -4), "cut short"],
  ["a.wav", wav(7, 8, new Uint8Array(8)), "compressed"],
  ["a.csv.gz", gzipSync("0\n1\n").fill(0, 16, 20), "damaged"],
  ["a.xlsx", fixture("pandas.xlsx").subarray(0, 2000), "cut short"],
  ["a.xlsx", edited((xml) => xml.replace('"C3"', '"XFD1048576"')), "too many cells"],
  ["a.npz", zipSync({ "a.npy": fixture("fortran.npy") }), "a NumPy archive"],
  ["a.parquet", Buffer.from("PAR1\x15\x04"), "a Parquet file"],
  ["a.rds", gzipSync("X\n\0\0\0\x03"), "an R data file"],
  ["a.bin", Buffer.from("\x01\0\0\0"), "not plain text"],
])("%s, case %#, is refused", (file, bytes, message) =>
  expect(read(bytes, 0, { file })).rejects.toThrow(message),
);

test("the limit is on the unpacked size", async () => {
  const megabyte = gzipSync(Buffer.alloc(2 ** 20, "1\n"));
  await expect(decodeFile(Buffer.concat(Array(10_000).fill(megabyte)), "a.gz")).rejects.toThrow("200 MB");
  const workbook = Buffer.from(zipSync({ "xl/workbook.xml": new Uint8Array(2 ** 20) }, { level: 0 }));
  // The archive's directory is made to say that the entry is deflated, and unpacks to 300 MB.
  workbook.writeUInt16LE(8, workbook.indexOf("PK\x01\x02") + 10);
  workbook.writeUInt32LE(3e8, workbook.indexOf("PK\x01\x02") + 24);
  await expect(decodeFile(workbook, "a.xlsx")).rejects.toThrow("200 MB");
});

describe("a damaged file gives finite numbers or a clear refusal", () => {
  async function survives(bytes, x, keys) {
    const refusal = (error) => {
      if (!(error instanceof ModelError)) throw error;
      expect(error.message).not.toMatch(/undefined|\[object/);
    };
    await decodeFile(bytes, "data").then(describeTable).catch(refusal);
    const values = await read(bytes, x, keys).catch(refusal);
    expect(values?.every(Number.isFinite)).not.toBe(false);
  }
  const holds = (numRuns, ...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 15, numRuns });
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 255, ...Buffer.from('019,(<"')));
  const harms = fc.array(fc.tuple(fc.nat(), byte, fc.nat(9)), { minLength: 1, maxLength: 4 });
  const harmed = (bytes, list) =>
    list.reduce((now, [at, value, kind]) => {
      const place = at % (now.length || 1);
      return kind === 0
        ? now.subarray(0, place)
        : Buffer.from(now).fill(value, place, Math.min(now.length, place + 1));
    }, bytes);

  test.each([
    ["an array", fixture("big-endian.npy"), [0, 1], 500],
    ["a recording", wav(1, 16, new Int16Array(4), { others: [chunk("LIST", "INFO")] }), [0, 1], 500],
    ["packed text", gzipSync("a,b\n1,2\n3,4\n"), ["a", "b"], 100],
    ["a workbook", fixture("pandas.xlsx"), "a", 60, { sheet: "Data" }],
  ])("%s", (_, bytes, x, runs, keys) => holds(runs, harms, (list) => survives(harmed(bytes, list), x, keys)));

  test("a sheet", () =>
    holds(60, harms, (list) =>
      survives(
        edited((xml) => harmed(Buffer.from(xml), list).toString()),
        "a",
        { sheet: "Data" },
      ),
    ));

  test("text", () => {
    const piece = fc.constantFrom(
      ...'\n\n\n\r,,;|\t  "#?01\\\0ab'.split(""),
      "1.234",
      "2,5",
      "1.2.3",
      "mean",
      "True",
      "a,b\n",
      "a b\n",
    );
    const text = fc
      .array(piece, { maxLength: 24, size: "max" })
      .map((pieces) => Buffer.from(pieces.join("")));
    const x = fc.constantFrom(
      "a",
      ["a", "b"],
      [0, 1],
      { except: [] },
      { except: [0] },
      { column: 0, equals: [1, "a"] },
    );
    const keys = fc.record(
      { header: fc.boolean(), decimal: fc.constantFrom(".", ","), missing: fc.constant("drop") },
      { requiredKeys: [] },
    );
    return holds(1200, text, x, keys, survives);
  });
});
