/** What sets one grid method apart from another: how it begins, and how it builds its chain. */
import type { Chain } from "../../chain/chain.ts";
import type { Space } from "../../chain/space.ts";
import type { Tail } from "../../dynamics/tail-index.ts";
import type { Quantities } from "../../estimate/convergence.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { ModelError } from "../../model/error.ts";
import type { Interval, Step } from "../../model/step.ts";
import type { SharedWork, Work } from "../../numerics/work.ts";
import type { Effort, Known, Notice } from "../../result/types.ts";
import type { Answer, Host, Question, QuestionKind, Refusal } from "../method.ts";
import type { Opening } from "./initial-atoms.ts";
import type { Bulk } from "./mesh/grading.ts";
import type { Layout } from "./mesh/mesh.ts";

/** What one attempt at an answer works with. */
export interface Setting {
  readonly space: Space;
  /** Of the rule for the mean over data. */
  readonly refinement: number;
  /** How many cells of the first grid a typical step spans. */
  readonly span?: number;
  /** The relative error that integration over time may add. */
  readonly accuracy: number;
  /** For one weight with a heavy tail: the rule is cut where a step lands on this point. */
  readonly middle?: number;
  /** The work that is left. */
  readonly mostWork: number;
}

export interface ChainRequest extends Pick<Setting, "space" | "refinement" | "span" | "middle"> {
  readonly step: Step;
  readonly kind: QuestionKind;
  /** Whether the chain's `support` is needed. */
  readonly support: boolean;
}

export type Steps = readonly [first: number, end: number];

export interface Scheme {
  readonly name: string;
  /** Whether it follows single steps: then it can start with atoms, and keep to a lattice. */
  readonly takesSteps: boolean;
  readonly mostVariables: number;
  /** Any further reason that it does not fit. */
  refusal(step: Step): Refusal | undefined;
  /** A step of the same law that suits it better. */
  simplified?(step: Step): Step;
  open(step: Step, question: Question, refinement: number, onLattice: boolean, host: Host): Work<Opening>;
  /** Of the equilibrium of one weight, of about this `scale`. */
  tail(step: Step, scale: number, kernels: Kernels): Work<Tail>;
  /** What a user should know of an equilibrium that lies in this box. */
  equilibriumWarnings?(step: Step, box: readonly Interval[], kernels: Kernels): Promise<Notice[]>;
  /** The chain of each step from `first` up to `end`, and between them the work that they take. */
  chains(request: ChainRequest, steps: Steps, host: Host): AsyncGenerator<Chain | number>;
}

/** Not even the first grid could be afforded. */
export class BeyondLimit extends ModelError {
  constructor() {
    super(
      "Even the coarsest grid needs more work than the budget, or too much memory. Raise --budget, ask for fewer steps or a smaller --grid, or use --method simulation.",
    );
  }
}

/** A step left what had seemed to be a lattice. */
export class OffLattice extends Error {}

/** One attempt at an answer, on one grid. */

export interface Findings {
  readonly quantities: Quantities;
  /** Along each axis, the visits to each node, weighted by how much they matter. At an end it is the spill. */
  readonly exposure: readonly Float64Array[];
  /** Whether no finer grid or rule could change them. */
  readonly isFinal: boolean;
  /** How many numbers its chain held. */
  readonly entries: number;
  /** Whether the solution is known to have jumps. */
  readonly isRough?: boolean;
  /** Where it found the mass. */
  readonly bulks: readonly Bulk[];
}

export interface Trial<K extends QuestionKind> extends Findings {
  /**
   * Puts the answer together, once the quantities have their errors. `isCutOff` says that mass still reaches the ends
   * of the range. An answer that `isVoid` shows none of the quantities, so their errors need no warning.
   */
  answer(known: (key: string) => Known, effort: Effort, isCutOff: boolean): Answer<K> & { isVoid?: boolean };
}

export type Attempt<K extends QuestionKind> = (setting: Setting, layout: Layout) => SharedWork<Trial<K>>;
