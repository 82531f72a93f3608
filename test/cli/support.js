import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const CLI = join(import.meta.dirname, "../../dist/cli.js");

/** An empty folder that lasts as long as the test. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "weightspace-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A process that does not outlive the test. */
export function start(command, args, options) {
  const child = spawn(command, args, options);
  onTestFinished(() => child.kill());
  return child;
}

export async function finished(child) {
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, status, signal };
}

/** Runs the built command. */
export function run(args, options = {}) {
  return finished(start(process.execPath, [CLI, ...args], options));
}

/** Node's arguments for a command whose output streams claim to be a colour terminal. */
export function onTerminal(args) {
  const pretend = `
    import { WriteStream } from "node:tty";
    const { hasColors, getColorDepth } = WriteStream.prototype;
    for (const stream of [process.stdout, process.stderr]) Object.assign(stream, { isTTY: true, columns: 80, hasColors, getColorDepth });`;
  return ["--import", `data:text/javascript,${encodeURIComponent(pretend)}`, CLI, ...args];
}

/** w(n) is the sum of n steps of ±½, so its mean is 0 and its variance n/4. T has the mean 4 = (1 / ½)². */
export const WALK = {
  name: "Coin walk",
  weights: { w: 0 },
  data: { x: "choice([-1, 1])" },
  update: { w: "x" },
  rate: 0.5,
  target: "abs(w) > 0.9",
};
