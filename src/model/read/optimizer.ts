/** The key `optimizer`: which one it names, and the formulas of its parameters. Names and defaults are PyTorch's. */
import type { Syntax } from "../../formula/syntax.ts";
import { listed, nearest, quoted } from "../../formula/wording.ts";
import type { Outline } from "./schema.ts";
import type { Site } from "./site.ts";
import type { ValueReader } from "./value.ts";

const ADAM = { betas: [0.9, 0.999], eps: 1e-8, weight_decay: 0, amsgrad: false };

/** PyTorch has no default for Nesterov's momentum, so that one is ours. */
const DEFAULTS = {
  nesterov: { momentum: 0.9, weight_decay: 0 },
  rmsprop: { alpha: 0.99, eps: 1e-8, momentum: 0, weight_decay: 0, centered: false },
  adam: ADAM,
  adamw: { ...ADAM, weight_decay: 0.01 },
  amsgrad: { betas: ADAM.betas, eps: ADAM.eps, weight_decay: 0 },
};

export type OptimizerName = keyof typeof DEFAULTS;
export const OPTIMIZERS = Object.keys(DEFAULTS) as OptimizerName[];

export interface Optimizer {
  readonly name: OptimizerName;
  /** Each that it has, given or by default. `momentum` gives way to the rule's own, which a setting may change. */
  readonly parameters: Partial<Record<"betas" | "alpha" | "eps" | "weight_decay" | "momentum", Syntax>>;
  readonly isCentered: boolean;
  /** Whether it divides by the largest mean square so far, as AMSGrad does. */
  readonly keepsLargest: boolean;
}

export function optimizerOf(outline: Outline, site: Site, read: ValueReader): Optimizer | undefined {
  const { optimizer } = outline;
  if (optimizer === undefined) return undefined;
  const at = site.at("optimizer");
  const { name: written, ...given } = typeof optimizer === "string" ? { name: optimizer } : optimizer;
  const name = OPTIMIZERS.find((own) => own === written);
  if (!name) {
    const meant = nearest(written, OPTIMIZERS);
    const advice = /^(sgd|momentum)$/i.test(written)
      ? 'Plain descent is the default: leave "optimizer" out, and for a heavy ball add "momentum".'
      : `${meant ? `Did you mean ${quoted(meant)}? ` : ""}The optimizers are ${listed(OPTIMIZERS)}.`;
    throw (typeof optimizer === "string" ? at : at.at("name")).mistake(
      `unknown optimizer ${quoted(written)}. ${advice}`,
    );
  }
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  const keys = Object.keys(DEFAULTS[name]);
  const [stray] = entries.find(([key]) => !keys.includes(key)) ?? [];
  if (stray)
    throw at
      .at(stray)
      .mistake(`${name} has no ${quoted(stray)}. It takes ${listed(keys.map(quoted))}.`, "key");
  if (outline.rule === "sign")
    throw at.mistake('"rule: sign" and "optimizer" each say how H becomes a move. Remove one.', "key");
  if (outline.momentum !== undefined && entries.some(([key]) => key === "momentum"))
    throw site.at("momentum").mistake('"momentum" is given under "optimizer" too. Remove one.', "key");
  const all: Record<string, unknown> = { ...DEFAULTS[name], ...Object.fromEntries(entries) };
  const { centered, amsgrad, ...numbers } = all;
  return {
    name,
    parameters: Object.fromEntries(
      Object.entries(numbers).map(([key, value]) => [key, read(value, at.at(key))]),
    ),
    isCentered: centered === true,
    keepsLargest: amsgrad === true || name === "amsgrad",
  };
}
