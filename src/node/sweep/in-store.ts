import { platform } from "#platform";
import { Pool } from "../../host/pool.ts";
import type { MethodName, Model, QuestionKind, SweepOptions, SweepResult } from "../../index.ts";
import { openSweep, type Sweep } from "../../questions/sweep/sweep.ts";
import { reader } from "../../questions/values.ts";
import { Store } from "./store.ts";

export interface StoreOptions<
  Q extends QuestionKind = QuestionKind,
  M extends MethodName = MethodName,
> extends SweepOptions<Q, M> {
  /** The folder that keeps each finished point. It must be new, empty, or the store of this same sweep. */
  store: string;
}

const path = reader<string>("the path of a folder", (value) => typeof value === "string" && value !== "");

/** The folder is not touched until the sweep is known to be sound. */
export async function withStore<Q extends QuestionKind, M extends MethodName, R>(
  question: Q,
  model: Model,
  given: StoreOptions<Q, M>,
  use: (sweep: Sweep<Q, M>, store: Store) => Promise<R>,
): Promise<R> {
  const { store, ...options } = { ...given };
  const [folder, pool] = [path(store, "store"), new Pool(platform)];
  try {
    const sweep = await openSweep(pool, question, model, options);
    return await use(sweep, new Store(folder, sweep as Sweep));
  } finally {
    pool.close();
  }
}

/** `sweep`, which computes only the points that `store` does not hold yet. The result is the same. */
export function sweepInStore<Q extends QuestionKind, M extends MethodName = MethodName>(
  question: Q,
  model: Model,
  options: StoreOptions<Q, M>,
): Promise<SweepResult<Q, M>> {
  return withStore(question, model, options, async (_, store) => {
    await store.fill();
    return store.result() as SweepResult<Q, M>;
  });
}
