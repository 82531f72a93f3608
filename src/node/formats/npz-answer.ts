/** One method's answer as named arrays. */
import type { SweepResult } from "../../index.ts";
import { concatenated } from "../../numerics/arrays.ts";
import type { Part } from "../../result/parts.ts";
import {
  type Equilibrium,
  type Evolution,
  type Known,
  type Landscape,
  type Mapped,
  type Maps,
  type Mode,
  type Passage,
  type Paths,
  QUANTILES,
  type State,
} from "../../result/types.ts";
import { type Entry, numbers, under } from "./npy.ts";

/** What the arrays of an answer are laid out by. */
export type FrozenStep = Pick<Part | SweepResult, "model" | "settings">;

function estimates(name: string, known: Known[], shape: number[]): Entry[] {
  return [
    numbers(
      name,
      known.map((estimate) => estimate?.value ?? NaN),
      shape,
    ),
    numbers(
      `${name}_error`,
      known.map((estimate) => estimate?.error ?? NaN),
      shape,
    ),
  ];
}

function costEntries(states: State[], leading: number[]): Entry[] {
  const quantiles = states.flatMap(({ cost }) => QUANTILES.map((q) => cost?.quantiles[q] ?? null));
  return under("cost", [
    ...estimates(
      "mean",
      states.map(({ cost }) => cost?.mean ?? null),
      leading,
    ),
    ...estimates("quantiles", quantiles, [...leading, QUANTILES.length]),
  ]);
}

/** `leading` is the shape of the list of states: [snapshots], or [] for an equilibrium. */
function stateEntries(
  states: State[],
  leading: number[],
  { model: { weights }, settings: { expect } }: FrozenStep,
): Entry[] {
  const field = (
    name: string,
    labels: string[],
    pick: (state: State, label: string) => Known | Known[],
    inner: number[] = [],
  ) =>
    estimates(
      name,
      states.flatMap((state) => labels.flatMap((label) => pick(state, label))),
      [...leading, labels.length, ...inner],
    );
  return [
    ...field("mean", weights, (state, weight) => state.mean[weight]),
    ...field("variance", weights, (state, weight) => state.variance[weight]),
    ...field("quantiles", weights, (state, weight) => QUANTILES.map((q) => state.quantiles[weight]?.[q]), [
      QUANTILES.length,
    ]),
    ...field("expect", expect, (state, formula) => state.expect[formula]),
    ...(states.some(({ cost }) => cost) ? costEntries(states, leading) : []),
    numbers(
      "diverged",
      states.map((state) => state.diverged),
      leading,
    ),
  ];
}

function densityEntries({ marginals = {}, joint }: Pick<State, "marginals" | "joint">): Entry[] {
  const single = Object.entries(marginals).flatMap(([weight, { kind, x, y, cumulative }]) =>
    under(`marginal/${weight}`, [
      numbers("x", x),
      numbers(kind === "masses" ? "mass" : "density", y),
      numbers("cumulative", cumulative),
    ]),
  );
  if (!joint) return single;
  const { x, y, values } = joint;
  return [
    ...single,
    ...under("joint", [numbers("x", x), numbers("y", y), numbers("density", values, [x.length, y.length])]),
  ];
}

function evolutionEntries({ snapshots }: Evolution, part: FrozenStep): Entry[] {
  return [
    numbers(
      "steps",
      snapshots.map(({ step }) => step),
    ),
    ...stateEntries(snapshots, [snapshots.length], part),
    ...snapshots.flatMap((state) => under(state.step, densityEntries(state))),
  ];
}

function equilibriumEntries(answer: Equilibrium, part: FrozenStep): Entry[] {
  const { axes = [], components = [], drift = [] } = answer.current ?? {};
  const numbered = (name: string, fields: Float64Array[]) =>
    Object.fromEntries(fields.map((values, k) => [`${name}${k}`, values]));
  return [
    numbers("exists", [Number(answer.exists ?? NaN)], []),
    numbers("isPoint", [Number(answer.isPoint ?? NaN)], []),
    ...stateEntries([answer], [], part),
    ...estimates("relaxation", [answer.relaxation], []),
    ...estimates("tailIndex", [answer.tailIndex], []),
    ...densityEntries(answer),
    ...under(
      "current",
      meshEntries(axes, { ...numbered("component", components), ...numbered("drift", drift) }),
    ),
    ...(answer.modes ?? []).flatMap((mode, k) => under(`mode/${k}`, modeEntries(mode))),
  ];
}

function modeEntries({ relaxation, period, axes, values }: Mode): Entry[] {
  return [
    numbers("relaxation", [relaxation], []),
    numbers("period", [period], []),
    ...meshEntries(axes, { values }),
  ];
}

function mapEntries({ axes, mean, targets }: Maps, names: string[]): Entry[] {
  const byTarget = (name: string, field: keyof Mapped) =>
    numbers(name, concatenated(names.map((target) => targets[target][field])), [
      names.length,
      ...axes.map((axis) => axis.length),
    ]);
  return [
    ...meshEntries(axes, { mean: mean.values, mean_error: mean.errors }),
    byTarget("targets", "values"),
    byTarget("targets_error", "errors"),
  ];
}

function passageEntries(answer: Passage, part: FrozenStep): Entry[] {
  const { arrives, mean, quantiles, within, targets, curve, survivors, maps } = answer;
  const names = Object.keys(part.model.targets);
  const steps = Object.keys(within);
  return [
    ...estimates("arrives", [arrives], []),
    ...estimates("mean", [mean], []),
    ...estimates(
      "quantiles",
      QUANTILES.map((q) => quantiles[q]),
      [QUANTILES.length],
    ),
    numbers("steps", steps.map(Number)),
    ...estimates("within", Object.values(within), [steps.length]),
    ...estimates(
      "targets",
      names.map((name) => targets[name]),
      [names.length],
    ),
    ...(curve ? under("curve", [numbers("steps", curve.steps), numbers("arrived", curve.arrived)]) : []),
    ...(survivors
      ? under("survivors", [numbers("step", [survivors.step], []), ...densityEntries(survivors)])
      : []),
    ...(maps ? under("maps", mapEntries(maps, names)) : []),
  ];
}

/** For each weight, learners × steps, with NaN after a path's end. */
function pathEntries({ steps, learners }: Paths): Entry[] {
  const byWeight = Object.keys(learners.at(0) ?? {}).map((weight) => {
    const values = new Float64Array(learners.length * steps.length).fill(NaN);
    learners.forEach((path, k) => values.set(path[weight], k * steps.length));
    return numbers(`weight/${weight}`, values, [learners.length, steps.length]);
  });
  return [numbers("steps", steps), ...byWeight];
}

export function meshEntries(
  axes: Landscape["axes"],
  fields: Record<string, Float64Array | undefined>,
): Entry[] {
  const shape = axes.map((axis) => axis.length);
  return [
    ...axes.map((axis, k) => numbers(`axis${k}`, axis)),
    ...Object.entries(fields).flatMap(([name, values]) => (values ? [numbers(name, values, shape)] : [])),
  ];
}

export function answerEntries(answer: Evolution | Equilibrium | Passage, part: FrozenStep): Entry[] {
  const paths = answer.paths ? under("paths", pathEntries(answer.paths)) : [];
  if ("snapshots" in answer) return [...evolutionEntries(answer, part), ...paths];
  return [
    ...("exists" in answer ? equilibriumEntries(answer, part) : passageEntries(answer, part)),
    ...paths,
  ];
}
