/** Results as JSON, which has no word for infinity and none for typed arrays. */
import { escaped } from "../../formula/wording.ts";
import { ModelError } from "../../model/error.ts";
import { isRecord } from "../../model/record.ts";
import type { Result } from "../parts.ts";
import { csv } from "./csv.ts";

/** The fields that `--json` leaves out. */
const ARRAY_FIELDS = new Set([
  "marginals",
  "joint",
  "current",
  "modes",
  "curve",
  "survivors",
  "maps",
  "paths",
  "landscape",
  "sections",
  "densities",
  "trials",
]);

/** A user's weight may have the name of such a field, so its value has to tell. */
function holdsArrays(value: unknown): boolean {
  if (value instanceof Float64Array) return true;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsArrays);
}

/** The covariance of more weights than this would bury the rest. */
const MOST_COVARIED = 16;

function isArrayField(key: string, value: unknown): boolean {
  if (key !== "covariance") return ARRAY_FIELDS.has(key) && holdsArrays(value);
  return isRecord(value) && Array.isArray(value.value) && value.value.length > MOST_COVARIED;
}

/** A copy of a result, or of a part of one, with only what `--json` prints. */
export function withoutArrays<T>(part: T): T {
  if (typeof part !== "object" || part === null) return part;
  if (Array.isArray(part)) return part.map(withoutArrays) as T;
  const kept = Object.entries(part).filter(([key, value]) => !isArrayField(key, value));
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutArrays(value)])) as T;
}

function plain(value: unknown): unknown {
  if (value instanceof Float64Array) return Array.from(value);
  // JSON.stringify itself writes NaN as null.
  return value === Infinity || value === -Infinity ? String(value) : value;
}

/** The whole result, arrays included. */
export function wholeJson(result: Result): string {
  return `${JSON.stringify(result, (_, value) => plain(value))}\n`;
}

/** The result without its densities, curves and paths: what `--json` prints. */
export function briefJson(result: Result): string {
  const brief = (key: string, value: unknown) => (isArrayField(key, value) ? undefined : plain(value));
  // JSON.stringify lets through the control characters above ASCII, which a terminal would obey.
  return `${JSON.stringify(result, brief, 2).replace(/[\u007F-\u009F\p{Bidi_Control}]/gu, escaped)}\n`;
}

/** The text of the `.csv` or `.json` file that `writeResult` would write. It works in browsers too. */
export function serialize(result: Result, format: "csv" | "json"): string {
  if (format === "csv") return csv(result);
  if (format === "json") return wholeJson(result);
  throw new ModelError('The format must be "csv" or "json". For figures, see weightspace/plot.');
}
