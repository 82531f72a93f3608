/** A progress bar on one line. It never hides the cursor, so the terminal is sound wherever Ctrl-C falls. */
import type { Progress } from "../../index.ts";

/** Work that ends sooner than this shows no bar. */
const QUIET_MS = 400;
const REDRAW_MS = 80;
const CELLS = 24;
const CLEAR_LINE = "\r\u001B[K";

export interface ProgressBar {
  update: (progress: Progress) => void;
  clear: () => void;
}

export function progressBar(stream: NodeJS.WriteStream): ProgressBar | undefined {
  if (!stream.isTTY || process.env.TERM === "dumb") return undefined;
  let due = performance.now() + QUIET_MS;
  let drawn = false;
  return {
    update({ question, method, done }) {
      if (performance.now() < due) return;
      due = performance.now() + REDRAW_MS;
      const share = Math.min(1, Math.max(0, done));
      const bar = "█".repeat(Math.round(CELLS * share)).padEnd(CELLS, "░");
      const line = `${bar} ${String(Math.floor(100 * share)).padStart(3)} %  ${question} by ${method}`;
      // A line that wrapped could not be cleared.
      stream.write(CLEAR_LINE + line.slice(0, (stream.columns || Infinity) - 1));
      drawn = true;
    },
    clear() {
      if (drawn) stream.write(CLEAR_LINE);
    },
  };
}
