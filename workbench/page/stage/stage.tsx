/** One moment of the film, as an SVG that can stand alone. */
import { scaleLinear } from "d3-scale";
import { useMemo } from "preact/hooks";
import { palette, type Scheme } from "weightspace/plot";
import type { Film } from "../../protocol.ts";
import { type Box, clickedStart } from "./geometry.ts";
import { legendOf } from "./legend.tsx";
import { densityAxis, LineScene } from "./line.tsx";
import { Axes } from "./marks.tsx";
import { PlaneScene } from "./plane.tsx";

export interface StageProps {
  film: Film;
  time: number;
  width: number;
  scheme: Scheme;
  onStart: (start: Record<string, number>) => void;
}

const MARGIN = { left: 54, right: 14, bottom: 44 };
/** Of the height to the width, for one weight and for two; and the least height, for a phone. */
const SHAPES = [0.5, 0.64];
const LEAST_HEIGHT = [220, 270];
/** A smaller share of the learners may be out of view without a word. */
const FEW = 0.01;

function layoutOf(film: Film, width: number, scheme: Scheme) {
  const { weights, spans } = film;
  const colours = palette(scheme);
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const legend = legendOf(film, colours, left, right);
  const height = Math.max(
    LEAST_HEIGHT[weights.length - 1],
    Math.round(SHAPES[weights.length - 1] * (right - left)),
  );
  const box: Box = { left, right, top: legend.height, bottom: legend.height + height };
  const x = scaleLinear(spans[0], [left, right]);
  const { y, label } =
    weights.length === 1
      ? densityAxis(film, box)
      : { y: scaleLinear(spans[1], [box.bottom, box.top]), label: weights[1] };
  const furniture = [legend.entries, <Axes {...{ box, x, y }} labels={[weights[0], label]} />];
  return { colours, box, x, y, furniture };
}

export function Stage({ film, time, width, scheme, onStart }: StageProps) {
  const { furniture, ...layout } = useMemo(() => layoutOf(film, width, scheme), [film, width, scheme]);
  const { colours, box, x, y } = layout;
  const height = box.bottom + MARGIN.bottom;
  const frame = { x: box.left, y: box.top, width: box.right - box.left, height: box.bottom - box.top };
  const Scene = film.weights.length === 1 ? LineScene : PlaneScene;
  const [step, unseen] = [film.steps[Math.round(time)], film.unseen[Math.round(time)]];

  const click = (event: MouseEvent) => onStart(clickedStart(event, film.weights, [x, y]));

  return (
    <svg
      {...{ width, height }}
      viewBox={`0 0 ${width} ${height}`}
      role="img"
      aria-label={`The density of ${film.weights.join(" and ")} over time`}
      font-family="Inter, system-ui, sans-serif"
      font-size={12}
      style={{ color: colours.ink }}
      fill="currentColor"
    >
      <rect {...{ width, height }} fill={colours.paper} />
      <clipPath id="stage">
        <rect {...frame} />
      </clipPath>
      <g clip-path="url(#stage)">
        <Scene {...layout} film={film} time={time} />
      </g>
      {furniture}
      <text x={box.right} y={box.bottom + 37} text-anchor="end" font-size={15} font-weight={600}>
        step {step.toLocaleString("en")}
      </text>
      {unseen >= FEW && (
        <text
          x={box.left + 8}
          y={box.top + 18}
          stroke={colours.paper}
          stroke-width={4}
          stroke-linejoin="round"
          paint-order="stroke"
          font-weight={600}
        >
          about {Math.round(100 * unseen)} % out of view or diverged
        </text>
      )}
      <rect {...frame} class="landscape" fill="none" pointer-events="all" onClick={click} />
    </svg>
  );
}
