/** One level of refinement: what a question is solved with, and what it finds there. */
import type { Space } from "../../chain/space.ts";
import type { QuantileSummary } from "../../dynamics/pilot.ts";
import type { Estimates, Quantities } from "../../estimate/quantity.ts";
import type { SharedWork } from "../../numerics/work.ts";
import type { Effort } from "../../result/types.ts";
import type { Answer, QuestionKind } from "../method.ts";
import type { Mesh } from "./mesh/mesh.ts";

export interface Setting {
  readonly mesh: Mesh;
  /** The mesh's nodes at this level. */
  readonly space: Space;
  /** The refinement factor, which also holds for the quadrature over the data. */
  readonly refinement: number;
  /** How many cells of the first grid a typical step spans. */
  readonly span?: number;
  /** The relative error that iteration, and integration over time, may add. */
  readonly accuracy: number;
  /** The work that is left. */
  readonly mostWork: number;
}

export interface Findings {
  readonly quantities: Quantities;
  /** Along each axis, the visits to each node, weighted by how much they matter. At an end it is the boundary mass. */
  readonly occupation: readonly Float64Array[];
  /** Whether no finer grid or quadrature could change them. */
  readonly isFinal: boolean;
  /** How many numbers its chain held. */
  readonly entries: number;
  /** Where it found the mass. */
  readonly summaries: readonly QuantileSummary[];
  /** Where it found no equilibrium: the share that is lost in a relaxation time. A wider range may lower it. */
  readonly loss?: number;
}

export interface GridSolution<K extends QuestionKind> extends Findings {
  /** Puts the answer together, once the quantities have their errors. `isCutOff` says that mass still reaches the ends of the range. */
  answer(known: Estimates, effort: Effort, isCutOff: boolean): Answer<K> | Promise<Answer<K>>;
}

/** Solves one question on any grid. */
export type GridSolver<K extends QuestionKind> = (setting: Setting) => SharedWork<GridSolution<K>>;
