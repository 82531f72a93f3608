/** The setup, kept in step with the address and the browser's history. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { addressOf, type Refusal, type Setup, setupAt } from "./address.ts";
import type { Catalogue } from "./catalogue.ts";

/** In milliseconds. Browsers refuse to change the address many times a second. */
const QUIET = 250;
/** So the tab's own storage holds what the address has not caught up with. */
const UNSAVED = "weightspace.unsaved";

/** Storage may be forbidden, or full. The address then has to do. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function firstSetup(catalogue: Catalogue): Promise<Setup | Refusal> {
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const unsaved = visit?.type === "reload" ? withStorage((storage) => storage.getItem(UNSAVED)) : undefined;
  withStorage((storage) => storage.removeItem(UNSAVED));
  return setupAt(unsaved ?? location.hash, catalogue);
}

export interface SetupControl {
  setup: Setup;
  change: (changed: (setup: Setup) => Setup) => void;
  /** A change that the Back button undoes. */
  leap: (changed: (setup: Setup) => Setup) => void;
  /** Counts the leaps, and the moves through the history. */
  visit: number;
}

export function useSetup(first: Setup, catalogue: Catalogue): SetupControl {
  const [{ setup, visit }, setState] = useState({ setup: first, visit: 0 });
  const address = useRef("");
  const timer = useRef(0);

  function save(): void {
    clearTimeout(timer.current);
    history.replaceState(null, "", address.current);
    withStorage((storage) => storage.removeItem(UNSAVED));
  }

  useLayoutEffect(() => {
    address.current = addressOf(setup, catalogue);
    withStorage((storage) => storage.setItem(UNSAVED, address.current));
    timer.current = window.setTimeout(save, QUIET);
    return () => clearTimeout(timer.current);
  }, [setup]);

  useEffect(() => {
    async function follow(): Promise<void> {
      clearTimeout(timer.current);
      const next = await setupAt(location.hash, catalogue);
      if (!("refusal" in next)) return setState((state) => ({ setup: next, visit: state.visit + 1 }));
      // The page begins again, to show the refusal in place of any answer.
      withStorage((storage) => storage.removeItem(UNSAVED));
      location.reload();
    }
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  return {
    setup,
    visit,
    change: (changed) => setState((state) => ({ ...state, setup: changed(state.setup) })),
    leap(changed) {
      save();
      history.pushState(null, "", address.current);
      setState((state) => ({ setup: changed(state.setup), visit: state.visit + 1 }));
    },
  };
}
