import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { CLI, finished, onTerminal, run, scratch, start, WALK } from "./support.js";

const ROOT = join(import.meta.dirname, "../..");
const ESCAPE = "\u001B";
const SMALL = ["--method", "simulation", "--walkers", "2000"];
/** Hours of work. */
const ENDLESS = ["evolve", "lms-taps", "--at", "1e4", "--method", "simulation", "--walkers", "1e8"];
const TERMINAL = { env: { TERM: "xterm-256color" } };

function modelFile(definition = WALK) {
  const path = join(scratch(), "model.json");
  writeFileSync(path, JSON.stringify(definition));
  return path;
}

describe("help", () => {
  test("--version is the package's", async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    expect(await run(["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
  });

  test("--help names every command, and each has examples of its own", async () => {
    const { stdout, status } = await run(["--help"]);
    expect(status).toBe(0);
    for (const command of ["report", "evolve", "equilibrium", "passage", "examples"]) {
      expect(stdout).toMatch(new RegExp(`^  ${command} `, "m"));
      expect((await run([command, "--help"])).stdout).toContain(`\n  weightspace ${command} `);
    }
  });

  test("the manual has every flag", async () => {
    const manual = readFileSync(join(ROOT, "docs/command-line.md"), "utf8");
    const flags = (await run(["passage", "--help"])).stdout.match(/(?<=^ {2})--\w+/gm);
    expect(flags.length).toBeGreaterThan(10);
    expect(flags.filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
  });

  test("examples lists every shipped model, and prints one as it is", async () => {
    const names = readdirSync(join(ROOT, "examples")).filter((file) => file.endsWith(".yaml"));
    const listed = (await run(["examples"])).stdout.match(/^\S+/gm);
    expect(listed.map((name) => `${name}.yaml`).sort()).toEqual(names.sort());
    expect((await run(["examples", "lms-1d"])).stdout).toBe(
      readFileSync(join(ROOT, "examples/lms-1d.yaml"), "utf8"),
    );
  });
});

describe("answers", () => {
  test("--json prints the estimates and no arrays, with the flags applied", async () => {
    const flags = ["--set", "rate=2", "--start", "w=1+2", "--at", "4", "--expect", "w > 100", "--paths", "2"];
    const { stdout, stderr } = await run(["evolve", modelFile(), ...SMALL, ...flags, "--json"]);
    const { simulation } = JSON.parse(stdout).results;
    const [{ mean, variance, expect: expected, ...rest }] = simulation.snapshots;
    expect(Math.abs(mean.w.value - 3)).toBeLessThan(2 * mean.w.error);
    expect(Math.abs(variance.w.value - 16)).toBeLessThan(2 * variance.w.error);
    expect(mean.w.error).toBeLessThan(0.25);
    expect(variance.w.error).toBeLessThan(1.5);
    expect(expected["w > 100"].value).toBe(0);
    expect(Object.keys(rest).sort()).toEqual(["covariance", "diverged", "quantiles", "step"]);
    expect(simulation).not.toHaveProperty("paths");
    expect(stderr).toBe("");
  });

  test("never arriving is an answer, with its warning on standard error", async () => {
    const { stdout, stderr, status } = await run(["passage", "double-well", "--method", "descent", "--json"]);
    expect(status).toBe(0);
    expect(JSON.parse(stdout).results.descent.mean.value).toBe("Infinity");
    expect(stderr).toMatch(/^warning \(descent, never-arrives\)/);
  });

  test("the table has the methods side by side, a plot and the verdict, with no colour in a pipe", async () => {
    const { stdout } = await run([
      "passage",
      modelFile(),
      "--method",
      "exact,simulation",
      "--walkers",
      "2000",
    ]);
    expect(stdout).toMatch(/exact +simulation\n/);
    expect(stdout).toMatch(/mean of T +4(\.0+ ± \S+)? +[34]\.\d+ ± 0\.\d+\n/);
    expect(stdout).toContain("█");
    expect(stdout).toContain("exact and simulation agree");
    expect(stdout).not.toContain(ESCAPE);
  });

  test("many weights and many steps still make a short table", async () => {
    const { stdout } = await run([
      "evolve",
      "lms-taps",
      "--at",
      "0:100:101",
      "--method",
      "simulation",
      "--walkers",
      "50",
    ]);
    expect(stdout.split("\n").length).toBeLessThan(80);
    expect(stdout).toContain("of 101 steps and 3 of 32 weights shown");
  });

  test("report has a section for each question that fits", async () => {
    const { stdout, status } = await run(["report", "lms-1d", ...SMALL]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/Where the weights go[^]*Where they settle/);
    expect(stdout).not.toContain("arrive");
  });
});

describe("mistakes end with status 2 and a message", () => {
  test.each([
    [[], /Usage/],
    [["evolv", "lms-1d"], /Did you mean evolve/],
    [["evolve"], /missing required argument/],
    [["passage", "double-well", "--target", "w > 1", "--target", "w < -2"], /Give one --target/],
    [["passage", "double-well", "--set", "rate=rate/2"], /in terms of itself/],
    [["evolve", "lms-1d", "--walker", "5"], /Did you mean --walkers/],
    [["evolve", "lms-1d", "--at", "5", "--walkers", "many"], /Write a number/],
    [["evolve", "lms-1d", "--at", "5", "--seed", ""], /Write a number/],
    [["evolve", "lms-1d", "--at", "5", "--set", "rate"], /NAME=VALUE/],
    [["evolve", "lms-1d", "--at", "5", "--set", "__proto__=1"], /__proto__/],
    [["evolve", "no-such-model", "--at", "5"], /no-such-model/],
    [["evolve", "lms-1d", "--rate", "0.1"], /'--rate'\n.*--set rate=/],
    [["evolve", "lms-1d", "--set", "lr=0.1"], /Did you mean "rate"/],
    [["report", "data.csv"], /is a data file/],
    [["examples", "pinguins"], /penguins/],
    [[...ENDLESS, "--out", "a.pdf"], /a\.pdf.*\.png/],
    [[...ENDLESS, "--out", "no/such/folder/a.json"], /there is no folder/],
  ])("%j", async (args, message) => {
    const { status, stdout, stderr } = await run(args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test.each(["model.json", "data.csv"])("--out does not replace the input %s", async (name) => {
    const cwd = scratch();
    const model = {
      weights: { w: 0 },
      table: { file: "data.csv", columns: { x: "x" } },
      loss: "(w - x)^2",
      rate: 0.1,
    };
    const files = { "model.json": JSON.stringify(model), "data.csv": "x\n1\n2\n" };
    for (const [file, content] of Object.entries(files)) writeFileSync(join(cwd, file), content);
    expect((await run(["evolve", "model.json", "--at", "1", "--out", `./${name}`], { cwd })).status).toBe(2);
    expect(readFileSync(join(cwd, name), "utf8")).toBe(files[name]);
  });
});

describe("streams and signals", () => {
  const LARGE = [
    "evolve",
    "lms-taps",
    "--at",
    "0:40:41",
    "--method",
    "simulation",
    "--walkers",
    "50",
    "--json",
  ];

  test("large JSON comes whole through a pipe", async () => {
    const { stdout } = await run(LARGE);
    expect(stdout.length).toBeGreaterThan(4 * 65536);
    expect(JSON.parse(stdout).results.simulation.snapshots).toHaveLength(41);
  });

  test("a closed pipe ends it quietly, and files are still written", async () => {
    const cwd = scratch();
    const child = start(process.execPath, [CLI, ...LARGE, "--out", "a.json"], { cwd });
    child.stdout.destroy();
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
    expect({ status, stderr: stderr.replace(/^warning.*\n/gm, "") }).toEqual({ status: 0, stderr: "" });
    expect(readdirSync(cwd)).toEqual(["a.json"]);
  });

  test("a terminal shows progress, and Ctrl-C leaves no file and no hidden cursor", async () => {
    const cwd = scratch();
    const child = start(process.execPath, onTerminal([...ENDLESS, "--out", "a.json"]), { cwd, ...TERMINAL });
    const [bar] = await once(child.stderr, "data");
    child.kill("SIGINT");
    expect(await finished(child)).toMatchObject({ signal: "SIGINT", stdout: "" });
    expect(String(bar)).toMatch(/░ +\d+ % +\d+ s/);
    expect(String(bar)).not.toContain(`${ESCAPE}[?25l`);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("a terminal gets colour, unless NO_COLOR is set", async () => {
    const args = onTerminal(["evolve", modelFile(), "--at", "4", ...SMALL]);
    const output = async (env) => (await finished(start(process.execPath, args, { env }))).stdout;
    expect(await output(TERMINAL.env)).toContain(`${ESCAPE}[33m`);
    expect(await output({ ...TERMINAL.env, NO_COLOR: "1" })).not.toContain(ESCAPE);
  });

  test("control characters in a model reach neither stream", async () => {
    const loud = `a${ESCAPE}[2J\u009B\u0007\u202Eb`;
    const answered = await run([
      "passage",
      modelFile({ ...WALK, name: loud, target: { [loud]: "w > 0.9", down: "w < -0.9" } }),
      ...SMALL,
    ]);
    const refused = await run(["passage", modelFile({ ...WALK, target: loud })]);
    const misused = await run([loud]);
    expect([answered.status, refused.status, misused.status]).toEqual([0, 2, 2]);
    const printed = [answered, refused, misused].map(({ stdout, stderr }) => stdout + stderr).join("");
    expect(printed.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202E]/u);
  });

  // The shell's limit on file size sends a signal in the very middle of the write.
  test.skipIf(process.platform === "win32")(
    "a signal during a write keeps the old file, and nothing of the new",
    async () => {
      const cwd = scratch();
      writeFileSync(join(cwd, "a.json"), "old");
      const limited = [
        "-c",
        'ulimit -f 8 && exec "$@"',
        "sh",
        process.execPath,
        CLI,
        ...LARGE,
        "--out",
        "a.json",
      ];
      expect((await finished(start("sh", limited, { cwd }))).signal).toBe("SIGXFSZ");
      expect(readdirSync(cwd)).toEqual(["a.json"]);
      expect(readFileSync(join(cwd, "a.json"), "utf8")).toBe("old");
    },
  );
});

test("the command on a page gives the page's result again", async () => {
  const cwd = scratch();
  const flags = ["--at", "0:20:11", "--set", "rate=1/4", "--expect", "w > 0", "--seed", "7", ...SMALL];
  const first = await run(["evolve", modelFile(), ...flags, "--json", "--out", "a.html"], { cwd });
  const unescaped = (html) => html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  const [command, model] = readFileSync(join(cwd, "a.html"), "utf8")
    .match(/(?<=<pre>)[^<]*/g)
    .map(unescaped);
  writeFileSync(join(cwd, "model.yaml"), model);
  const script = `weightspace() { "$NODE" "$CLI" "$@" --json; }; ${command}`;
  const again = await finished(
    start("sh", ["-c", script], { cwd, env: { ...process.env, NODE: process.execPath, CLI } }),
  );
  expect(JSON.parse(again.stdout).results).toEqual(JSON.parse(first.stdout).results);
});

test("lists are read as PowerShell hands them over, with spaces for their commas", async () => {
  const ask = (flags) => run(["sweep", "evolve", "lms-1d", "--json", ...flags]);
  const flags = ["--at=1,20", "--method=moments,descent", "--over=rate=0.01,0.02"];
  const plain = await ask(flags);
  expect(JSON.parse(plain.stdout).settings.at).toEqual([1, 20]);
  expect(await ask(flags.map((flag) => flag.replaceAll(",", " ")))).toEqual(plain);
  expect((await ask([...flags, "--at=1 000"])).status).toBe(2);
});
