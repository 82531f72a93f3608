/**
 * A result as NumPy's `.npz`: a zip of arrays, named `question/method/field`. What a method cannot
 * tell is NaN there, as NumPy has no null. Free text is never part of a name: it labels an axis.
 */
import type { InspectResult, Result, SweepPoint, SweepResult } from "../../index.ts";
import { concatenated, product } from "../../numerics/arrays.ts";
import { meshesOf, numbersOf } from "../../result/files/inspection-arrays.ts";
import { withoutArrays } from "../../result/files/json.ts";
import { answersOf, inspectionsOf, type Part, partsOf } from "../../result/parts.ts";
import { methodsOf, type Status, statusOf } from "../../result/sweep.ts";
import {
  type Equilibrium,
  type Estimate,
  type Evolution,
  type Known,
  type Landscape,
  type Mapped,
  type Maps,
  type Mode,
  type Passage,
  type Paths,
  type Quantiles,
  QUANTILES,
  type State,
} from "../../result/types.ts";
import { type Entry, numbers, stacked, texts, under, zipped } from "./npy.ts";
import { tuneEntries } from "./tune-arrays.ts";

/** The model and the settings, which give the arrays of an answer their axes. */
type Asked = Pick<Part | SweepResult, "model" | "settings">;

const listOf = (quantiles: Quantiles | undefined) => QUANTILES.map((q) => quantiles?.[q] ?? null);

function estimates(name: string, known: Known[], shape: number[]): Entry[] {
  const field = (key: keyof Estimate) => known.map((estimate) => estimate?.[key] ?? NaN);
  return [numbers(name, field("value"), shape), numbers(`${name}_error`, field("error"), shape)];
}

