/** A progress bar on one line. It never hides the cursor, so the terminal is sound wherever Ctrl-C falls. */
import type { MethodName, Progress } from "../index.ts";

/** Work that ends sooner than this shows no bar. */
const QUIET_MS = 400;
const REDRAW_MS = 100;
/** After this long in one method, the user is told how to have an answer sooner. */
const LONG_MS = 8000;
const CELLS = 24;
const CLEAR_LINE = "\r\u001B[K";

/** `task` stands beside the bar. */
type Reading = Progress | { done: number; task: string };

interface ProgressBar {
  update: (progress: Reading) => void;
  clear: () => void;
}

function lineOf(progress: Reading | undefined, milliseconds: number): string {
  const share = Math.min(1, Math.max(0, progress?.done ?? 0));
  const bar = "█".repeat(Math.round(CELLS * share)).padEnd(CELLS, "░");
  const task = !progress
    ? ""
    : `  ${"task" in progress ? progress.task : `${progress.question} by ${progress.method}`}`;
  return `${bar} ${String(Math.floor(100 * share)).padStart(3)} %  ${Math.floor(milliseconds / 1000)} s${task}`;
}

/** None unless the stream is a terminal. A method's `advice` is printed above the bar, once, if it takes long. */
export function progressBar(
  stream: NodeJS.WriteStream,
  advice: Partial<Record<MethodName, string>> = {},
): ProgressBar | undefined {
  if (!stream.isTTY || process.env.TERM === "dumb") return undefined;
  const started = performance.now();
  let due = QUIET_MS;
  let latest: Reading | undefined;
  let running: { method?: MethodName; adviceDue: number } = { adviceDue: Infinity };

  function draw(): void {
    const elapsed = performance.now() - started;
    if (elapsed < due) return;
    due = elapsed + REDRAW_MS;
    if (elapsed >= running.adviceDue && running.method) {
      stream.write(`${CLEAR_LINE}${advice[running.method]}\n`);
      running.adviceDue = Infinity;
    }
    // A line that wrapped could not be cleared.
    stream.write(CLEAR_LINE + lineOf(latest, elapsed).slice(0, (stream.columns || Infinity) - 1));
  }

  // The timer keeps the seconds going between reports; the reports keep the bar going while work holds up timers.
  const timer = setInterval(draw, REDRAW_MS).unref();
  return {
    update(progress) {
      latest = progress;
      if ("method" in progress && progress.method !== running.method) {
        const { method } = progress;
        running = { method, adviceDue: advice[method] ? performance.now() - started + LONG_MS : Infinity };
      }
      draw();
    },
    clear() {
      clearInterval(timer);
      if (due > QUIET_MS) stream.write(CLEAR_LINE);
    },
  };
}
