/**
 * Keeps a worker from being terminated in the middle of an action that would not survive it. The worker and the
 * calling thread share a lock, which the worker holds during such an action, and the calling thread takes for good.
 */

export type Shield = <T>(action: () => T) => T;

const [FREE, SHIELDED, ENDING] = [0, 1, 2];
/** In milliseconds. A worker that has died within an action never gives the lock back. */
const PATIENCE = 10_000;

/** Of the workers that are alive. The end of the process terminates them too. */
const locks = new Set<Int32Array>();
const takeAll = () => locks.forEach(take);

export function newLock(): Int32Array {
  const lock = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  if (locks.size === 0) process.on("exit", takeAll);
  locks.add(lock);
  return lock;
}

/** Returns when the lock's worker may be terminated. */
export function take(lock: Int32Array): void {
  while (Atomics.compareExchange(lock, 0, FREE, ENDING) === SHIELDED)
    if (Atomics.wait(lock, 0, SHIELDED, PATIENCE) === "timed-out") break;
  locks.delete(lock);
  if (locks.size === 0) process.off("exit", takeAll);
}

/** The worker's side. If the lock is taken, it waits to be terminated. */
export function shieldOf(lock: Int32Array): Shield {
  return (action) => {
    while (Atomics.compareExchange(lock, 0, FREE, SHIELDED) === ENDING) Atomics.wait(lock, 0, ENDING);
    try {
      return action();
    } finally {
      Atomics.store(lock, 0, FREE);
      Atomics.notify(lock, 0);
    }
  };
}
