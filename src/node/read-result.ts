import { constants } from "node:buffer";
import { ModelError } from "../model/error.ts";
import type { Result } from "../result/parts.ts";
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

/**
 * Opens a result that was saved as JSON, with its arrays and its infinities as they were.
 * @throws ModelError if the file is no result, is damaged, or is of a later format.
 */
export async function readResult(path: string): Promise<Result> {
  const json = await jsonOf(path);
  const { version, product } = Object(json);
  if (product?.name !== "weightspace") throw new ModelError(`${path} is not a result of weightspace.`);
  if (version > FORMAT)
    throw new ModelError(
      `${path} is of format ${version}, and this version reads up to ${FORMAT}. Update weightspace.`,
    );
  const { resultSchema } = await import("../result/saved.ts");
  const { data, error } = resultSchema().safeParse(json);
  if (data) return data;
  throw new ModelError(
    `${path} is damaged: ${error.issues[0].path.join(".")} is missing or of the wrong kind.`,
  );
}
