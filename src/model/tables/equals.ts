/** For each of some values, a column that is 1 where the file has that value, and 0 elsewhere. */
import { listed, quoted } from "../../formula/wording.ts";
import type { Site } from "../read/site.ts";
import { type DataFile, SAVE_AS_UTF8, STRAY, tidied } from "./cell.ts";

export interface Test {
  readonly equals: readonly (string | number | boolean)[];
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
  readonly #wanted: string[];
  readonly #needsNumbers: boolean;
  readonly #values = new Set<string | number>();
  readonly #matched = new Set<number>();

  constructor(test: Test) {
    this.#test = test;
    this.#wanted = test.equals.map((value) => tidied(String(value)).normalize());
    this.#needsNumbers = test.equals.some((value) => typeof value === "number");
  }

  /** Which of the values a cell holds, or −1. An array's cell is a number already. */
  indexOf(cell: string | number, asNumber: () => number): number {
    const value = typeof cell === "string" ? cell.normalize() : cell;
    if (this.#values.size < MOST_VALUES) this.#values.add(value);
    const number = typeof value === "number" ? value : this.#needsNumbers ? asNumber() : NaN;
    const index = this.#test.equals.findIndex((equals, k) => {
      if (typeof value === "number" || typeof equals === "number") return number === Number(equals);
      return (typeof equals === "boolean" ? value.toLowerCase() : value) === this.#wanted[k];
    });
    this.#matched.add(index);
    return index;
  }

  /** Once all is read: refuses a value that no training row has, or that some rows spell in another way. */
  check(header: string, { name, isTest }: DataFile): void {
    const { equals, site } = this.#test;
    const values = Array.from(this.#values, String);
    for (const [k, wanted] of this.#wanted.entries()) {
      // Stray bytes may stand for any letter but a plain one, so they hide whether the value is there.
      if (/[^ -~]/.test(wanted) && values.some((value) => value.includes(STRAY)))
        throw site.mistake(
          `${quoted(wanted)} cannot be looked for in column ${quoted(header)}. ${SAVE_AS_UTF8}`,
        );
      if (!this.#matched.has(k) && !isTest) {
        const others = listed(values.map(quoted));
        throw site.mistake(`no row has ${quoted(wanted)} in column ${quoted(header)}. It has ${others}.`);
      }
      if (typeof equals[k] !== "string") continue;
      const twin = values.find(
        (value) => !this.#wanted.includes(value) && loosely(value) === loosely(wanted),
      );
      if (twin === undefined) continue;
      if (isTest)
        throw site.mistake(
          `column ${quoted(header)} of ${name} has ${quoted(twin)} where the training rows have ${quoted(wanted)}. Spell them alike.`,
        );
      const advice = "If they mean the same, spell them alike in the file; if not, rename one.";
      throw site.mistake(
        `column ${quoted(header)} has both ${quoted(wanted)} and ${quoted(twin)}. ${advice}`,
      );
    }
  }
}
