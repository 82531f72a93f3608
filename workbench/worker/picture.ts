/** Results → what the page shows of them. Only a final answer has error bars, verdicts and a command. */
import { summarize } from "weightspace";
import type { Estimate, InspectResult, TuneResult, Warning } from "weightspace";
import { figures } from "weightspace/plot";
import type { Display, Film, Picture, Quality } from "../protocol.ts";
import { type ViewName, VIEWS } from "../views.ts";
import { inPageWords } from "./advice.ts";
import { landmarksOf } from "./landmarks.ts";
import type { Part } from "./plan.ts";
import { headlineOf, judged } from "./standing.ts";

export interface Findings {
  view: ViewName;
  quality: Quality;
  file: string;
  part: Part | TuneResult;
  inspection?: InspectResult;
  film?: Film;
  /** For a map: the mean of the start. */
  start?: number[];
  /** What the result itself does not say, as of methods that were asked, and gave up. */
  notices?: Warning[];
}

/** These are told at once. Any other may be of unfinished work, and waits for the final answer. */
const URGENT = new Set(["unstable", "diverges", "starts-in-target"]);

/** The figures of a late step, for an equilibrium that is still to come. */
const STAND_INS = ["evolve-profile", "evolve-densities"];

const isStandIn = (view: ViewName, { command }: Findings["part"]) =>
  view === "equilibrium" && command === "evolve";

/** Of a best rate, as it is put beside its slider. */
const RATE_DIGITS = 3;

/** In pixels. */
const NARROW = 460;

function roughly(estimate: Estimate | null): string {
  if (!estimate) return "…";
  const { value } = estimate;
  if (!Number.isFinite(value)) return value < 0 ? "≈ -∞" : "≈ ∞";
  const isPlain = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6);
  return `≈ ${isPlain ? Number(value.toPrecision(2)) : value.toExponential(1).replace("+", "")}`;
}

/** The library gives a lone square panel half of a wide figure, and all of a narrow one. */
function widthOf(id: string, { model }: Findings["part"], { width }: Display): number {
  const isLone =
    id === "equilibrium-current" || (id === "passage-maps" && Object.keys(model.targets).length === 1);
  return isLone && model.weights.length === 2 ? Math.min(width, NARROW) : width;
}

const isOfCost = (part: Findings["part"]) =>
  part.command === "evolve" &&
  part.settings.expect[0] === "cost" &&
  Object.values(part.results).every(({ snapshots }) => snapshots[0].cost);

function figuresOf(
  { view, part, inspection, film, quality }: Findings,
  display: Display,
): Picture["figures"] {
  const wanted = isStandIn(view, part) ? STAND_INS : VIEWS[view].figures;
  // Until the end, only the main picture is drawn. But an equilibrium's current and potential are not kept waiting.
  const isWhole = quality === "final" || (quality === "provisional" && view === "equilibrium");
  const most = isWhole ? Infinity : film ? 0 : 1;
  const drawn: Picture["figures"] = [];
  for (const id of wanted) {
    const result = id.startsWith("inspect") ? inspection : part;
    // The cost's own figure, where there is one, shows the spread too.
    const isDouble = id === "evolve-expectations" && isOfCost(part);
    if (!result || isDouble || drawn.length >= most) continue;
    const width = widthOf(id, part, display);
    for (const figure of figures(result, { ...display, width, only: [id] }))
      drawn.push({ ...figure, share: width / display.width });
  }
  return drawn;
}

/** What an equilibrium's figures leave unsaid, when there is no current to draw. */
function balanceOf({ part }: Findings, drawn: Picture["figures"]): string[] {
  if (part.command !== "equilibrium" || drawn.some(({ id }) => id === "equilibrium-current")) return [];
  const isKnown = Object.values(part.results).some(({ current, isPoint }) => current && !isPoint);
  return isKnown ? ["No probability current can be told from zero, so none is drawn."] : [];
}

/** Descent is drawn as a contrast, and not as an approximation to be judged. */
function withComparisons(part: Findings["part"]): Findings["part"] {
  if (part.command === "tune") return part;
  const { descent: _, ...comparison } = part.comparison ?? {};
  return { ...part, comparison };
}

export function pictureOf(findings: Findings, display: Display): Picture {
  const { view, part, inspection, quality, film, file, start, notices = [] } = findings;
  const isFinal = quality === "final";
  const [drawn, summary] = [figuresOf(findings, display), summarize(withComparisons(part), { file })];
  const summaries = isFinal ? [summary, ...(inspection ? [summarize(inspection, { file })] : [])] : [];
  const last = summary.rows.at(-1)?.step;
  // A rough film rests on its paths. Its result's numbers are those of a single learner.
  const isSingle = film && quality === "rough";
  const rows = summary.rows
    .filter(({ step }) => !isSingle && (film || step === last))
    .map((row) => ({
      ...row,
      cells: row.cells.map(({ estimate, text }) => ({ estimate, text: isFinal ? text : roughly(estimate) })),
    }));
  const warnings = [...notices, ...part.warnings, ...(isFinal && inspection ? inspection.warnings : [])]
    .filter(({ code }) => isFinal || (URGENT.has(code) && !(isSingle && code === "diverges")))
    .map((warning) => ({ ...warning, message: inPageWords(warning.message, view) }));
  const judgement = judged(
    part,
    warnings,
    summaries.flatMap(({ verdicts }) => verdicts),
  );
  const { alarm, grade } = judgement.standing;
  // A passage may well end before any growth matters.
  const holds = !alarm || (part.command === "passage" && grade !== "poor");
  const hasHeadline = !film && holds && !isStandIn(view, part);
  return {
    ...judgement,
    headline: hasHeadline ? headlineOf({ methods: summary.methods, rows }) : undefined,
    film,
    landmarks: start && part.command === "passage" ? landmarksOf(part, start) : undefined,
    bestRate:
      part.command === "tune" ? Number(part.best.settings.rate.value.toPrecision(RATE_DIGITS)) : undefined,
    figures: drawn,
    methods: summary.methods,
    rows: rows.map((row) => ({ ...row, cells: row.cells.map(({ text }) => text) })),
    findings: [...summaries.flatMap((each) => each.findings), ...(isFinal ? balanceOf(findings, drawn) : [])],
    efforts: isFinal ? summary.efforts : [],
    commands: summaries.map(({ command }) => command),
  };
}
