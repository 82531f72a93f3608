/** What the page can ask of a worker. It has one model open, and does one thing at a time. */
import {
  createEngine,
  type Engine,
  type Mistake,
  ModelError,
  serialize,
  type TableReading,
  vocabulary,
} from "weightspace";
import { areNamesakes } from "../files.ts";
import type {
  Answer,
  Choice,
  DataFile,
  Display,
  Edit,
  Framing,
  Headway,
  MovingEdit,
  Offer,
  Preview,
  Reading,
  Scales,
  Settings,
  Source,
} from "../protocol.ts";
import { firstView, MOST_DRAWN, VIEW_OF, type ViewName } from "../views.ts";
import { inPageWords } from "./advice.ts";
import { withOptimaAsTargets } from "./edits/targets.ts";
import { hasColumns, previewOf } from "./edits/recipients.ts";
import { withTable } from "./edits/table.ts";
import { canHoldOut, withTestRows } from "./edits/test-rows.ts";
import { outliner } from "./outline.ts";
import { type Job, refinedPass, roughPass, type Watcher } from "./passes.ts";
import { type Findings, pictureOf } from "./picture.ts";
import { lacksTargets, misfitOf, refinedPlan, usualSteps } from "./plan.ts";
import {
  contentOf,
  readerOf,
  type Subject,
  subjectOf,
  unlessRefused,
  type Variant,
  variantOf,
} from "./subject.ts";
import { survey, surveyed } from "./survey.ts";
import { aimOf, tunedPass, tuningPlan } from "./tuning.ts";

export interface News extends Headway {
  answer?: Answer;
  offers?: Offer[];
}

/** In milliseconds: the least time between two reports of progress, and between two provisional pictures. */
const INTERVALS = { progress: 120, picture: 700 };
/** Provisional pictures take at most this share of the time. */
const DRAWING_SHARE = 0.25;

interface Opened {
  subject: Subject;
  outline?: ReturnType<typeof outliner>;
  /** By the weights that they are of. */
  scales?: { weights: string; own: Scales };
}

/** A job of any view, before it is framed. */
type Task = Omit<Job, "framing" | "view"> & { view: ViewName };

/** The best rate takes its steps and its conditions from the view of its aim. */
const modelledOn = (view: ViewName, settings: Settings, { written }: Variant) =>
  view === "best" ? VIEW_OF[aimOf(settings, written)] : view;

export class Bench {
  readonly #engine: Engine;
  #opened: Opened | Mistake[] = [];
  #work = new AbortController();
  #display: Display = { width: 960, scheme: "light" };
  /** The last answer that had a picture, and what that was drawn from. */
  #shown: { answer: Answer; findings: Findings } | undefined;

  constructor(threads: number) {
    this.#engine = createEngine({ threads });
  }

  vocabulary = vocabulary;

  async open(source: Source): Promise<void> {
    const subject = await subjectOf(source);
    this.#opened = Array.isArray(subject)
      ? subject.map((mistake) => ({ ...mistake, reason: inPageWords(mistake.reason) }))
      : { subject };
  }

  read(settings: Settings): Reading {
    const opened = this.#opened;
    if (Array.isArray(opened)) return { mistakes: opened };
    const { subject } = opened;
    opened.outline ??= outliner(subject);
    // Settings that the model refuses are the answer's to tell of. The sliders must stay, to take them back.
    const description = unlessRefused(() => variantOf(subject, settings).description);
    const scalars = { ...subject.written.scalars, ...settings.set };
    return { mistakes: [], outline: opened.outline(description ?? { ...subject.written, scalars }) };
  }

