/** A worker's side of the protocol. */
import { createKernels } from "../kernel/kernels.ts";
import type { Task } from "../methods/method.ts";
import { Assistant } from "./assistant.ts";
import { failureOf, type Platform, type Reply, type Request } from "./protocol.ts";
import { inSlices } from "./slices.ts";

export type AnyTask = Task<unknown, never, unknown>;

/** Announces the worker, and returns its handler of requests. */
export function serve(
  tasks: readonly AnyTask[],
  send: (reply: Reply) => void,
  platform: Pick<Platform, "turn" | "toolchain">,
): (request: Request) => void {
  const kernels = createKernels(platform);
  const runs = new Map<number, (piece: unknown) => unknown>();
  const assistant = new Assistant(platform);
  let backlog = Promise.resolve();

  /** Prepares at the first piece, so that a failure has a piece to be the reply to. */
  function open(name: string, job: unknown): (piece: unknown) => unknown {
    const task = tasks.find((candidate) => candidate.name === name);
    let compute: ((piece: never) => unknown) | undefined;
    return (piece) => {
      if (!task) throw new Error(`A worker knows no task "${name}".`);
      compute ??= task.prepare(job, kernels);
      return compute(piece as never);
    };
  }

  /** Nothing, if the run is closed before the piece is done. */
  async function outputOf(run: number, piece: unknown): Promise<unknown> {
    const compute = runs.get(run);
    const slices = compute && inSlices(compute, piece);
    while (slices && runs.has(run)) {
      const slice = await slices.next();
      if (slice.done) return slice.value;
      await platform.turn();
    }
    return undefined;
  }

  send({ kind: "ready" });
  return (request) => {
    if (request.kind === "open") runs.set(request.run, open(request.task, request.parts.at(-1)));
    else if (request.kind === "close") runs.delete(request.run);
    else if (request.kind === "assist") assistant.accept(request.invitation, request.seat);
    else {
      assistant.leave();
      backlog = backlog
        .then(async () => send({ kind: "output", output: await outputOf(request.run, request.piece) }))
        .catch((error: unknown) => send(failureOf(error)));
    }
  };
}
