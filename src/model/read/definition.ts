/** A model as an object. It has the model file's keys. */

/** A number, a formula, or a list of them. A list of lists is a matrix. */
export type Value = number | string | readonly Value[];

export interface VariableDefinition {
  /** A number, a list, a formula of constants, or a distribution. */
  readonly start: Value;
  /** `16` for a vector, `[3, 2]` for a matrix. */
  readonly size?: Value;
  /** `[low, high]`: where to look. It is no part of the rule. */
  readonly range?: Value;
}

export interface WeightDefinition extends VariableDefinition {
  /** Makes `range` part of the rule: the weight is clipped to it after every step. */
  readonly clip?: boolean;
}

export interface StateDefinition extends VariableDefinition {
  /** Its value after the step. */
  readonly next: Value;
}

interface TableOptions {
  /** Columns to shift and scale to mean 0 and standard deviation 1, with divisor N. */
  readonly standardize?: readonly string[];
  /** Skips the rows in which a column that is used has no value. */
  readonly missing?: "drop";
}

/** Cells are formulas of constants. */
export interface WrittenTable extends TableOptions {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Value[])[];
}

/** A header; several, which make a vector; or a test that gives 1 or 0. */
export type FileColumn =
  | string
  | readonly string[]
  | { readonly column: string; readonly equals: string | number | boolean };

/** From a CSV or TSV file. */
export interface FileTable extends TableOptions {
  readonly file: string;
  readonly columns: Readonly<Record<string, FileColumn>>;
}

/** From memory. A column holds a number for each row, or a vector for each row. NaN is a missing value. */
export interface ArrayTable extends TableOptions {
  readonly columns: Readonly<Record<string, ArrayLike<number> | readonly ArrayLike<number>[]>>;
}

export interface ModelDefinition {
  readonly version?: 1;
  readonly name?: string;
  readonly description?: string;
  /** Each may use the earlier ones. */
  readonly constants?: Readonly<Record<string, Value>>;
  /** A value alone is the start. */
  readonly weights: Readonly<Record<string, Value | WeightDefinition>>;
  /** Distributions, such as `"normal(0, 1)"`. All are independent. */
  readonly data?: Readonly<Record<string, string>>;
  /** A finite data set. One row is drawn for each exemplar. */
  readonly table?: WrittenTable | FileTable | ArrayTable;
  /** What the rule remembers besides its weights. */
  readonly state?: Readonly<Record<string, StateDefinition>>;
  /** Named formulas. Each may use the earlier ones. */
  readonly let?: Readonly<Record<string, Value>>;
  /** One exemplar's loss. Without `update`, H is minus its gradient. */
  readonly loss?: number | string;
  /** H, for every weight. */
  readonly update?: Readonly<Record<string, Value>>;
  /** H is the mean over this many exemplars. Default 1. */
  readonly batch?: number | string;
  /** Under `sign`, one weight, chosen at random, moves by `rate * sign(H)`. */
  readonly rule?: "gradient" | "sign";
  /** β in u ← βu + H, w ← w + rate · u. Default 0. */
  readonly momentum?: number | string;
  /** A positive number, or a formula of constants and `n`. */
  readonly rate: number | string;
  /** A condition, or several by name. Where they overlap, the first wins. */
  readonly target?: string | Readonly<Record<string, string>>;
}
