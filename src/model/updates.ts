/** What one step computes from a batch: H for each weight, and the next value of what the rule remembers. */
import { broadcast, neg, variable } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Syntax } from "../formula/syntax.ts";
import { fail } from "../formula/syntax.ts";
import { quoted } from "../formula/wording.ts";
import type { Batch } from "./batch.ts";
import { batchMean, ofFirstExemplar } from "./batch.ts";
import type { Constants } from "./constants.ts";
import { checkFills } from "./draws.ts";
import type { Meanings } from "./formulas.ts";
import { Formulas } from "./formulas.ts";
import type { Declared } from "./variables.ts";

export interface Updates {
  readonly H: Expr[];
  /** For each variable of `state`. */
  readonly next: Expr[];
  /** The batch's mean. */
  readonly loss: Expr | undefined;
}

export function updatesOf(
  constants: Constants,
  { weights, names }: Pick<Meanings, "weights" | "names">,
  state: readonly Declared[],
  batch: Batch,
): Updates {
  const { rule } = constants;
  // A `let` that only a target uses may hold the cost, so it is refused only once it reaches the step.
  const cost = variable("cost");
  const formulas = new Formulas(constants, {
    weights,
    names: new Map([...names, ...batch.data, [cost.name, cost]]),
    mean: (value) => batchMean(value, batch),
  });
  const checked = (value: Expr, syntax: Syntax) => {
    if (!dependsOn([value], [cost])) return value;
    return fail(
      syntax,
      '"cost" is over all the data, which a step does not see. For the batch\'s loss, name it under "let" and take its mean(…).',
    );
  };
  const filling = (syntax: Syntax, { name, shape }: { name: string; shape: readonly number[] }) => {
    const value = checked(formulas.compile(syntax), syntax);
    checkFills(value.shape, shape, syntax, quoted(name));
    return broadcast(value, shape);
  };
  formulas.define(rule.lets.keys());
  const loss = rule.loss && checked(formulas.meanLoss(rule.loss, "the loss"), rule.loss);
  const { update } = rule;
  const H = update
    ? weights.map((weight) => batchMean(filling(update.get(weight.name)!, weight), batch))
    : formulas.slopes(rule.loss!).map(neg);
  const next = state.map((declared) =>
    filling(rule.state.get(declared.variable.name)!.next, declared.variable),
  );
  return { H, next: ofFirstExemplar(next, batch), loss };
}
