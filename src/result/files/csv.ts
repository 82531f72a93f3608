/** A result as one tidy table: a row for each number, the estimates first, then the curves. */
import { mesh } from "../../numerics/arrays.ts";
import { answersOf, inspectionsOf, type Part, partsOf, type Result } from "../parts.ts";
import { quantitiesOf, type Quantity } from "../quantities.ts";
import { methodsOf, statusOf, type SweepPoint, type SweepResult } from "../sweep.ts";
import { codesOf } from "../text/sweep-summary.ts";
import type {
  Answers,
  Equilibrium,
  InspectResult,
  Maps,
  MethodName,
  Passage,
  Paths,
  Snapshot,
  State,
} from "../types.ts";
import { meshesOf, numbersOf } from "./inspection-arrays.ts";
import { tuneTable } from "./tune-table.ts";
import Papa from "papaparse";

/** Text that a spreadsheet would run. It gets a leading apostrophe. */
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;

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
type Cell = string | number | undefined;
type Row = Partial<Record<(typeof COLUMNS)[number], Cell>>;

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

function pathRows({ steps, learners }: Paths): Row[] {
  return learners.flatMap((path, learner) =>
    Object.entries(path).flatMap(([name, values]) =>
      Array.from(values, (value, i) => ({ quantity: "path", name, step: steps[i], learner, value })),
    ),
  );
}

function curveRows(answer: Answer): Row[] {
  const paths = answer.paths ? pathRows(answer.paths) : [];
  if ("snapshots" in answer)
    return [...answer.snapshots.flatMap((state) => marginalRows(state, state.step)), ...paths];
  return [...("exists" in answer ? equilibriumRows(answer) : passageRows(answer)), ...paths];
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

function longTable(result: Exclude<Result, SweepResult>): { fields: string[]; data: Cell[][] } {
  const parts = partsOf(result);
  const data = [
    ...rowsOf(parts, estimateRows),
    ...rowsOf(parts, curveRows),
    ...inspectionsOf(result).flatMap(inspectionRows),
  ];
  return { fields: [...COLUMNS], data: data.map((row) => COLUMNS.map((column) => row[column])) };
}

export function tidy(result: Result): { fields: string[]; data: unknown[][] } {
  if (result.command === "sweep") return tidyTable(result);
  return result.command === "tune" ? tuneTable(result) : longTable(result);
}

export function csv(result: Result): string {
  return `${Papa.unparse<unknown>(tidy(result), { escapeFormulae: FORMULA, newline: "\n" })}\n`;
}

/** `mean.T`, `variance.w`, `quantile.w.0.5`, `within.1000`. No name of a model has a dot. */
function columnOf({ kind, name, step, level }: Quantity): string {
  return [kind, name, kind === "within" ? step : undefined, level]
    .filter((part) => part !== undefined)
    .join(".");
}

function cellsOf(quantity: Quantity): [string, number | undefined][] {
  const [column, { kind, estimate }] = [columnOf(quantity), quantity];
  // The share that has diverged comes with no error.
  if (kind === "diverged") return [[column, estimate?.value]];
  return [
    [column, estimate?.value],
    [`${column}.error`, estimate?.error],
  ];
}

const isWhole = (snapshots: readonly Snapshot[], k: number) =>
  snapshots[k].diverged === 0 &&
  Object.values(snapshots[k].variance).every((own) => Number.isFinite(own?.value));

function pointRows(
  { question, settings }: SweepResult,
  point: SweepPoint,
  method: MethodName | undefined,
): Map<string, Cell>[] {
  const answer = method && point.results[method];
  const steps = question === "evolve" ? (settings.at ?? []) : [undefined];
  return steps.map((step, k) => {
    const part = answer && "snapshots" in answer ? { ...answer, snapshots: [answer.snapshots[k]] } : answer;
    const status = statusOf(point, method);
    // A run that diverges in the end may still be whole at this step.
    const isEarly = status === "diverges" && answer && "snapshots" in answer && isWhole(answer.snapshots, k);
    return new Map<string, Cell>([
      ["method", method],
      ...(step === undefined ? [] : [["step", step] as const]),
      ["status", isEarly ? "ok" : status],
      ...(part ? quantitiesOf(part).flatMap(cellsOf) : []),
    ]);
  });
}

/** A sweep has a row for each point and method, and for `evolve` each step; and a column for each number. */
function tidyTable(sweep: SweepResult): { fields: string[]; data: Cell[][] } {
  const methods = methodsOf(sweep);
  const rows = sweep.points.flatMap((point) => {
    const own = methods.filter((method) => point.failure !== undefined || point.results[method]);
    return (own.length > 0 ? own : [undefined]).flatMap((method) =>
      pointRows(sweep, point, method).map((cells) => ({ point, method, cells })),
    );
  });
  const numbers = new Set<string>();
  for (const { cells } of rows) for (const column of cells.keys()) numbers.add(column);
  const [names, columns] = [Object.keys(sweep.settings.over), [...numbers, "warnings", "failure"]];
  return {
    // A constant may be called "step" or "method".
    fields: [...names.map((name) => (columns.includes(name) ? `over.${name}` : name)), ...columns],
    data: rows.map(({ point, method, cells }) => [
      ...names.map((name) => point.settings[name]),
      ...Array.from(numbers, (column) => cells.get(column)),
      codesOf(point, method).join(" "),
      point.failure?.split("\n")[0],
    ]),
  };
}
