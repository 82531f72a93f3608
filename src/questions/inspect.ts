/** The questions about the rule itself, which need no method. Their code is loaded late, for its matrix library. */
import { ModelError } from "../model/error.ts";
import { hasProcess, isScheduled } from "../model/step.ts";
import { ALLOWANCE, raised } from "../numerics/costs.ts";
import type { Inspection, KramersMoyal } from "../result/inspection.ts";
import type { InspectResult, Known } from "../result/types.ts";
import { loweredWithCost } from "./cost.ts";
import { budgetOf, headerOf, type Inquiry, questionOf } from "./inquiry.ts";
import { refuseManyWeights } from "./many-weights.ts";
import { memoryInWords } from "./memory.ts";
import { defaultMethod } from "./methods.ts";
import { finished } from "./solve.ts";

const USUAL_ORDER = 4;

/** `share` is that of the work which it may spend when it is asked alone. */
export async function inspection(inquiry: Inquiry, share = 1): Promise<InspectResult> {
  refuseManyWeights("inspect", inquiry.step);
  const { inspectionOf } = await import("../inspect/index.ts");
  const { step, host, options } = inquiry;
  const found = await finished(
    inspectionOf(step, host.kernels, share, budgetOf(options), options.sections),
    inquiry,
  );
  const misadjustment = await misadjustmentOf(found, inquiry, share);
  return {
    ...headerOf("inspect", inquiry),
    settings: {
      set: options.set ?? {},
      start: options.start ?? {},
      ...(options.order && { order: options.order }),
      ...(options.budget !== undefined && { budget: options.budget }),
    },
    ...found,
    ...(misadjustment !== undefined && { misadjustment }),
  };
}

/** From the equilibrium of the method `moments`, and so exact at any rate. Undefined where that does not come cheaply. */
async function misadjustmentOf(
  { minimumCost, optima, stability, rate }: Inspection,
  inquiry: Inquiry,
  share: number,
): Promise<number | undefined> {
  if (!minimumCost || minimumCost < 0 || optima?.[0].noiseFree || isScheduled(inquiry.step)) return undefined;
  if (typeof stability?.meanSquare === "number" && rate >= stability.meanSquare) return Infinity;
  const step = loweredWithCost(inquiry);
  if (!step || step.approximateMeans) return undefined;
  const budget = share * raised(ALLOWANCE.inspect.part, budgetOf(inquiry.options));
  const question = { ...questionOf("equilibrium", { ...inquiry, options: {} }, []), budget };
  const method = defaultMethod("shortcut").solvers.equilibrium!;
  const plan = method.plan(step, question);
  if ("refusal" in plan || plan.work > budget) return undefined;
  let cost: Known = null;
  try {
    for await (const { answer } of method.solve(step, question, inquiry.host)) {
      cost = answer?.result.expect.cost ?? cost;
      await inquiry.host.pause();
    }
  } catch (error) {
    // It is past the budget.
    if (!(error instanceof ModelError)) throw error;
  }
  const { toSureDigits } = await import("../inspect/stability/almost-sure.ts");
  const excess = cost ? toSureDigits(cost.value / minimumCost - 1, cost.error / minimumCost) : NaN;
  return Number.isNaN(excess) ? undefined : excess;
}

export async function expansion(inquiry: Inquiry, order = USUAL_ORDER): Promise<KramersMoyal> {
  if (hasProcess(inquiry.step))
    throw new ModelError(
      `The Kramers–Moyal expansion takes the data of successive steps to be independent, and ${memoryInWords(inquiry.step)}`,
    );
  refuseManyWeights("kramersMoyal", inquiry.step);
  const { expansionOf, frozenAtStart } = await import("../inspect/index.ts");
  return finished(
    expansionOf(frozenAtStart(inquiry.step, inquiry.host.kernels), order, budgetOf(inquiry.options)),
    inquiry,
  );
}
