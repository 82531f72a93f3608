/** What the page draws over the library's map: the names of the targets, and the start, which a click moves. */
import { scaleLinear } from "d3-scale";
import { type Figure, palette, type Scheme } from "weightspace/plot";
import type { Landmarks, Point } from "../../protocol.ts";
import { clickedStart } from "./geometry.ts";
import { Start } from "./marks.tsx";

interface Props {
  frames: Figure["frames"];
  landmarks: Landmarks;
  scheme: Scheme;
  onStart: (start: Record<string, number>) => void;
}

/** In pixels: from a mark to its name, and the room that a name needs beside the edge of a panel. */
const GAP = 10;
const EDGE = 22;
const LONGEST_NAME = 24;

export function MapMarks({ frames = [], landmarks: { weights, start, targets }, scheme, onStart }: Props) {
  const colours = palette(scheme);
  const isLine = weights.length === 1;
  const panels = frames.map(({ axes, ...box }) => {
    const [right, bottom] = [box.x + box.width, box.y + box.height];
    const scales = [scaleLinear(axes[0].span, [box.x, right]), scaleLinear(axes[1].span, [bottom, box.y])];
    /** Over one weight, a place has no height of its own. */
    const pointOf = ([x, y]: number[], height: number): Point => [
      scales[0](x),
      isLine ? height : scales[1](y),
    ];
    const isInside = ([x, y]: Point) => x > box.x - 1 && x < right + 1 && y > box.y - 1 && y < bottom + 1;
    const label = (name: string, [x, y]: Point, lift: number) => (
      <text
        x={x}
        y={Math.max(box.y + GAP + 3, Math.min(bottom - 3, y - lift))}
        text-anchor={x < box.x + EDGE ? "start" : x > right - EDGE ? "end" : "middle"}
      >
        {name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name}
      </text>
    );
    const origin = pointOf(start, bottom - GAP);
    return (
      <g>
        {isLine && isInside(origin) && (
          <path d={`M${origin[0]} ${box.y}V${bottom}`} stroke={colours.ink} stroke-dasharray="2 3" />
        )}
        {isInside(origin) && <Start at={origin} colours={colours} />}
        <g stroke={colours.paper} stroke-width={3} stroke-linejoin="round" paint-order="stroke">
          {targets.map(({ name, at }) => label(name, pointOf(at, box.y + box.height / 2), -4))}
          {isInside(origin) && label("start", origin, origin[1] < box.y + 2 * GAP ? -2 * GAP : GAP)}
        </g>
        <rect
          {...box}
          class="landscape"
          fill="none"
          pointer-events="all"
          onClick={(event) => onStart(clickedStart(event, weights, scales))}
        />
      </g>
    );
  });
  return (
    <g
      class="landmarks"
      font-family="Inter, system-ui, sans-serif"
      font-size={12}
      font-weight={600}
      fill={colours.ink}
    >
      {panels}
    </g>
  );
}
