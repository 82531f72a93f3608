/** A sweep under way: its plan, and the points that it has so far. */
import type { Pool, QuestionHost } from "../../host/pool.ts";
import type { Model } from "../../model/model.ts";
import { answersOf } from "../../result/parts.ts";
import type { SweepPoint, SweepResult } from "../../result/sweep.ts";
import { type MethodName, QUESTION_KINDS, type QuestionKind } from "../../result/types.ts";
import { checkSweepOptions } from "../check.ts";
import { statesOf } from "../comparison.ts";
import type { EngineOptions, SweepOptions } from "../options.ts";
import { oneOf } from "../values.ts";
import { barriersOf } from "./barrier.ts";
import { sizeOf } from "./over.ts";
import { type Plan, planSweep } from "./plan.ts";
import { pointSolver } from "./point.ts";
import { sharePoints } from "./share.ts";
import { warningsOf } from "./warnings.ts";

/** The calling thread spends at most one part in this on provisional results, which take longer as they grow. */
const RESULT_SHARE = 10;

type Listeners = Pick<ReturnType<typeof checkSweepOptions>, "onProgress" | "onResult">;

export async function openSweep<Q extends QuestionKind, M extends MethodName>(
  pool: Pool,
  question: Q,
  model: Model,
  given: SweepOptions<Q, M> | undefined,
  defaults: EngineOptions = {},
): Promise<Sweep<Q, M>> {
  const kind = oneOf(QUESTION_KINDS)(question, "question");
  const checked = { ...defaults, ...checkSweepOptions(given ?? {}) };
  const { over, arrays, threads, signal, onProgress, onResult, ...options } = checked;
  const host = pool.host({ threads, signal });
  const plan = await planSweep({ question: kind, model, over, arrays, options }, host);
  return new Sweep(plan, host, { onProgress, onResult });
}

/** A swept constant may be a size, so that some points have more weights than others. */
function weightsOf(first: string[], points: SweepPoint[]): string[] {
  const weights = new Set(first);
  for (const { answer } of points.flatMap(answersOf))
    for (const weight of Object.keys(statesOf(answer).at(0)?.mean ?? {})) weights.add(weight);
  return [...weights];
}

export function sweepResultOf(header: Plan["header"], points: SweepPoint[]): SweepResult {
  const model = { ...header.model, weights: weightsOf(header.model.weights, points) };
  return { ...header, model, points, barriers: barriersOf(header, points), warnings: warningsOf(points) };
}

export class Sweep<Q extends QuestionKind = QuestionKind, M extends MethodName = MethodName> {
  readonly plan: Plan;
  readonly size: number;
  readonly #host: QuestionHost;
  readonly #listeners: Listeners;
  readonly #points = new Map<number, SweepPoint>();
  /** The share of the calling thread's point that is done. */
  #part = 0;
  #nextResult = 0;

  constructor(plan: Plan, host: QuestionHost, listeners: Listeners) {
    this.plan = plan;
    this.size = sizeOf(plan.job.swept);
    this.#host = host;
    this.#listeners = listeners;
  }

  has(index: number): boolean {
    return this.#points.has(index);
  }

  missing(): number[] {
    return [...Array(this.size).keys()].filter((index) => !this.has(index));
  }

  add(index: number, point: SweepPoint): void {
    this.#points.set(index, point);
    this.#tellProgress();
    const began = performance.now();
    if (!this.#listeners.onResult || began < this.#nextResult) return;
    this.#listeners.onResult(this.result());
    this.#nextResult = began + RESULT_SHARE * (performance.now() - began);
  }

  /** `keep` gets each point as soon as it is done. */
  async compute(indices = this.missing(), keep?: (index: number, point: SweepPoint) => void): Promise<void> {
    if (indices.length === 0) return;
    const { job, width, checkBackend } = this.plan;
    await checkBackend();
    const solve = pointSolver(job, this.#host);
    const methods = this.plan.header.settings.method ?? [];
    this.#tellProgress();
    await sharePoints(indices, {
      job,
      width,
      host: this.#host,
      solve: (index) =>
        solve(index, ({ method, done }) => {
          this.#part = (Math.max(0, methods.indexOf(method)) + done) / Math.max(1, methods.length);
          this.#tellProgress();
        }).finally(() => (this.#part = 0)),
      deliver: (index, point) => {
        keep?.(index, point);
        this.add(index, point);
      },
    });
  }

  /** Of the points so far. */
  result(): SweepResult<Q, M> {
    const points = [...this.#points].sort(([a], [b]) => a - b).map(([, point]) => point);
    // A method that was asked for and does not fit makes its point fail, so the others have each of them.
    return sweepResultOf(this.plan.header, points) as SweepResult<Q, M>;
  }

  #tellProgress(): void {
    const [finished, points] = [this.#points.size, this.size];
    this.#listeners.onProgress?.({ finished, points, done: (finished + this.#part) / points });
  }
}
