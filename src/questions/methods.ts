/** The methods, by name. A new one is an entry here, a name in `METHOD_NAMES`, and its tasks in `host/tasks.ts`. */
import { gaussian, moments } from "../methods/covariance/index.ts";
import { descent } from "../methods/descent/index.ts";
import { fokkerPlanck, sde } from "../methods/grid/diffusion/index.ts";
import { exact } from "../methods/grid/exact/index.ts";
import type { Solvers } from "../methods/method.ts";
import { simulation } from "../methods/simulation/index.ts";
import { splitting } from "../methods/splitting/index.ts";
import type { MethodName } from "../result/types.ts";

interface Listed {
  readonly name: MethodName;
  readonly solvers: Solvers;
  /** Whose distributions it gives: the rule's own, an approximation's, which are judged against those, or none. */
  readonly distributions: "true" | "approximate" | "none";
}

export const METHODS: readonly Listed[] = [
  { name: "exact", solvers: exact, distributions: "true" },
  { name: "fokker-planck", solvers: fokkerPlanck, distributions: "approximate" },
  { name: "sde", solvers: sde, distributions: "approximate" },
  { name: "simulation", solvers: simulation, distributions: "true" },
  { name: "descent", solvers: descent, distributions: "approximate" },
  { name: "moments", solvers: moments, distributions: "none" },
  { name: "gaussian", solvers: gaussian, distributions: "approximate" },
  { name: "splitting", solvers: splitting, distributions: "true" },
];
