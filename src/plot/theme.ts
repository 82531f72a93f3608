/** Colours and type. The hues are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart. */
import type { MethodName } from "../index.ts";

export const INK = "#1f2630";
export const FAINT_INK = "#626c7a";
export const COST_COLOUR = "#98a1ad";
export const TARGET_COLOUR = "#009e73";
export const PAPER = "#ffffff";
export const FONT = "Inter, system-ui, 'Helvetica Neue', Arial, sans-serif";
export const FONT_SIZE = 12;
/** The mean width of a character over the size of the font, a little generous, as nothing here can measure text. */
export const CHARACTER_WIDTH = 0.54;
export const FIGURE_WIDTH = 960;

export interface Look {
  colour: string;
  /** The nearest that a terminal has to it. */
  terminal: "blue" | "blueBright" | "cyan" | "green" | "magenta" | "magentaBright" | "red" | "yellow";
  /** How it draws a distribution. A `marker` is for a method whose learners all do the same. */
  shape: "line" | "histogram" | "marker";
  dash?: string;
}

/** Legends and `--help` list the methods in this order. */
export const LOOKS: Record<MethodName, Look> = {
  exact: { colour: "#0072b2", terminal: "blueBright", shape: "line" },
  simulation: { colour: "#e69f00", terminal: "yellow", shape: "histogram" },
  "fokker-planck": { colour: "#d55e00", terminal: "red", shape: "line", dash: "6 3" },
  sde: { colour: "#56b4e9", terminal: "cyan", shape: "line", dash: "8 3 2 3" },
  descent: { colour: "#b8508f", terminal: "magenta", shape: "marker", dash: "2 3" },
  moments: { colour: "#332288", terminal: "blue", shape: "line" },
  gaussian: { colour: "#85851f", terminal: "green", shape: "line", dash: "4 3" },
  splitting: { colour: "#882255", terminal: "magentaBright", shape: "line", dash: "10 3" },
};

/** The forms of a tuned schedule. None is a method's colour with that method's dash. */
export const SCHEDULES: Record<string, { colour: string; dash?: string }> = {
  free: { colour: INK },
  constant: { colour: COST_COLOUR, dash: "6 3" },
  linear: { colour: "#44aa99", dash: "2 3" },
  cosine: { colour: "#cc6677", dash: "8 3 2 3" },
  inverse: { colour: "#aa7700", dash: "4 3" },
};

export const FILL_OPACITY = 0.45;
export const LINE_WIDTH = 1.8;
