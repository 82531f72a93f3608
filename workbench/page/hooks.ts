/** What the page takes from the browser: sizes and the colour scheme. */
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { palette, type Scheme } from "weightspace/plot";

export function useWidth(element: RefObject<HTMLElement | null>, guess: number): number {
  const [width, setWidth] = useState(guess);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current!.clientWidth);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element.current!);
    measure();
    return () => observer.disconnect();
  }, []);
  return width;
}

/** As in the style sheet: below this width, the sliders stand under the picture. */
const ONE_COLUMN = "(width < 760px)";

/**
 * Answers differ in height, and must not move a slider from under the finger. So the panel never shrinks until `scene`
 * changes, and the page scrolls by as much as it grows, if the controls were touched last.
 */
export function useSteadyControls(panel: RefObject<HTMLElement | null>, scene: string): void {
  useLayoutEffect(() => {
    const element = panel.current!;
    let [height, isInUse] = [0, false];
    const note = ({ target }: Event) => (isInUse = (target as Element).closest(".controls") !== null);
    const observer = new ResizeObserver(() => {
      const now = element.getBoundingClientRect().height;
      if (isInUse && height > 0) scrollBy(0, now - height);
      height = now;
      if (isInUse) element.style.minHeight = `${now}px`;
    });
    const listening = new AbortController();
    const hold = (event: Event) => note(event) && (element.style.minHeight = `${height}px`);
    if (matchMedia(ONE_COLUMN).matches) {
      observer.observe(element);
      for (const type of ["pointerdown", "focusin"])
        addEventListener(type, hold, { signal: listening.signal });
    }
    return () => {
      observer.disconnect();
      listening.abort();
      element.style.minHeight = "";
    };
  }, [scene]);
}

export function useMedia(query: string): boolean {
  const [matches, setMatches] = useState(() => matchMedia(query).matches);
  useEffect(() => {
    const media = matchMedia(query);
    media.onchange = () => setMatches(media.matches);
    return () => (media.onchange = null);
  }, [query]);
  return matches;
}

/** The system's scheme, until the user turns it over. The page takes its ground and ink from the figures'. */
export function useScheme(): [Scheme, () => void] {
  const [isTurned, setTurned] = useState(false);
  const scheme = useMedia("(prefers-color-scheme: dark)") === isTurned ? "light" : "dark";
  useLayoutEffect(() => {
    const { style } = document.documentElement;
    const { paper, ink, faintInk, methods } = palette(scheme);
    style.colorScheme = scheme;
    for (const [name, colour] of Object.entries({ paper, ink, faint: faintInk, ...methods }))
      style.setProperty(`--${name}`, colour);
  }, [scheme]);
  return [scheme, () => setTurned(!isTurned)];
}
