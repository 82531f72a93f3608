import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, finished, run, scratch, start } from "../cli/support.js";
import { blocksOf } from "../docs/pages.js";
import { createReader } from "../docs/reader.js";
import { needing } from "../needs.js";
import { stored } from "./support.js";

const SMALL = "sweep equilibrium lms-1d --method moments --over rate=0.01,0.02".split(" ");

test.each([
  [["--slurm"], /needs --store/],
  [["--store", "s", "--detach"], /--detach goes with --slurm/],
  [["--store", "s", "--slurm"], /sbatch.* not on the PATH/],
  [["--store", "s", "--slurm", "--sbatch=-p short"], /one long option at a time/],
  [["--store", "s", "--slurm", "--sbatch=--arr=1-9"], /cannot pass on --array/],
])("%j is refused without Slurm", async (flags, message) => {
  const { status, stderr } = await run([...SMALL, ...flags], { cwd: scratch(), env: { PATH: scratch() } });
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

/** A folder of shell scripts that stand in for Slurm's commands. sbatch leaves the job's name in the file `name`. */
function mockSlurm({ scontrol = "echo MaxArraySize = 9", sbatch = "echo 7", squeue = "" }, variables) {
  const cwd = scratch();
  const naming = "for word; do case $word in --job-name=*) echo ${word#*=} >name;; esac; done";
  for (const [name, script] of Object.entries({ scontrol, sbatch: `${naming}\n${sbatch}`, squeue }))
    writeFileSync(join(cwd, name), `#!/bin/sh\necho ${name} $SLURM_CLUSTERS >>calls\n${script}`, {
      mode: 0o755,
    });
  const env = { ...variables, PATH: `${cwd}:/usr/bin:/bin` };
  return {
    cwd,
    submit: (...flags) => run([...SMALL, "--store", "s", "--slurm", ...flags], { cwd, env }),
    calls: () => readFileSync(join(cwd, "calls"), "utf8").trim().split("\n"),
  };
}

/** A mock squeue's lines for the tasks of job 7. */
const listing = (...states) =>
  states.map((state, task) => `echo $(cat name) 7 ${task} ${state} None`).join("; ");
const refusal = (reason) => `echo "sbatch: error: Batch job submission failed: ${reason}" >&2; exit 1`;
const TIMED_OUT = refusal("Socket timed out on send/recv operation");

test("squeue looks on the cluster that SBATCH_CLUSTERS sends the job to", async () => {
  const { submit, calls } = mockSlurm({ sbatch: "echo '7;east'" }, { SBATCH_CLUSTERS: "east" });
  await submit("--detach");
  expect(calls()).toEqual(["scontrol east", "sbatch east", "squeue east"]);
});

test("an array fits each of a list of clusters, which scontrol takes one at a time", async () => {
  const scontrol =
    "case $SLURM_CLUSTERS in east) echo MaxArraySize = 9;; west) echo MaxArraySize = 1;; *) exit 1;; esac";
  const sbatch = `case "$*" in *--array=0-0*) echo '7;west';; *) exit 1;; esac`;
  const { submit } = mockSlurm(
    { scontrol, sbatch, squeue: listing("PENDING") },
    { SLURM_CLUSTERS: "east,west" },
  );
  expect(await submit("--detach")).toMatchObject({ status: 0, stderr: expect.stringContaining("1 queued") });
});

test("a job that was taken though sbatch timed out is found", async () => {
  const { submit } = mockSlurm({ sbatch: TIMED_OUT, squeue: listing("PENDING", "PENDING") });
  expect(await submit("--detach")).toMatchObject({ status: 0, stderr: expect.stringContaining("scancel 7") });
});

test("if it shows only later, it finds its folder, and is not submitted again", async () => {
  const squeue = `if [ -e late ]; then ${listing("PENDING", "PENDING")}; fi`;
  const { cwd, submit, calls } = mockSlurm({ sbatch: TIMED_OUT, squeue });
  expect((await submit("--detach")).stderr).toContain("may have taken the job");
  expect(readdirSync(join(cwd, "s/slurm/1"))).toContain("order");
  writeFileSync(join(cwd, "late"), "");
  expect((await submit("--detach")).stderr).toContain("job 7: 0 tasks running, 2 queued");
  expect(calls().filter((call) => call === "sbatch")).toHaveLength(1);
});

test("a limit on submitted jobs names --tasks, and the refused array counts as no loss", async () => {
  const limit = refusal(
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
  );
  const sbatch = `case "$*" in *--array=0-0*) echo 7;; *) ${limit};; esac`;
  const { submit } = mockSlurm({ sbatch, squeue: `if [ -e s/slurm/2 ]; then ${listing("PENDING")}; fi` });
  expect(await submit("--detach")).toMatchObject({ status: 2, stderr: expect.stringContaining("--tasks") });
  expect(await submit("--detach", "--tasks=1")).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining("undone"),
  });
});

test.each([
  [["SUSPENDED", "RUNNING"], "1 task running, 1 suspended, 0 queued"],
  [["REQUEUE_HOLD", "STOPPED"], "0 tasks running, 1 suspended, 1 queued"],
])("tasks that are %j are counted as that", async (states, line) => {
  expect((await mockSlurm({ squeue: listing(...states) }).submit("--detach")).stderr).toContain(line);
});

