// Keeps references between runs, since they cost as much as the answers that they check.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";

const FOLDER = join(import.meta.dirname, "../../node_modules/.cache/calibration");

/** Any change to the benchmark's code makes a fresh start. */
const code = readdirSync(import.meta.dirname, { recursive: true })
  .filter((path) => path.endsWith(".js"))
  .map((path) => readFileSync(join(import.meta.dirname, path), "utf8"));

export function cached(trial, compute) {
  const path = join(
    FOLDER,
    createHash("sha256")
      .update(JSON.stringify([code, trial]))
      .digest("hex"),
  );
  if (!existsSync(path)) {
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(path, serialize(compute(trial)));
  }
  return deserialize(readFileSync(path));
}
