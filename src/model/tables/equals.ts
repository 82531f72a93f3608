/** A column that is 1 where the file has a given value, and 0 elsewhere. */
import { listed, quoted } from "../../formula/wording.ts";
import type { Site } from "../read/site.ts";
import { type Cell, tidied } from "./cell.ts";
import type { NumberReader } from "./numbers.ts";

export interface Test {
  readonly equals: string | number | boolean;
  readonly site: Site;
}

/** To look through more of a column's values than this would only cost memory. */
const MOST_VALUES = 1000;

/** Without case, accents, spaces, invisible characters and a final stop. */
const loosely = (text: string) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036F]|[\s_\p{Cc}\p{Cf}]|\.$/gu, "");

export class Matcher {
  readonly #test: Test;
  readonly #wanted: string;
  readonly #values = new Set<string>();
  #hasMatched = false;

  constructor(test: Test) {
    this.#test = test;
    this.#wanted = tidied(String(test.equals)).normalize();
  }

  read(cell: Cell, numbers: NumberReader): number {
    const { equals } = this.#test;
    const text = cell.text.normalize();
    if (this.#values.size < MOST_VALUES) this.#values.add(text);
    const isMatch =
      typeof equals === "number"
        ? numbers.tryToRead(cell) === equals
        : (typeof equals === "boolean" ? text.toLowerCase() : text) === this.#wanted;
    this.#hasMatched ||= isMatch;
    return Number(isMatch);
  }

  /** Once all is read: refuses a value that no row has, or that some rows spell in another way. */
  check(header: string): void {
    const { equals, site } = this.#test;
    const [wanted, values] = [this.#wanted, [...this.#values]];
    if (!this.#hasMatched) {
      const others = listed(values.map(quoted));
      throw site.mistake(`no row has ${quoted(wanted)} in column ${quoted(header)}. It has ${others}.`);
    }
    if (typeof equals !== "string") return;
    const twin = values.find((value) => value !== wanted && loosely(value) === loosely(wanted));
    if (twin === undefined) return;
    const advice = "If they mean the same, spell them alike in the file; if not, rename one.";
    throw site.mistake(`column ${quoted(header)} has both ${quoted(wanted)} and ${quoted(twin)}. ${advice}`);
  }
}
