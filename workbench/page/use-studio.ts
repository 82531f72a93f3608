/** Asks the studio whenever the model or the settings change. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Display, Settings, Source } from "../protocol.ts";
import { NOTHING_YET, type Showing, Studio } from "./studio.ts";

/** In milliseconds: typing, and resizing, are waited out for this long. */
const SETTLING = 150;

export function useStudio(
  source: Source,
  settings: Settings,
  visit: number,
  display: Display,
): [Showing, Studio] {
  const [showing, setShowing] = useState(NOTHING_YET);
  const [studio] = useState(() => new Studio(display, setShowing));
  const asked = useRef(settings);

  useLayoutEffect(() => {
    const isTyping = showing !== NOTHING_YET && asked.current === settings;
    asked.current = settings;
    if (!isTyping) return studio.ask(source, settings, visit);
    studio.hold();
    const timer = setTimeout(() => studio.ask(source, settings, visit), SETTLING);
    return () => clearTimeout(timer);
  }, [source, settings]);

  useEffect(() => {
    const timer = setTimeout(() => void studio.redraw(display), showing.answer ? SETTLING : 0);
    return () => clearTimeout(timer);
  }, [display.width, display.scheme]);

  return [showing, studio];
}
