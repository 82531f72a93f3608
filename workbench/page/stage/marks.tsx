/** What the scenes over one weight and over two have in common. */
import type { MethodName } from "weightspace";
import type { Palette } from "weightspace/plot";
import type { Point } from "../../protocol.ts";
import { type Box, pixel, type Scale } from "./geometry.ts";

interface MarkProps {
  at: Point;
  colours: Palette;
}

/** As in the library's figures, approximations are dashed. */
export const dashOf = (method: MethodName) =>
  method === "exact" || method === "simulation" ? undefined : "6 3";

export function Learner({ at: [x, y], colours: { methods, ink } }: MarkProps) {
  return (
    <circle cx={pixel(x)} cy={pixel(y)} r={4.5} fill={methods.simulation} stroke={ink} stroke-width={1} />
  );
}

export function Descent({ at: [x, y], colours: { methods, paper } }: MarkProps) {
  return (
    <path
      d={`M${pixel(x)} ${pixel(y) - 9}l8 9l-8 9l-8 -9z`}
      fill={methods.descent}
      stroke={paper}
      stroke-width={1.5}
    />
  );
}

/** Its edge keeps it in sight on a dark map. */
export function Start({ at: [x, y], colours: { ink, paper } }: MarkProps) {
  const cross = `M${pixel(x) - 6} ${pixel(y)}h12m-6 -6v12`;
  return (
    <>
      <path d={cross} stroke={paper} stroke-width={4} stroke-linecap="square" />
      <path d={cross} stroke={ink} stroke-width={2} />
    </>
  );
}

function labelOf(value: number): string {
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  const rounded = Number(value.toPrecision(8));
  return (isPlain ? String(rounded) : rounded.toExponential().replace("+", "")).replace("-", "−");
}

/** In pixels. */
const TICK_SPACING = { x: 70, y: 55 };

export function Axes({ box, x, y, labels }: { box: Box; x: Scale; y: Scale; labels: [string, string] }) {
  const { left, right, top, bottom } = box;
  return (
    <g text-anchor="middle" font-size={11}>
      <path
        d={`M${left} ${top}H${right}V${bottom}H${left}z`}
        fill="none"
        stroke="currentColor"
        stroke-opacity={0.3}
      />
      {x.ticks((right - left) / TICK_SPACING.x).map((tick) => (
        <g transform={`translate(${pixel(x(tick))} ${bottom})`}>
          <path d="M0 0v5" stroke="currentColor" />
          <text y={18}>{labelOf(tick)}</text>
        </g>
      ))}
      {y.ticks((bottom - top) / TICK_SPACING.y).map((tick) => (
        <g transform={`translate(${left} ${pixel(y(tick))})`}>
          <path d="M0 0h-5" stroke="currentColor" />
          <text x={-8} y={4} text-anchor="end">
            {labelOf(tick)}
          </text>
        </g>
      ))}
      <text x={(left + right) / 2} y={bottom + 35} font-size={12}>
        {labels[0]}
      </text>
      <text transform={`translate(11 ${(top + bottom) / 2}) rotate(-90)`} font-size={12}>
        {labels[1]}
      </text>
    </g>
  );
}
