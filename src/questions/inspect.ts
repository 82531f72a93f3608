/** The questions about the rule itself, which need no method. Their code is loaded late, for its matrix library. */
import type { KramersMoyal } from "../result/inspection.ts";
import type { InspectResult } from "../result/types.ts";
import { budgetOf, headerOf, type Inquiry } from "./inquiry.ts";
import { finished } from "./solve.ts";

const USUAL_ORDER = 4;

/** `share` is that of the work which it may spend when it is asked alone. */
export async function inspection(inquiry: Inquiry, share = 1): Promise<InspectResult> {
  const { inspectionOf, frozenAtStart } = await import("../inspect/index.ts");
  const { step, host, options } = inquiry;
  return {
    ...headerOf("inspect", inquiry),
    settings: {
      set: options.set ?? {},
      start: options.start ?? {},
      ...(options.budget !== undefined && { budget: options.budget }),
    },
    ...(await finished(inspectionOf(frozenAtStart(step, host.kernels), share, budgetOf(options)), inquiry)),
  };
}

export async function expansion(inquiry: Inquiry, order = USUAL_ORDER): Promise<KramersMoyal> {
  const { expansionOf, frozenAtStart } = await import("../inspect/index.ts");
  return finished(
    expansionOf(frozenAtStart(inquiry.step, inquiry.host.kernels), order, budgetOf(inquiry.options)),
    inquiry,
  );
}
