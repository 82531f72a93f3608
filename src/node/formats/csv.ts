/** A result as one tidy table: a row for each number, the estimates first, then the curves. */
import Papa from "papaparse";
import type { Result } from "../../index.ts";
import { answersOf, type Part, partsOf } from "../../result/parts.ts";
import { quantitiesOf } from "../../result/quantities.ts";
import type { Equilibrium, Evolution, Passage, Paths, State } from "../../result/types.ts";

type Answer = Evolution | Equilibrium | Passage;

const COLUMNS = [
  "question",
  "method",
  "quantity",
  "name",
  "step",
  "at",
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

function marginalRows({ marginals = {} }: State, step?: number): Row[] {
  return Object.entries(marginals).flatMap(([name, { kind, x, y, cumulative }]) => {
    const rows = (quantity: string, values: Float64Array) =>
      Array.from(values, (value, i) => ({ quantity, name, step, at: x[i], value }));
    return [...rows(kind === "masses" ? "mass" : "density", y), ...rows("cumulative", cumulative)];
  });
}

function distributionRows(answer: Answer): Row[] {
  if ("snapshots" in answer) return answer.snapshots.flatMap((state) => marginalRows(state, state.step));
  if ("exists" in answer) return marginalRows(answer);
  const { steps = [], arrived = [] } = answer.curve ?? {};
  return Array.from(arrived, (value, i) => ({ quantity: "arrived", step: steps[i], value }));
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

export function csv(result: Result): string {
  const parts = partsOf(result);
  const data = [...rowsOf(parts, estimateRows), ...rowsOf(parts, curveRows)];
  return `${Papa.unparse({ fields: [...COLUMNS], data }, { escapeFormulae: FORMULA, newline: "\n" })}\n`;
}
