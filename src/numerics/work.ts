/** Long computations, which report their work as they go, and results that are kept. `costs.ts` has the unit of work. */
import { SLICE } from "./costs.ts";

/** How many compiled programs are kept. A question needs fewer than ten. */
const CACHE_SIZE = 64;

/** A computation that reports its work as it goes, and can be left there. */
export type Work<Result> = Generator<number, Result, void>;

/** Like `Work`, where some of it is done on other threads. */
export type SharedWork<Result> = AsyncGenerator<number, Result, void>;

/** For work so short that nobody would cancel it. */
export function resultOf<Result>(work: Work<Result>): Result {
  for (let next = work.next(); ; next = work.next()) if (next.done) return next.value;
}

/** The result, unless it takes more than `allowed`. */
export function* within<Result>(allowed: number, work: Work<Result>): Work<Result | undefined> {
  for (let left = allowed; left > 0;) {
    const next = work.next();
    if (next.done) return next.value;
    left -= next.value;
    yield next.value;
  }
  return undefined;
}

/** Counts work against a limit. */
export class Meter {
  spent = 0;
  readonly limit: number;
  #reported = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  get left(): number {
    return this.limit - this.spent;
  }

  /** How far it is to the tolerance is not known beforehand, so this moves fast at first, and reaches 1 at the limit. */
  get done(): number {
    return Math.min(1, Math.log1p(this.spent / SLICE.usual) / Math.log1p(this.limit / SLICE.usual));
  }

  /** The result, or undefined if the limit came first. */
  async *run<Result>(
    work: SharedWork<Result> | Work<Result>,
  ): AsyncGenerator<{ done: number }, Result | undefined> {
    try {
      for (let next = await work.next(); ; next = await work.next()) {
        if (next.done) return next.value;
        this.spent += next.value;
        if (this.left < 0) return undefined;
        if (this.spent < this.#reported + SLICE.progress) continue;
        this.#reported = this.spent;
        yield { done: this.done };
      }
    } finally {
      await work.return(undefined as never);
    }
  }
}

/** `make`, called when its result is first wanted and never again. */
export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** `compile`, but only for a source whose key is not among the most recent. */
export function keepingRecentBy<Source, Compiled>(
  key: (source: Source) => string,
  compile: (source: Source) => Compiled,
): (source: Source) => Compiled {
  /** From the least recently used. */
  const cache = new Map<string, Compiled>();
  return (source) => {
    const name = key(source);
    const compiled = cache.get(name) ?? compile(source);
    cache.delete(name);
    cache.set(name, compiled);
    if (cache.size > CACHE_SIZE) cache.delete(cache.keys().next().value!);
    return compiled;
  };
}
