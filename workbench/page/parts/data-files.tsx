/** The files that the model reads: whose they are, and which are still wanted. */
import { fileNamed, keysOf, lastPart, pathsIn, usedBy } from "../../files.ts";
import type { Setup } from "../address.ts";
import { type Catalogue, isShipped } from "../catalogue.ts";
import { chooseFiles } from "../share.ts";
import type { Files } from "../use-files.ts";
import { useMemo } from "preact/hooks";

interface Props {
  setup: Setup;
  catalogue: Catalogue;
  files: Files;
}

/** The examples' file of the same name is offered, and never taken unasked. */
export function Wanted({ setup: { text, data, caveat }, catalogue, files }: Props) {
  const missing = useMemo(() => pathsIn(text).filter((path) => !fileNamed(path, data)), [text, data]);
  const request = (path: string) => {
    const shipped = fileNamed(path, catalogue.data);
    const fault = catalogue.served?.faults?.find(({ name }) => name === path);
    return (
      <div class="note warning wanted">
        <p>
          <b>This model needs {lastPart(path)}.</b> Drop that file on the page, or choose it.
        </p>
        {fault && <p class="aside">The command says: {fault.reason}</p>}
        <div class="actions">
          <button onClick={() => chooseFiles(files.open)}>Choose the file</button>
          {shipped && <button onClick={() => files.supply(shipped)}>Use the examples’ {shipped.name}</button>}
        </div>
      </div>
    );
  };
  return (
    <>
      {missing.map(request)}
      {caveat && <p class="note warning wanted">{caveat}</p>}
    </>
  );
}

export function FileList({ setup: { text, data }, catalogue, files }: Props) {
  const [used, table] = useMemo(() => {
    const path = (keysOf(text)?.table as { file?: unknown } | null | undefined)?.file;
    return [usedBy(text, data), typeof path === "string" ? fileNamed(path, data) : undefined] as const;
  }, [text, data]);
  return (
    <>
      {used.map((file) => (
        <p class="actions aside data-file">
          <span>
            It reads {isShipped(file, catalogue) ? "the examples’" : "your"} <b>{file.name}</b>.
          </span>
          {file === table && <button onClick={() => files.preview(file)}>Choose columns</button>}
        </p>
      ))}
    </>
  );
}
