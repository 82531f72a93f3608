/** Tells a rule that is not a number somewhere, which is a mistake, from one that overflows, which is an answer. */
import { binary, filled } from "../../formula/build.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { type Expr, topological } from "../../formula/graph.ts";
import { rebuild } from "../../formula/rewrite.ts";
import type { Block, Breakdown, Ensemble } from "../../kernel/ensemble.ts";
import { notANumber } from "../../model/not-a-number.ts";
import type { Step } from "../../model/step.ts";
import { largestMagnitude } from "../../numerics/arrays.ts";

/** Beyond this a state is on its way to overflow, whatever happens to it next. */
const ORDINARY = 1e15;
const LARGEST_POWER = 1e50;
/** A replay uses one lane of the kernel, so only a few of a block's walkers get one. */
const REPLAYS = 2;

/** Throws if one of the first of these walkers, all lost within `steps`, became NaN with no overflow to blame. */
export function checkLost(step: Step, ensemble: Ensemble, walkers: Float64Array, steps: number): void {
  for (const walker of walkers.subarray(0, REPLAYS)) {
    const breakdown = ensemble.breakdown(walker, steps);
    if (!breakdown?.after.some(Number.isNaN) || largestMagnitude(breakdown.before) > ORDINARY) continue;
    const bindings = bindingsAt(step, breakdown);
    const next = evaluate(withoutOverflow(step.state.map((state) => state.next)), bindings);
    const mistake =
      next.some((values) => values.some(Number.isNaN)) && notANumber(step, breakdown.before, breakdown.n);
    if (mistake) throw mistake;
  }
}

export function checkBlock(step: Step, ensemble: Ensemble, block: Block): void {
  const lost = block.walkers
    .subarray(0, block.count)
    .filter((_, i) => block.state.some((column) => Number.isNaN(column[i])));
  checkLost(step, ensemble, lost, block.n);
}

function bindingsAt(step: Step, { n, before, draws }: Breakdown): Map<string, Float64Array> {
  let offset = 0;
  return new Map([
    [step.n.name, Float64Array.of(n)],
    ...step.parameters.map(({ variable, values }) => [variable.name, values] as const),
    ...step.draws.map(({ variable }, i) => [variable.name, draws[i]] as const),
    ...step.state.map(
      ({ variable, labels }) => [variable.name, before.slice(offset, (offset += labels.length))] as const,
    ),
  ]);
}

/** Caps the only operations that can overflow at an ordinary state, as in exp(w) / (1 + exp(w)) at w = 800. */
function withoutOverflow(roots: readonly Expr[]): Expr[] {
  const images = new Map<Expr, Expr>();
  for (const node of topological(roots)) {
    const image = rebuild(
      node,
      node.args.map((arg) => images.get(arg)!),
    );
    const capped = node.op === "exp" || node.op === "pow";
    images.set(node, capped ? binary("min", image, filled(node.shape, LARGEST_POWER)) : image);
  }
  return roots.map((root) => images.get(root)!);
}
