/** What the command line says of a result, as data, for a program that shows it in its own way. */
import type { TuneResult } from "../tune.ts";
import type {
  EquilibriumResult,
  EvolveResult,
  InspectResult,
  Known,
  MethodName,
  PassageResult,
} from "../types.ts";
import { commandsOf } from "./command.ts";
import { findingsOfRule, stabilityVerdicts } from "./inspection-summary.ts";
import { comparisonsOf, crossCheckOf, effortsOf, prefaceOf, type Verdict } from "./summary.ts";
import { type Room, tableOf } from "./table.ts";
import { schedulesOf, tuneEffort, tuneFindings, tunePreface, tuneRows } from "./tune-summary.ts";

/** All of it is plain text, whose wording may change. */
export interface Summary {
  /** What the numbers do not say, such as that there is no equilibrium. */
  findings: string[];
  /** How far the methods bear each other out; for `inspect`, whether the rate is stable. */
  verdicts: Verdict[];
  /** The table's columns. */
  methods: MethodName[];
  /** With many weights, only the first few have rows. */
  rows: {
    /** For `evolve`. */
    step?: number;
    label: string;
    /** One for each method. `text` has the digits that the error supports: `305.9 ± 0.2`. */
    cells: { estimate: Known; text: string }[];
  }[];
  /** How hard each method worked. */
  efforts: string[];
  /** Gives the result again. It is quoted for a POSIX shell. */
  command: string;
}

const ROOM: Room = { steps: Infinity, weights: 3, detailed: Infinity };

/** `file` stands for the model in the command. */
export function summarize(
  result: EvolveResult | EquilibriumResult | PassageResult | InspectResult | TuneResult,
  { file = "model.yaml" }: { file?: string } = {},
): Summary {
  const [command] = commandsOf(result, file);
  if (result.command === "inspect") {
    const findings = sentencesOf(findingsOfRule(result, true));
    return { findings, verdicts: stabilityVerdicts(result), methods: [], rows: [], efforts: [], command };
  }
  if (result.command === "tune") return { ...summaryOfTuning(result), command };
  const { methods, rows } = tableOf(result, ROOM);
  return {
    findings: prefaceOf(result),
    verdicts: [...comparisonsOf(result), ...crossCheckOf(result)],
    methods,
    rows: rows.map(({ snapshot, label, cells, estimates }) => ({
      ...(snapshot !== undefined && { step: snapshot }),
      label,
      cells: cells.map((text, k) => ({ estimate: estimates[k], text })),
    })),
    efforts: effortsOf(result),
    command,
  };
}

function summaryOfTuning(result: TuneResult): Omit<Summary, "command"> {
  const { best, method } = result;
  const estimates = best.schedule
    ? schedulesOf(result).map(([, { objective }]) => objective)
    : [...Object.values(best.settings), best.objective];
  return {
    findings: [...tunePreface(result), ...tuneFindings(result)],
    verdicts: [],
    methods: [method],
    rows: tuneRows(result).map(([label, text], k) => ({ label, cells: [{ estimate: estimates[k], text }] })),
    efforts: [tuneEffort(result)],
  };
}

/** One sentence for each label. */
function sentencesOf(lines: [label: string, text: string][]): string[] {
  const joined = lines.map(([label, text]) =>
    label ? `\n${label[0].toUpperCase()}${label.slice(1)}: ${text}` : `; ${text}`,
  );
  return joined
    .join("")
    .split("\n")
    .slice(1)
    .map((sentence) => `${sentence}.`);
}
