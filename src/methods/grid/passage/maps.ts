/**
 * The answers from every start at once, as the backward equations give them: the mean passage time, and the
 * probability of each target. The second is Orr and Leen's opening question, which optimum the rule will find.
 */
import { arrivalProbability, occupationMeasure, passageTime } from "../../../chain/equations.ts";
import { atStart } from "../../../chain/layers.ts";
import type { Solver } from "../../../chain/solver.ts";
import { boxOf, interpolated, pointsOf, type Space } from "../../../chain/space.ts";
import { type ErrorTerms, ROUNDING } from "../../../estimate/error-terms.ts";
import type { Quantities, Quantity } from "../../../estimate/quantity.ts";
import { valuesAt } from "../../../estimate/state.ts";
import { type Interval, weightLabels } from "../../../model/step.ts";
import { concatenated, evenly, largestMagnitude, mesh, scaled, total } from "../../../numerics/arrays.ts";
import type { Work } from "../../../numerics/work.ts";
import { targetIndex } from "../../../quadrature/transition.ts";
import type { Known, Mapped, Maps } from "../../../result/types.ts";
import { deposit } from "../initial-atoms.ts";
import type { Problem } from "../problem.ts";

export interface Mapping {
  /** The visits to each node, from a start anywhere on the map. */
  readonly occupancy: Float64Array;
  maps(known: (key: string) => Known): Maps;
}

/** Points along each weight, by the number of weights. */
const POINTS = [0, 201, 61];

/** `box` has an interval for each state variable: for momentum and state, their start twice. */
export function* mapOver(
  problem: Problem<"passage">,
  solver: Solver,
  box: readonly Interval[],
  quantities: Quantities,
): Work<Mapping> {
  const { step, question, host } = problem;
  const { chain } = solver;
  const count = weightLabels(step).length;
  const axes = box.map((interval, a) =>
    a < count ? startsAlong(chain.space, a, interval, POINTS[count]) : Float64Array.of(interval[0]),
  );
  const starts = mesh(axes);
  const inside = valuesAt(step, targetIndex(step), starts, 0, host.kernels);
  const arrives = yield* arrivalProbability(solver);
  const time = yield* passageTime(solver, arrives.x);
  const plain = chain.space.layers ? boxOf(chain.space) : chain.space;
  const atStarts = (values: Float64Array) => interpolated(plain, atStart(chain.space, values), starts);
  const [chances, times] = [arrives, time].map(({ x }) => atStarts(x));
  const means = inside.map((target, i) =>
    target >= 0 ? 0 : chances[i] === 0 ? Infinity : times[i] / chances[i],
  );

  const add = (
    name: string,
    values: Float64Array,
    kind: Quantity["kind"],
    errorsAt: (i: number) => ErrorTerms,
  ) => {
    const goalFor = (value: number) => question.tolerance * (kind === "time" ? value : 1);
    values.forEach((value, i) =>
      quantities.set(`map ${name} ${i}`, {
        value,
        kind,
        goal: goalFor(value),
        errors: errorsAt(i),
        isOptional: true,
      }),
    );
    // With finite data a map has jumps, so it is only its mean that can be held to the tolerance.
    const told =
      kind === "time" ? values.filter((value) => value > 0 && value < Infinity).map(Math.log) : values;
    quantities.set(`map ${name}`, {
      value: total(told) / told.length || 0,
      kind: "real",
      goal: question.tolerance,
      errors: {},
    });
  };
  const residual = arrives.residual + time.residual;
  // A residual is made at every step of the way.
  const longest = largestMagnitude(time.x);
  add("mean", means, "time", (i) =>
    means[i] < Infinity
      ? { rounding: means[i] * ROUNDING, solver: means[i] * (residual / chances[i] || 0) }
      : {},
  );
  for (const [k] of step.targets.entries()) {
    const own = step.targets.length === 1 ? arrives : yield* arrivalProbability(solver, chain.absorbed[k]);
    const values = atStarts(own.x).map((value, i) => (inside[i] >= 0 ? Number(inside[i] === k) : value));
    add(`${k}`, values, "probability", () => ({ rounding: ROUNDING, solver: own.residual * longest }));
  }

  const cloud = { columns: starts, weights: inside.map((target) => Number(target < 0) / inside.length) };
  const { linear } = deposit(cloud, plain);
  const masses = concatenated(Array.from(chain.space.layers?.start ?? [1], (share) => scaled(linear, share)));
  const { x: occupancy } = yield* occupationMeasure(solver, masses);
  return {
    occupancy,
    maps(known) {
      const read = (name: string): Mapped => {
        const estimates = Array.from(
          inside,
          (_, i) =>
            known(`map ${name} ${i}`) ?? {
              value: name === "mean" ? Infinity : 0.5,
              error: name === "mean" ? Infinity : 0.5,
            },
        );
        return {
          values: Float64Array.from(estimates, ({ value }) => value),
          errors: Float64Array.from(estimates, ({ error }) => error),
        };
      };
      return {
        axes: axes.slice(0, count),
        mean: read("mean"),
        targets: Object.fromEntries(step.targets.map(({ name }, k) => [name, read(`${k}`)])),
      };
    },
  };
}

/** On a lattice only its own points are starts that the chain knows of. */
function startsAlong({ axes }: Space, axis: number, [low, high]: Interval, most: number): Float64Array {
  if (axes[axis].kind === "grid") return evenly(low, high, most);
  const slack = 1e-9 * (high - low);
  const points = pointsOf(axes[axis]).filter((x) => x >= low - slack && x <= high + slack);
  return points.filter((_, k) => k % Math.ceil(points.length / most) === 0);
}
