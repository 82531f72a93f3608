/** Some of the table's rows are held out, so that the learning curve has a test cost. */
import type { ModelDescription } from "weightspace";
import { isMap, parseDocument } from "yaml";
import type { Edit } from "../../protocol.ts";

const SHARE = 0.2;
/** A smaller table, such as that of XOR, is a list of cases and no sample. */
const LEAST_ROWS = 20;

export const canHoldOut = ({ table, definition }: ModelDescription): boolean =>
  table !== undefined && !table.test && table.rows >= LEAST_ROWS && definition.loss !== undefined;

/** The key goes before the table's first, which leaves all else as it was written. */
export function withTestRows(text: string): Edit {
  const table = parseDocument(text).get("table");
  const at = isMap(table)
    ? (table.items.at(0)?.key as { range?: number[] } | undefined)?.range?.[0]
    : undefined;
  if (!isMap(table) || at === undefined) return { notice: "Mend the model's table first." };
  const gap = table.flow ? ", " : `\n${text.slice(text.lastIndexOf("\n", at) + 1, at)}`;
  return {
    text: `${text.slice(0, at)}holdout: ${SHARE}${gap}${text.slice(at)}`,
    notice: `${100 * SHARE} % of the rows are now held out. To change that, edit “holdout” in the model.`,
  };
}
