/** Atomic writes: the bytes go to a file beside the target, which then takes its name. */
import { accessSync, chmodSync, constants, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { dirname, format, parse, sep } from "node:path";
import { getSystemErrorMap } from "node:util";
import { onExit } from "signal-exit";
import { ModelError } from "../model/error.ts";
import { clearDrafts, draftIn } from "./drafts.ts";

export function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

/** Creates the empty stand-in for `path`. A link is followed, and a file keeps its permissions. */
function begin(path: string): { target: string; draft: string } {
  const old = statSync(path, { throwIfNoEntry: false });
  if (old && !old.isFile()) throw new Error(old.isDirectory() ? "it is a folder" : "it is no ordinary file");
  if (!old && path.endsWith(sep)) throw new Error("it is the name of a folder");
  if (old) accessSync(path, constants.W_OK);
  const target = old ? realpathSync(path) : path;
  const folder = dirname(target);
  if (!statSync(folder, { throwIfNoEntry: false })) throw new Error(`there is no folder ${folder}`);
  const draft = draftIn(folder);
  writeFileSync(draft, "", { flag: "wx", mode: old?.mode });
  // The mode that a file is made with loses the bits of the umask.
  if (old) chmodSync(draft, old.mode);
  return { target, draft };
}

/** Tries it, since permissions do not tell the whole story. */
export function checkWritable(path: string): void {
  try {
    rmSync(begin(path).draft);
  } catch (error) {
    throw new ModelError(`cannot write ${path}: ${causeOf(error)}.`);
  }
}

/** Windows replaces no file that a program has open, as a spreadsheet has its CSV. The work is then kept beside it. */
async function publish(draft: string, target: string): Promise<void> {
  await rename(draft, target).catch(async (cause: unknown) => {
    const { dir, name, ext } = parse(target);
    const spare = format({ dir, name: `${name}-${crypto.randomUUID().slice(0, 8)}`, ext });
    await rename(draft, spare);
    throw new Error(`${causeOf(cause)}. Another program may have it open. It was saved as ${spare}`, {
      cause,
    });
  });
}

export async function replaceFile(path: string, content: string | Uint8Array): Promise<void> {
  let draft: string | undefined;
  const discard = () => {
    if (draft) rmSync(draft, { force: true });
  };
  const forget = onExit(discard);
  try {
    const begun = begin(path);
    draft = begun.draft;
    // "r+" does not bring back a draft that Ctrl-C has just discarded.
    await writeFile(draft, content, { flag: "r+", flush: true });
    await publish(draft, begun.target);
    clearDrafts(dirname(draft));
  } catch (cause) {
    discard();
    throw new Error(`cannot write ${path}: ${causeOf(cause)}.`, { cause });
  } finally {
    forget();
  }
}

/** One file that cannot be written does not lose the others: the first error is thrown at the end, with all messages. */
export async function writeEach<T>(items: Iterable<T>, write: (item: T) => Promise<void>): Promise<void> {
  const errors: Error[] = [];
  for (const item of items) await write(item).catch((error: Error) => errors.push(error));
  if (errors.length === 0) return;
  throw Object.assign(errors[0], { message: errors.map(({ message }) => message).join("\n") });
}
