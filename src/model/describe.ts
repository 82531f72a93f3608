/** What a result records of its model. */
import type { Syntax } from "../formula/syntax.ts";
import { inTex, nameInTex } from "../formula/tex.ts";
import type { Model } from "./checked.ts";
import { Constants } from "./lower/constants.ts";
import { Draws, evaluatedTable, isDistribution } from "./lower/draws.ts";
import { ruleWith } from "./lower/lower.ts";
import { batchSizeOf, momentumOf } from "./lower/pace.ts";
import { declare } from "./lower/variables.ts";
import { type Declaration, type Rule, SOLE_TARGET } from "./read/rule.ts";
import type { ModelOptions } from "./read/settings.ts";
import type { Order } from "./step.ts";
import type { Table } from "./tables/table.ts";

/** The `rows` in use, and those `dropped`. `checksum` changes with any value in them. */
interface TableRecord {
  rows: number;
  dropped?: number;
  checksum: string;
}

const recordOf = ({ law, dropped, checksum }: Table): TableRecord => ({ rows: law.count, dropped, checksum });

/** The model that a result belongs to. */
export interface ModelRecord {
  name?: string;
  description?: string;
  /** The names of the scalar weights. */
  weights: string[];
  /** Target → its condition, as written. */
  targets: Record<string, string>;
  /** The model's keys as given, before any setting. Columns passed as arrays are left out. */
  definition: Record<string, unknown>;
  /** The table, if there is one, and its `test` rows. */
  table?: TableRecord & { test?: TableRecord };
  /** The rule, with the settings applied, for display. A label is plain text. */
  formulas: { label: string; tex: string }[];
}

export function describe(model: Model, settings: ModelOptions = {}): ModelRecord {
  const { name, description } = model;
  const rule = ruleWith(model, settings);
  const constants = new Constants(rule);
  const { weights } = declare(constants, new Draws("start", constants));
  const labels = weights.flatMap((weight) => weight.labels);
  const table = evaluatedTable(constants);
  return {
    ...(name !== undefined && { name }),
    ...(description !== undefined && { description }),
    weights: labels,
    targets: Object.fromEntries(Array.from(rule.targets, ([target, { text }]) => [target, text])),
    definition: structuredClone(model.definition),
    ...(table && { table: { ...recordOf(table), ...(table.test && { test: recordOf(table.test) }) } }),
    formulas: formulasOf(rule, stepInTex(constants, labels.length), table),
  };
}

const ROWS: Record<Order, (count: number) => string> = {
  random: (count) => `one of ${count} rows`,
  shuffle: (count) => `${count} rows, shuffled for each epoch`,
  "shuffle-once": (count) => `${count} rows, shuffled once`,
  cycle: (count) => `${count} rows in turn`,
};

const equation = (name: string, syntax: Syntax) => `${nameInTex(name)} = ${inTex(syntax)}`;
const tuple = (items: string[]) => (items.length === 1 ? items[0] : `\\left(${items.join(", ")}\\right)`);

function formulasOf(rule: Rule, step: string[], table: Table | undefined): ModelRecord["formulas"] {
  const each = <T>(
    entries: ReadonlyMap<string, T> | undefined,
    show: (name: string, entry: T) => string | string[],
  ) => Array.from(entries ?? []).flatMap(([name, entry]) => show(name, entry));
  const rows =
    table &&
    `${tuple([...table.columns.keys()].map(nameInTex))} \\sim \\text{${ROWS[rule.order](table.law.count)}}`;
  const sections: [label: string, formulas: string[]][] = [
    ["Step", step],
    ["Update", each(rule.update, (name, syntax) => `H_{${nameInTex(name)}} = ${inTex(syntax)}`)],
    ["Loss", rule.loss ? [`L = ${inTex(rule.loss)}`] : []],
    ["State", each(rule.state, (name, { next }) => `${nameInTex(name)} \\leftarrow ${inTex(next)}`)],
    ["Where", each(rule.lets, equation)],
    [
      "Data",
      [
        ...each(rule.data, (name, syntax) => `${nameInTex(name)} \\sim ${inTex(syntax)}`),
        ...(rows ? [rows] : []),
      ],
    ],
    ["Noise", each(rule.noise, (name, syntax) => `${nameInTex(name)} \\sim ${inTex(syntax)}`)],
    ["Constants", each(rule.constants, equation)],
    ["Rate", [equation("rate", rule.rate)]],
    ["Start", [...each(rule.weights, startsInTex), ...each(rule.state, startsInTex)]],
    [
      "Clipped",
      each(rule.weights, (name, { clip, range }) =>
        clip && range ? `${nameInTex(name)} \\in ${inTex(range)}` : [],
      ),
    ],
    ...Array.from(rule.targets, ([name, { syntax }]): [string, string[]] => [
      name === SOLE_TARGET ? "Target" : `Target ${name}`,
      [inTex(syntax)],
    ]),
  ];
  return sections.flatMap(([label, formulas]) => formulas.map((tex) => ({ label, tex })));
}

function startsInTex(name: string, { start, restarts }: Declaration): string[] {
  const whole = restarts.findLast(({ subscripts }) => subscripts.length === 0) ?? { subscripts: [], start };
  return [whole, ...restarts.filter(({ subscripts }) => subscripts.length > 0)].map(
    ({ subscripts, start: syntax }) => {
      const part =
        subscripts.length === 0 ? nameInTex(name) : `{${nameInTex(name)}}_{${subscripts.join(", ")}}`;
      return `${part} ${isDistribution(syntax) ? "\\sim" : "="} ${inTex(syntax)}`;
    },
  );
}

function stepInTex(constants: Constants, scalars: number): string[] {
  const { rule } = constants;
  const [batch, momentum] = [batchSizeOf(constants), momentumOf(constants)];
  const w = tuple([...rule.weights.keys()].map(nameInTex));
  const single = rule.update ? "H" : "\\nabla L";
  const mean = batch > 1 ? `\\left\\langle ${single}\\right\\rangle_{\\text{batch of ${batch}}}` : single;
  const move = rule.signRule ? `\\operatorname{sign}\\left(${mean}\\right)` : mean;
  const sign = rule.update ? "+" : "-";
  const which = rule.signRule && scalars > 1 ? "\\quad\\text{for one weight, chosen at random}" : "";
  const rate = nameInTex("rate");
  if (rule.optimizer) {
    const { name, parameters, isCentered, keepsLargest } = rule.optimizer;
    const given = Object.entries({ ...parameters, ...(parameters.momentum && { momentum: rule.momentum }) });
    const variant = isCentered ? ", centered" : keepsLargest && name !== "amsgrad" ? ", amsgrad" : "";
    return [
      `${w} \\leftarrow ${w} ${sign} ${rate} \\cdot \\text{${name}${variant}}\\left(${mean}\\right)`,
      ...given.map(([key, syntax]) => `\\text{${key.replace("_", " ")}} = ${inTex(syntax)}`),
    ];
  }
  if (momentum === 0) return [`${w} \\leftarrow ${w} ${sign} ${rate} \\cdot ${move}${which}`];
  const u = "\\text{velocity}";
  return [
    `${u} \\leftarrow ${inTex(rule.momentum)} \\cdot ${u} ${sign} ${move}${which}`,
    `${w} \\leftarrow ${w} + ${rate} \\cdot ${u}`,
  ];
}