test("the points of tasks that have succeeded are waited for, as a network's file system may show them late", async () => {
  const squeue = `${listing("COMPLETED", "COMPLETED")}; if [ $(grep -c squeue calls) = 3 ]; then cp done/points/* s/points; fi`;
  const { cwd, submit } = mockSlurm({ squeue });
  const local = await run([...SMALL, "--store", "done"], { cwd });
  expect(await submit()).toMatchObject({
    status: 0,
    stdout: local.stdout,
    stderr: expect.not.stringContaining("undone"),
  });
});

const slurm = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const queue = (format) =>
  slurm("squeue", "--noheader", "--array", `--format=${format}`).split("\n").filter(Boolean);
const whenIdle = () => vi.waitUntil(() => queue("%i").length === 0, { timeout: 120_000, interval: 200 });

needing("a test cluster: see .ci/with-slurm", process.env.WEIGHTSPACE_TEST_SLURM)("on Slurm", () => {
  test("a sweep is queued once, loses a cancelled task, is resumed, and equals a local run", async () => {
    const cwd = scratch();
    const store = join(cwd, `it's 100%a "$HOME" \`touch hacked\``);
    const model = {
      weights: { w: 0 },
      table: { file: "x.csv", columns: { x: "x" } },
      update: { w: "x - w" },
      rate: 0.1,
    };
    const write = () => {
      writeFileSync(join(cwd, "m.yaml"), JSON.stringify(model));
      writeFileSync(join(cwd, "x.csv"), "x\n1\n2\n4\n");
    };
    const flags = "--over rate=0.1:0.7:7 --method simulation --walkers 500 --at 20 --json".split(" ");
    const local = ["sweep", "evolve", "m.yaml", ...flags, "--expect", "(w > 2) * w"];
    const args = [...local, "--store", store, "--slurm"];
    const held = [
      ...args,
      "--detach",
      "--sbatch=--hold",
      "--sbatch=--partition=other",
      "--sbatch",
      "--time=7",
    ];
    write();

    // The cluster's arrays have at most three tasks.
    const twins = await Promise.all([run(held, { cwd }), run(held, { cwd })]);
    expect(
      twins.map(({ status }) => status),
      twins[0].stderr,
    ).toEqual([0, 0]);
    const later = JSON.parse(
      (await run(held, { cwd, env: { ...process.env, SQUEUE_PARTITION: "usual" } })).stdout,
    );
    expect(later.slurm).toMatchObject({ finished: 0, points: 7, queued: 3 });
    const [job] = later.slurm.jobs;
    expect(queue("%i %P %l")).toEqual([0, 1, 2].map((task) => `${job}_${task} other 7:00`));

    for (const file of ["m.yaml", "x.csv"]) rmSync(join(cwd, file));
    slurm("scancel", `${job}_1`);
    slurm("scontrol", "release", job);
    await whenIdle();
    expect(stored(store)).toEqual(["0", "2", "3", "5", "6"]);
    expect(readFileSync(join(store, "slurm/1/0.log"), "utf8")).toContain("3 points on 1 thread");

    write();
    const resumed = await run([...args, "--tasks", "1", "--threads", "2"], { cwd });
    expect(resumed.stderr).toContain(`undone: ${job}_1`);
    expect(readFileSync(join(store, "slurm/2/0.log"), "utf8")).toContain("2 points on 2 threads");
    expect(resumed.stdout).toBe((await run(local, { cwd })).stdout);
    expect(readdirSync(cwd)).toHaveLength(3);
  });

  test("a task that is requeued keeps the log of its first run", async () => {
    const store = join(scratch(), "s");
    const args = [...SMALL, "--store", store, "--slurm", "--tasks=1"];
    const [job] = JSON.parse((await run([...args, "--detach", "--json", "--sbatch=--hold"])).stdout).slurm
      .jobs;
    // Slurm holds a requeued task for two minutes, so the first run's log is put there.
    writeFileSync(join(store, "slurm/1/0.log"), "The first run.\n");
    slurm("scontrol", "release", job);
    await whenIdle();
    expect(readFileSync(join(store, "slurm/1/0.log"), "utf8")).toMatch(
      /^The first run\.\nComputing 2 points/,
    );
  });

  test("the guide's command works", async () => {
    const { runs, leave } = createReader();
    onTestFinished(leave);
    const { code, excerpt } = blocksOf("docs/guides/cluster.md").find((block) =>
      block.code.includes("--slurm"),
    );
    const output = await runs.sh(code);
    for (const line of excerpt.split("\n")) expect(output).toContain(line);
  });

  test("Ctrl-C leaves the job and says so; a wait ends when the job is cancelled", async () => {
    await whenIdle();
    const args = [CLI, ...SMALL, "--store", join(scratch(), "back\\slash"), "--slurm"];
    async function waiting() {
      const child = start(process.execPath, [...args, "--sbatch=--hold"]);
      let said = "";
      child.stderr.on("data", (text) => (said += text));
      const ended = finished(child);
      await vi.waitUntil(() => said.includes("queued"), { timeout: 60_000 });
      return { child, ended };
    }
    const first = await waiting();
    const [job] = queue("%F");
    first.child.kill("SIGINT");
    expect(await first.ended).toMatchObject({
      signal: "SIGINT",
      stderr: expect.stringContaining(`scancel ${job}`),
    });

    const second = await waiting();
    expect(queue("%F")).toEqual([job, job]);
    slurm("scancel", job);
    expect(await second.ended).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${job}_0 (CANCELLED)`),
    });

    const refused = await finished(start(process.execPath, [...args, "--sbatch=--partition=none"]));
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("invalid partition") });
    expect((await finished(start(process.execPath, [...args, "--tasks", "1"]))).status).toBe(0);
  });
});
