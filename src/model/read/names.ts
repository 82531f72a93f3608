/** The names that a model defines. */
import { isName } from "../../formula/tokens.ts";
import { quoted } from "../../formula/wording.ts";
import type { Outline } from "./schema.ts";
import type { Site } from "./site.ts";

export type NameKind = "a constant" | "a weight" | "data" | "state" | 'defined under "let"';

export const RESERVED: ReadonlyMap<string, string> = new Map([
  ["n", "the number of the step"],
  ["rate", "the learning rate"],
  ["cost", "the mean of the loss"],
  ["pi", "the number π"],
]);

export type Names = ReadonlyMap<string, NameKind>;

/**
 * A name as it was defined, given one that looks the same: the micro sign for μ, é as two characters, or 𝑤 from a
 * PDF. That is Unicode's compatibility equivalence, which Python applies to its names too.
 */
export function spelling(names: Names): (name: string) => string {
  let twins: Map<string, string> | undefined;
  return (name) => {
    if (names.has(name) || RESERVED.has(name)) return name;
    twins ??= new Map(Array.from(names.keys(), (own) => [own.normalize("NFKC"), own]));
    const plain = name.normalize("NFKC");
    return twins.get(plain) ?? (RESERVED.has(plain) ? plain : name);
  };
}

/** Those that are sound. The others are passed to `refuse`. */
export function namesOf(outline: Outline, site: Site, refuse: (key: Site, reason: string) => void): Names {
  const names = new Map<string, NameKind>();
  const define = (kind: NameKind, entries: Map<string, unknown> | string[] | null | undefined, at: Site) => {
    for (const [key, entry] of entries?.entries() ?? []) {
      const name = typeof key === "string" ? key : (entry as string);
      const fault = faultOf(name, names.get(name));
      if (fault) refuse(at.at(key), `${quoted(name)} ${fault}`);
      else names.set(name, kind);
    }
  };
  define("a constant", outline.constants, site.at("constants"));
  define("a weight", outline.weights, site.at("weights"));
  define("data", outline.data, site.at("data"));
  define("data", outline.table?.columns, site.at("table", "columns"));
  define("data", outline.noise, site.at("noise"));
  define("state", outline.state, site.at("state"));
  define('defined under "let"', outline.let, site.at("let"));
  // Objects put whole-number keys first, which would change the target that wins.
  for (const name of typeof outline.target === "object" ? outline.target.keys() : []) {
    if (/^\d*$/.test(name)) refuse(site.at("target", name), "a target's name needs a letter.");
  }
  return names;
}

function faultOf(name: string, earlier: NameKind | undefined): string | undefined {
  if (!isName(name)) return 'cannot be a name. Use letters, digits and "_", with no digit first.';
  if (RESERVED.has(name)) return `is reserved for ${RESERVED.get(name)}. Choose another name.`;
  return earlier && `is already ${earlier}. A name is defined once: rename one of the two.`;
}
