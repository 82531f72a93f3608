/** `markov(values, transitions)`: a finite chain that starts in its stationary law. Each exemplar is one step of it. */
import { add, binary, mul, scalar, sum, take, variable } from "../../formula/build.ts";
import { checkArity } from "../../formula/compile.ts";
import type { Expr, Variable } from "../../formula/graph.ts";
import { type Call, fail } from "../../formula/syntax.ts";
import { brief, shapeInWords } from "../../formula/wording.ts";
import { indices, total } from "../../numerics/arrays.ts";
import { longRunOf } from "../../numerics/finite-chain.ts";
import type { IndexLaw, Law } from "../../numerics/law.ts";
import type { Draw } from "../step.ts";
import type { Constants } from "./constants.ts";
import { indexLaw, MARKOV, SLACK } from "./distributions.ts";

/** The most entries in the table of next states. A chain that needs more compares a uniform draw with its row. */
const LARGEST_TABLE = 2 ** 18;

export interface MarkovChain {
  /** The number of the state that the step's first exemplar has. */
  readonly variable: Variable;
  /** From the stationary law. */
  readonly start: Draw & { readonly law: IndexLaw };
  readonly value: Expr;
  /** The next state, of `variable` and of `draw`. */
  readonly next: Expr;
  readonly draw: Variable;
}

function rowsOf(call: Call, count: number, constants: Constants): Float64Array[] {
  const at = call.args[1];
  const { shape, values } = constants.finite(at);
  if (shape.length !== 2 || shape.some((length) => length !== count))
    fail(
      at,
      `there are ${count} values, so the transitions should be ${shapeInWords([count, count])}, not ${shapeInWords(shape)}.`,
    );
  const negative = values.find((p) => p < 0);
  if (negative) fail(at, `a probability cannot be negative, and this has ${brief(negative)}.`);
  const isWhole = (sum: number) => Math.abs(sum - 1) <= SLACK;
  return indices(count).map((i) => {
    const row = values.subarray(i * count, (i + 1) * count);
    const sum = total(row);
    if (isWhole(sum)) return row.map((p) => p / sum);
    const isTransposed = indices(count).every((j) =>
      isWhole(total(values.filter((_, k) => k % count === j))),
    );
    return fail(
      at.kind === "list" ? at.items[i] : at,
      `row ${i} has the chances of going from value ${i} to each value, so it must sum to 1, and it sums to ${Number(sum.toPrecision(12))}. ${isTransposed ? "The columns sum to 1: write transpose(…) around it." : "Fractions such as 1/3 are allowed."}`,
    );
  });
}

function stationaryLaw(rows: readonly Float64Array[], call: Call): Float64Array {
  const edges = rows.flatMap((row, i) => [...row].flatMap((p, j) => (p > 0 ? [{ i, j, p }] : [])));
  const { law, classes } = longRunOf({
    start: new Float64Array(rows.length).fill(1 / rows.length),
    from: Int32Array.from(edges, ({ i }) => i),
    to: Int32Array.from(edges, ({ j }) => j),
    probability: Float64Array.from(edges, ({ p }) => p),
  });
  if (classes === 1) return law;
  return fail(
    call.args[1],
    `this chain has ${classes} sets of states that it never leaves, and so no one stationary law to start in. Join them, or write the chain under "state" with a start of its own.`,
  );
}

/** `draw` makes a scalar draw for each exemplar, and `name` is that of the data. */
export function markovChain(
  name: string,
  call: Call,
  constants: Constants,
  draw: (law: Law) => Variable,
): MarkovChain {
  checkArity(call, MARKOV);
  const options = constants.finite(call.args[0]);
  const [count] = options.shape;
  if (count === undefined)
    fail(call.args[0], "markov takes a list of values, as in markov([-1, 1], [[0.9, 0.1], [0.1, 0.9]]).");
  const rows = rowsOf(call, count, constants);
  const own = variable(`markov:${name}`);
  const start = { variable: variable(`start:${own.name}`), law: indexLaw(stationaryLaw(rows, call)) };

  // Each row divides (0, 1) among the states, the least likely first, so that rounding loses no small chance.
  const ranked = rows.map((row) => indices(count).sort((a, b) => row[a] - row[b]));
  const ends = rows.map((row, i) => {
    let end = 0;
    return ranked[i].map((j, rank) => (rank === count - 1 ? 1 : (end += row[j])));
  });
  const cuts = [...new Set([0, ...ends.flat()])].sort((a, b) => a - b);
  const pieces = cuts.length - 1;
  const lookUp = (table: readonly number[][], place: Expr) => {
    const flat = constants.derived([count * table[0].length], Float64Array.from(table.flat()));
    return take(flat, add(mul(scalar(table[0].length), own), place));
  };
  const chain = { variable: own, start, value: take(options.value, own) };
  if (count * pieces > LARGEST_TABLE) {
    const uniform = draw({ kind: "uniform" });
    const row = take(constants.derived([count, count], Float64Array.from(ends.flat())), own);
    return { ...chain, draw: uniform, next: lookUp(ranked, sum(binary("lt", row, uniform))) };
  }
  // One finite draw then serves every row: it picks a piece of (0, 1) that no row divides.
  const piece = draw(indexLaw(Float64Array.from(cuts.slice(1), (cut, k) => cut - cuts[k])));
  const table = ends.map((row, i) =>
    cuts.slice(1).map((cut) => ranked[i][row.findIndex((end) => end >= cut)]),
  );
  return { ...chain, draw: piece, next: lookUp(table, piece) };
}
