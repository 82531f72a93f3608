/** Where true gradient descent is after n steps. */
import type { Path } from "../../dynamics/descent.ts";
import { atomsOf } from "../../estimate/atoms.ts";
import { change, type Quantities } from "../../estimate/convergence.ts";
import { describe, readingOf } from "../../estimate/state.ts";
import type { Step } from "../../model/step.ts";
import type { Work } from "../../numerics/work.ts";
import type { Known, Snapshot } from "../../result/types.ts";
import type { Host, Question } from "../method.ts";
import { EFFORT, type Run } from "../refine.ts";
import { Shadow } from "./shadow.ts";

export function* evolve(
  path: Path,
  step: Step,
  { at, tolerance }: Question,
  { kernels }: Host,
): Work<Run<"evolve">> {
  const shadow = new Shadow(path);
  const [quantities, shifted]: Quantities[] = [new Map(), new Map()];
  const snapshots: ((known: (key: string) => Known) => Snapshot)[] = [];

  function read(state: readonly number[], n: number, into: Quantities) {
    const point = { columns: state.map((x) => Float64Array.of(x)), weights: Float64Array.of(1) };
    const distribution = state.every(Number.isFinite) ? atomsOf(step, point, n, kernels) : undefined;
    const finest = path.sizes.map((size) => size / 10);
    return describe(distribution, readingOf(step, tolerance, finest), 0, `${n}`, into);
  }

  for (const n of at) {
    yield* advanceTo(n, path, shadow);
    const [state, diverged] = [read(path.state, n, quantities), Number(path.hasOverflowed)];
    const doubtful = path.state.map((x, k) => x + shadow.doubts[k]);
    read(doubtful, n, shifted);
    snapshots.push((known) => ({ step: n, ...state(known), diverged }));
  }
  for (const [key, quantity] of quantities) {
    const rounding = change(quantity.value, shifted.get(key)?.value ?? NaN);
    quantities.set(key, { ...quantity, error: quantity.error + rounding });
  }
  const message = `True gradient descent overflows at step ${path.n}. Try a lower rate.`;
  return {
    quantities,
    isExact: path.isExact,
    answer: (known) => ({
      result: { snapshots: snapshots.map((snapshot) => snapshot(known)), effort: EFFORT },
      warnings: [...(path.hasOverflowed ? [{ code: "diverges", message }] : []), ...path.notices],
    }),
  };
}

/** Whole periods are skipped. */
function* advanceTo(n: number, path: Path, shadow: Shadow): Work<void> {
  while (path.n < n && !path.hasOverflowed) {
    if (path.period) path.n = n - ((n - path.n) % path.period);
    if (path.n === n) return;
    path.advance();
    shadow.follow();
    yield 2 * path.work;
  }
}
