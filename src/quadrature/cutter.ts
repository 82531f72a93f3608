/**
 * A quadrature that is cut at the integrand's switches. Where a jump in H or the edge of a target
 * lies within one step, a Gauss rule leaves an error of up to 13 % that no finer grid removes. So the data is
 * crossed by lines along one variable, each line is cut where a margin changes sign, and each piece gets Gauss
 * panels of its own. So do the pieces of a narrow ridge, and the slices of the variable's law.
 */
import type { Evaluator } from "../kernel/backend.ts";
import { narrowOf } from "../model/slices.ts";
import { columnsOf, copyInto, indices, largestMagnitude, total, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { Searches } from "../numerics/crossings.ts";
import { type Cubature, isContinuous } from "../numerics/cubature.ts";
import type { Rule } from "../numerics/gauss.ts";
import type { ContinuousLaw, Law } from "../numerics/law.ts";
import { panelNodeCount, type Profile, writePanelNodes } from "../numerics/profile.ts";
import type { Aligner } from "./aligned.ts";
import { type Lines, linesAlong, probesOf, scoutsAlong, without } from "./lines.ts";
import type { Ridges } from "./ridges.ts";
import { emptyRoom, type Room, type Roulette, survivorsOf } from "./roulette.ts";

/** A margin that comes this near to zero at the first probes, against its own range, may cross it between them. */
const NEAR = 0.25;
/** A switch that lines cross this much less squarely than others do runs along them. */
const PARALLEL = 0.2;
/** The first look for a ridge takes the lines at these places among those of that look. */
const RIDGE_SCOUTS = [0.25, 0.5, 0.75];
/** Where more stairs than this lie between two probes, they are so low that the panels take them for a slope. */
const MOST_STAIRS = 2;
/** Lines on which a staircase turns back touch some of its edges, and the mean over them converges slowly. They count for so much. */
const TURNING = 0.25;
/** Pieces close in on a pole by a factor of e each: so many past the nearest cut, and no nearer than this in t. */
const POLE = { pieces: 12, nearest: 1e-13 };
/** A line of less weight than this, against the heaviest, needs no panels unless it is cut. */
const LIGHT = 1 / 30;

/** What a cutter's evaluator gives: so many margins, of which the last are those of `stairs`, for so much work. */
interface Margins {
  readonly count: number;
  readonly stairs: number;
  /** For each, whether it depends on the point. */
  readonly moves: readonly boolean[];
  readonly work: number;
}

interface Aids {
  readonly ridges?: Ridges | undefined;
  readonly aligner?: Aligner | undefined;
}

interface Wanted {
  /** The margins to cut at. Default: all. */
  readonly only?: readonly boolean[];
  /** For the lines, and then for their nodes. */
  readonly roulette?: Roulette | undefined;
}

export class Cutter {
  readonly #evaluate: Evaluator;
  readonly #laws: readonly Law[];
  readonly #outer: Cutter[] = [];
  readonly #order: number;
  readonly #scouts: Lines[];
  readonly #lines: Lines[];
  readonly #ridges: Ridges | undefined;
  readonly #aligner: Aligner | undefined;
  /** Room for the lines of one point, where they are its own. */
  readonly #across: Room;
  /** Room for what a roulette leaves of the still rule. */
  readonly #survivors: Room;
  #probes: Float64Array[];
  #margins: Float64Array[];
  #data: Float64Array[];
  #weights: Float64Array = new Float64Array(0);
  readonly #given: Margins;
  #still: [Cubature | undefined] | undefined;
  #spent = 0;

  /** `evaluate` takes a point and then the data, and gives the `margins`. */
  constructor(laws: readonly Law[], order: number, evaluate: Evaluator, margins: Margins, aids: Aids = {}) {
    this.#ridges = aids.ridges;
    this.#aligner = aids.aligner;
    this.#evaluate = evaluate;
    this.#laws = laws;
    this.#order = order;
    this.#margins = columnsOf(margins.count, 0);
    this.#given = margins;
    this.#data = columnsOf(laws.length, 0);
    this.#probes = columnsOf(laws.length, 0);
    this.#across = emptyRoom(laws.length);
    this.#survivors = emptyRoom(laws.length);
    const variables = laws.flatMap((law, along) => (isContinuous(law) ? along : []));
    this.#scouts = variables.map((along) => scoutsAlong(laws, along, order));
    this.#lines = variables.map((along) => linesAlong(laws, along, order));
  }

  /** The work of looking for cuts so far, and of making rules. */
  get spent(): number {
    return this.#outer.reduce((sum, outer) => sum + outer.spent, this.#spent);
  }

  /** The rule that is cut at the switches which no point moves, as that of a label which is drawn with its input. Any `point` serves. */
  stillRule(point: readonly number[]): Cubature | undefined {
    if (!this.#still) {
      const cutter = new Cutter(this.#laws, this.#order, this.#evaluate, this.#given, {
        aligner: this.#aligner,
      });
      const rule = cutter.quadratureAt(point, { only: this.#given.moves.map((moves) => !moves) });
      const used = (column: Float64Array) => column.slice(0, rule!.size);
      this.#still = [
        rule && { size: rule.size, weights: used(rule.weights), columns: rule.columns.map(used) },
      ];
      this.#spent += cutter.spent;
    }
    return this.#still[0];
  }

  /** The rule at `point`, valid until the next call; undefined if no switch or ridge is within reach. */
  quadratureAt(point: readonly number[], { only, roulette }: Wanted = {}): Cubature | undefined {
    const scores = this.#scouts.map((scouts) =>
      this.#scores(point, scouts).map((score, k) => (only?.[k] === false ? 0 : score)),
    );
    const sums = scores.map(total);
    const ridged = this.#acrossRidge(point);
    const { moves } = this.#given;
    const isStill =
      !only && ridged < 0 && scores.every((own) => own.every((score, k) => score === 0 || !moves[k]));
    if (isStill && moves.includes(false)) {
      const still = this.stillRule(point);
      return still && roulette ? survivorsOf(still, roulette, this.#survivors) : still;
    }
    const best = ridged >= 0 ? ridged : sums.indexOf(Math.max(...sums));
    if (sums[best] === 0 && ridged < 0) return undefined;
    const aligned = ridged < 0 ? this.#aligned(point, scores) : undefined;
    if (aligned) return roulette ? survivorsOf(aligned, roulette, aligned) : aligned;
    let lines = this.#lines[best];
    // A switch that runs along the lines is a jump between them, so their own places must be cut at it.
    const alongside = scores[best].map((score, k) => scores.some((other) => score < PARALLEL * other[k]));
    const across = alongside.includes(true)
      ? this.#outerCutter(best).quadratureAt(point, { only: alongside })
      : undefined;
    if (across || roulette) {
      const all = across ?? lines.across;
      const kept = roulette ? survivorsOf(all, roulette, this.#across) : all;
      lines = { ...lines, across: kept, probes: (this.#probes = probesOf(lines, kept, this.#probes)) };
    }
    const { cuts, poles } = this.#cuts(point, lines, only);
    if (ridged < 0 && cuts.every((line) => line.length === 0) && this.#lines.length === 1) return undefined;
    const light = LIGHT * largestMagnitude(lines.across.weights.subarray(0, cuts.length));
    let size = 0;
    for (let index = 0; index < cuts.length; index++) {
      const narrow = ridged < 0 ? [] : this.#ridgeCuts(point, lines, index);
      for (const pole of poles) narrow.push(...cutsTowards(pole, cuts[index], lines.profile));
      const isWhole = cuts[index].length + narrow.length === 0;
      const rule = isWhole && (lines.across.weights[index] < light ? lines.rules.plain : lines.rules.panels);
      const end = rule ? this.#copied(rule, size, lines) : this.#panels(size, lines, cuts[index], narrow);
      this.#addLine(size, end, lines, index);
      size = end;
    }
    this.#spent += COST.cut.line * cuts.length + COST.cut.node * size;
    const rule = { size, weights: this.#weights, columns: this.#data };
    return roulette ? survivorsOf(rule, roulette, rule) : rule;
  }

  #aligned(point: readonly number[], scores: readonly number[][]): Cubature | undefined {
    const active = indices(this.#given.count).filter((margin) => scores.some((own) => own[margin] > 0));
    return this.#aligner?.ruleAt(point, active, (data, count) => this.#marginsAt(point, data, count));
  }

  /** For the other variables, with one held at the middle of its range. */
  #outerCutter(index: number): Cutter {
    const { along, profile } = this.#lines[index];
    const middle = profile.value((profile.low + profile.high) / 2);
    const evaluate: Evaluator = (inputs, count, outputs) =>
      this.#evaluate(inputs.with(along - this.#laws.length, middle), count, outputs);
    return (this.#outer[index] ??= new Cutter(
      without(this.#laws, along),
      this.#order,
      evaluate,
      this.#given,
    ));
  }

  #marginsAt(point: readonly number[], data: readonly Float64Array[], count: number): Float64Array[] {
    this.#margins = this.#margins.map((column) => withRoom(column, count));
    this.#evaluate([...point, ...data], count, this.#margins);
    this.#spent += COST.call + count * (this.#given.work + COST.cut.probe * this.#margins.length);
    return this.#margins;
  }

  /** How squarely these lines cross each switch: a change of sign counts 1, and a near miss a little. */
  #scores(point: readonly number[], { probes, ts }: Lines): number[] {
    const count = probes[0].length;
    return this.#marginsAt(point, probes, count).map((values, margin) => {
      const isStair = this.#isStair(margin);
      let turns = false;
      let low = Infinity;
      let high = -Infinity;
      let change = Number.MIN_VALUE;
      for (let i = 0; i < count; i++) {
        if (values[i] < low) low = values[i];
        if (values[i] > high) high = values[i];
        if (i % ts.length === 0) continue;
        const rise = values[i] - values[i - 1];
        const level = isStair ? Math.round(values[i] - rise / 2) : 0;
        change += Math.abs(rise) / (Math.abs(values[i] - level) + Math.abs(values[i - 1] - level)) || 0;
        turns ||= isStair && i % ts.length > 1 && rise * (values[i - 1] - values[i - 2]) < 0;
      }
      const near = NEAR * (high - low);
      const isNear = isStair ? !(Math.floor(low - near) + 1 >= high + near) : low < near && high > -near;
      return isNear ? change * (turns ? TURNING : 1) : 0;
    });
  }

  #isStair(margin: number): boolean {
    return margin >= this.#given.count - this.#given.stairs;
  }

  /** For each line, the values of t at which a margin changes sign. `poles` are the ends at which one is infinite. */
  #cuts(
    point: readonly number[],
    lines: Lines,
    only?: readonly boolean[],
  ): { cuts: number[][]; poles: number[] } {
    const { across, ts, probes } = lines;
    const found = Array.from({ length: across.size }, (): number[] => []);
    const searches = new Searches((line, root) => found[line].push(root));
    const { kind } = this.#laws[lines.along];
    const ends = kind === "uniform" ? [0, ts.length - 1] : kind === "exponential" ? [0] : [];
    const poles = new Set<number>();
    this.#marginsAt(point, probes, across.size * ts.length).forEach((values, margin) => {
      for (const end of ends)
        if (Math.abs(values[end]) === Infinity && Number.isFinite(values[Math.abs(end - 1)]))
          poles.add(ts[end]);
      if (only?.[margin] === false) return;
      for (let line = 0; line < across.size; line++) {
        if (this.#isStair(margin)) searches.alongStairs(ts, values, line, margin, MOST_STAIRS);
        else searches.along(ts, values, line, margin);
      }
    });
    for (let count; (count = searches.open.length) > 0;) {
      this.#makeRoom(count);
      this.#spent += COST.cut.try * count;
      this.#place(lines, searches);
      searches.tell(this.#marginsAt(point, this.#data, count));
    }
    return { cuts: found, poles: [...poles] };
  }

  /** Writes the nodes and weights of a line from `first` on, and returns their end. `narrow` has the ends of the pieces of ridges and poles. */
  #panels(first: number, { profile, along }: Lines, cuts: number[], narrow: number[]): number {
    const { slices } = this.#laws[along] as ContinuousLaw;
    if (slices) narrow.push(...slices.flat());
    const ends = [profile.low];
    for (const cut of cuts) insert(ends, cut);
    for (const cut of narrow) insert(ends, cut);
    ends.push(profile.high);
    const panels = { order: this.#order, thin: narrow.length > 0 };
    const end = first + panelNodeCount(ends, panels);
    this.#makeRoom(end);
    writePanelNodes(profile, ends, panels, { nodes: this.#data[along], weights: this.#weights }, first);
    return end;
  }

  /** The same from a rule that is at hand. */
  #copied({ nodes, weights }: Rule, first: number, { along }: Lines): number {
    this.#makeRoom(first + nodes.length);
    copyInto(this.#data[along], first, nodes, 0, nodes.length);
    copyInto(this.#weights, first, weights, 0, nodes.length);
    return first + nodes.length;
  }

  /** Gives the nodes from `first` to `end` the place and the weight of their line. */
  #addLine(first: number, end: number, { across, along }: Lines, line: number): void {
    const weights = this.#weights;
    let sum = 0;
    for (let i = first; i < end; i++) sum += weights[i];
    const factor = across.weights[line] / sum;
    for (let i = first; i < end; i++) weights[i] *= factor;
    for (let k = 0; k < this.#data.length; k++) {
      const [column, value] = [this.#data[k], across.columns[k][line]];
      if (k !== along) for (let i = first; i < end; i++) column[i] = value;
    }
  }

  /** The index of the lines that cross a ridge at `point`, or −1. */
  #acrossRidge(point: readonly number[]): number {
    if (!this.#ridges?.mayExist(point, point)) return -1;
    const crossings = this.#scouts.map((scouts) => {
      const { size } = scouts.across;
      const tried = new Set(RIDGE_SCOUTS.map((share) => Math.floor(share * size)));
      return [...tried].filter((line) => this.#ridgeCuts(point, scouts, line).length > 0).length;
    });
    return total(crossings) > 0 ? crossings.indexOf(Math.max(...crossings)) : -1;
  }

  #ridgeCuts(point: readonly number[], { across, along, profile }: Lines, line: number): number[] {
    const data = across.columns.map((column) => column[line]);
    return [...new Set(narrowOf(profile, this.#ridges!.piecesOn(point, data, along, profile)).flat())];
  }

  /** Writes the data that the open searches want to try. */
  #place({ along, profile, across }: Lines, { open }: Searches): void {
    this.#data.forEach((column, k) => {
      const fixed = across.columns[k];
      if (k === along) for (let i = 0; i < open.length; i++) column[i] = profile.value(open[i].t);
      else for (let i = 0; i < open.length; i++) column[i] = fixed[open[i].line];
    });
  }

  #makeRoom(count: number): void {
    if (count <= this.#weights.length) return;
    this.#weights = withRoom(this.#weights, count);
    this.#data = this.#data.map((column) => withRoom(column, count));
  }
}

/**
 * A short piece between a cut and a pole, as that of ln u at 0, would keep its single panel at every order, and so its
 * error. These further cuts make it pieces over which the integrand is smooth.
 */
function cutsTowards(pole: number, cuts: readonly number[], { low }: Profile): number[] {
  const nearest = Math.min(1, ...cuts.map((t) => Math.abs(t - pole)));
  const count = Math.ceil(Math.min(POLE.pieces - Math.log(nearest), -Math.log(POLE.nearest)));
  return Array.from({ length: count }, (_, k) => pole + (pole === low ? 1 : -1) * Math.exp(-k));
}

/** Puts a cut among the ascending `ends`, but after the first. */
function insert(ends: number[], cut: number): void {
  let place = ends.length;
  for (; place > 1 && ends[place - 1] > cut; place--) ends[place] = ends[place - 1];
  ends[place] = cut;
}
