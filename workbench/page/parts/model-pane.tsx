/** The model's text, its mistakes, and its formulas. */
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Outline } from "../../protocol.ts";
import { OWN_FILE } from "../catalogue.ts";
import { createEditor, type Editor } from "../editor/editor.ts";
import { download } from "../share.ts";
import type { Showing, Studio } from "../studio.ts";
import { Icon } from "./icon.tsx";

interface Props {
  text: string;
  visit: number;
  showing: Showing;
  studio: Studio;
  onEdit: (text: string) => void;
  onFile: (file: File) => void;
}

/** The MathML is the worker's, which escapes all text. */
function Formulas({ formulas }: Pick<Outline, "formulas">) {
  return (
    <dl class="formulas" tabIndex={0} aria-label="The formulas">
      {formulas.map(({ label, mathml }, k) => (
        <>
          <dt>{label === formulas[k - 1]?.label ? "" : label}</dt>
          <dd dangerouslySetInnerHTML={{ __html: mathml }} />
        </>
      ))}
    </dl>
  );
}

export function ModelPane({ text, visit, showing, studio, onEdit, onFile }: Props) {
  const [host, chooser] = [useRef<HTMLDivElement>(null), useRef<HTMLInputElement>(null)];
  const editor = useRef<Editor | undefined>(undefined);
  const { mistakes, outline } = showing;
  useLayoutEffect(() => {
    editor.current ??= createEditor(host.current!, onEdit, () => studio.quick.bench.vocabulary());
    editor.current.replace(text);
  }, [visit]);
  useEffect(() => {
    if (showing.text === text) editor.current!.mark(mistakes);
  }, [mistakes]);

  function choose(input: HTMLInputElement): void {
    if (input.files?.length) onFile(input.files[0]);
    input.value = "";
  }

  return (
    <section class="model" aria-label="The model">
      <div class="bar">
        <h2>The model</h2>
        <button
          class="quiet"
          title="A data file for the table, or a model file"
          onClick={() => chooser.current!.click()}
        >
          <Icon name="upload" />
          Open
        </button>
        <input ref={chooser} type="file" hidden onChange={({ currentTarget }) => choose(currentTarget)} />
        <button class="quiet" aria-label="Download the model" onClick={() => download(OWN_FILE, text)}>
          <Icon name="download" />
          Download
        </button>
      </div>
      <div class="source">
        <div ref={host} />
        <div class="mistakes" aria-live="polite">
          {mistakes.map(({ reason, position }) => (
            <button class="note poor" onClick={() => editor.current!.goTo(position)}>
              {position && <b>Line {position.line}: </b>}
              {reason}
            </button>
          ))}
        </div>
      </div>
      {outline && <Formulas formulas={outline.formulas} />}
    </section>
  );
}
