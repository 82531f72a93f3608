import type { Rule } from "./read/rule.ts";

declare const checked: unique symbol;

/** A model that has been read and checked. Make one with `defineModel`, `parseModel` or `readModel`. */
export interface Model {
  readonly name?: string;
  readonly description?: string;
  /** No other object is a model. */
  readonly [checked]: true;
  /** @internal */
  readonly rule: Rule;
  /**
   * The keys as given, but for columns passed as arrays.
   * @internal
   */
  readonly definition: Record<string, unknown>;
}
