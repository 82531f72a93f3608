/** What passes between the page and its workers. All of it is plain data. */
import type {
  Evolution,
  MethodName,
  Mistake,
  Order,
  QuestionKind,
  Summary,
  TableDescription,
  TableReading,
  Warning,
} from "weightspace";
import type { Figure, Scheme } from "weightspace/plot";
import type { ViewName } from "./views.ts";

/** A data file. One that is not plain text has its bytes. */
export type DataFile =
  | { name: string; text: string; bytes?: undefined }
  | { name: string; text?: undefined; bytes: Uint8Array };

/** A model's text, and the data files that it may name. */
export interface Source {
  /** What the command line knows the model by. */
  file: string;
  text: string;
  data: DataFile[];
  /** Why the command could not read a file that its model names. */
  faults?: { name: string; reason: string }[];
}

/** What the user has chosen besides the model. Whatever is absent follows from the model. */
export interface Settings {
  view?: ViewName;
  set: Record<string, number>;
  start: Record<string, number>;
  order?: Order;
  /** Multiplies the learners and the budget of a refined answer. */
  effort?: number;
  /** The formula that the learning curve follows, and the best rate makes least. */
  measure?: string;
  /** For the best rate: the question whose answer is to be least, and the ends of the search. */
  aim?: QuestionKind;
  lowest?: number;
  highest?: number;
  /** These two are of the view that is shown. */
  steps?: number;
  methods?: MethodName[];
  /** What was chosen under other tabs. Views of one question share their steps. */
  otherSteps?: Partial<Record<QuestionKind, number>>;
  otherMethods?: Partial<Record<ViewName, MethodName[]>>;
}

export interface Display {
  width: number;
  scheme: Scheme;
}

/** A number of the model that has a slider. */
export interface Knob {
  name: string;
  /** In the model's text. */
  written: number;
  /** Under the settings, on which it may depend. */
  value: number;
  /** Whether it counts something. */
  isWhole: boolean;
}

/** A sound model, at a glance. */
export interface Outline {
  name: string | undefined;
  description: string | undefined;
  weights: string[];
  /** Changes whenever the starts in the text do. */
  starts: string;
  knobs: Knob[];
  /** Of the table's rows, as written. Absent without a table. */
  order?: Order;
  /** That of the learning curve, unless the user chooses. */
  measure: string;
  /** What a best rate can be sought for, the usual aim first. */
  aims: QuestionKind[];
  /** Where it is sought, unless the user chooses. */
  rates: Span;
  formulas: { label: string; mathml: string }[];
}

export type Reading = { mistakes: Mistake[]; outline?: Outline };

export type Paths = NonNullable<Evolution["paths"]>;
export type Span = [low: number, high: number];
export type Point = [x: number, y: number];

/** Those of the model as it is written. */
export interface Scales {
  /** How far a view follows the learners. */
  steps: number;
  /** For each of one or two weights: where it starts on average, and where it goes. */
  starts: { weight: string; at: number; span: Span }[];
}

/** What the rough answer settles for the refined one, so that the axes stay where they are. */
export interface Framing {
  steps: number;
  /** For the film: one for each weight. */
  spans: Span[];
}

/** Closed curves over two weights. */
export type Rings = Point[][];

export interface Track {
  steps: ArrayLike<number>;
  /** One for each weight. They end early if the learner overflows. */
  columns: Float64Array[];
}

/** One method's distribution at one step. */
export interface Density {
  /** Over one weight: in even bins that fill the span. */
  bins?: Float64Array;
  /** Over two: the densest regions that hold each of the film's `shares`. */
  regions?: Rings[];
}

export interface Backdrop {
  /** Over one weight: at even points that fill the span. */
  cost?: Float64Array;
  bands?: Span[];
  /** Over two, from the lowest up: where the cost is at least each level. */
  contours?: Rings[];
  targets?: Rings;
}

/** The ensemble over time. */
export interface Film {
  weights: string[];
  spans: Span[];
  steps: number[];
  shares: number[];
  backdrop: Backdrop;
  /** From back to front, each with a density for each of `steps`. */
  layers: { method: MethodName; densities: Density[] }[];
  /** For each of `steps`, the share of the learners that is out of view or has overflowed. */
  unseen: number[];
  start: number[];
  learners: Track[];
  descent?: Track;
}

/** Of a whole refinement, from 0 to 1. */
export interface Headway {
  done: number;
  method?: MethodName;
}

export type Quality = "rough" | "provisional" | "final";

/** How far an answer can be trusted. */
export interface Standing {
  grade: Summary["verdicts"][number]["grade"];
  /** In a word or two. Only a good answer is called final. */
  word: string;
  /** What must be read before the picture. It is not repeated among the warnings and verdicts. */
  alarm?: string;
}

/** Places in the weights, to be marked on a map. */
export interface Landmarks {
  weights: string[];
  start: number[];
  targets: { name: string; at: number[] }[];
}

/** A question's answer, ready to show. */
export interface Picture extends Pick<Summary, "findings" | "verdicts" | "methods" | "efforts"> {
  standing: Standing;
  /** The numbers that the view is about, by the method that knows them best. */
  headline?: { method: MethodName; step?: number; numbers: { label: string; text: string }[] };
  film?: Film;
  landmarks?: Landmarks;
  /** In the view of that name. */
  bestRate?: number;
  /** `share` is of the page's width. */
  figures: (Figure & { share: number })[];
  rows: { step?: number; label: string; cells: string[] }[];
  warnings: Warning[];
  commands: string[];
}

/** A method that the view offers. */
export interface Offer {
  method: MethodName;
  isOn: boolean;
  /** Why it does not fit. */
  refusal: string | null;
}

export interface Answer {
  view: ViewName;
  quality: Quality;
  scales?: Scales;
  framing?: Framing;
  offers?: Offer[];
  /** Absent if there is nothing to show yet, or a `refusal`. */
  picture?: Picture;
  refusal?: string;
  /** Whether making the optima the targets would add to this view. */
  wantsTargets?: boolean;
  /** Whether rows could be held out, to add a test cost to it. */
  wantsTestRows?: boolean;
}

/** A change to the model's text, in words too. Without `text`, it could not be made. */
export interface Edit {
  text?: string;
  notice: string;
}

/** One after which the learners may have to start elsewhere. */
export interface MovingEdit extends Edit {
  start?: Settings["start"];
}

/** The columns of a file that one name of a rule is to read. */
export interface Selection {
  headers: string[];
  /** The value of a single column that counts as 1. */
  category?: string;
}

/** A name of a rule that can read from a table. */
export interface Slot {
  name: string;
  role?: "outcome" | "predictors";
  takesMany: boolean;
  /** Whether it is a category: 1 or 0 for one value, or a vector with a 1 in the place of its value. */
  coding?: "indicator" | "one-hot";
  /** Whether the rule draws it at random unless it is given a column. */
  isDrawn: boolean;
  /** The columns that the model names, or that are called as it is. */
  named: Selection;
}

/** A model that a table can go into. */
export interface Recipient {
  title: string;
  text: string;
  /** If not, it is the model that is open. */
  isNew: boolean;
  slots: Slot[];
  isStandardized: boolean;
}

/** A table, and what can be done with it. The likeliest recipient comes first. */
export interface Preview {
  reading: TableReading;
  table: TableDescription;
  recipients: Recipient[];
}

/** What the user has made of a preview. */
export interface Choice {
  recipient: Recipient;
  /** One for each slot. */
  selections: Selection[];
  isStandardized: boolean;
}
