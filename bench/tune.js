// Free schedules, from typing the command to its answer, with the four baselines and all the fresh checks.
import { CLI, clocked, here, jsonFrom } from "./measure.js";

const DESIGNS = {
  "1,000 rates for 64 taps": [
    "spectrum.yaml",
    "--at=1000",
    "--minimize=sum(spectrum * v^2)",
    "--schedule=0:0.4",
  ],
  "400 rates of annealing": ["tilted-wells.yaml", "--at=400", "--maximize=w > 0", "--schedule=0.02:0.25"],
};

export async function* tune() {
  for (const [schedule, [file, ...flags]] of Object.entries(DESIGNS)) {
    const args = [CLI, "tune", "evolve", here("models", file), ...flags, "--json"];
    const { value, seconds } = await clocked(() => jsonFrom(process.execPath, args));
    yield {
      schedule,
      "adjoint of": value.search.method,
      evaluations: value.search.evaluations,
      "best constant": value.baselines.constant.objective.value.toPrecision(5),
      free: value.best.objective.value.toPrecision(5),
      seconds: seconds.toFixed(1),
    };
  }
}
