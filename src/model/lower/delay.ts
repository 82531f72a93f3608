/**
 * `delay(x, k)`: x now and its k − 1 earlier values, the newest first, and zeros at first. The earlier values are state. If
 * x is an exemplar's own, the exemplars of a batch follow each other along the line. Otherwise it moves once a step.
 */
import {
  concat,
  filled,
  gather,
  put,
  reshape,
  select,
  slice,
  strided,
  take,
  variable,
} from "../../formula/build.ts";
import { type Expr, sizeOf, stridesOf, type Variable } from "../../formula/graph.ts";
import { dependsOn, sumOver } from "../../formula/rewrite.ts";
import { type Call, fail } from "../../formula/syntax.ts";
import { shapeInWords, withCommas } from "../../formula/wording.ts";
import { MOST_STATE } from "../limits.ts";
import { processVariable, type StateVariable } from "../step.ts";
import type { Batch } from "./batch.ts";

/** The lines of one compilation of a model's formulas. */
export class DelayLines {
  /** By the call that made each. All have the role `process`, whatever feeds them. */
  readonly all = new Map<Call, StateVariable>();
  readonly #batch: Batch | undefined;
  readonly #earlier: DelayLines | undefined;

  /** A call that an `earlier` compilation has met keeps its variable. */
  constructor(batch?: Batch, earlier?: DelayLines) {
    [this.#batch, this.#earlier] = [batch, earlier];
  }

  delay(x: Expr, length: number, call: Call): Expr {
    if (x.shape.length > 1)
      fail(call.args[0], `delay takes a number or a vector, not ${shapeInWords(x.shape)}.`);
    const now = reshape(x, [1, ...x.shape]);
    if (length === 1) return now;
    const past = this.#variableFor(call, [length - 1, ...x.shape]);
    const keep = (next: Expr) => this.all.set(call, processVariable(past, filled(past.shape, 0), next));
    if (!this.#batch || !dependsOn([x], [this.#batch.index])) {
      const line = concat([now, past]);
      keep(slice(line, 0, length - 1));
      return line;
    }
    const { size, index, short } = this.#batch;
    const line = concat([strided(sumOver(index, size, put(x, index, size)), 0, size - 1, size, -1), past]);
    const after = (taken: number) => slice(line, size - taken, size - taken + length - 1);
    keep(short ? select(short.when, after(short.size), after(size)) : after(size));
    const width = sizeOf(x.shape);
    const layout = { offset: (size - 1) * width, strides: [-width, width, ...stridesOf(x.shape)] };
    return take(gather(line, [size, length, ...x.shape], layout), index);
  }

  #variableFor(call: Call, shape: readonly number[]): Variable {
    const known = this.all.get(call) ?? this.#earlier?.all.get(call);
    if (known) return known.variable;
    const others = [...this.all.values(), ...(this.#earlier?.all.values() ?? [])];
    const size = [...this.all.values()].reduce((sum, { labels }) => sum + labels.length, sizeOf(shape));
    if (size > MOST_STATE)
      fail(
        call,
        `delay lines may hold ${withCommas(MOST_STATE)} earlier values at most, and this makes ${withCommas(size)}.`,
      );
    return variable(`delay:${others.length}`, shape);
  }
}
