/** Node has no DOM of its own to draw in. */
import { parseHTML } from "linkedom";

export function createDocument(): Document {
  return parseHTML("<html></html>").document;
}

export function serialize(element: Element): string {
  return element.outerHTML;
}
