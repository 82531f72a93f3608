/** Lines through the data, each along one variable, with the probes at which a `Cutter` looks for switches. */
import { columnsOf, evenly, withRoom } from "../numerics/arrays.ts";
import { type Cubature, productRule, withoutSlices } from "../numerics/cubature.ts";
import type { Rule } from "../numerics/gauss.ts";
import type { ContinuousLaw, Law } from "../numerics/law.ts";
import {
  coveredProfile,
  depthOf,
  evenRule,
  PANEL_SPAN,
  panelRule,
  type Profile,
  profileOf,
} from "../numerics/profile.ts";
import { plainRule } from "./nodes.ts";

/** The first look for a switch takes so many lines across each other variable, and so many probes on each. */
const SCOUT_LINES = 5;
const SCOUT_PROBES = 9;
const ONE_POINT: Law = { kind: "index", count: 1 };
/** From this order on, even points have a normal law's low moments to 1e-6. */
const RESOLVED_ORDER = 6;

export interface Lines {
  readonly along: number;
  readonly profile: Profile;
  /** One point for each line. Its column `along` is unused. */
  readonly across: Cubature;
  readonly ts: Float64Array;
  /** The variable at each of `ts`, and the data at each of them on each line. */
  readonly values: Float64Array;
  readonly probes: Float64Array[];
  /** For a line that nothing cuts, unless the law has slices: Gauss panels, and the far smaller rule of a point with no switch in reach. */
  readonly rules: { readonly panels?: Rule; readonly plain?: Rule };
}

export const without = (laws: readonly Law[], along: number): Law[] => laws.with(along, ONE_POINT);

/** Those of the first look. */
export function scoutsAlong(laws: readonly Law[], along: number, order: number): Lines {
  const spanning = (law: ContinuousLaw) => spanningRule(profileOf(law, depthOf(order)));
  const across = productRule(withoutSlices(without(laws, along)), order, spanning);
  return linesOf(along, coveredProfile(laws[along] as ContinuousLaw, order), across, SCOUT_PROBES);
}

/** Those of the rule. */
export function linesAlong(laws: readonly Law[], along: number, order: number): Lines {
  const law = laws[along] as ContinuousLaw;
  const profile = coveredProfile(law, order);
  const probes = Math.ceil((2 * (profile.high - profile.low) * order) / PANEL_SPAN) + 1;
  const rules = law.slices ? {} : { panels: panelRule(profile, order), plain: plainRule(law, order) };
  const across = productRule(without(laws, along), order, acrossRule);
  return linesOf(along, profile, across, Math.max(probes, SCOUT_PROBES), rules);
}

/** Even points that lie over 1.3 standard deviations apart miss a normal law's fourth moment by per cents. So they start closer. */
function acrossRule(law: ContinuousLaw, order: number): Rule {
  return evenRule(law, law.kind === "normal" ? Math.max(order, (order + RESOLVED_ORDER) / 2) : order);
}

/** Points from end to end, for looking and not for integrating. */
function spanningRule({ low, high, value }: Profile) {
  const nodes = evenly(low, high, SCOUT_LINES).map(value);
  return { nodes, weights: nodes.map(() => 1 / SCOUT_LINES) };
}

function linesOf(
  along: number,
  profile: Profile,
  across: Cubature,
  count: number,
  rules: Lines["rules"] = {},
): Lines {
  const ts = evenly(profile.low, profile.high, count);
  const values = ts.map(profile.value);
  const probes = probesOf({ along, values }, across, columnsOf(across.columns.length, 0));
  return { along, profile, across, ts, values, probes, rules };
}

/** The data at each of the `values` on each line, in the `room` if that is enough. */
export function probesOf(
  { along, values }: Pick<Lines, "along" | "values">,
  across: Cubature,
  room: Float64Array[],
): Float64Array[] {
  return across.columns.map((column, k) => {
    const data = withRoom(room[k], across.size * values.length);
    for (let line = 0, i = 0; line < across.size; line++)
      for (let j = 0; j < values.length; j++) data[i++] = k === along ? values[j] : column[line];
    return data;
  });
}
