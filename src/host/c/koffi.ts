/**
 * Calling C through koffi, in a thread that may be terminated. From then on Node refuses every call back into
 * JavaScript, which koffi does not expect: it ends the whole process. It makes such calls while it loads, which is
 * therefore done under a shield, and to read a list, which it is therefore never given.
 */
import { createRequire } from "node:module";
import type { NativeFunction } from "../../kernel/native/toolchain.ts";
import type { Shield } from "../node-shield.ts";

type Koffi = typeof import("koffi");

/** Passes each list of arrays as one array of their addresses. */
function withFlatArguments(koffi: Koffi, call: NativeFunction): NativeFunction {
  // A new table would take longer to make than a short call takes.
  const tables: BigUint64Array[] = [];
  // An address does not keep its array from the garbage collector.
  const lent: unknown[] = [];

  function addressesOf(arrays: readonly ArrayBufferView[], place: number): BigUint64Array {
    if (!(tables[place]?.length >= arrays.length)) tables[place] = new BigUint64Array(arrays.length);
    for (let i = 0; i < arrays.length; i++) tables[place][i] = koffi.address(arrays[i]);
    return tables[place];
  }

  return (...args) => {
    lent.push(args);
    const value = call(...args.map((arg, place) => (Array.isArray(arg) ? addressesOf(arg, place) : arg)));
    lent.pop();
    return value;
  };
}

/** Loads koffi, and returns what opens a shared object with it. */
export function libraryOpener(
  shielded: Shield,
): (file: string, prototypes: readonly string[]) => NativeFunction[] {
  const koffi = shielded((): Koffi => createRequire(import.meta.url)("koffi"));
  return (file, prototypes) =>
    shielded(() => {
      const library = koffi.load(file);
      return prototypes.map((prototype) => withFlatArguments(koffi, library.func(prototype)));
    });
}
