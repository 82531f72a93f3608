/** The disturbances of an equilibrium that die out last. */
import type { EquilibriumResult, MethodName } from "../../index.ts";
import { brokenLine, largestMagnitude, total } from "../../numerics/arrays.ts";
import { type Span, weightSpan } from "../../result/binning.ts";
import { answersOf } from "../../result/parts.ts";
import { formatNumber } from "../../result/text/format.ts";
import type { Mode } from "../../result/types.ts";
import { compose, type Composition } from "../figure.ts";
import { colours, fieldLayer } from "../layers/field.ts";
import { curveLayer, pointsIn, zeroLayer } from "../layers/series.ts";
import type { Panel } from "../panel.ts";
import { PAPER } from "../theme.ts";
import { planePanel } from "./joint.ts";
import { planeOf } from "./states.ts";

const LEVELS = [-1, -0.7, -0.4, -0.1, 0.1, 0.4, 0.7];
const LABELS = ["less", "", "", "0", "", "", "more"];

interface Found {
  method: MethodName;
  mode: Mode;
}

function timesOf({ relaxation, period }: Mode): string {
  const oscillation = period < Infinity ? `, period ${formatNumber(period, 3)}` : "";
  return `${formatNumber(relaxation, 3)} steps${oscillation}`;
}

/** A mode has no sign or size of its own. Each gets the sign of the first, and fills what is in view. */
function linePanel(found: Found[], label: string, span: Span): Panel {
  const first = found[0].mode;
  const curves = found.map(({ method, mode: { axes, values } }) => {
    const points = pointsIn(span, axes[0], values);
    const overlap = total(points.map(([x, y]) => y * brokenLine(first.axes[0], first.values, x)));
    const size = (overlap < 0 ? -1 : 1) * (largestMagnitude(Float64Array.from(points, ([, y]) => y)) || 1);
    return curveLayer(
      method,
      points.map(([x, y]) => [x, y / size]),
    );
  });
  return {
    title: timesOf(first),
    x: { label, span },
    y: { label: "change in density", span: [-1.1, 1.1] },
    layers: [zeroLayer(), ...curves],
  };
}

export function modeFigure(part: EquilibriumResult): Composition[] {
  // Where the relaxation time did not converge, the modes belong to the grid and not to the rule.
  const answers = answersOf(part).filter(({ answer }) => answer.relaxation && answer.modes?.length);
  if (answers.length === 0) return [];
  const [{ method: leading, answer: first }] = answers;
  const modes = first.modes ?? [];
  const isPlane = modes[0].axes.length === 2;
  const bands = colours("burd", [0.08, 0.92], LEVELS.length).map((colour, k) => ({
    from: LEVELS[k],
    colour: LABELS[k] === "0" ? PAPER : colour,
    label: LABELS[k],
  }));
  const panels = modes.map((mode, k): Panel => {
    if (isPlane) {
      const { names, spans } = planeOf(part, first.current?.axes ?? mode.axes);
      const layer = fieldLayer("change in density", mode, spans, bands);
      return { ...planePanel(names, spans, undefined, [layer]), title: timesOf(mode) };
    }
    const [weight] = part.model.weights;
    const found = answers.flatMap(({ method, answer }) =>
      answer.modes?.[k] ? { method, mode: answer.modes[k] } : [],
    );
    return linePanel(found, weight, weightSpan([first], weight));
  });
  return compose({
    id: "equilibrium-modes",
    title: "The slowest modes",
    caption: `Each is a disturbance of the equilibrium that keeps its shape as it dies out. Above it is the time in which it falls by e, by ${leading}.`,
    panels,
    square: isPlane,
  });
}
