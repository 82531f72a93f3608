/** WebAssembly memories, which take far more address space than they hold. */
import { PAGE_BYTES } from "./assembler.ts";

const LACK =
  "There is no room for a WebAssembly memory. Under a limit on address space (ulimit -v), start Node with --disable-wasm-trap-handler, for example in NODE_OPTIONS: without it, each memory reserves 10 GB. Otherwise allow more memory, or use fewer threads.";

/** By its message, which is all that an error keeps on its way from a worker. */
export const isLackOfMemory = (error: unknown): boolean => error instanceof Error && error.message === LACK;

/** It can grow to `most` bytes. Without a maximum, V8 would reserve 4 GB for it even where it needs no guard pages. */
export function newMemory(bytes: number, most = bytes, shared = false): WebAssembly.Memory {
  const [initial, maximum] = [bytes, most].map((size) => Math.ceil(size / PAGE_BYTES));
  try {
    return new WebAssembly.Memory({ initial, maximum, shared });
  } catch (cause) {
    throw new Error(LACK, { cause });
  }
}
