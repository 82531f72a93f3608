/**
 * Switches that read normal data along one direction only, as those of a residual y − w·x do. Normal data looks alike in all
 * directions, so the product rule is turned until one of its axes lies along that one. Then a single line is cut. The integrand must be
 * a polynomial between its switches, so that across the line it takes a Gauss rule with a tenth of the points that slanted cuts need.
 */
import { elements } from "../formula/build.ts";
import type { Expr } from "../formula/graph.ts";
import { degreesIn } from "../formula/measure.ts";
import { dependsOn } from "../formula/rewrite.ts";
import type { Evaluator } from "../kernel/backend.ts";
import type { Draw } from "../model/step.ts";
import { columnsOf, dot, evenly, indices, lengthOf, scaled, total, withRoom } from "../numerics/arrays.ts";
import { COST } from "../numerics/costs.ts";
import { Searches } from "../numerics/crossings.ts";
import { type Cubature, productRule } from "../numerics/cubature.ts";
import type { Rule } from "../numerics/gauss.ts";
import type { Law } from "../numerics/law.ts";
import { depthOf, PANEL_SPAN, panelRule, profileOf } from "../numerics/profile.ts";
import { without } from "./lines.ts";
import { plainRule } from "./nodes.ts";

/** A margin that reads more affine forms than this is hardly going to find them parallel. */
const MOST_FORMS = 4;
/** Slopes are parallel if the sine of their angle is below this. */
const PARALLEL = 1e-7;
/** In standard deviations. What lies past a cut further out than `farthest` is rare, and is left to a rule with more points. */
const TAIL = { from: 1.5, farthest: 4 };
/** Past a cut in the tail, the first piece ends where the density has fallen by e to this power. */
const FIRST_FALL = 3;
/** The line's order is this much higher, since no other lines average its error out. */
const LINE_LEAD = 2;

/** For each margin, the affine forms of the normal draws through which it reads them. Undefined where it reads any other draw, or many. */
export function formsOf(margins: readonly Expr[], draws: readonly Draw[]): (Expr[] | undefined)[] {
  const [normal, others] = [true, false].map((isNormal) =>
    draws.filter(({ law }) => (law.kind === "normal") === isNormal).map(({ variable }) => variable),
  );
  const degrees = degreesIn(margins, normal);
  return margins.map((margin) => {
    if (dependsOn([margin], others)) return undefined;
    const [parts, forms] = [new Set([margin]), Array<Expr>()];
    for (const part of parts) {
      if (degrees.get(part) === 0) continue;
      if (degrees.get(part) === 1) forms.push(...elements(part));
      else if (part.op === "loop") return undefined;
      else for (const arg of part.args) parts.add(arg);
    }
    return forms.length <= MOST_FORMS ? forms : undefined;
  });
}

export class Aligner {
  readonly #order: number;
  /** The places of the normal draws among the laws. The first becomes the one along the line. */
  readonly #normals: number[];
  /** For each margin, the places of its forms among the outputs of `#forms`. */
  readonly #formsOf: (number[] | undefined)[];
  readonly #forms: () => Evaluator;
  readonly #across: Cubature;
  /** The data at the origin and one unit along each normal draw, and the forms there. */
  readonly #corners: Float64Array[];
  readonly #atCorners: Float64Array[];
  /** Along the line, out to the corners of a product rule. */
  readonly #ts: Float64Array;
  readonly #data: Float64Array[];
  #weights = new Float64Array(0);
  spent = 0;

