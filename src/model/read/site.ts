/** Where a value was given, so that a mistake can point there: in a file, in an object, or in an option. */
import type { Range, Source } from "../../formula/syntax.ts";
import { ModelError, type Position } from "../error.ts";

/** Plain data, so that it can travel with a `Step`. */
export interface Place {
  /** What a message starts with: `well.yaml:6:7`, `weights.w.start`, `--set rate`. */
  readonly label: string;
  /** The text, with a mark under it. */
  readonly excerpt?: string;
  readonly position?: Position;
}

export type Path = readonly (string | number)[];

/** Finds the value at a path, a range of its text, or its key. */
export type Locator = (path: Path, part: Range | "key" | undefined, text: string | undefined) => Place;

/** Of a long line, this many characters on either side of the mark's start are shown. */
const CONTEXT = 60;

export function mistakeAt({ label, excerpt, position }: Place, reason: string): ModelError {
  const message = [label ? `${label}: ${reason}` : reason, excerpt].filter(Boolean).join("\n");
  return new ModelError(message, { reason, position });
}

/** `line` with a mark under `range`. */
export function marked(line: string, range: Range, gutter = ""): string {
  const [from, to] = [Math.max(0, range.start - CONTEXT), range.start + CONTEXT];
  const before = (from > 0 ? "…" : "") + line.slice(from, range.start);
  const shown = before + line.slice(range.start, to) + (line.length > to ? "…" : "");
  const mark = "^".repeat(Math.max(1, Math.min(range.end, to, line.length) - range.start));
  const blank = " ".repeat(gutter.length);
  return `  ${gutter} | ${shown.replace(/\p{Cc}/gu, " ").trimEnd()}\n  ${blank} | ${" ".repeat(before.length)}${mark}`;
}

/** For values that have no file: they are named by their path, after `prefix`. */
export function byPath(prefix = ""): Locator {
  return (path, part, text) => {
    const steps = path.map((key, i) => (typeof key === "number" ? `[${key}]` : i > 0 ? `.${key}` : key));
    const label = `${prefix} ${steps.join("")}`.trim();
    if (text === undefined || part === "key") return { label };
    return { label, excerpt: marked(text, part ?? { start: 0, end: text.length }) };
  };
}

export class Site implements Source {
  readonly #locate: Locator;
  readonly #path: Path;
  readonly #text: string | undefined;

  constructor(locate: Locator, path: Path = [], text?: string) {
    this.#locate = locate;
    this.#path = path;
    this.#text = text;
  }

  at(...path: Path): Site {
    return new Site(this.#locate, [...this.#path, ...path]);
  }

  /** The same site, known to hold this formula. */
  holding(text: string): Site {
    return new Site(this.#locate, this.#path, text);
  }

  place(part?: Range | "key"): Place {
    return this.#locate(this.#path, part, this.#text);
  }

  mistake(reason: string, part?: Range | "key"): ModelError {
    return mistakeAt(this.place(part), reason);
  }
}
