/** A sweep as one tidy table: a row for each point and method, and for `evolve` each step; a column for each number. */
import { methodsOf, statusOf } from "../parts.ts";
import { quantitiesOf, type Quantity } from "../quantities.ts";
import type { SweepPoint, SweepResult } from "../sweep.ts";
import { codesOf } from "../text/sweep-summary.ts";
import type { MethodName, Snapshot } from "../types.ts";

type Row = Map<string, string | number | undefined>;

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

function rowsOf(
  { question, settings }: SweepResult,
  point: SweepPoint,
  method: MethodName | undefined,
): Row[] {
  const answer = method && point.results[method];
  const steps = question === "evolve" ? (settings.at ?? []) : [undefined];
  return steps.map((step, k) => {
    const part = answer && "snapshots" in answer ? { ...answer, snapshots: [answer.snapshots[k]] } : answer;
    const status = statusOf(point, method);
    // A run that diverges in the end may still be whole at this step.
    const isEarly = status === "diverges" && answer && "snapshots" in answer && isWhole(answer.snapshots, k);
    return new Map<string, string | number | undefined>([
      ["method", method],
      ...(step === undefined ? [] : [["step", step] as const]),
      ["status", isEarly ? "ok" : status],
      ...(part ? quantitiesOf(part).flatMap(cellsOf) : []),
    ]);
  });
}

export function tidyTable(sweep: SweepResult): { fields: string[]; data: (string | number | undefined)[][] } {
  const methods = methodsOf(sweep);
  const rows = sweep.points.flatMap((point) => {
    const own = methods.filter((method) => point.failure !== undefined || point.results[method]);
    return (own.length > 0 ? own : [undefined]).flatMap((method) =>
      rowsOf(sweep, point, method).map((cells) => ({ point, method, cells })),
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
