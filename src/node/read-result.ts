import { constants } from "node:buffer";
import { statSync } from "node:fs";
import { ModelError } from "../model/error.ts";
import type { Result } from "../result/parts.ts";
import type { resultSchema } from "../result/saved.ts";
import type { SweepResult } from "../result/sweep.ts";
import { readText } from "./read-text.ts";

/** The version of the format that results are written in. An older one is to be migrated here. */
const FORMAT = 1;

async function jsonOf(path: string): Promise<unknown> {
  const text = await readText(path, constants.MAX_STRING_LENGTH, "it is too long for a result.");
  if (text === undefined) throw new ModelError(`There is no file ${path}.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ModelError(
      `${path} is not JSON (${(error as Error).message}). Save a result with --out NAME.json.`,
    );
  }
}

function checked(json: unknown, path: string, schema: ReturnType<typeof resultSchema>): Result {
  const { version, product } = Object(json);
  if (product?.name !== "weightspace") throw new ModelError(`${path} is not a result of weightspace.`);
  if (version > FORMAT)
    throw new ModelError(
      `${path} is of format ${version}, and this version reads up to ${FORMAT}. Update weightspace.`,
    );
  const { data, error } = schema.safeParse(json);
  if (data) return data;
  throw new ModelError(
    `${path} is damaged: ${error.issues[0].path.join(".")} is missing or of the wrong kind.`,
  );
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // Reading it as a file says what is wrong.
    return false;
  }
}

/**
 * Opens a result that was saved as JSON, with its arrays and its infinities as they were. Of a sweep's store, it gives
 * the finished points, with the warning `unfinished` if some are missing.
 * @throws ModelError if it is no result, is damaged, or is of a later format.
 */
export async function readResult(path: string): Promise<Result> {
  const schema = (await import("../result/saved.ts")).resultSchema();
  if (!isFolder(path)) return checked(await jsonOf(path), path, schema);
  const { readStore } = await import("./sweep/read-store.ts");
  return readStore(path, (json) => checked(json, path, schema) as SweepResult);
}
