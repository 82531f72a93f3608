/** The recursion of `recursion.ts`, transposed line by line. */
import type { Adjoint } from "../../adjoint.ts";
import { advance, type Recursion, recursionOf, startOf } from "./recursion.ts";
import { stepWorkOf } from "./route.ts";
import type { Modes } from "./structure.ts";

/** value + Σᵢ slopeᵢ dᵢ + ½ curvatureᵢ dᵢ², where d = w − origin. */
export interface Separable {
  readonly origin: Float64Array;
  readonly value: number;
  readonly slope: Float64Array;
  readonly curvature: Float64Array;
}

/** The means and the covariances of each mode, or the objective's slopes in them. */
type Own = Record<"w" | "ww" | "p" | "wp" | "pp", Float64Array>;

/** How many numbers a step of the forward pass keeps. */
export const keptOf = ({ slope, momentum }: Modes): number => slope.length * (momentum > 0 ? 5 : 2) + 1;

export function adjointOfModes(modes: Modes, objective: Separable, steps: number): Adjoint {
  const recursion = recursionOf(modes);
  const [size, width] = [modes.slope.length, keptOf(modes)];
  const kept = new Float64Array(steps * width);
  const { origin, slope, curvature } = objective;
  let end = startOf(modes);
  function mean(): number {
    let sum = objective.value;
    for (let i = 0; i < size; i++) {
      const d = end.w[i] - origin[i];
      sum += slope[i] * d + (curvature[i] / 2) * (d * d + end.own.ww[i]);
    }
    return sum;
  }
  return {
    work: steps * stepWorkOf(modes, false),
    isExact: true,
    forward(rates, curve) {
      end = startOf(modes);
      const { w, p, own } = end;
      const parts = modes.momentum > 0 ? [w, own.ww, p, own.wp, own.pp] : [w, own.ww];
      for (let n = 0; n < steps; n++) {
        if (curve) curve[n] = mean();
        kept[n * width] = end.residual;
        for (let k = 0; k < parts.length; k++) kept.set(parts[k], n * width + 1 + k * size);
        advance(recursion, end, rates[n]);
      }
      if (curve) curve[steps] = mean();
      return mean();
    },
    backward(rates, slopes) {
      const none = () => new Float64Array(size);
      const worth = {
        w: end.w.map((w, i) => slope[i] + curvature[i] * (w - origin[i])),
        ww: curvature.map((h) => h / 2),
        p: none(),
        wp: none(),
        pp: none(),
      };
      for (let n = steps - 1; n >= 0; n--) slopes[n] = retreat(recursion, worth, kept, n * width, rates[n]);
    },
  };
}

/** Takes `worth` back over one step, whose moments stand in `kept` from `at` on. Returns the slope in its rate. */
function retreat(recursion: Recursion, worth: Own, kept: Float64Array, at: number, rate: number): number {
  const { a, c, added, momentum: beta } = recursion;
  const { u, v, t, excess, floor } = recursion.inputs;
  const { w, ww, p, wp, pp } = worth;
  const size = w.length;
  const share = 1 / recursion.batch;
  const shared = kept[at] + floor;
  let ofResidual = 0;
  for (let i = 0; i < size; i++) ofResidual += share * u[i] * u[i] * (pp[i] + rate * (wp[i] + rate * ww[i]));
  let ofRate = 0;
  for (let i = 0, k = at + 1; i < size; i++, k++) {
    const mean = kept[k];
    const variance = kept[k + size];
    const r = v[i] * mean + t[i];
    const drive = share * u[i] * u[i];
    let move = a[i] * mean + c[i];
    let X = a[i] * variance;
    let Q =
      a[i] * X + drive * ((1 + excess[i]) * (v[i] * v[i] * variance + r * r) + shared) + share * added[i];
    if (beta > 0) {
      move += beta * kept[k + 2 * size];
      X += beta * kept[k + 3 * size];
      Q += beta * (beta * kept[k + 4 * size] + 2 * a[i] * kept[k + 3 * size]);
    }
    ofRate += w[i] * move + 2 * ww[i] * (X + rate * Q) + wp[i] * Q;
    const ofMove = p[i] + rate * w[i];
    const ofX = wp[i] + 2 * rate * ww[i];
    const ofQ = pp[i] + rate * (wp[i] + rate * ww[i]);
    const ofSquare = ofQ * drive * (1 + excess[i]) + ofResidual;
    w[i] += a[i] * ofMove + 2 * r * v[i] * ofSquare;
    ww[i] += a[i] * (ofX + a[i] * ofQ) + v[i] * v[i] * ofSquare;
    p[i] = beta * ofMove;
    wp[i] = beta * (ofX + 2 * a[i] * ofQ);
    pp[i] = beta * beta * ofQ;
  }
  return ofRate;
}
