import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { ModelError } from "../model/error.ts";
import { decodeText } from "../model/tables/decode.ts";

/** Undefined if there are more than `most`. A pipe has no size, and may have no end. */
function bytesOf(path: string, most: number): Uint8Array | undefined {
  const stats = statSync(path);
  if (stats.isFile()) return stats.size > most ? undefined : readFileSync(path);
  const [bytes, descriptor] = [Buffer.allocUnsafe(most + 1), openSync(path, "r")];
  try {
    for (let length = 0; length <= most;) {
      const count = readSync(descriptor, bytes, length, bytes.length - length, null);
      if (count === 0) return bytes.subarray(0, length);
      length += count;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined if there is no such file. */
export function readBytes(path: string, longest: number, tooLong: string): Uint8Array | undefined {
  try {
    const bytes = bytesOf(path, longest);
    if (!bytes) throw new ModelError(`${path}: ${tooLong}`);
    return bytes;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    if (code === "ENOENT") return undefined;
    throw new ModelError(
      code === "EISDIR" ? `${path} is a folder, not a file.` : `${path} cannot be read (${message}).`,
    );
  }
}

export async function readText(path: string, longest: number, tooLong: string): Promise<string | undefined> {
  const bytes = readBytes(path, longest, tooLong);
  return bytes && decodeText(bytes);
}
