/** The model's editor. Tab is left to the browser, so that the keyboard can leave it. */
import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Mistake, Position, Vocabulary } from "weightspace";
import { completion } from "./completion.ts";
import { modelLanguage } from "./language.ts";

export interface Editor {
  /** Puts in another text, which is no edit of the user's, though undoing it is. */
  replace(text: string): void;
  mark(mistakes: Mistake[]): void;
  goTo(position: Position | undefined): void;
}

function rangeOf(text: Text, { line, column, length }: Position): { from: number; to: number } {
  const { from: start, to: end } = text.line(Math.min(line, text.lines));
  const from = Math.min(end, start + column - 1);
  return { from, to: Math.min(end, from + length) };
}

export function createEditor(
  parent: HTMLElement,
  onEdit: (text: string) => void,
  vocabulary: () => Promise<Vocabulary>,
): Editor {
  const replacement = Annotation.define<true>();
  const view = new EditorView({
    parent,
    extensions: [
      lineNumbers(),
      history(),
      bracketMatching(),
      modelLanguage(),
      // Enter takes an item only once the user has moved to it: a header such as Age must not become arange(k).
      autocompletion({ override: [completion(vocabulary)], icons: false, selectOnOpen: false }),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "The model's text" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(replacement)))
          onEdit(state.doc.toString());
      }),
    ],
  });
  return {
    replace(text) {
      const { doc } = view.state;
      if (doc.toString() === text) return;
      const annotations = [replacement.of(true), Transaction.addToHistory.of(doc.length > 0)];
      view.dispatch({ changes: { from: 0, to: doc.length, insert: text }, annotations });
    },
    mark(mistakes) {
      const diagnostics = mistakes.flatMap(({ reason, position }) =>
        position ? { ...rangeOf(view.state.doc, position), severity: "error" as const, message: reason } : [],
      );
      view.dispatch(setDiagnostics(view.state, diagnostics));
    },
    goTo(position) {
      const { from, to } = position ? rangeOf(view.state.doc, position) : { from: 0, to: 0 };
      view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
      view.focus();
    },
  };
}
