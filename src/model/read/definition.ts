/** A model as an object. It has the model file's keys. */
import type { Order } from "../step.ts";
import type { OptimizerName } from "./optimizer.ts";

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
  /** How the rows follow each other. Default: `random`, with replacement. */
  readonly order?: Order;
  /** The share of the rows that is set aside for `test(…)`, in place of `test`. The split is always the same. */
  readonly holdout?: number;
  /** Skips the rows in which a column that is used has no value. */
  readonly missing?: "drop";
}

/** Cells are formulas of constants. */
export interface WrittenTable extends TableOptions {
  readonly columns: readonly string[];
  readonly rows: readonly (readonly Value[])[];
  /** Rows that are never trained on, for `test(…)`. */
  readonly test?: readonly (readonly Value[])[];
}

/** A header; or in a file without headers, a position from 0. */
type ColumnName = string | number;
type Category = string | number | boolean;

/** A column's numbers; 1 or 0 for a value, or a one-hot vector for several; or a vector of all columns but some. */
type Selection =
  | ColumnName
  | { readonly column: ColumnName; readonly equals: Category | readonly Category[] }
  | { readonly except: readonly ColumnName[] };

/** Several make one vector. */
export type FileColumn = Selection | readonly Selection[];

interface FileOptions {
  /** Text, `.xlsx`, `.npy` or `.wav`. It may be packed with gzip. */
  readonly file: string;
  /** The decimal mark, where the file leaves it in doubt. */
  readonly decimal?: "." | ",";
  /** Of a workbook. Default: the first. */
  readonly sheet?: string;
}

export interface FileTable extends TableOptions, FileOptions {
  readonly columns: Readonly<Record<string, FileColumn>>;
  /** With `false`, columns go by position. */
  readonly header?: boolean;
  /** A file with the same columns, whose rows are never trained on, for `test(…)`. */
  readonly test?: string | FileOptions;
}

/** One column or row is a vector, and more are a matrix. */
export interface FileConstant extends FileOptions {
  /** Only this one. With a number, the file has no headers. */
  readonly column?: ColumnName;
}

/** From memory. A column holds a number for each row, or a vector for each row. NaN is a missing value. */
export interface ArrayTable extends TableOptions {
  readonly columns: Readonly<Record<string, ArrayLike<number> | readonly ArrayLike<number>[]>>;
  /** The same columns, with rows that are never trained on, for `test(…)`. */
  readonly test?: ArrayTable["columns"];
}

/** The parameters are formulas of constants. Their names and defaults are PyTorch's. */
export interface OptimizerDefinition {
  readonly name: OptimizerName;
  /** Of `adam`, `adamw` and `amsgrad`. Default `[0.9, 0.999]`. */
  readonly betas?: Value;
  /** Default 1e-8. */
  readonly eps?: number | string;
  /** Default 0; for `adamw`, 0.01. */
  readonly weight_decay?: number | string;
  /** Of `adam` and `adamw`. */
  readonly amsgrad?: boolean;
  /** Of `rmsprop`. Default 0.99. */
  readonly alpha?: number | string;
  /** Of `nesterov` (default 0.9) and `rmsprop` (default 0). */
  readonly momentum?: number | string;
  /** Of `rmsprop`. */
  readonly centered?: boolean;
}

export interface ModelDefinition {
  readonly version?: 1;
  readonly name?: string;
  readonly description?: string;
  /** Each may use the earlier ones. */
  readonly constants?: Readonly<Record<string, Value | FileConstant>>;
  /** A value alone is the start. */
  readonly weights: Readonly<Record<string, Value | WeightDefinition>>;
  /** Distributions, such as `"normal(0, 1)"`. All are independent of each other. */
  readonly data?: Readonly<Record<string, string>>;
  /** Like `data`, but drawn once a step whatever the batch. */
  readonly noise?: Readonly<Record<string, string>>;
  /** A finite data set. Each exemplar is one row. */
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
  /** What turns H into a move. Without it, the move is `rate * H`. */
  readonly optimizer?: OptimizerName | OptimizerDefinition;
  /** A positive number, or a formula of constants and `n`. */
  readonly rate: number | string;
  /** A condition, or several by name. Where they overlap, the first wins. */
  readonly target?: string | Readonly<Record<string, string>>;
}
