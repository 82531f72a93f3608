import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run, scratch } from "../cli/support.js";

const GUIDES = join(import.meta.dirname, "../../docs/guides");
/** A block of commands, and the excerpt of their output that may follow it. */
const EXAMPLE = /```sh\n([^`]+)\n```(?:\s+```text\n([^`]+)\n```)?/g;

const wordsOf = (command) => command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));

describe.each(readdirSync(GUIDES))("%s", (guide) => {
  const examples = [...readFileSync(join(GUIDES, guide), "utf8").matchAll(EXAMPLE)];

  test.each(examples.map(([, commands, excerpt]) => [commands, excerpt]))("%s", async (commands, excerpt) => {
    let output = "";
    for (const [program, ...args] of commands.split("\n").map(wordsOf)) {
      const { status, stdout, stderr } = await run(args, { cwd: scratch() });
      expect([program, status], stderr).toEqual(["weightspace", 0]);
      output += (stdout + stderr).replace(/\s+/g, " ");
    }
    for (const line of excerpt?.split("\n") ?? []) expect(output).toContain(line);
  });
});
