/** Changes to the model that are not typed, and what a typed one does to the settings. */
import { useEffect, useRef } from "preact/hooks";
import { lastPart } from "../files.ts";
import type { DataFile, Outline, Settings } from "../protocol.ts";
import { kept, NO_SETTINGS } from "./address.ts";
import type { Showing, Studio } from "./studio.ts";
import type { SetupControl } from "./use-setup.ts";

const MODEL_FILE = /\.(ya?ml|json)$/i;
/** The library's limit on a data file, in bytes. */
const LARGEST_FILE = 200e6;

/** Typing a new value for a number or a start is meant to take effect, so it ends the setting that hid it. */
function afterEdit(settings: Settings, before: Outline, after: Outline): Settings {
  const writtenIn = ({ knobs }: Outline, name: string) => knobs.find((knob) => knob.name === name)?.written;
  const set = Object.entries(settings.set).filter(
    ([name]) => writtenIn(before, name) === writtenIn(after, name),
  );
  const start = before.starts === after.starts ? Object.entries(settings.start) : [];
  const isSame =
    set.length + start.length === Object.keys(settings.set).length + Object.keys(settings.start).length;
  return isSame ? settings : { ...settings, set: Object.fromEntries(set), start: Object.fromEntries(start) };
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

  async function openFile(file: File): Promise<void> {
    if (file.size > LARGEST_FILE)
      return notify(`${file.name} is larger than 200 MB, the most that can be read.`);
    const dropped = await quick.bench.fileOf(file.name, new Uint8Array(await file.arrayBuffer()));
    if (MODEL_FILE.test(file.name) && dropped.text !== undefined)
      return leap(({ data }) => ({ text: dropped.text, data, settings: NO_SETTINGS }));
    const { text: edited, notice } = await quick.bench.withTable(setup.text, dropped);
    if (edited !== undefined) {
      const added = await kept(dropped);
      const isStillRead = ({ name }: DataFile) =>
        lastPart(name) !== added.name && edited.includes(lastPart(name));
      leap((old) => ({ ...old, text: edited, data: [added, ...(old.data ?? []).filter(isStillRead)] }));
    }
    notify(notice);
  }

  async function makeTargets(): Promise<void> {
    const { text: edited, notice } = await quick.bench.withOptimaAsTargets(setup.text, setup.settings);
    if (edited !== undefined) leap((old) => ({ ...old, text: edited }));
    notify(notice);
  }

  const telling = (work: Promise<void>) => void work.catch((error: Error) => notify(error.message));
  return { openFile: (file: File) => telling(openFile(file)), makeTargets: () => telling(makeTargets()) };
}
