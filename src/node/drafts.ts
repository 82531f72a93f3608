/** A file is written under a hidden name, and then takes its own. A run that is killed leaves that draft behind. */
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const DRAFT = /^\.weightspace-[\da-f-]{36}\.tmp$/;
/** In milliseconds. A draft this old belongs to no run that is still alive. */
const ABANDONED = 3_600_000;

export const draftIn = (folder: string): string => join(folder, `.weightspace-${crypto.randomUUID()}.tmp`);

/** Removes the drafts of at least this `age`. It only tidies, so a folder that cannot be changed is no failure. */
export function clearDrafts(folder: string, age = ABANDONED): void {
  try {
    for (const name of readdirSync(folder).filter((each) => DRAFT.test(each))) {
      const written = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? NaN;
      if (Date.now() - written >= age) rmSync(join(folder, name), { recursive: true, force: true });
    }
  } catch {
    // Another run will try again.
  }
}
