/** An error is a list of named terms. They are summed here and nowhere else, and the largest says which knob to turn. */

/** Each term's cause, as a message names it, and what lowers it. */
const TERMS = {
  discretisation: {
    cause: "the width of the grid's cells",
    remedy: "A simulation has no grid, and may do better.",
  },
  quadrature: { cause: "the mean over the data", remedy: "A larger --budget allows more exemplars." },
  truncation: { cause: "the ends of the range", remedy: "A simulation has no range, and may do better." },
  solver: { cause: "iteration and long time steps", remedy: "A smaller --tolerance tightens both." },
  transient: { cause: "the end of the run", remedy: "More --steps lower it." },
  sampling: { cause: "the size of the sample", remedy: "More --walkers lower it." },
  unseen: { cause: "what no learner of the sample met", remedy: "More --walkers may meet it." },
  rounding: { cause: "rounding", remedy: "Scale the model so that its weights are of order 1." },
} as const;

export type ErrorTerm = keyof typeof TERMS;
/** A term that is left out is 0. */
export type ErrorTerms = { readonly [Term in ErrorTerm]?: number };

const NAMES = Object.keys(TERMS) as ErrorTerm[];

/** Relative, of a sum of many terms. */
export const ROUNDING = 1e-12;

export function totalError(terms: ErrorTerms): number {
  return NAMES.reduce((sum, name) => sum + (terms[name] ?? 0), 0);
}

/** Term by term. */
export function sumOfErrors(...all: readonly ErrorTerms[]): ErrorTerms {
  const sum: { [Term in ErrorTerm]?: number } = {};
  for (const terms of all)
    for (const name of NAMES) if (name in terms) sum[name] = (sum[name] ?? 0) + terms[name]!;
  return sum;
}

/** The error of something that changes `factor` times as much. A term of 0 stays 0, whatever the factor. */
export function scaledErrors(terms: ErrorTerms, factor: number): ErrorTerms {
  const scaled: { [Term in ErrorTerm]?: number } = {};
  for (const name of NAMES)
    if (terms[name] !== undefined && terms[name] !== 0) scaled[name] = factor * terms[name];
  return scaled;
}

/** Two sentences for a warning: where most of an error comes from, and what to do about it. */
export function diagnosis(terms: ErrorTerms): string {
  const largest = NAMES.reduce((a, b) => ((terms[b] ?? 0) > (terms[a] ?? 0) ? b : a));
  return `Most of the error comes from ${TERMS[largest].cause}. ${TERMS[largest].remedy}`;
}
