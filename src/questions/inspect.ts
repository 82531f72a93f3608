/** The questions about the rule itself, which need no method. Their code is loaded late, for its matrix library. */
import { ModelError } from "../model/error.ts";
import { hasProcess } from "../model/step.ts";
import type { KramersMoyal } from "../result/inspection.ts";
import type { InspectResult } from "../result/types.ts";
import { budgetOf, headerOf, type Inquiry } from "./inquiry.ts";
import { memoryInWords } from "./memory.ts";
import { refuseManyWeights } from "./many-weights.ts";
import { finished } from "./solve.ts";

const USUAL_ORDER = 4;

/** `share` is that of the work which it may spend when it is asked alone. */
export async function inspection(inquiry: Inquiry, share = 1): Promise<InspectResult> {
  refuseManyWeights("inspect", inquiry.step);
  const { inspectionOf } = await import("../inspect/index.ts");
  const { step, host, options } = inquiry;
  return {
    ...headerOf("inspect", inquiry),
    settings: {
      set: options.set ?? {},
      start: options.start ?? {},
      ...(options.order && { order: options.order }),
      ...(options.budget !== undefined && { budget: options.budget }),
    },
    ...(await finished(inspectionOf(step, host.kernels, share, budgetOf(options)), inquiry)),
  };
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
