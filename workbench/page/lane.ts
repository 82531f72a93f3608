/** A worker, and the rule for giving it work: one job at a time, and of those that wait, only the newest. */
import { type Remote, wrap } from "comlink";
import type { Source } from "../protocol.ts";
import type { Bench } from "../worker/bench.ts";

export interface Job {
  source: Source;
  /** What it finds after `signal` is aborted is of no use. */
  run(bench: Remote<Bench>, signal: AbortSignal): Promise<void>;
  fail(error: unknown): void;
}

/** In milliseconds. A worker that has not heard of a cancellation by then is replaced. */
const PATIENCE = 1500;

interface Running {
  began: number;
  control: AbortController;
  /** Set once it is to be cancelled. */
  timer?: number;
}

export class Lane {
  readonly #threads: number;
  readonly #grace: number;
  readonly #unanswered = new Set<() => void>();
  #worker!: Worker;
  #bench!: Remote<Bench>;
  #broken!: Promise<never>;
  #opened: Source | undefined;
  #running: Running | undefined;
  #waiting: Job | undefined;

  /** A job may run for `grace` milliseconds before it gives way, or a steady drag would never see a picture. */
  constructor(threads: number, grace: number) {
    [this.#threads, this.#grace] = [threads, grace];
    this.#spawn();
  }

  /** For calls that are no job: they wait for none, and cancel none. */
  get bench(): Remote<Bench> {
    return this.#bench;
  }

  /** A call that needs no open model. If the worker is replaced before it answers, the next one is asked. */
  call<T>(use: (bench: Remote<Bench>) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const send = () =>
        void use(this.#bench)
          .then(resolve, reject)
          .finally(() => this.#unanswered.delete(send));
      this.#unanswered.add(send);
      send();
    });
  }

  submit(job: Job): void {
    this.cancel();
    this.#waiting = job;
    if (!this.#running) void this.#next();
  }

  cancel(): void {
    this.#waiting = undefined;
    const running = this.#running;
    if (!running || running.timer !== undefined) return;
    const abort = () => {
      running.control.abort();
      void this.#bench.cancel();
      running.timer = window.setTimeout(() => this.#replace(), PATIENCE);
    };
    const left = running.began + this.#grace - performance.now();
    if (left > 0) running.timer = window.setTimeout(abort, left);
    else abort();
  }

  #spawn(): void {
    this.#worker = new Worker(new URL("worker.js", import.meta.url), {
      type: "module",
      name: `${this.#threads}`,
    });
    this.#bench = wrap<Bench>(this.#worker);
    this.#opened = undefined;
    this.#broken = new Promise((_, reject) => {
      this.#worker.onerror = (event) => reject(new Error(event.message || "A worker could not be started."));
    });
    this.#broken.catch(() => {});
  }

  #replace(): void {
    this.#worker.terminate();
    this.#spawn();
    for (const send of this.#unanswered) send();
    void this.#next();
  }

  async #perform(job: Job, signal: AbortSignal): Promise<void> {
    const bench = this.#bench;
    if (this.#opened !== job.source) await bench.open(job.source);
    this.#opened = job.source;
    if (!signal.aborted) await job.run(bench, signal);
  }

  async #next(): Promise<void> {
    const job = this.#waiting;
    [this.#waiting, this.#running] = [undefined, undefined];
    if (!job) return;
    const running: Running = (this.#running = { began: performance.now(), control: new AbortController() });
    let isSound = true;
    try {
      await Promise.race([this.#perform(job, running.control.signal), this.#broken]);
    } catch (error) {
      isSound = running.control.signal.aborted;
      if (!isSound) job.fail(error);
    }
    if (this.#running !== running) return;
    clearTimeout(running.timer);
    if (isSound) await this.#next();
    else this.#replace();
  }
}
