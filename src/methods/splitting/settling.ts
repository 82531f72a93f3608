/** Whether the survivors have forgotten the start, so that they leave at a steady rate ever after. */
import { total } from "../../numerics/arrays.ts";
import { standardError, studentPoint } from "../../numerics/confidence.ts";
import { momentsOf } from "../../numerics/moments.ts";
import { jackknife } from "./jackknife.ts";
import type { Quarter, Tally } from "./tally.ts";

/** In standard errors of a normal variable. A hundred cells are tested at once, but only one rate. */
const [CELL_ALARM, RATE_ALARM] = [4.2, 3];
/** Of (late − early) / (late + early). A trap that fills at a steady rate gives 0.4. */
const LEAST_GROWTH = 0.1;

export const leaving = ({ exits }: Quarter): number => total(exits);

/** The growth from the second quarter to the last is bounded, so it shows however skewed the replicas are. */
function grows(tallies: readonly Tally[], amount: (quarter: Quarter) => number, alarm: number): boolean {
  const growths = Float64Array.from(tallies, ({ quarters }) => {
    const [early, late] = [quarters[1], quarters[3]].map((quarter) => amount(quarter) / quarter.exposure);
    return (late - early) / (late + early) || 0;
  });
  const sample = momentsOf(growths);
  return sample.mean > Math.max(LEAST_GROWTH, studentPoint(alarm, sample.count - 1) * standardError(sample));
}

/** The rate of leaving in the second half, against that in the quarter before. */
function rateChanges(tallies: readonly Tally[]): boolean {
  const { value, spread } = jackknife(
    tallies.map(({ quarters: [, b, c, d] }) => [
      leaving(b),
      b.exposure,
      leaving(c) + leaving(d),
      c.exposure + d.exposure,
    ]),
    ([early, earlyTime, late, lateTime]) => Math.log(late / lateTime / (early / earlyTime)),
  );
  return (
    Math.abs(value) > (studentPoint(RATE_ALARM, tallies.length - 1) * spread) / Math.sqrt(tallies.length)
  );
}

/** A well on the way, or behind the start, may take far longer to fill than the rate takes to look steady. */
export function isChanging(tallies: readonly Tally[]): boolean {
  const fills = (measure: number, cell: number) =>
    grows(tallies, ({ profiles }) => profiles[measure][cell], CELL_ALARM);
  return (
    rateChanges(tallies) ||
    grows(tallies, leaving, RATE_ALARM) ||
    tallies[0].quarters[0].profiles.some((profile, measure) =>
      profile.some((_, cell) => fills(measure, cell)),
    )
  );
}
