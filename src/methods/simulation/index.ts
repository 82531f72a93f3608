/** An ensemble of learners. It fits every model; docs/simulation.md says what its errors cover. */
import type { Method, QuestionKind } from "../method.ts";
import { equilibrium } from "./equilibrium.ts";
import { evolve } from "./evolve.ts";
import { halvesTask } from "./halves.ts";
import { passage } from "./passage.ts";
import { pathsTask } from "./paths.ts";
import { checkedInF64 } from "./precision.ts";
import { segmentsTask } from "./segments.ts";
import { snapshotsTask } from "./snapshots.ts";

export const simulation: { readonly [K in QuestionKind]: Method<K> } = {
  evolve: checkedInF64(evolve),
  equilibrium: checkedInF64(equilibrium),
  passage: checkedInF64(passage),
};

export const SIMULATION_TASKS = [snapshotsTask, halvesTask, segmentsTask, pathsTask];
