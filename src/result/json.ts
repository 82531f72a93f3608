/** Results as JSON, which has no word for infinity and none for typed arrays. */
import type { Result } from "./types.ts";

/** The fields of a result that hold arrays. A user's name may be among them, so the value decides too. */
function holdsArrays(value: unknown): boolean {
  if (value instanceof Float64Array) return true;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsArrays);
}

const ARRAY_FIELDS = new Set(["marginals", "joint", "current", "curve", "paths", "landscape"]);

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
  const brief = (key: string, value: unknown) =>
    ARRAY_FIELDS.has(key) && holdsArrays(value) ? undefined : plain(value);
  return `${JSON.stringify(result, brief, 2)}\n`;
}