  /** `evaluatorOf` gives one that takes a point and then the data. */
  constructor(
    laws: readonly Law[],
    order: number,
    forms: readonly (readonly Expr[] | undefined)[],
    evaluatorOf: (outputs: Expr[]) => Evaluator,
  ) {
    const normals = (this.#normals = indices(laws.length).filter((k) => laws[k].kind === "normal"));
    const all = [...new Set(forms.flatMap((own) => own ?? []))];
    let evaluate: Evaluator | undefined;
    this.#order = order;
    this.#formsOf = forms.map((own) => own?.map((form) => all.indexOf(form)));
    this.#forms = () => (evaluate ??= evaluatorOf(all));
    this.#across = productRule(without(laws, normals[0]), order, plainRule);
    this.#corners = columnsOf(laws.length, normals.length + 1);
    normals.forEach((place, k) => (this.#corners[place][k + 1] = 1));
    this.#atCorners = columnsOf(all.length, normals.length + 1);
    const reach = Math.sqrt(2 * depthOf(order) * normals.length);
    this.#ts = evenly(-reach, reach, Math.ceil((4 * reach * order) / PANEL_SPAN) + 1);
    this.#data = columnsOf(laws.length, this.#ts.length);
  }

  /**
   * The rule at `point`, cut at the margins that are `active`, and valid until the next call. Undefined unless they read the data
   * along one direction. `marginsAt` gives them all at some data.
   */
  ruleAt(
    point: readonly number[],
    active: readonly number[],
    marginsAt: (data: readonly Float64Array[], count: number) => Float64Array[],
  ): Cubature | undefined {
    const direction = this.#directionAt(point, active);
    if (!direction) return undefined;
    const onLine = (ts: ArrayLike<number>) => {
      this.#makeRoom(ts.length);
      for (const column of this.#data) column.fill(0, 0, ts.length);
      this.#normals.forEach((place, k) => {
        for (let i = 0; i < ts.length; i++) this.#data[place][i] = ts[i] * direction[k];
      });
      return marginsAt(this.#data, ts.length);
    };
    const cuts: number[] = [];
    const searches = new Searches((_, root) => cuts.push(root));
    const probed = onLine(this.#ts);
    for (const margin of active) searches.along(this.#ts, probed[margin], 0, margin);
    while (searches.open.length > 0) searches.tell(onLine(searches.open.map(({ t }) => t)));
    if (cuts.some((t) => !(Math.abs(t) <= TAIL.farthest))) return undefined;
    const beyond = cuts
      .filter((t) => Math.abs(t) > TAIL.from)
      .map((t) => Math.sign(t) * Math.sqrt(t * t + 2 * FIRST_FALL));
    const profile = profileOf({ kind: "normal" }, depthOf(this.#order));
    return this.#turned(panelRule(profile, this.#order + LINE_LEAD, [...cuts, ...beyond]), direction);
  }

  /** Of unit length. */
  #directionAt(point: readonly number[], active: readonly number[]): Float64Array | undefined {
    if (!active.every((margin) => this.#formsOf[margin])) return undefined;
    this.#forms()([...point, ...this.#corners], this.#normals.length + 1, this.#atCorners);
    this.spent += COST.call;
    const slopes = active
      .flatMap((margin) => this.#formsOf[margin]!)
      .map((form) => this.#atCorners[form].slice(1).map((value) => value - this.#atCorners[form][0]))
      .filter((slope) => lengthOf(slope) !== 0)
      .map((slope) => scaled(slope, 1 / lengthOf(slope)));
    const [first] = slopes;
    return slopes.every((slope) => 1 - dot(slope, first) ** 2 < PARALLEL ** 2) ? first : undefined;
  }

  /** The product of the `line` and the rule across it, under the reflection that takes the first normal axis to ± the `direction`. */
  #turned(line: Rule, direction: Float64Array): Cubature {
    const [across, normals, count] = [this.#across, this.#normals, line.nodes.length];
    const size = across.size * count;
    this.#makeRoom(size);
    const [data, weights, mass] = [this.#data, this.#weights, total(line.weights)];
    const mirror = direction.slice();
    mirror[0] += direction[0] < 0 ? -1 : 1;
    const factor = 2 / dot(mirror, mirror);
    for (let j = 0; j < across.size; j++) {
      const first = j * count;
      let shadow = 0;
      for (let k = 1; k < normals.length; k++) shadow += factor * mirror[k] * across.columns[normals[k]][j];
      for (let k = 0; k < data.length; k++) data[k].fill(across.columns[k][j], first, first + count);
      for (let k = 0; k < normals.length; k++) {
        const column = data[normals[k]];
        const foot = column[first] - shadow * mirror[k];
        for (let i = 0; i < count; i++) column[first + i] = foot + line.nodes[i] * direction[k];
      }
      for (let i = 0; i < count; i++) weights[first + i] = (across.weights[j] * line.weights[i]) / mass;
    }
    this.spent += COST.cut.line + COST.cut.node * size;
    return { size, weights, columns: data };
  }

  #makeRoom(count: number): void {
    this.#weights = withRoom(this.#weights, count);
    this.#data.forEach((column, k) => (this.#data[k] = withRoom(column, count)));
  }
}
