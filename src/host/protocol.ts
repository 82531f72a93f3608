/** What passes between the calling thread and a worker, and what a platform must supply to carry it. */
import type { Invitation } from "../kernel/linear/team.ts";
import type { Toolchain } from "../kernel/native/toolchain.ts";
import type { WebGpu } from "../kernel/wgsl/open.ts";
import { type Mistake, ModelError } from "../model/error.ts";

export type Request =
  | { readonly kind: "open"; readonly run: number; readonly task: string; readonly parts: readonly unknown[] }
  | { readonly kind: "piece"; readonly run: number; readonly piece: unknown }
  | { readonly kind: "close"; readonly run: number }
  | { readonly kind: "assist"; readonly invitation: Invitation; readonly seat: Int32Array };

/** After `ready`, each piece gets one reply, in the order of the requests. */
export type Reply =
  | { readonly kind: "ready" }
  | { readonly kind: "output"; readonly output: unknown }
  | { readonly kind: "failure"; readonly error: unknown; readonly mistake: Mistake | undefined };

export interface Thread {
  send(request: Request): void;
  /** Whether the thread keeps the program from ending. */
  hold(held: boolean): void;
  stop(): void;
}

export interface Platform {
  cores(): number;
  /** How many there is room for, where that is limited. */
  mostWorkers?(): number;
  /** Whether its threads can work in one WebAssembly memory, and the calling thread may wait for them. */
  sharesMemory?(): boolean;
  /** Starts a worker that calls `serve`. It does not hold the program until it is told to. */
  spawn(onReply: (reply: Reply) => void, onDeath: (cause: unknown) => void): Thread;
  /** Resolves after timers, messages and signals have had their turn. */
  turn(): Promise<void>;
  /** For the native back end. A browser has none. */
  readonly toolchain?: Toolchain;
  readonly webGpu?: WebGpu;
}

/** A copied error keeps its message and stack, but neither a class nor fields of ours. */
export function failureOf(error: unknown): Reply {
  const mistake =
    error instanceof ModelError ? { reason: error.reason, position: error.position } : undefined;
  return { kind: "failure", error, mistake };
}

export function errorOf({ error, mistake }: Extract<Reply, { kind: "failure" }>): unknown {
  return mistake && error instanceof Error ? new ModelError(error.message, mistake) : error;
}

/**
 * Every object within `job`, each after those that it holds, and `job` last. Copying to a worker recurses, and an
 * expression graph can be deeper than the call stack; in this order it only meets what it has copied already.
 */
export function leavesFirst(job: unknown): unknown[] {
  const parts: unknown[] = [];
  const seen = new Set<unknown>([job]);
  const stack = [{ part: job, inner: objectsIn(job) }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const part = top.inner.pop();
    if (part === undefined) {
      parts.push(top.part);
      stack.pop();
    } else if (!seen.has(part)) {
      seen.add(part);
      stack.push({ part, inner: objectsIn(part) });
    }
  }
  return parts;
}

function objectsIn(part: unknown): unknown[] {
  if (typeof part !== "object" || part === null || ArrayBuffer.isView(part)) return [];
  return Object.values(part).filter((value) => typeof value === "object" && value !== null);
}
