/** The ways to look at a model. */
import type { MethodName, QuestionKind } from "weightspace";

export interface View {
  title: string;
  /** For the best rate, the user's aim takes its place. */
  question: QuestionKind;
  /** In the order in which they run: the quickest first. */
  methods: MethodName[];
  /** Those that run unless the user chooses, as far as they fit. */
  usual: MethodName[];
  /** How many steps it follows the learners, against the model's own time scale. */
  reach: number;
  /** The library's figures that it shows, in order. */
  figures: string[];
}

export type ViewName = "density" | "equilibrium" | "passage" | "map" | "curve" | "best";

export const VIEWS: Record<ViewName, View> = {
  density: {
    title: "Over time",
    question: "evolve",
    methods: ["simulation", "descent", "gaussian", "exact", "fokker-planck"],
    usual: ["simulation", "descent", "exact"],
    reach: 1,
    figures: ["evolve-spread"],
  },
  equilibrium: {
    title: "Equilibrium",
    question: "equilibrium",
    methods: ["simulation", "moments", "gaussian", "exact", "fokker-planck", "sde"],
    usual: ["simulation", "exact", "fokker-planck"],
    reach: 20,
    figures: [
      "equilibrium-point",
      "equilibrium-cumulative",
      "equilibrium-profile",
      "equilibrium-densities",
      "equilibrium-current",
      "inspect-potential",
      "equilibrium-tail",
    ],
  },
  passage: {
    title: "Passage times",
    question: "passage",
    methods: ["simulation", "descent", "exact", "fokker-planck", "sde", "splitting"],
    usual: ["simulation", "exact", "fokker-planck"],
    reach: 10,
    figures: ["passage-times"],
  },
  map: {
    title: "Which wins",
    question: "passage",
    methods: ["exact", "fokker-planck"],
    usual: ["exact"],
    reach: 1,
    figures: ["passage-maps"],
  },
  curve: {
    title: "Learning curve",
    question: "evolve",
    methods: ["simulation", "descent", "moments", "gaussian", "exact"],
    usual: ["simulation", "descent", "moments"],
    reach: 1,
    figures: ["evolve-expectations", "evolve-cost", "evolve-profile", "evolve-spread"],
  },
  best: {
    title: "Best rate",
    question: "evolve",
    methods: ["simulation", "moments", "gaussian", "exact", "splitting"],
    usual: [],
    reach: 1,
    figures: ["tune-settings"],
  },
};

/** For each question, the view that answers it for any number of weights. */
export const VIEW_OF: Record<QuestionKind, ViewName> = {
  evolve: "curve",
  equilibrium: "equilibrium",
  passage: "passage",
};

export const VIEW_NAMES = Object.keys(VIEWS) as ViewName[];

/** A density can be drawn over this many weights. */
export const MOST_DRAWN = 2;
export const MOST_STEPS = 1e7;
export const MOST_EFFORT = 100;

export const firstView = (weights: number): ViewName => (weights > MOST_DRAWN ? "curve" : "density");
