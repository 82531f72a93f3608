/** The drift a and the diffusion D of ∂P/∂n = −∇·(a P) + ∇∇:(D P), from the moments of one step's move. */
import { broadcast, elements, mul, scalar, sub } from "../../../formula/build.ts";
import type { Expr } from "../../../formula/graph.ts";
import { degreeIn, workOf } from "../../../formula/measure.ts";
import { substitute } from "../../../formula/rewrite.ts";
import type { Kernels } from "../../../kernel/kernels.ts";
import type { Step } from "../../../model/step.ts";
import { concatenated } from "../../../numerics/arrays.ts";
import { COST, SLICE } from "../../../numerics/costs.ts";
import type { SharedWork } from "../../../numerics/work.ts";
import { isProduct, lawsOf } from "../../../quadrature/nodes.ts";
import { averager } from "../../../quadrature/outcomes.ts";
import { overFewestDraws, type Sources } from "../../../quadrature/sources.ts";
import { inputsOf } from "../../../quadrature/transition.ts";
import type { Host, Task } from "../../method.ts";

/** A covariance this small against the raw moment is what rounding left of 0. */
const CANCELLED = 1e-13;
/** A quadrature that is cut at jumps has about this many times the points. */
const CUT_FACTOR = 8;
/** Of the standard laws. */
const MEANS = { normal: 0, student: 0, uniform: 1 / 2, exponential: 1 };

/** 2 D is the move's raw second moment, as in Leen and Moody's eq. 8, or its covariance. */
export type Spread = "raw" | "covariance";

interface Equation {
  readonly step: Step;
  readonly spread: Spread;
  readonly refinement: number;
  readonly n: number;
}

/** One column for each entry, with a value for each point. `diffusion` is the upper triangle, row by row. */
export interface Coefficients {
  readonly drift: readonly Float64Array[];
  readonly diffusion: readonly Float64Array[];
}

/** With the work that narrow features added, which cannot be foreseen. */
type Found = Coefficients & { readonly fitting: number };

type Columns = readonly Float64Array[];

export class Field {
  readonly at: (points: Columns) => Found;
  /** The work that narrow features have added to the calls of `at`, beside those that `shared` counts. */
  fitting = 0;
  /** Of one point. */
  readonly #work: number;
  #equation: Equation;
  #isCharged = false;

  constructor(equation: Equation, kernels: Kernels) {
    const { step, spread, refinement } = equation;
    const { outputs: moves, draws, exemplars } = movesOf(step);
    const pairs = moves.flatMap((_, i) => moves.slice(i).map((__, k) => [i, i + k]));
    const outputs = [
      ...moves.map((move) => withoutAffineNoise(move, draws)),
      ...pairs.map(([i, j]) => mul(moves[i], moves[j])),
    ];
    // On one axis the refinement doubles at each level, and a product rule's error falls far faster than the grid's.
    const isQuick = moves.length === 1 && isProduct(lawsOf(draws), refinement);
    const mean = averager(
      { inputs: inputsOf(step), draws, outputs, parameters: step.parameters },
      isQuick ? Math.sqrt(refinement) : refinement,
      kernels,
    );
    this.#equation = equation;
    this.#work =
      COST.diffusion.point +
      mean.size * (mean.isExact ? 1 : CUT_FACTOR) * (COST.quadrature.exemplar + workOf(outputs));
    this.at = (points) => {
      const before = mean.fitting();
      const moments = mean.means([...points, this.#equation.n], points[0].length);
      const drift = moments.slice(0, moves.length);
      const diffusion = pairs.map(([i, j], k) =>
        moments[moves.length + k].map((raw, point) => {
          const square = drift[i][point] * drift[j][point];
          const isNil = (i === j ? raw - square : Math.abs(raw - square)) < CANCELLED * Math.abs(raw);
          return ((isNil ? 0 : raw - square) / exemplars + (spread === "raw" ? square : 0)) / 2;
        }),
      );
      const fitting = mean.fitting() - before;
      this.fitting += fitting;
      return { drift, diffusion, fitting };
    };
  }

  /** Turns to the coefficients of another step of a schedule, without compiling them again. */
  moveTo(n: number): void {
    this.#equation = { ...this.#equation, n };
    this.fitting = 0;
  }

  workFor(count: number): number {
    return COST.diffusion.compiling + count * this.#work;
  }

  /** The same as `at`, on other threads if there are many points. */
  async *shared(points: Columns, host: Host): SharedWork<Coefficients> {
    const [count, all] = [Math.ceil(SLICE.piece / this.#work), points[0].length];
    const pieces = Array.from({ length: Math.ceil(all / count) }, (_, k) =>
      points.map((column) => column.slice(k * count, (k + 1) * count)),
    );
    const { fitting } = this;
    const found =
      all <= count
        ? [this.at(points)]
        : host.map(diffusionCoefficients, this.#equation, pieces, this.#work * all);
    this.fitting = fitting;
    const parts: Coefficients[] = [];
    yield this.#isCharged ? COST.diffusion.chain : COST.diffusion.compiling;
    this.#isCharged = true;
    for await (const part of found) {
      parts.push(part);
      yield this.#work * part.drift[0].length + part.fitting;
    }
    const joined = (name: keyof Coefficients) =>
      parts[0][name].map((_, k) => concatenated(parts.map((part) => part[name][k])));
    return { drift: joined("drift"), diffusion: joined("diffusion") };
  }
}

/**
 * A formula with the same mean. Noise that enters affinely is put at its own mean, since far out a drift may fade below
 * the rounding of that noise, and still decide how long the way back takes.
 */
function withoutAffineNoise(move: Expr, draws: Sources["draws"]): Expr {
  const means = draws.flatMap(({ variable, law: { kind } }) =>
    kind === "index" ? [] : [{ variable, mean: broadcast(scalar(MEANS[kind]), variable.shape) }],
  );
  if (
    degreeIn(
      move,
      means.map(({ variable }) => variable),
    ) > 1
  )
    return move;
  return substitute([move], new Map(means.map(({ variable, mean }) => [variable.name, mean])))[0];
}

export const diffusionCoefficients: Task<Equation, Columns, Found> = {
  name: "diffusion-coefficients",
  prepare: (equation, kernels) => new Field(equation, kernels).at,
};

/** Each state variable's move, over as few draws as its covariance needs. Walls reflect, so clipping is no part of it. */
export function movesOf(step: Step): Sources {
  const { state, rate, H } = step;
  const momenta = state.filter(({ role }) => role === "momentum");
  const moves = state.flatMap(({ variable, next, role }, i) =>
    elements(role === "weight" ? mul(rate, momenta.at(i)?.next ?? H[i]) : sub(next, variable)),
  );
  return overFewestDraws(moves, step);
}
