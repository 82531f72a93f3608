/**
 * Keeps an answer on the page that fits the latest settings. One worker checks the model and answers roughly; another
 * refines that answer once the user pauses. So no long computation ever stands between a slider and its picture.
 */
import { proxy } from "comlink";
import type { Answer, Display, Framing, Headway, Outline, Reading, Settings, Source } from "../protocol.ts";
import type { News } from "../worker/bench.ts";
import { Lane } from "./lane.ts";

export interface Showing {
  /** The text that `mistakes` are in. */
  text?: string;
  mistakes: Reading["mistakes"];
  /** These two are of the last sound model. */
  outline?: Outline;
  answer?: Answer;
  /** Counts the answers. */
  serial: number;
  /** Whether `answer` is to an earlier model or settings. */
  isStale: boolean;
  progress?: Headway;
  failure?: string;
}

export const NOTHING_YET: Showing = { mistakes: [], serial: 0, isStale: true };

/** In milliseconds: how long a rough answer may keep a newer one waiting, and the pause after which it is refined. */
const GRACE = 400;
const PAUSE = 200;

interface Request {
  source: Source;
  settings: Settings;
}

export class Studio {
  readonly quick = new Lane(1, GRACE);
  /** One core is left to the page and the rough answers. */
  readonly careful = new Lane(Math.max(1, navigator.hardwareConcurrency - 1), 0);
  readonly #listen: (showing: Showing) => void;
  #showing = NOTHING_YET;
  #display: Display;
  #latest: Request | undefined;
  #shownFor: Source | undefined;
  #timer = 0;
  /** The visit in which the last sound model was read. */
  #soundIn: number | undefined;

  constructor(display: Display, listen: (showing: Showing) => void) {
    [this.#display, this.#listen] = [display, listen];
  }

  /** Stops refining, since a new question is coming. */
  hold(): void {
    this.#latest = undefined;
    clearTimeout(this.#timer);
    this.careful.cancel();
    this.#update({ isStale: true, progress: undefined, failure: undefined });
  }

  /** A mistake leaves the last answer on the page, unless that is from an earlier `visit`, and so of another model. */
  ask(source: Source, settings: Settings, visit: number): void {
    this.hold();
    const request = (this.#latest = { source, settings });
    this.quick.submit({
      source,
      fail: (error) => this.#fail(error),
      run: async (bench, signal) => {
        const { mistakes, outline = this.#showing.outline } = await bench.read(settings);
        if (mistakes.length === 0) this.#soundIn = visit;
        const shown = this.#soundIn === visit ? { outline } : { outline: undefined, answer: undefined };
        this.#update({ text: source.text, mistakes, ...shown });
        if (mistakes.length > 0 || signal.aborted) return;
        const answer = await bench.sketch(settings, this.#display);
        this.#present(answer, request);
        const { framing } = answer;
        if (framing && request === this.#latest)
          this.#timer = window.setTimeout(() => this.#refine(request, framing), PAUSE);
      },
    });
  }

  /** A busy worker is not waited for, unless the picture on the page is its own. */
  async redraw(display: Display): Promise<void> {
    this.#display = display;
    const redrawIn = async ({ bench }: Lane) => {
      // Each worker answers in order, so what it has drawn again is the last that it has sent.
      const again = await bench.redraw(display);
      const { answer: shown } = this.#showing;
      if (shown?.picture && again?.picture && again.quality === shown.quality)
        this.#update({ answer: { ...shown, picture: again.picture } });
    };
    await Promise.all([this.quick, this.careful].map(redrawIn));
  }

  #refine(request: Request, framing: Framing): void {
    this.careful.submit({
      source: request.source,
      fail: (error) => this.#fail(error),
      run: async (bench, signal) => {
        let isOver = false;
        const tell = ({ answer, offers, ...progress }: News) => {
          if (isOver || signal.aborted) return;
          this.#update({ progress, answer: { ...this.#showing.answer!, offers } });
          if (answer) this.#present(answer, request);
        };
        const answer = await bench.refine(request.settings, this.#display, framing, proxy(tell));
        isOver = true;
        if (!signal.aborted) this.#present(answer, request);
      },
    });
  }

  #present(answer: Answer, request: Request): void {
    const { answer: last, serial } = this.#showing;
    // Only a rough answer knows the scales, and only a refined one the methods. The controls need both throughout.
    const { offers, scales } =
      (last?.view === answer.view && this.#shownFor === request.source && last) || {};
    this.#shownFor = request.source;
    this.#update({
      answer: { offers, scales, ...answer },
      serial: serial + 1,
      isStale: request !== this.#latest,
    });
  }

  #fail(error: unknown): void {
    this.#update({ failure: error instanceof Error ? error.message : String(error) });
  }

  #update(changes: Partial<Showing>): void {
    this.#showing = { ...this.#showing, ...changes };
    this.#listen(this.#showing);
  }
}