/** `leading` is the shape of the list of states: [snapshots], or [] for an equilibrium. */
function stateEntries(
  states: State[],
  leading: number[],
  { model: { weights }, settings: { expect } }: Asked,
): Entry[] {
  const field = (name: string, shape: number[], pick: (state: State) => Known | Known[]) =>
    estimates(name, states.flatMap(pick), [...leading, ...shape]);
  const [count, levels] = [weights.length, QUANTILES.length];
  const costs = [
    ...field("cost/mean", [], ({ cost }) => cost?.mean ?? null),
    ...field("cost/quantiles", [levels], ({ cost }) => listOf(cost?.quantiles)),
    ...(states.some(({ cost }) => cost?.test)
      ? field("cost/test", [], ({ cost }) => cost?.test ?? null)
      : []),
  ];
  const matrices = (name: string, key: keyof Estimate) => {
    const values = new Float64Array(states.length * count ** 2).fill(NaN);
    states.forEach(({ covariance }, k) => covariance && values.set(covariance[key].flat(), k * count ** 2));
    return numbers(name, values, [...leading, count, count]);
  };
  const shares = states.map(({ diverged }) => diverged);
  return [
    ...field("mean", [count], ({ mean }) => weights.map((weight) => mean[weight])),
    ...field("variance", [count], ({ variance }) => weights.map((weight) => variance[weight])),
    ...(states.some(({ covariance }) => covariance)
      ? [matrices("covariance", "value"), matrices("covariance_error", "error")]
      : []),
    ...field("quantiles", [count, levels], ({ quantiles }) =>
      weights.flatMap((weight) => listOf(quantiles[weight])),
    ),
    ...field("expect", [expect.length], (state) => expect.map((formula) => state.expect[formula])),
    ...(states.some(({ cost }) => cost) ? costs : []),
    numbers("diverged", shares, leading),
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

function evolutionEntries({ snapshots }: Evolution, part: Asked): Entry[] {
  const steps = snapshots.map(({ step }) => step);
  return [
    numbers("steps", steps),
    ...stateEntries(snapshots, [snapshots.length], part),
    ...snapshots.flatMap((state) => under(state.step, densityEntries(state))),
  ];
}

function equilibriumEntries(answer: Equilibrium, part: Asked): Entry[] {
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

function passageEntries(answer: Passage, part: Asked): Entry[] {
  const { arrives, mean, restrictedMean, quantiles, within, targets, curve, survivors, maps } = answer;
  const names = Object.keys(part.model.targets);
  const chances = names.map((name) => targets[name]);
  const steps = Object.keys(within);
  return [
    ...estimates("arrives", [arrives], []),
    ...estimates("mean", [mean], []),
    ...(restrictedMean ? estimates("restrictedMean", [restrictedMean], []) : []),
    ...estimates("quantiles", listOf(quantiles), [QUANTILES.length]),
    numbers("steps", steps.map(Number)),
    ...estimates("within", Object.values(within), [steps.length]),
    ...estimates("targets", chances, [names.length]),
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

function meshEntries(axes: Landscape["axes"], fields: Record<string, Float64Array | undefined>): Entry[] {
  const shape = axes.map((axis) => axis.length);
  return [
    ...axes.map((axis, k) => numbers(`axis${k}`, axis)),
    ...Object.entries(fields).flatMap(([name, values]) => (values ? [numbers(name, values, shape)] : [])),
  ];
}

function answerEntries(answer: Evolution | Equilibrium | Passage, part: Asked): Entry[] {
  const paths = answer.paths ? under("paths", pathEntries(answer.paths)) : [];
  if ("snapshots" in answer) return [...evolutionEntries(answer, part), ...paths];
  return [
    ...("exists" in answer ? equilibriumEntries(answer, part) : passageEntries(answer, part)),
    ...paths,
  ];
}

function labelEntry(question: Part["command"], { model, settings }: Asked): Entry {
  return question === "passage"
    ? texts("targets", Object.keys(model.targets))
    : texts("expect", settings.expect);
}

/** Each point at its index among all combinations. An unfinished sweep leaves gaps. */
function inPlace({ settings: { over }, points }: SweepResult): (SweepPoint | undefined)[] {
  const axes = Object.entries(over).map(([name, values]) => ({
    name,
    places: new Map(values.map((value, k) => [value, k])),
  }));
  const placed = Array.from<SweepPoint | undefined>({
    length: product(axes.map(({ places }) => places.size)),
  });
  for (const point of points)
    placed[
      axes.reduce((index, { name, places }) => index * places.size + places.get(point.settings[name])!, 0)
    ] = point;
  return placed;
}

/** Each number's array has an axis for each swept name in front. What a point keeps besides is under its index. */
function sweepEntries(sweep: SweepResult): Entry[] {
  const { question, settings } = sweep;
  const shape = Object.values(settings.over).map((values) => values.length);
  const points = inPlace(sweep);
  const byMethod = methodsOf(sweep).flatMap((method) => {
    const answers = points.map((point) => point?.results[method]);
    const flag = (status: Status) => {
      const flags = points.map((point) => (point ? Number(statusOf(point, method) === status) : NaN));
      return numbers(status, flags, shape);
    };
    const each = answers.map((answer) => (answer ? answerEntries(withoutArrays(answer), sweep) : []));
    const whole = settings.arrays
      ? answers.flatMap((answer, k) => (answer ? under(`point/${k}`, answerEntries(answer, sweep)) : []))
      : [];
    return under(method, [flag("diverges"), flag("failed"), ...stacked(each, shape), ...whole]);
  });
  return [
    texts("over", Object.keys(settings.over)),
    ...Object.entries(settings.over).map(([name, values]) => numbers(`over/${name}`, values)),
    ...under(question, [labelEntry(question, sweep), ...byMethod]),
  ];
}

function partEntries(part: Part): Entry[] {
  const { axes = [], cost, target } = part.landscape ?? {};
  return [
    labelEntry(part.command, part),
    ...answersOf(part).flatMap(({ method, answer }) => under(method, answerEntries(answer, part))),
    ...under("landscape", meshEntries(axes, { cost, target })),
  ];
}

function inspectionEntries(result: InspectResult): Entry[] {
  return [
    ...numbersOf(result).map(({ quantity, shape, values }) => numbers(quantity, values, shape)),
    ...meshesOf(result).flatMap(({ name, axes, arrays }) => {
      const fields = Object.fromEntries(
        arrays.map(({ quantity, along, values }) => [quantity + along.join(""), values]),
      );
      return under(name, meshEntries(axes, fields));
    }),
  ];
}

export function npz(result: Result): Uint8Array {
  const entries = [
    texts("weights", result.model.weights),
    numbers("levels", QUANTILES.map(Number)),
    ...inspectionsOf(result).flatMap((inspection) =>
      under(inspection.command, inspectionEntries(inspection)),
    ),
    ...partsOf(result).flatMap((part) => under(part.command, partEntries(part))),
    ...(result.command === "sweep" ? sweepEntries(result) : []),
    ...(result.command === "tune" ? tuneEntries(result) : []),
  ];
  return zipped(entries);
}
