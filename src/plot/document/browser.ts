export function createDocument(): Document {
  return document;
}

export function serialize(element: Element): string {
  return new XMLSerializer().serializeToString(element);
}
