/** What the terminal and the page say about a sweep, as text without any styling. */
import { listed } from "../../formula/wording.ts";
import { measuresOf, whenOf } from "../measures.ts";
import { spreadOver } from "../parts.ts";
import {
  type Barrier,
  methodsOf,
  placeOf,
  settingText,
  statusOf,
  type SweepPoint,
  type SweepResult,
} from "../sweep.ts";
import type { MethodName } from "../types.ts";
import { counted, formatEstimate, formatMeanTime } from "./format.ts";
import { HEADINGS, targetOf } from "./summary.ts";

const MOST_BARRIERS = 8;

export interface Column {
  heading: string;
  cells: string[];
}

/** A row for each point and method. */
interface SweepTable {
  /** A point's values stand on its first row. */
  settings: Column[];
  methods: (MethodName | undefined)[];
  measures: Column[];
  /** The codes of the row's warnings. */
  notes: string[];
  omitted?: string;
}

export function sweepHeading({ question, settings }: SweepResult): string {
  return `${HEADINGS[question]}, against ${listed(Object.keys(settings.over))}`;
}

export function sweepPreface(sweep: SweepResult): string[] {
  if (sweep.question === "passage") return [`${targetOf(sweep)}.`];
  return sweep.question === "evolve" ? [`The weights${whenOf(sweep)}.`] : [];
}

function notesOn(point: SweepPoint, method: MethodName | undefined): string {
  if (statusOf(point, method) === "failed") return "failed";
  return codesOf(point, method).join(", ");
}

export function codesOf({ warnings }: SweepPoint, method: MethodName | undefined): string[] {
  return [...new Set(warnings.flatMap((warning) => (warning.method === method ? [warning.code] : [])))];
}

/** With at most about `room` rows. */
export function sweepTable(sweep: SweepResult, room: number): SweepTable {
  const methods = methodsOf(sweep);
  const points = spreadOver(sweep.points, Math.ceil(room / (sweep.settings.method?.length ?? 1)));
  const rows = points.flatMap((point) => {
    const answered = methods.filter((method) => point.results[method]);
    return (answered.length > 0 ? answered : [undefined]).map((method, k) => ({
      point,
      method,
      opens: k === 0,
    }));
  });
  return {
    settings: Object.keys(sweep.settings.over).map((heading) => ({
      heading,
      cells: rows.map(({ point, opens }) => (opens ? settingText(point.settings[heading]) : "")),
    })),
    methods: rows.map(({ method }) => method),
    measures: measuresOf(sweep).map(({ kind, label, estimates }) => ({
      heading: label,
      cells: rows.map(({ point, method }) =>
        (sweep.question === "passage" && kind === "mean" ? formatMeanTime : formatEstimate)(
          (method && estimates.get(method)?.get(point)) ?? null,
        ),
      ),
    })),
    notes: rows.map(({ point, method }) => notesOn(point, method)),
    ...(points.length < sweep.points.length && {
      omitted: `${points.length} of ${counted(sweep.points.length, "point")} shown`,
    }),
  };
}

/** Whether the times grow exponentially beyond doubt. */
export const isClear = ({ barrier }: Barrier) => barrier.value > barrier.error;

/** The barriers that are beyond doubt. */
export function barrierFindings({ barriers }: SweepResult): string[] {
  return spreadOver(barriers.filter(isClear), MOST_BARRIERS).map(({ method, settings, barrier, rates }) => {
    const place = Object.keys(settings).length > 0 ? ` at ${placeOf(settings)}` : "";
    const range = rates.map(settingText).join(" to ");
    return `By ${method}${place}, T grows as exp(B / rate), with the barrier B = ${formatEstimate(barrier)} (fitted to the rates ${range}).`;
  });
}
