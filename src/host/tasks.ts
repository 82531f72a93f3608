// oxlint-disable no-restricted-imports -- Only the workers' entries import this list, so it stands above all.
import { diffusionCoefficients } from "../methods/grid/diffusion/coefficients.ts";
import { densityRows } from "../methods/grid/exact/density/rows.ts";
import { exactRows } from "../methods/grid/exact/rows.ts";
import { SIMULATION_TASKS } from "../methods/simulation/index.ts";
import { replicasTask } from "../methods/splitting/replica.ts";
import { wholeSolve } from "../questions/side-by-side.ts";
import { pointsTask } from "../questions/sweep/task.ts";
import type { AnyTask } from "./serve.ts";

/** Every task that a method passes to `Host.map`. */
export const TASKS: readonly AnyTask[] = [
  ...SIMULATION_TASKS,
  exactRows,
  densityRows,
  diffusionCoefficients,
  replicasTask,
  wholeSolve,
  pointsTask,
];
