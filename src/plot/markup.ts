/** SVG and HTML as text, in which whatever is put in stays text unless it is markup already. */
import { printable } from "../result/text/format.ts";

export class Markup {
  readonly text: string;

  /** Only for text that was made as markup: by `markup`, or by a library that escapes. */
  constructor(text: string) {
    this.text = text;
  }
}

/** A piece of SVG, with its height in pixels. */
export interface Drawn {
  height: number;
  drawing: Markup;
}

type Content = Markup | string | number | undefined | Content[];

function escaped(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(escaped).join("");
  return printable(String(content ?? "")).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function markup(template: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: template }, ...contents.map(escaped)));
}
