/** Reads figures as a person would. */
import { DOMParser } from "linkedom";
import { LOOKS } from "../../src/plot/theme.ts";

export const parsed = (svg) => new DOMParser().parseFromString(svg, "image/svg+xml");
export const textsOf = (svg) => [...parsed(svg).querySelectorAll("text")].map((text) => text.textContent);

/** Pixel → value along the first panel's axis, read off its ticks as a reader would. */
export function ruler(svg, axis) {
  const ticks = [...parsed(svg).querySelector(`[aria-label="${axis}-axis tick label"]`).children].map(
    (tick) => ({
      pixel: Number(tick.getAttribute("transform").match(/[\d.]+/g)[axis === "x" ? 0 : 1]),
      value: Number(tick.textContent.replaceAll("−", "-")),
    }),
  );
  const [a, b] = [ticks[0], ticks.at(-1)];
  return (pixel) => a.value + ((pixel - a.pixel) * (b.value - a.value)) / (b.pixel - a.pixel);
}

/** The points of each line, or of each in one colour, on the first panel's axes. */
export function linesOf(svg, colour) {
  const paths = parsed(svg).querySelectorAll(
    `[aria-label="line"]${colour ? `[stroke="${colour}"]` : ""} path`,
  );
  const [x, y] = [ruler(svg, "x"), ruler(svg, "y")];
  return [...paths].map((path) =>
    [...path.getAttribute("d").matchAll(/([-\d.]+),([-\d.]+)/g)].map((pair) => [x(pair[1]), y(pair[2])]),
  );
}

/** The points of a method's first line. */
export const lineOf = (svg, method) => linesOf(svg, LOOKS[method].colour)[0];
