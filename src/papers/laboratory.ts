/** Where the papers' experiments run: the library's questions, asked of the shipped examples by name. */
import type { Engine, MethodName, Model, Options, Progress, Result } from "../index.ts";

/** How many networks each of Orr and Leen's simulations has. */
export const NETWORKS = 10_000;

/** One question that was asked, and its answer. */
export interface Entry {
  example: string;
  result: Result;
}

type Asked<M extends MethodName> = Omit<Options<M, never>, "onResult">;

export type Laboratory = ReturnType<typeof createLaboratory>;

export function createLaboratory(
  engine: Engine,
  modelOf: (example: string) => Model,
  onProgress?: (progress: Progress) => void,
) {
  const notebook: Entry[] = [];

  async function noted<R extends Result>(example: string, ask: (model: Model) => Promise<R>): Promise<R> {
    const result = await ask(modelOf(example));
    notebook.push({ example, result });
    return result;
  }

  return {
    engine,
    /** So that a figure can show the commands behind it, and pass on their warnings. */
    notebook,
    inspect: (example: string) => noted(example, (model) => engine.inspect(model)),
    evolve: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.evolve(model, { ...options, onProgress })),
    equilibrium: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.equilibrium(model, { ...options, onProgress })),
    passage: <M extends MethodName>(example: string, options: Asked<M>) =>
      noted(example, (model) => engine.passage(model, { ...options, onProgress })),
  };
}
