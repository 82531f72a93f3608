/** What kind of equilibrium a result holds, which decides how it is told and drawn. */
import { listed } from "../formula/wording.ts";
import { lengthOf, total } from "../numerics/arrays.ts";
import { answersOf } from "./parts.ts";
import { formatEstimate, formatNumber } from "./text/format.ts";
import type { Current, Equilibrium, EquilibriumResult } from "./types.ts";

/** The least current, as a share of the drift's part. Under detailed balance, a grid leaves about a tenth of this. */
const LEAST_STRENGTH = 3e-3;
/** The two stream functions' difference against their sum. It is 1 if they are unrelated. */
const MOST_MISMATCH = 0.5;

/** Whether every method that can tell finds a single point. */
export function isPoint(part: EquilibriumResult): boolean {
  const findings = answersOf(part).flatMap(({ answer }) => answer.isPoint ?? []);
  return findings.length > 0 && findings.every(Boolean);
}

export function isSingular({ warnings }: EquilibriumResult): boolean {
  return warnings.some(({ code }) => code === "singular-density");
}

function findingOf({ exists, isPoint: point, mean, current }: Equilibrium): string | undefined {
  if (exists === false) return "there is no equilibrium";
  if (exists === null) return "it is not known whether the weights settle";
  const circulation = circulationOf(current);
  if (circulation > 0)
    return `probability circulates: its current is ${formatNumber(100 * circulation, 2)} % of what the drift alone would carry`;
  if (!point) return undefined;
  const place = Object.entries(mean).map(([weight, value]) => `${weight} = ${formatEstimate(value)}`);
  return `all learners end on one point, where no exemplar moves them: ${place.join(", ")}`;
}

/** What the numbers do not say. Methods that find the same share a sentence. */
export function findingsOf(part: EquilibriumResult): string[] {
  const findings = answersOf(part).map(({ method, answer }) => ({ method, text: findingOf(answer) }));
  return [...new Set(findings.flatMap(({ text }) => text ?? []))].map((text) => {
    const methods = findings.filter((finding) => finding.text === text).map(({ method }) => method);
    return `By ${listed(methods)}, ${text}.`;
  });
}

/** The flux through the line from the mesh's edge to each point, along the axis `along`. */
function fluxUpTo(axes: Float64Array[], component: Float64Array, along: number): Float64Array {
  const [stride, count] = [along === 0 ? axes[1].length : 1, axes[along].length];
  const spacing = axes[along][1] - axes[along][0];
  const flux = new Float64Array(component.length);
  for (let k = 0; k < flux.length; k++) {
    if (Math.floor(k / stride) % count > 0)
      flux[k] = flux[k - stride] + (spacing * (component[k - stride] + component[k])) / 2;
  }
  return flux;
}

/** At each point, in cells of the mesh, so that the two axes may have any units. */
export function speedsOf(axes: Float64Array[], [across, up]: Float64Array[]): Float64Array {
  const [dx, dy] = axes.map((axis) => axis[1] - axis[0]);
  return across.map((value, k) => Math.hypot(value / dx, up[k] / dy));
}

/**
 * The current's size against that of the drift's part alone, or 0 if it is only what rounding and the grid leave of
 * none. A true current has no sources, so it has a stream function ψ, with J = (∂ψ/∂y, −∂ψ/∂x), and each component
 * gives the same ψ.
 */
export function circulationOf(current: Current | undefined): number {
  if (current?.axes.length !== 2) return 0;
  const { axes, components, drift } = current;
  const strength = total(speedsOf(axes, components)) / total(speedsOf(axes, drift));
  const [byX, byY] = [fluxUpTo(axes, components[0], 1), fluxUpTo(axes, components[1], 0)];
  const size = (sign: number) => lengthOf(byX.map((value, k) => value + sign * byY[k]));
  return strength >= LEAST_STRENGTH && size(1) <= MOST_MISMATCH * size(-1) ? strength : 0;
}
