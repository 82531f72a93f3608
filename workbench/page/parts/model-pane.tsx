/** The model's text, its mistakes, and its formulas. */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Outline } from "../../protocol.ts";
import { OWN_FILE } from "../catalogue.ts";
import { createEditor, type Editor } from "../editor/editor.ts";
import { chooseFiles, download } from "../share.ts";
import type { Showing, Studio } from "../studio.ts";
import { Icon } from "./icon.tsx";

interface Props {
  text: string;
  visit: number;
  showing: Showing;
  studio: Studio;
  onEdit: (text: string) => void;
  onFiles: (files: File[]) => void;
  /** What stands under the text. */
  children: ComponentChildren;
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

export function ModelPane({ text, visit, showing, studio, onEdit, onFiles, children }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | undefined>(undefined);
  const { mistakes, outline } = showing;
  useLayoutEffect(() => {
    editor.current ??= createEditor(host.current!, onEdit, () =>
      studio.quick.call((bench) => bench.vocabulary()),
    );
    editor.current.replace(text);
  }, [visit]);
  useEffect(() => {
    if (showing.text === text) editor.current!.mark(mistakes);
  }, [mistakes]);

  return (
    <section class="model" aria-label="The model">
      <div class="bar">
        <h2>The model</h2>
        <button class="quiet" title="A data file, a model file, or both" onClick={() => chooseFiles(onFiles)}>
          <Icon name="upload" />
          Open
        </button>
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
        {children}
      </div>
      {outline && <Formulas formulas={outline.formulas} />}
    </section>
  );
}
