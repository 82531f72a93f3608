/** The page: the model on one side, its sliders on the other, and the answer between them. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Settings } from "../protocol.ts";
import { firstView, VIEW_OF } from "../views.ts";
import { addressOf, type Setup, setupOf } from "./address.ts";
import { type Catalogue, sourceOf } from "./catalogue.ts";
import { useScheme, useSteadyControls, useWidth } from "./hooks.ts";
import { Controls } from "./parts/controls.tsx";
import { FileList, Wanted } from "./parts/data-files.tsx";
import { Details } from "./parts/details.tsx";
import { DropZone } from "./parts/drop-zone.tsx";
import { Header } from "./parts/header.tsx";
import { ModelPane } from "./parts/model-pane.tsx";
import { Notice } from "./parts/notice.tsx";
import { TablePreview } from "./parts/table-preview.tsx";
import { Tabs } from "./parts/tabs.tsx";
import { figureWidth, Viewer } from "./parts/viewer.tsx";
import { aimOf, moved } from "./settings.ts";
import { useEdits } from "./use-edits.ts";
import { useFiles } from "./use-files.ts";
import { useSetup } from "./use-setup.ts";
import { useStudio } from "./use-studio.ts";

export function App({ catalogue, first }: { catalogue: Catalogue; first: Setup }) {
  const control = useSetup(first, catalogue);
  const { setup, change, leap, visit } = control;
  const { text, data, settings } = setup;
  const source = useMemo(() => sourceOf(text, data, catalogue), [text, data]);
  const [scheme, turnScheme] = useScheme();
  const panel = useRef<HTMLDivElement>(null);
  const width = useWidth(panel, innerWidth);
  const [showing, studio] = useStudio(source, settings, visit, { width: figureWidth(width), scheme });
  const { outline, answer } = showing;
  const [notice, setNotice] = useState<{ text: string }>();
  const notify = (message: string) => setNotice({ text: message });
  const edits = useEdits(control, showing, studio, notify);
  const files = useFiles(control, catalogue, studio, notify);
  const [isModelShown, setModelShown] = useState(true);
  const [step, setStep] = useState(0);

  const choose = (changes: Partial<Settings>) =>
    change((old) => ({ ...old, settings: { ...old.settings, ...changes } }));
  const view = settings.view ?? firstView(outline?.weights.length ?? 1);
  const move = (to: Pick<Settings, "view" | "aim">) =>
    change((old) => ({ ...old, settings: moved(old.settings, to, outline) }));
  function adopt(rate: number): void {
    choose({ set: { ...settings.set, rate } });
    move({ view: VIEW_OF[aimOf(settings, outline)] });
  }
  useSteadyControls(panel, `${visit} ${view} ${width}`);
  const title = outline && (outline.name ?? "Unnamed model");
  useEffect(() => void (document.title = title ? `${title} · weightspace` : "weightspace"), [title]);

  return (
    <DropZone onFiles={files.open}>
      <Header
        {...{ catalogue, scheme, turnScheme, isModelShown, setModelShown, setup, notify }}
        link={() => new URL(addressOf(setup, catalogue), location.href).href}
        onExample={(example) => leap(() => setupOf(example, catalogue))}
      />
      <main class={isModelShown ? "" : "without-model"}>
        <section class="view" aria-label="The answer">
          <h1>{title ?? "\u00A0"}</h1>
          {outline?.description && <p class="lead">{outline.description}</p>}
          <Wanted {...{ setup, catalogue, files }} />
          <Tabs view={view} onChoose={(next) => move({ view: next })} />
          <div ref={panel} id="panel" role="tabpanel" aria-labelledby={`tab-${view}`}>
            <Viewer
              {...{ showing, width, scheme, visit }}
              pausedAt={setup.pausedAt}
              onPause={(pausedAt) => change((old) => ({ ...old, pausedAt }))}
              onStep={setStep}
              onStart={(start) => choose({ start })}
              onTargets={edits.makeTargets}
              onRate={adopt}
            />
          </div>
        </section>
        <Controls {...{ outline, answer, settings, view, choose, move }} />
        <Details
          {...{ showing, step, studio, source, notify }}
          onTargets={edits.makeTargets}
          onTestRows={edits.holdOut}
        />
        <ModelPane
          {...{ text, showing, studio, visit }}
          onEdit={(edited) => change((old) => ({ ...old, text: edited }))}
          onFiles={files.open}
        >
          <FileList {...{ setup, catalogue, files }} />
        </ModelPane>
      </main>
      {files.previewed && (
        <TablePreview
          file={files.previewed}
          onClose={files.dismiss}
          onEdit={files.adopt}
          {...{ source, studio }}
        />
      )}
      <Notice notice={notice} onClose={() => setNotice(undefined)} />
    </DropZone>
  );
}
