/**
 * A step that is affine in its normal draws z has a density: next = m(w, k) + B(w, k) z is normal, with the covariance
 * B Bᵀ, for each outcome k of the finite data beside them. That is read off the formulas here.
 */
import { add, filled, mul, sum } from "../../../formula/build.ts";
import { gradient } from "../../../formula/differentiate.ts";
import { degreeIn } from "../../../formula/measure.ts";
import { substitute } from "../../../formula/rewrite.ts";
import { stateSize, type Step } from "../../../model/step.ts";
import { finiteCombinations } from "../../../numerics/cubature.ts";
import { lawsOf } from "../../../quadrature/nodes.ts";
import type { Integrand } from "../../../quadrature/outcomes.ts";
import { inputsOf, nextElements } from "../../../quadrature/transition.ts";

/** With more normal laws than this in the mixture, a sample of the data is cheaper. */
const MOST_COMPONENTS = 512;

/** Whether the formulas allow such a density. Whether its covariance has full rank shows only in numbers. */
export function isNormalMixture(step: Step): boolean {
  const normals = step.data.draws.filter(({ law }) => law.kind === "normal");
  const others = lawsOf(step.data.draws).filter(({ kind }) => kind !== "normal");
  const drawn = normals.map(({ variable }) => variable);
  return (
    lawsOf(normals).length >= stateSize(step) &&
    others.every(({ kind }) => kind === "index") &&
    finiteCombinations(others) <= MOST_COMPONENTS &&
    step.state.every(({ next }) => degreeIn(next, drawn) === 1)
  );
}

/** Over the finite data: the mean of the next state, and then the lower triangle of its covariance, row by row. */
export function componentsOf(step: Step): Integrand {
  const normals = step.data.draws.flatMap(({ variable, law }) => (law.kind === "normal" ? [variable] : []));
  const next = nextElements(step);
  const slopes = next.map((element) => gradient(element, normals));
  const covariances = slopes.flatMap((row, a) =>
    slopes.slice(0, a + 1).map((other) => row.map((slope, k) => sum(mul(slope, other[k]))).reduce(add)),
  );
  const zeros = new Map(normals.map(({ name, shape }) => [name, filled(shape, 0)]));
  return {
    inputs: inputsOf(step),
    draws: step.data.draws.filter(({ law }) => law.kind !== "normal"),
    outputs: substitute([...next, ...covariances], zeros),
    parameters: step.parameters,
  };
}

/** Where entry (a, b) of a lower triangle is stored, for b ≤ a. */
export const entry = (a: number, b: number): number => ((a * (a + 1)) >> 1) + b;

/** A normal law in a few variables. One object is set again and again, since there is a law for each node. */
export class Normal {
  readonly mean: Float64Array;
  /** The lower triangle L of the covariance L Lᵀ. It holds a NaN or a pivot of 0 if that is singular. */
  readonly root: Float64Array;
  readonly #scratch: Float64Array;

  constructor(size: number) {
    [this.mean, this.#scratch] = [new Float64Array(size), new Float64Array(size)];
    this.root = new Float64Array(entry(size, 0));
  }

  /** To entry `i` of columns like those of `componentsOf`. */
  set(columns: readonly ArrayLike<number>[], i: number): this {
    const { mean, root } = this;
    for (let a = 0; a < mean.length; a++) {
      mean[a] = columns[a][i];
      for (let b = 0; b <= a; b++) {
        let rest = columns[mean.length + entry(a, b)][i];
        for (let c = 0; c < b; c++) rest -= root[entry(a, c)] * root[entry(b, c)];
        root[entry(a, b)] = a === b ? Math.sqrt(rest) : rest / root[entry(b, b)];
      }
    }
    return this;
  }

  /** Replaces a displacement by L⁻¹ times it, and returns the length of that: its size in standard deviations. */
  whiten(x: Float64Array): number {
    let squares = 0;
    for (let a = 0; a < x.length; a++) {
      for (let b = 0; b < a; b++) x[a] -= this.root[entry(a, b)] * x[b];
      x[a] /= this.root[entry(a, a)];
      squares += x[a] * x[a];
    }
    return Math.sqrt(squares);
  }

  /** The standard deviation along an axis, given the other variables. Cells of that width resolve every direction. */
  widthAlong(axis: number): number {
    this.#scratch.fill(0)[axis] = 1;
    return 1 / this.whiten(this.#scratch);
  }

  /** The determinant of L. */
  get volume(): number {
    return this.mean.reduce((volume, _, a) => volume * this.root[entry(a, a)], 1);
  }
}
