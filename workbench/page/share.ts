/** Ways into and out of the page: files, and the clipboard. */

/** In milliseconds: by then the browser has begun to save it. */
const LIFETIME = 10_000;

export function download(name: string, content: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LIFETIME);
}

export function chooseFiles(use: (files: File[]) => void): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => use([...input.files!]);
  input.click();
}

/** What to tell the user. A page that is served over plain HTTP from another machine has no clipboard. */
export async function copy(text: string, done: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
    return done;
  } catch {
    return "This browser does not let the page copy. Select the text and copy it yourself.";
  }
}
