/** The means that were still changing when their quadrature could be refined no further. */
import { listed } from "../formula/wording.ts";
import { formatNumber } from "../result/text/format.ts";
import type { Warning } from "../result/types.ts";

/** A number is printed to about six digits, and a picture shows about two. */
const IN_A_NUMBER = 1e-5;
export const IN_A_PICTURE = 1e-2;

export class QuadratureErrors {
  readonly #changes = new Map<string, number>();

  /** `change` is that of the last refinement, as a share of the mean magnitude of what is averaged. */
  note(quantity: string, change: number, harmless = IN_A_NUMBER): void {
    if (change > harmless) this.#changes.set(quantity, Math.max(change, this.#changes.get(quantity) ?? 0));
  }

  get warnings(): Warning[] {
    if (this.#changes.size === 0) return [];
    const changes = [...this.#changes].map(
      ([quantity, change]) => `${quantity} by ${formatNumber(100 * change, 1)} %`,
    );
    const message = `The mean over the data had not settled. Its last refinement changed ${listed(changes)}. If the formulas are costly, a larger --budget refines it further.`;
    return [{ code: "not-converged", message }];
  }
}
