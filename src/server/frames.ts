/**
 * Messages between the engine and a client in another process. A frame is the lengths of its two parts, each in eight
 * little-endian bytes, then JSON, then the bytes of its arrays. Both parts are padded to a multiple of eight.
 *
 * In the JSON, an object whose key is NUL stands for what JSON lacks. It holds "Infinity", "-Infinity" or "NaN", or
 * else `[kind, offset, ...shape]`. An `array` is a Float64Array, or a table's column of vectors, and a `list` is nested
 * lists of numbers. python/src/weightspace/_frames.py is the other end.
 */
import type { Readable } from "node:stream";
import { FlatRows } from "../model/tables/table-arrays.ts";

type Kind = "array" | "list" | "bytes";
type Tag = string | [kind: Kind, offset: number, ...shape: number[]];

const TAG = "\0";
const WORD = 8;
const HEAD = 2 * WORD;

const padded = (length: number) => Math.ceil(length / WORD) * WORD;

/** Whole numbers stay in the JSON, where a client can tell that they are whole. */
const isReals = (value: unknown): value is number[] =>
  Array.isArray(value) && value.every((item) => typeof item === "number") && !value.every(Number.isInteger);

export function encode(message: unknown): Buffer {
  const blocks: [offset: number, bytes: Uint8Array][] = [];
  let size = 0;
  function stored(kind: Kind, array: Float64Array | Uint8Array): { [TAG]: Tag } {
    const offset = size;
    blocks.push([offset, new Uint8Array(array.buffer, array.byteOffset, array.byteLength)]);
    size += padded(array.byteLength);
    return { [TAG]: [kind, offset, array.length] };
  }
  const json = JSON.stringify(message, (_, value: unknown) => {
    if (typeof value === "number") return Number.isFinite(value) ? value : { [TAG]: String(value) };
    if (value instanceof Float64Array) return stored("array", value);
    if (value instanceof Uint8Array) return stored("bytes", value);
    return isReals(value) ? stored("list", Float64Array.from(value)) : value;
  });
  const start = HEAD + padded(Buffer.byteLength(json));
  const frame = Buffer.alloc(start + size).fill(" ", HEAD, start);
  frame.writeBigUInt64LE(BigInt(start - HEAD), 0);
  frame.writeBigUInt64LE(BigInt(size), WORD);
  frame.write(json, HEAD);
  for (const [offset, bytes] of blocks) frame.set(bytes, start + offset);
  return frame;
}

function lengthsOf(frame: Uint8Array): number[] {
  const view = new DataView(frame.buffer, frame.byteOffset, HEAD);
  return [0, WORD].map((at) => Number(view.getBigUint64(at, true)));
}

/** Arrays are views of the frame, which must begin on a multiple of eight. */
export function decode(frame: Uint8Array): unknown {
  const [length] = lengthsOf(frame);
  const start = frame.byteOffset + HEAD + length;
  function nested(kind: Kind, offset: number, [count, ...inner]: number[]): unknown {
    const stride = inner.reduce((product, each) => product * each, WORD);
    if (inner.length > 0)
      return Array.from({ length: count }, (_, i) => nested(kind, offset + i * stride, inner));
    if (kind === "bytes") return new Uint8Array(frame.buffer, offset, count);
    const array = new Float64Array(frame.buffer, offset, count);
    return kind === "list" ? Array.from(array) : array;
  }
  const json = new TextDecoder().decode(frame.subarray(HEAD, HEAD + length));
  return JSON.parse(json, (_, value: { [TAG]?: Tag } | null) => {
    const tag = value?.[TAG];
    if (tag === undefined) return value;
    if (typeof tag === "string") return Number(tag);
    const [kind, offset, ...shape] = tag;
    if (kind !== "array" || shape.length !== 2) return nested(kind, start + offset, shape);
    const [rows, width] = shape;
    return Object.assign(new FlatRows(frame.buffer as ArrayBuffer, start + offset, rows * width), { width });
  });
}

/** Each frame of a stream, in a buffer of its own. */
export async function* framesOf(stream: Readable): AsyncGenerator<Uint8Array> {
  let [frame, filled] = [new Uint8Array(HEAD), 0];
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let used = 0; used < chunk.length;) {
      const count = chunk.copy(frame, filled, used);
      [used, filled] = [used + count, filled + count];
      if (filled < frame.length) break;
      if (frame.length === HEAD) {
        const [head, [json, arrays]] = [frame, lengthsOf(frame)];
        frame = new Uint8Array(HEAD + json + arrays);
        frame.set(head);
      } else {
        yield frame;
        [frame, filled] = [new Uint8Array(HEAD), 0];
      }
    }
  }
}
