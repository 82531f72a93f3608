/** The drift a and the diffusion D of ∂P/∂n = −∇·(a P) + ∇∇:(D P), from the moments of one step's move. */
import { elements, mul, sub } from "../../formula/build.ts";
import type { Expr } from "../../formula/graph.ts";
import { workOf } from "../../formula/measure.ts";
import type { Step } from "../../model/step.ts";
import { concatenated } from "../../numerics/arrays.ts";
import { averager } from "../data/mean.ts";
import { inputsOf } from "../data/transition.ts";
import type { SharedWork } from "../grid/scheme.ts";
import type { Host, Task } from "../method.ts";

/** 2 D is the move's raw second moment, as in Leen and Moody's eq. 8, or its covariance. */
export type Spread = "raw" | "covariance";

export interface Equation {
  readonly step: Step;
  readonly spread: Spread;
  readonly fineness: number;
  readonly n: number;
}

/** One column for each entry, with a value for each point. `diffusion` is the upper triangle, row by row. */
export interface Coefficients {
  readonly drift: readonly Float64Array[];
  readonly diffusion: readonly Float64Array[];
}

/** A covariance this small against the raw moment is what rounding left of 0. */
const CANCELLED = 1e-14;
/** Points are sent out in pieces of about this much work. */
const PIECE_WORK = 2e7;
/** Of each exemplar apart from its formulas, of each point, and of compiling. */
const WORK = { exemplar: 10, point: 100, compiling: 1e6 };
/** A rule that is cut at jumps has about this many times the points. */
const CUT_FACTOR = 8;

/** Each state variable's move in one step. A wall reflects the diffusion, so clipping is no part of it. */
export function movesOf({ state, rate, H }: Step): Expr[] {
  const momenta = state.filter(({ role }) => role === "momentum");
  return state.flatMap(({ variable, next, role }, i) =>
    elements(role === "weight" ? mul(rate, momenta.at(i)?.next ?? H[i]) : sub(next, variable)),
  );
}

function pairsOf(count: number): [number, number][] {
  return Array.from({ length: count }, (_, i) =>
    Array.from({ length: count - i }, (__, k): [number, number] => [i, i + k]),
  ).flat();
}

function momentsOf(step: Step) {
  const moves = movesOf(step);
  const outputs = [...moves, ...pairsOf(moves.length).map(([i, j]) => mul(moves[i], moves[j]))];
  return { inputs: inputsOf(step), draws: step.draws, outputs, parameters: step.parameters };
}

export const diffusionCoefficients: Task<Equation, readonly Float64Array[], Coefficients> = {
  name: "diffusion-coefficients",
  prepare({ step, spread, fineness, n }, kernels) {
    const mean = averager(momentsOf(step), fineness, kernels);
    return (points) => {
      const moments = mean.means([...points, n], points[0].length);
      const drift = moments.slice(0, points.length);
      const diffusion = pairsOf(points.length).map(([i, j], k) =>
        moments[points.length + k].map((raw, point) => {
          const second = spread === "raw" ? raw : raw - drift[i][point] * drift[j][point];
          return Math.abs(second) < CANCELLED * Math.abs(raw) ? 0 : second / 2;
        }),
      );
      return { drift, diffusion };
    };
  },
};

export async function* coefficientsAt(
  equation: Equation,
  points: readonly Float64Array[],
  host: Host,
): SharedWork<Coefficients> {
  const moments = momentsOf(equation.step);
  const { size, isExact } = averager(moments, equation.fineness, host.kernels);
  const work = WORK.point + size * (isExact ? 1 : CUT_FACTOR) * (WORK.exemplar + workOf(moments.outputs));
  const count = Math.ceil(PIECE_WORK / work);
  const pieces = Array.from({ length: Math.ceil(points[0].length / count) }, (_, k) =>
    points.map((column) => column.slice(k * count, (k + 1) * count)),
  );
  const parts: Coefficients[] = [];
  yield WORK.compiling;
  for await (const part of host.map(diffusionCoefficients, equation, pieces, work * points[0].length)) {
    parts.push(part);
    yield work * part.drift[0].length;
  }
  const joined = (name: keyof Coefficients) =>
    parts[0][name].map((_, k) => concatenated(parts.map((part) => part[name][k])));
  return { drift: joined("drift"), diffusion: joined("diffusion") };
}
