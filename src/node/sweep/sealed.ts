/** Files that are written whole or not at all, and that are believed only if they are what was written. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Deserializer, Serializer } from "node:v8";
import { draftIn } from "../drafts.ts";

const DIGEST_BYTES = 32;

const digestOf = (label: string, bytes: Uint8Array) =>
  createHash("sha256").update(label).update(bytes).digest();

/**
 * `label` says what the value is, and must be the same on reading. Unlike JSON, the format keeps every number and
 * typed array. Nothing waits for the disk: what a power cut loses fails its digest.
 */
export function writeSealed(path: string, label: string, value: unknown): void {
  const writer = new Serializer();
  writer.writeHeader();
  writer.writeValue(value);
  const [bytes, draft] = [writer.releaseBuffer(), draftIn(dirname(path))];
  try {
    writeFileSync(draft, Buffer.concat([digestOf(label, bytes), bytes]));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Undefined if the file is missing, unreadable, damaged or made for another label. */
export function readSealed(path: string, label: string): unknown {
  try {
    const file = readFileSync(path);
    const bytes = file.subarray(DIGEST_BYTES);
    if (!digestOf(label, bytes).equals(file.subarray(0, DIGEST_BYTES))) return undefined;
    // `deserialize` would give arrays that are views of the file's bytes.
    const reader = new Deserializer(bytes);
    reader.readHeader();
    return reader.readValue();
  } catch {
    return undefined;
  }
}

/** The names in `parent` that are whole numbers, ascending. */
export function numbersIn(parent: string): number[] {
  const names = existsSync(parent) ? readdirSync(parent) : [];
  return names
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => a - b);
}
