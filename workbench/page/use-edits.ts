/** Changes to the model that are not typed, and what a typed one does to the settings. */
import { useEffect, useRef } from "preact/hooks";
import type { MovingEdit, Outline, Settings } from "../protocol.ts";
import type { Showing, Studio } from "./studio.ts";
import type { SetupControl } from "./use-setup.ts";

/** Typing a new value for a number, a start or the order is meant to take effect, so it ends the setting that hid it. */
function afterEdit(settings: Settings, before: Outline, after: Outline): Settings {
  const writtenIn = ({ knobs }: Outline, name: string) => knobs.find((knob) => knob.name === name)?.written;
  const set = Object.entries(settings.set).filter(
    ([name]) => writtenIn(before, name) === writtenIn(after, name),
  );
  const start = before.starts === after.starts ? Object.entries(settings.start) : [];
  const order = before.order === after.order ? settings.order : undefined;
  const isSame =
    order === settings.order &&
    set.length + start.length === Object.keys(settings.set).length + Object.keys(settings.start).length;
  return isSame
    ? settings
    : { ...settings, order, set: Object.fromEntries(set), start: Object.fromEntries(start) };
}

export function useEdits(
  { setup, change, leap, visit }: SetupControl,
  { outline, text }: Showing,
  { quick }: Studio,
  notify: (message: string) => void,
) {
  const last = useRef<{ outline: Outline; visit: number } | undefined>(undefined);
  useEffect(() => {
    if (!outline || text !== setup.text) return;
    const before = last.current;
    last.current = { outline, visit };
    const settings =
      before?.visit === visit ? afterEdit(setup.settings, before.outline, outline) : setup.settings;
    if (settings !== setup.settings) change((old) => ({ ...old, settings }));
  }, [outline]);

  async function apply(edit: Promise<MovingEdit>): Promise<void> {
    const { text: edited, start, notice } = await edit;
    if (edited !== undefined)
      leap((old) => ({ ...old, text: edited, settings: start ? { ...old.settings, start } : old.settings }));
    notify(notice);
  }

  const telling = (work: Promise<void>) => void work.catch((error: Error) => notify(error.message));
  return {
    makeTargets: () => telling(apply(quick.bench.withOptimaAsTargets(setup.text, setup.settings))),
    holdOut: () => telling(apply(quick.call((bench) => bench.withTestRows(setup.text)))),
  };
}