  sketch(settings: Settings, display: Display): Promise<Answer> {
    return this.#answer(settings, display, "rough", async (job, opened) => {
      const { view, variant } = job;
      const base = surveyed(opened.subject, variant);
      const weights = String(base.description.weights);
      if (opened.scales?.weights !== weights)
        opened.scales = { weights, own: await survey(job.engine, base, job.signal) };
      const { own } = opened.scales;
      const scales = {
        ...own,
        steps: usualSteps(modelledOn(view, settings, variant), own.steps, base.description),
      };
      const [steps, spans] = [settings.steps ?? scales.steps, scales.starts.map(({ span }) => span)];
      const framing = { steps, spans };
      const findings = view !== "best" && (await roughPass({ ...job, view, framing }, settings.methods));
      if (!findings) return { view, quality: "rough", scales, framing };
      return this.#show(findings, { scales, framing: { steps, spans: findings.film?.spans ?? spans } });
    });
  }

  refine(
    settings: Settings,
    display: Display,
    framing: Framing,
    tell: (news: News) => void,
  ): Promise<Answer> {
    return this.#answer(settings, display, "final", async (job) => {
      const { view, variant } = job;
      const last = { progress: 0, picture: 0 };
      const watcher =
        (offers: Offer[]): Watcher =>
        (progress, latest) => {
          const isDue = (what: keyof typeof last) => performance.now() - last[what] > INTERVALS[what];
          const began = performance.now();
          const answer = latest && isDue("picture") ? this.#show(latest(), { framing, offers }) : undefined;
          if (answer) last.picture = began + (performance.now() - began) / DRAWING_SHARE;
          else if (!isDue("progress")) return;
          last.progress = performance.now();
          tell({ ...progress, answer, offers });
        };
      if (view === "best") {
        const { offers, ...plan } = tuningPlan(variant, framing.steps, settings);
        tell({ done: 0, offers });
        return this.#show(await tunedPass(job, plan, watcher(offers)), { framing, offers });
      }
      const { plan, offers } = refinedPlan(view, variant, framing.steps, settings);
      const findings = await refinedPass({ ...job, view, framing }, plan, watcher(offers));
      const wantsTestRows = view === "curve" && canHoldOut(variant.description);
      return this.#show(findings, { framing, offers, wantsTestRows });
    });
  }

  /** The last picture again, and later ones too, for another width or scheme. */
  redraw(display: Display): Answer | undefined {
    this.#display = display;
    return this.#shown && this.#show(this.#shown.findings, this.#shown.answer);
  }

  /** The result behind the last picture, as the command line would write it. */
  serialize(format: "csv" | "json"): string | undefined {
    return this.#shown && serialize(this.#shown.findings.part, format);
  }

  cancel(): void {
    this.#work.abort();
  }

  /** A packed file stays packed, so that it can be saved under its name. */
  async fileOf(name: string, bytes: Uint8Array): Promise<DataFile> {
    const content = await contentOf({ name, bytes });
    return typeof content === "string" && !/\.gz$/i.test(name) ? { name, text: content } : { name, bytes };
  }

  async hasColumns(text: string, file: DataFile): Promise<boolean> {
    return hasColumns(text, file.name, await contentOf(file));
  }

  /** Without a `reading`, the file is read as the model says if it is the model's, and otherwise as it seems. */
  async preview(source: Source, file: DataFile, reading: TableReading | undefined): Promise<Preview> {
    return previewOf(source.text, file.name, await contentOf(file), reading, await readerOf(source));
  }

  async withTable(source: Source, file: DataFile, preview: Preview, choice: Choice): Promise<Edit> {
    const data = [file, ...source.data.filter(({ name }) => !areNamesakes(name, file.name))];
    return withTable(file.name, preview, choice, await readerOf({ ...source, data }));
  }

  async withOptimaAsTargets(text: string, settings: Settings): Promise<MovingEdit> {
    if (Array.isArray(this.#opened)) return { notice: "Mend the model first." };
    const { model, changes } = variantOf(this.#opened.subject, settings);
    return withOptimaAsTargets(text, await this.#engine.inspect(model, changes));
  }

  withTestRows = withTestRows;

  #show(findings: Findings, more: Partial<Answer>): Answer {
    const { view, quality, part } = findings;
    const wantsTargets = view === "map" && Object.keys(part.model.targets).length === 1;
    const answer = { ...more, view, quality, wantsTargets, picture: pictureOf(findings, this.#display) };
    this.#shown = { answer, findings };
    return answer;
  }

  async #answer(
    settings: Settings,
    display: Display,
    quality: Answer["quality"],
    work: (job: Task, opened: Opened) => Promise<Answer>,
  ): Promise<Answer> {
    const opened = this.#opened as Opened;
    const viewOf = ({ weights }: Variant["description"]): ViewName =>
      settings.view ?? firstView(weights.length);
    [this.#display, this.#work, this.#shown] = [display, new AbortController(), undefined];
    try {
      const variant = { ...variantOf(opened.subject, settings), measure: settings.measure };
      const { description } = variant;
      const view = viewOf(description);
      const isDrawn = description.weights.length <= MOST_DRAWN;
      const misfit = misfitOf(modelledOn(view, settings, variant), variant);
      if (misfit)
        return {
          view,
          quality: "final",
          refusal: inPageWords(misfit, view),
          wantsTargets: isDrawn && lacksTargets(view, description),
        };
      return await work({ engine: this.#engine, view, variant, signal: this.#work.signal }, opened);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      const view = viewOf(opened.subject.written);
      return { view, quality, refusal: inPageWords(error.reason, view) };
    }
  }
}
