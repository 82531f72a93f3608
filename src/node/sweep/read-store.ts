/** The finished points of a store, whichever version wrote it. Nothing is computed, and the store is not changed. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withCommas } from "../../formula/wording.ts";
import type { SweepResult } from "../../index.ts";
import { ModelError } from "../../model/error.ts";
import { product } from "../../numerics/arrays.ts";
import { sweepResultOf } from "../../questions/sweep/sweep.ts";
import { headerFrom } from "./identity.ts";
import { MANIFEST, manifestIn, Points } from "./store.ts";

/** `checked` reads the JSON of a result, as from a file. */
export function readStore(folder: string, checked: (json: unknown) => SweepResult): SweepResult {
  const path = join(folder, MANIFEST);
  if (!existsSync(path))
    throw new ModelError(`${folder} is a folder, but no sweep's store: it has no ${MANIFEST}.`);
  const manifest = manifestIn(readFileSync(path, "utf8"));
  const json = manifest?.header ?? (manifest && headerFrom(manifest.sweep));
  if (!manifest || !json) throw new ModelError(`${path} is damaged. The sweep that made the store mends it.`);
  const header = checked({ ...json, points: [], barriers: [], warnings: [] });
  const stored = new Points(folder, manifest.sweep);
  const points = stored.indices().flatMap((index) => stored.read(index) ?? []);
  if (points.length === 0) throw new ModelError(`The store ${folder} holds no finished point.`);

  const result = sweepResultOf(header, points);
  const size = product(Object.values(header.settings.over).map((values) => values.length));
  const message = `The store holds ${withCommas(points.length)} of the sweep's ${withCommas(size)} points.`;
  if (points.length < size) result.warnings.unshift({ code: "unfinished", message });
  return result;
}
