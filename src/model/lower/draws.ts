/** The random variables behind a model's data, or behind its start. */
import { commonShape, sameShape, take, variable } from "../../formula/build.ts";
import { checkArity } from "../../formula/compile.ts";
import { type Expr, type Shape, sizeOf, type Variable } from "../../formula/graph.ts";
import { replaced } from "../../formula/rewrite.ts";
import { type Call, fail, type Syntax } from "../../formula/syntax.ts";
import { listed, nearest, quoted, shapeInWords, withCommas } from "../../formula/wording.ts";
import type { Law } from "../../numerics/law.ts";
import { MOST_DRAWS } from "../limits.ts";
import type { Draw } from "../step.ts";
import { checkCells } from "../tables/table-source.ts";
import { type Columns, type Table, tableOf } from "../tables/table.ts";
import type { Constants } from "./constants.ts";
import { DISTRIBUTIONS } from "./distributions.ts";
import { markovChain, type MarkovChain } from "./markov.ts";

export const isDistribution = (syntax: Syntax): syntax is Call =>
  syntax.kind === "call" && DISTRIBUTIONS.has(syntax.callee.name);

/** Refuses a value that does not broadcast to `shape`. */
export function checkFills(own: Shape, shape: Shape, at: Syntax, what: string): void {
  const common = commonShape(own, shape);
  if (common && sameShape(common, shape)) return;
  fail(at, `the sizes do not fit: this is ${shapeInWords(own)}, and ${what} is ${shapeInWords(shape)}.`);
}

export class Draws {
  readonly all: Draw[] = [];
  readonly #prefix: string;
  readonly #constants: Constants;

  constructor(prefix: string, constants: Constants) {
    this.#prefix = prefix;
    this.#constants = constants;
  }

  add(shape: Shape, law: Law): Variable {
    const draw = { variable: variable(`${this.#prefix}:${this.all.length}`, shape), law };
    this.all.push(draw);
    return draw.variable;
  }

  /** A distribution, in the shape that its arguments give, or drawn independently all over `shape`. */
  sample(call: Call, shape?: Shape): Expr {
    const constants = this.#constants;
    const { forms, sample } = DISTRIBUTIONS.get(call.callee.name)!;
    checkArity(call, forms.find((form) => form.length === call.args.length) ?? forms[0]);
    const args = call.args.map((arg) => ({ ...constants.finite(arg), at: arg }));
    return sample(args, {
      shapeFor(own) {
        if (shape) checkFills(own, shape, call, "what it starts");
        constants.spend(sizeOf(shape ?? own), call);
        return shape ?? own;
      },
      draw: (size, law) => {
        if (this.all.length < MOST_DRAWS) return this.add(size, law);
        return fail(call, `a model may have ${withCommas(MOST_DRAWS)} different distributions at most.`);
      },
      parameter: (size, values) => constants.derived(size, values),
    });
  }
}

export function evaluatedTable(constants: Constants): Table | undefined {
  const { table } = constants.rule;
  if (!table || !("cells" in table)) return table;
  const columnsOf = (all: ReadonlyMap<string, Syntax>, like?: Columns): Columns =>
    new Map(
      Array.from(all, ([name, cells]) => {
        const { shape, values } = constants.finite(cells);
        if (like)
          checkCells(shape.slice(1), like.get(name)!.shape, { mistake: (reason) => fail(cells, reason) });
        return [name, { shape: shape.slice(1), values: values.slice() }];
      }),
    );
  const [columns, { test }] = [columnsOf(table.cells), table];
  return tableOf(columns, table.standardize, test && "cells" in test ? columnsOf(test.cells, columns) : test);
}

export interface Exemplar {
  /** Its own, and then those of `noise`. */
  readonly draws: readonly Draw[];
  /** Each name of data and of noise, as a formula of the draws and of the chains' states. */
  readonly data: ReadonlyMap<string, Expr>;
  readonly chains: readonly MarkovChain[];
  /** The draw of the table's row, and the number of rows. */
  readonly table?: { readonly row: Variable; readonly rows: number; readonly test?: Table };
}

export function exemplarOf(constants: Constants): Exemplar {
  const { rule } = constants;
  const [own, noise] = ["draw", "noise"].map((prefix) => new Draws(prefix, constants));
  const [data, chains] = [new Map<string, Expr>(), [] as MarkovChain[]];
  const define = (entries: ReadonlyMap<string, Syntax>, draws: Draws) => {
    for (const [name, syntax] of entries) {
      if (!isDistribution(syntax)) notADistribution(syntax);
      const chain =
        syntax.callee.name === "markov" && markovChain(name, syntax, constants, (law) => draws.add([], law));
      if (chain) chains.push(chain);
      data.set(name, chain ? chain.value : draws.sample(syntax));
    }
  };
  define(rule.data, own);
  const table = evaluatedTable(constants);
  const row = table && { row: own.add([], table.law), rows: table.law.count, test: table.test };
  for (const [name, { shape, values }] of table?.columns ?? [])
    data.set(name, take(constants.parameters.add(`column:${name}`, [row!.rows, ...shape], values), row!.row));
  define(rule.noise, noise);
  return { draws: [...own.all, ...noise.all], data, chains, table: row };
}

/** The exemplar with a test row in place of a training row, and how a formula of the one becomes that of the other. */
export function overTestRows(
  exemplar: Exemplar,
  { law, columns }: Table,
  constants: Constants,
): { exemplar: Exemplar; moved: (formula: Expr) => Expr } {
  const tested = new Map(
    Array.from(columns, ([name, { shape, values }]) => [
      `column:${name}`,
      constants.parameters.add(`column:test:${name}`, [law.count, ...shape], values),
    ]),
  );
  const moved = (formula: Expr) =>
    replaced([formula], (node) => (node.op === "variable" ? tested.get(node.name) : undefined))[0];
  const { row } = exemplar.table!;
  return {
    exemplar: {
      ...exemplar,
      draws: exemplar.draws.map((draw) => (draw.variable === row ? { variable: row, law } : draw)),
      data: new Map(Array.from(exemplar.data, ([name, value]) => [name, moved(value)])),
      table: { row, rows: law.count },
    },
    moved,
  };
}

function notADistribution(syntax: Syntax): never {
  const names = [...DISTRIBUTIONS.keys()];
  const meant = syntax.kind === "call" ? nearest(syntax.callee.name, names) : undefined;
  if (syntax.kind === "call" && meant) {
    fail(syntax.callee, `unknown distribution ${quoted(syntax.callee.name)}. Did you mean ${quoted(meant)}?`);
  }
  const choices = `Data is one distribution: ${listed(names, "or")}`;
  return fail(syntax, `this is not a distribution. ${choices}. Formulas of data go under "let".`);
}
