/**
 * A result as NumPy's `.npz`: a zip of arrays, named `question/method/field`. What a method cannot
 * tell is NaN there, as NumPy has no null. Free text is never part of a name: it labels an axis.
 */
import type { InspectResult, Result, SweepResult } from "../../index.ts";
import { meshesOf, numbersOf } from "../../result/files/inspection-arrays.ts";
import { withoutArrays } from "../../result/files/json.ts";
import {
  answersOf,
  inspectionsOf,
  methodsOf,
  type Part,
  partsOf,
  type Status,
  statusOf,
} from "../../result/parts.ts";
import { QUANTILES } from "../../result/types.ts";
import { type Entry, numbers, stacked, texts, under, zipped } from "./npy.ts";
import { answerEntries, type FrozenStep, meshEntries } from "./npz-answer.ts";

function labelEntry(question: Part["command"], { model, settings }: FrozenStep): Entry {
  return question === "passage"
    ? texts("targets", Object.keys(model.targets))
    : texts("expect", settings.expect);
}

/** Each number's array has an axis for each swept name in front. What a point keeps besides is under its index. */
function sweepEntries(sweep: SweepResult): Entry[] {
  const { question, settings, points } = sweep;
  const shape = Object.values(settings.over).map((values) => values.length);
  const byMethod = methodsOf(sweep).flatMap((method) => {
    const answers = points.map(({ results }) => results[method]);
    const flag = (status: Status) =>
      numbers(
        status,
        points.map((point) => Number(statusOf(point, method) === status)),
        shape,
      );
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
    ...numbersOf(result).map(({ quantity, shape, values }) =>
      numbers(
        quantity,
        values.map((value) => value ?? NaN),
        shape,
      ),
    ),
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
  ];
  return zipped(entries);
}
