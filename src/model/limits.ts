/** Past these, a model is refused at once. The limits on formulas are in `formula/`. */
export const LONGEST_MODEL = 2 ** 20;
export const LONGEST_DATA_FILE = 200 * 2 ** 20;
/** Of a data file. */
export const LONGEST_LINE = 4 * 2 ** 20;
export const MOST_LINES = 20_000_000;
/** Of a table, or of a recording. They take 1 GB. */
export const MOST_CELLS = 2 ** 27;
/** A model may have `MOST_MODES` weights, but past `MOST_WEIGHTS` only a method that follows each by itself can answer. */
export const MOST_WEIGHTS = 1024;
export const MOST_MODES = 100_000;
/** Of a result: snapshots times weights. Each has five estimates. */
export const MOST_ROWS = 2 ** 18;
/** Of a result: snapshots times the square of the weights. Past this, it has their variances alone. */
export const MOST_COVARIANCES = MOST_WEIGHTS ** 2;
/** Room for the matrix of a 64-tap RLS filter, and as much again. */
export const MOST_STATE = 8192;
/** `bernoulli` and `student` need a draw of their own for each different argument. */
export const MOST_DRAWS = 16_384;
/** Twice a covariance of the most weights. A model file is too short to reach it. */
export const MOST_ITEMS = 2 * MOST_WEIGHTS ** 2;

/** Where a model has more than `MOST_WEIGHTS`, and not all fit in a result, it lists so many. */
const FIRST_WEIGHTS = 16;

/** How many weights a result with so many snapshots lists. They are the first. */
export const listedWeights = (weights: number, snapshots: number): number =>
  weights > MOST_WEIGHTS && weights * snapshots > MOST_ROWS ? FIRST_WEIGHTS : weights;

/** So many mistakes are listed at once. */
export const MOST_MISTAKES = 20;

export const MODEL_TOO_LONG =
  'a model file may hold 1 MB at most. Put large data in a CSV file, under "table".';
export const DATA_FILE_TOO_LONG = "a data file may hold 200 MB at most. Keep fewer rows or columns.";
export const TOO_MANY_CELLS = "a table may hold 134,217,728 numbers at most. Keep fewer rows or columns.";
