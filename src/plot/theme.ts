/** Colours and type. The hues are Okabe and Ito's, which colour-blind readers can tell apart. */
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
  /** How it draws a distribution. A `marker` is for a method whose learners all do the same. */
  shape: "line" | "histogram" | "marker";
  dash?: string;
}

export const LOOKS: Record<MethodName, Look> = {
  exact: { colour: "#0072b2", shape: "line" },
  simulation: { colour: "#e69f00", shape: "histogram" },
  "fokker-planck": { colour: "#d55e00", shape: "line", dash: "6 3" },
  sde: { colour: "#56b4e9", shape: "line", dash: "8 3 2 3" },
  descent: { colour: "#b8508f", shape: "marker", dash: "2 3" },
};

export const FILL_OPACITY = 0.45;
export const LINE_WIDTH = 1.8;
