/**
 * Shared objects, kept between runs in the user's cache folder. An entry is named for what it was built from and for
 * its own contents, and appears by one rename, so builders need no lock and a damaged entry is seen for what it is.
 * On NFS, a process dies if a library that it has loaded is replaced or deleted from another node. So each entry has a
 * name of its own, and none is deleted while a run may still be using it.
 */
import { createHash, randomUUID } from "node:crypto";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The least recently used go first. An entry has some 20 to 200 kB. */
const MOST_ENTRIES = 256;
/** In milliseconds: 30 days, which is longer than clusters let a job run. */
const LONGEST_RUN = 30 * 86_400_000;
/** The bits of a mode that give anything to the group or to others. */
const SHARED = 0o077;

const digest = (contents: string | Uint8Array) =>
  createHash("sha256").update(contents).digest("hex").slice(0, 32);
const stemOf = (key: string, file: string) => `${key}-${digest(readFileSync(file))}`;

/** The cache only saves time, so whatever goes wrong in it counts as a miss. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Code is loaded from it, so nobody else may be able to put any there. */
function isPrivate(folder: string): boolean {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(folder);
  return uid === process.getuid?.() && (mode & SHARED) === 0;
}

function reuse<T>(folder: string, key: string, open: (file: string) => T): T | undefined {
  for (const name of readdirSync(folder).filter((entry) => entry.startsWith(key))) {
    const file = join(folder, name);
    if (!attempt(() => name.startsWith(stemOf(key, file)))) continue;
    attempt(() => utimesSync(file, new Date(), new Date()));
    return open(file);
  }
  return undefined;
}

/** What a killed build left behind goes the same way. */
function evict(folder: string): void {
  const entries = readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return { path, used: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  });
  for (const { path, used } of entries.sort((a, b) => b.used - a.used).slice(MOST_ENTRIES))
    if (Date.now() - used > LONGEST_RUN) rmSync(path, { recursive: true, force: true });
}

export interface Recipe<T> {
  /** All that the file depends on. */
  readonly inputs: readonly string[];
  build(file: string): void;
  open(file: string): T;
}

/** Opens the entry for a recipe, building it if need be. Where `folder` cannot be used, it builds every time. */
export function cached<T>(folder: string, recipe: Recipe<T>): T {
  const key = digest(JSON.stringify(recipe.inputs));

  function buildIn(parent: string): T {
    const site = mkdtempSync(join(parent, "weightspace-"));
    try {
      const file = join(site, "kernel.so");
      recipe.build(file);
      const opened = recipe.open(file);
      if (parent === folder)
        attempt(() => renameSync(file, join(folder, `${stemOf(key, file)}-${randomUUID()}.so`)));
      return opened;
    } finally {
      attempt(() => rmSync(site, { recursive: true }));
      if (parent === folder) attempt(() => evict(folder));
    }
  }

  // A folder that is ours may yet be full, read-only, or on a disk from which no code may be loaded.
  const kept = attempt(() => isPrivate(folder))
    ? (attempt(() => reuse(folder, key, (file) => recipe.open(file))) ?? attempt(() => buildIn(folder)))
    : undefined;
  return kept ?? buildIn(tmpdir());
}
