/** A result as one tidy table: a row for each number, the estimates first, then the curves. */
import Papa from "papaparse";
import { mesh } from "../../numerics/arrays.ts";
import { answersOf, inspectionsOf, type Part, partsOf, type Result } from "../parts.ts";
import { quantitiesOf } from "../quantities.ts";
import type { SweepResult } from "../sweep.ts";
import type { Answers, Equilibrium, InspectResult, Maps, Passage, Paths, State } from "../types.ts";
import { meshesOf, numbersOf } from "./inspection-arrays.ts";
import { tidyTable } from "./sweep-csv.ts";

type Answer = Answers[keyof Answers];

const COLUMNS = [
  "question",
  "method",
  "quantity",
  "name",
  "step",
  "at",
  "at2",
  "learner",
  "value",
  "error",
] as const;
type Row = Partial<Record<(typeof COLUMNS)[number], string | number>>;

/** Text that a spreadsheet would run. It gets a leading apostrophe. */
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;

function estimateRows(answer: Answer): Row[] {
  return quantitiesOf(answer).map(({ kind, name, step, level, estimate }) => ({
    quantity: kind,
    name,
    step,
    at: level,
    value: estimate?.value,
    // The share that has diverged comes with no error, which is not the same as an error of 0.
    error: kind === "diverged" ? undefined : estimate?.error,
  }));
}

function marginalRows({ marginals = {} }: Pick<State, "marginals">, step?: number): Row[] {
  return Object.entries(marginals).flatMap(([name, { kind, x, y, cumulative }]) => {
    const rows = (quantity: string, values: Float64Array) =>
      Array.from(values, (value, i) => ({ quantity, name, step, at: x[i], value }));
    return [...rows(kind === "masses" ? "mass" : "density", y), ...rows("cumulative", cumulative)];
  });
}

function meshRows(row: Row, axes: Float64Array[], values: Float64Array, errors?: Float64Array): Row[] {
  const [at, at2] = mesh(axes) as (Float64Array | undefined)[];
  return Array.from(values, (value, i) => ({
    ...row,
    at: at?.[i],
    at2: at2?.[i],
    value,
    error: errors?.[i],
  }));
}

function equilibriumRows(answer: Equilibrium): Row[] {
  const { current, modes = [] } = answer;
  return [
    ...marginalRows(answer),
    ...(current?.components.flatMap((values, name) =>
      meshRows({ quantity: "current", name }, current.axes, values),
    ) ?? []),
    ...modes.flatMap(({ relaxation, period, axes, values }, name) => [
      { quantity: "modeRelaxation", name, value: relaxation },
      { quantity: "modePeriod", name, value: period },
      ...meshRows({ quantity: "mode", name }, axes, values),
    ]),
  ];
}

function mapRows({ axes, mean, targets }: Maps): Row[] {
  return [
    ...meshRows({ quantity: "mapMean", name: "T" }, axes, mean.values, mean.errors),
    ...Object.entries(targets).flatMap(([name, { values, errors }]) =>
      meshRows({ quantity: "mapTarget", name }, axes, values, errors),
    ),
  ];
}

function passageRows({ curve, survivors, maps }: Passage): Row[] {
  const { steps = [], arrived = [] } = curve ?? {};
  return [
    ...Array.from(arrived, (value, i) => ({ quantity: "arrived", step: steps[i], value })),
    ...(survivors ? marginalRows(survivors, survivors.step) : []),
    ...(maps ? mapRows(maps) : []),
  ];
}

function distributionRows(answer: Answer): Row[] {
  if ("snapshots" in answer) return answer.snapshots.flatMap((state) => marginalRows(state, state.step));
  return "exists" in answer ? equilibriumRows(answer) : passageRows(answer);
}

function pathRows({ steps, learners }: Paths): Row[] {
  return learners.flatMap((path, learner) =>
    Object.entries(path).flatMap(([name, values]) =>
      Array.from(values, (value, i) => ({ quantity: "path", name, step: steps[i], learner, value })),
    ),
  );
}

function curveRows(answer: Answer): Row[] {
  return [...distributionRows(answer), ...(answer.paths ? pathRows(answer.paths) : [])];
}

function rowsOf(parts: Part[], make: (answer: Answer) => Row[]): Row[] {
  return parts.flatMap((part) =>
    answersOf(part).flatMap(({ method, answer }) =>
      make(answer).map((row) => ({ question: part.command, method, ...row })),
    ),
  );
}

/** A number's `name` is its place in its list, such as `0` or `0 1`; an array's is the weights that it is for. */
function inspectionRows(result: InspectResult): Row[] {
  const numbers = numbersOf(result).flatMap(({ quantity, shape, values }) => {
    const places = mesh(shape.map((length) => Float64Array.from({ length }, (_, i) => i)));
    return values.map((value, k) => ({
      quantity,
      name: places.map((place) => place[k]).join(" "),
      value: value ?? undefined,
    }));
  });
  const arrays = meshesOf(result).flatMap(({ weights, axes, arrays: all }) =>
    all.flatMap(({ quantity, along, values }) => {
      const name = (along.length > 0 ? along.map((i) => weights[i]) : weights).join(" ");
      return meshRows({ quantity, name }, axes, values);
    }),
  );
  return [...numbers, ...arrays].map((row) => ({ question: result.command, ...row }));
}

function longTable(result: Exclude<Result, SweepResult>): Papa.UnparseObject<Row> {
  const parts = partsOf(result);
  const data = [
    ...rowsOf(parts, estimateRows),
    ...rowsOf(parts, curveRows),
    ...inspectionsOf(result).flatMap(inspectionRows),
  ];
  return { fields: [...COLUMNS], data };
}

export function csv(result: Result): string {
  const table = result.command === "sweep" ? tidyTable(result) : longTable(result);
  return `${Papa.unparse<unknown>(table, { escapeFormulae: FORMULA, newline: "\n" })}\n`;
}
