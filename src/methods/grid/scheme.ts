/** What sets one grid method apart from another. The questions are written once, and ask the scheme to act. */
import type { Chain } from "../../chain/chain.ts";
import type { Layers, Space } from "../../chain/space.ts";
import type { Pilot } from "../../dynamics/pilot.ts";
import type { Attraction } from "../../dynamics/still-points.ts";
import type { Tail } from "../../dynamics/tail-index.ts";
import type { Convergence } from "../../estimate/convergence.ts";
import type { Sample } from "../../estimate/lumps.ts";
import type { Kernels } from "../../kernel/kernels.ts";
import { ModelError } from "../../model/error.ts";
import type { Interval, Step } from "../../model/step.ts";
import type { SharedWork, Work } from "../../numerics/work.ts";
import type { Box, Point } from "../../quadrature/frozen-step.ts";
import type { Notice } from "../../result/types.ts";
import type { Host, Question, QuestionKind, Refusal } from "../method.ts";
import type { Branching, Deposited, InitialAtoms } from "./initial-atoms.ts";
import type { MeshSizing } from "./mesh/grading.ts";
import type { Mesh, Need } from "./mesh/mesh.ts";

export interface ChainRequest {
  readonly step: Step;
  readonly kind: QuestionKind;
  readonly space: Space;
  /** The refinement factor, which also holds for the quadrature over the data. */
  readonly refinement: number;
  /** How many cells of the first grid a typical step spans. */
  readonly span?: number;
  /** On how many nodes along an axis a scheme that interpolates may deposit, if fewer than usual will do. */
  readonly stencil?: number;
  /** Whether the chain's rates may be rounded to 32 bits. */
  readonly isNarrow?: boolean;
  /** For each node, the weight below which a scheme may leave the outcomes of its step to a roulette. */
  readonly lightest?: Float64Array;
  /** For each axis, places at which the quadrature is cut where a step lands on them. */
  readonly edges?: readonly (readonly number[])[];
  /** Whether the chain's `support` is needed. */
  readonly support: boolean;
  /**
   * For the rows of one kind of data between layers, which keep what stays on a node. An end of the range loses mass only
   * where `losing` is 1.
   */
  readonly layer?: { readonly losing: Uint8Array | undefined };
}

/** A finite state of the data, which a scheme carries beside the variables of its grid. */
export interface Process {
  readonly layers: Layers;
  /** The step with that state, which walkers take. The grid's own step knows nothing of the order of the data. */
  readonly whole: Step;
  /** For each axis, its place in the whole state. */
  readonly columns: readonly number[];
}

/** The chains of all steps on one space. What they have in common is prepared once. */
export interface ChainBuilder {
  chainAt(n: number): SharedWork<Chain>;
  /** Moves masses by the chain of step n, without storing that. */
  push?(n: number, mass: Float64Array): Work<Pushed> | SharedWork<Pushed>;
}

/** Masses after one step. */
export interface Pushed {
  readonly mass: Float64Array;
  /** By each exit, in that step. */
  readonly absorbed: Float64Array;
  /** As of a chain. */
  readonly isBlind: boolean;
  /** What it took, and has not been reported. */
  readonly work: number;
}

/** A faster way to the same answers, on even cells of which only some are kept. It is dropped if those prove too few. */
export interface Shortcut {
  readonly scheme: Scheme;
  readonly mesh: Mesh;
  /** 1 at the places that the first level keeps. */
  firstNodes(box: Space): Uint8Array;
  /** A bound on the probability of a step that is longer than its rows reach. */
  tailAt(refinement: number): number;
}

/** An equilibrium that is no point, as a scheme may want to comment on it. */
interface Settled {
  readonly step: Step;
  /** Where its mass lies. */
  readonly box: readonly Interval[];
  readonly refinement: number;
  /** The mass that a smooth density would not have. */
  readonly roughness: () => number;
}

export interface Scheme {
  readonly name: string;
  readonly clock: Chain["clock"];
  readonly mostVariables: number;
  readonly process?: Process;
  /** Any further reason that it does not fit. */
  refusal(step: Step): Refusal | undefined;
  /** A step of the same law that suits it better. */
  simplified(step: Step): Step;

  /** As much of a pilot, which runs the rule itself, as holds for this scheme's equation. */
  trusted(pilot: Pilot, question: Question): Pilot;
  /** The mesh sizing, with what this scheme needs beside. */
  sized(sizing: MeshSizing, step: Step, question: Question): MeshSizing;
  /** For each axis, the cells that its equation needs on lengths shorter than a step. `box` holds the mass. */
  needs?(
    step: Step,
    question: Question,
    box: Box,
    arrivals: readonly Point[],
    kernels: Kernels,
  ): Work<Need[][]>;
  /** The mass of an equilibrium that those cells misplace by about as much on every level, so that no refinement shows it. */
  unresolved?(sizing: MeshSizing, space: Space, mass: Float64Array): number;

  /** The start, followed without a grid for as long as the scheme can. */
  initialAtoms(
    step: Step,
    question: Question,
    refinement: number,
    onLattice: boolean,
    host: Host,
    branching?: Branching,
  ): Work<InitialAtoms>;
  /** The masses with which its chain starts. */
  initialMass(deposited: Deposited): Float64Array;
  builder(request: ChainRequest, host: Host): ChainBuilder;
  /** Whether its builder takes a space that leaves nodes out. */
  readonly takesSubsets?: boolean;
  /** Whether its chain has every move that its equation allows, so that to find no path proves that there is none. */
  hasEveryMove(step: Step, refinement: number): boolean;

  /** What is known of the way in which its grids close in on the answer. */
  convergence(step: Step, question: Question): Partial<Convergence>;
  /** Walkers that obey its equation, at some of these steps, to check distributions against. */
  samples?(step: Step, steps: readonly number[], kernels: Kernels): Work<Map<number, Sample>>;
  /** Of a point that no exemplar moves. For one variable, as seen from this `side`. */
  attraction(step: Step, point: readonly number[], side: 1 | -1, kernels: Kernels): Work<Attraction>;
  /** Of the equilibrium of one weight, of about this `scale`, on the `sides` to which it can go. */
  tail(step: Step, scale: number, sides: readonly number[], kernels: Kernels): Work<Tail>;
  /** What a user should know of an equilibrium. */
  equilibriumWarnings(settled: Settled, kernels: Kernels): Notice[] | Promise<Notice[]>;
}

/** Not even the first grid could be afforded. */
export class BeyondLimit extends ModelError {
  constructor() {
    super(
      "Even the coarsest grid needs more work than the budget, or too much memory. Raise --budget, ask for fewer steps or a smaller --grid, or use --method simulation.",
    );
  }
}
