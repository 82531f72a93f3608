/** When true gradient descent first reaches a target. */
import type { Path } from "../../dynamics/descent.ts";
import type { Quantities } from "../../estimate/convergence.ts";
import type { Step } from "../../model/step.ts";
import { ALLOWANCE } from "../../numerics/costs.ts";
import type { Work } from "../../numerics/work.ts";
import { type Notice, quantilesOf, stepKey } from "../../result/types.ts";
import type { Question } from "../method.ts";
import { EFFORT, type Run } from "../refine.ts";

export function* passage(path: Path, step: Step, { at, steps, tolerance }: Question): Work<Run<"passage">> {
  const last = steps ?? Math.max(Math.ceil(ALLOWANCE.descent / path.work), 1000);
  while (path.target < 0 && !path.period && !path.hasOverflowed && path.n < last) {
    path.advance();
    yield path.work;
  }
  const isCensored = path.target < 0 && !path.period && !path.hasOverflowed;
  const time = path.target >= 0 ? path.n : Infinity;
  const quantities: Quantities = new Map([
    ["time", { value: time, kind: "step", goal: tolerance * time, error: 0 }],
  ]);
  const whether = (key: string, holds: boolean) =>
    quantities.set(key, { value: Number(holds), kind: "real", goal: 0, error: 0 });
  whether("arrives", time < Infinity);
  step.targets.forEach((_, k) => whether(`target ${k}`, path.target === k));
  for (const n of at) whether(`within ${n}`, time <= n);
  const turns = time < Infinity ? [...new Set([0, Math.max(time - 1, 0), time])] : [0, path.n];
  const curve = {
    steps: Float64Array.from(turns),
    arrived: Float64Array.from(turns, (n) => Number(n >= time)),
  };
  return {
    quantities,
    isExact: path.isExact,
    answer(known) {
      const final = (key: string) => (isCensored ? null : known(key));
      const result = {
        arrives: final("arrives"),
        mean: final("time"),
        quantiles: quantilesOf(() => final("time")),
        within: Object.fromEntries(at.map((n) => [stepKey(n), (n <= path.n ? known : final)(`within ${n}`)])),
        targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, final(`target ${k}`)])),
        curve,
        effort: { ...EFFORT, steps: path.n },
      };
      return { result, warnings: [...(time < Infinity ? [] : [outside(path, isCensored)]), ...path.notices] };
    },
  };
}

function outside({ n, hasOverflowed }: Path, isCensored: boolean): Notice {
  if (isCensored)
    return {
      code: "censored",
      message: `True gradient descent is still under way at step ${n}. Raise --steps.`,
    };
  const fate = hasOverflowed ? "overflows" : "is trapped";
  return { code: "never-arrives", message: `True gradient descent ${fate} outside the target.` };
}
