// From typing a command to its answer, beside the first release: time on the clock, on all cores, with Node's start included.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CLI, clocked, here, interleaved, jsonFrom, median, spread } from "./measure.js";
import { hasPackage, python } from "./peers.js";

const FIRST_RELEASE = "e0d85f6";
const RARE_ESCAPE = "passage double-well-2d --set rate=0.03 --method exact";
const COMMANDS = [
  "passage xor-line --method exact",
  "passage double-well --set rate=0.016",
  "equilibrium lms-1d --method exact",
  "passage double-well --method fokker-planck",
  RARE_ESCAPE,
  "report penguins",
  "passage xor-plane --method exact",
  "passage two-features.yaml --method exact",
  "passage two-taps.yaml --method exact",
  "passage normalised-taps.yaml --method exact",
  "passage sign-error-taps.yaml --method exact",
  "passage tanh-unit.yaml --method exact",
  "passage two-centres.yaml --method exact",
  "equilibrium tanh-unit.yaml --method exact",
  "equilibrium sign-error-taps.yaml --method exact",
  "equilibrium lms-taps --set taps=2 --set r=2 --method exact",
  "evolve two-features.yaml --at 50 --method exact",
  "evolve two-taps.yaml --at 50 --method exact",
  "evolve two-taps.yaml --at 0 --method exact",
  "equilibrium lms-taps --set taps=3 --set r=2 --method exact --tolerance 0.03",
  "passage double-well-10d --set m=3 --set rate=0.05 --method exact",
  "evolve double-well --set rate=0.1/(1+n/100) --at 1000 --method exact",
  "evolve penguins --set batch=100 --at 50",
  "evolve power-law.yaml --at 2000 --method moments",
  "evolve c-over-n.yaml --at 1000000 --method moments",
];
/** Where the first release takes under this many seconds, the versions take turns for so many rounds, and the medians count. */
const [QUICK, ROUNDS] = [10, 5];
/** The exit status with which the first release gives up at its limit on work. */
const REFUSED = 2;

/** Builds it from the repository's history, and returns its command. */
function firstRelease(folder) {
  const root = join(folder, "first-release");
  execFileSync("git", ["clone", "--quiet", "--no-checkout", here(".."), root]);
  execFileSync("git", ["checkout", "--quiet", FIRST_RELEASE], { cwd: root });
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: root });
  execFileSync("npm", ["run", "build"], { cwd: root });
  return join(root, "dist", "cli.js");
}

function run(cli, command, folder) {
  const args = ["--import", pathToFileURL(here("peak.js")).href, cli, ...command.split(" "), "--json"];
  const began = performance.now();
  const { status, output } = spawnSync(process.execPath, args, {
    cwd: folder,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
    maxBuffer: Infinity,
  });
  const seconds = (performance.now() - began) / 1000;
  const hasGivenUp = status === REFUSED && cli !== CLI;
  if (status !== 0 && !hasGivenUp) throw new Error(`"weightspace ${command}" ended with status ${status}.`);
  const isConverged =
    !hasGivenUp && JSON.parse(output[1]).warnings.every(({ code }) => code !== "not-converged");
  return { seconds, megabytes: Number(output[3]), isConverged };
}

function measured(clis, command, folder) {
  const round = () => clis.map((cli) => run(cli, command, folder));
  const rounds = [round()];
  while (rounds[0][0].seconds < QUICK && rounds.length < ROUNDS) rounds.push(round());
  return rounds[0].map((first, k) => ({ ...first, seconds: median(rounds.map((runs) => runs[k].seconds)) }));
}

const shown = ({ seconds, isConverged }) => `${seconds.toFixed(2)}${isConverged ? "" : "*"}`;

export async function* commands(folder) {
  const first = firstRelease(folder);
  for (const name of COMMANDS.flatMap((command) => command.match(/\S+\.yaml/) ?? []))
    copyFileSync(here("models", name), join(folder, name));
  for (const command of COMMANDS) {
    const [old, own] = measured([first, CLI], command, folder);
    yield {
      command: `\`${command}\``,
      seconds: shown(own),
      "0.1.0": shown(old),
      "times faster": (old.seconds / own.seconds).toFixed(1),
      "peak MB": own.megabytes.toFixed(0),
      "0.1.0, MB": old.megabytes.toFixed(0),
    };
  }
  if (hasPackage("scipy")) yield await besideScript(folder);
}

async function besideScript(folder) {
  const contestants = new Map([
    ["exact", () => run(CLI, RARE_ESCAPE, folder)],
    ["script", () => clocked(() => jsonFrom(...python("nystrom.py", 0.03, 1.2)))],
  ]);
  const rounds = (await interleaved(contestants, 5)).map((round) =>
    [...round.values()].map((own) => own.seconds),
  );
  return {
    "a rare escape in two weights": "double-well-2d",
    "`exact`, s": spread(rounds.map(([own]) => own)),
    "SciPy, s": spread(rounds.map(([, peer]) => peer)),
    "`exact` / SciPy": spread(rounds.map(([own, peer]) => own / peer)),
  };
}
