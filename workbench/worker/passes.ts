/** A view's question, asked twice: roughly and at once, and then with care. */
import {
  type Engine,
  type Evolution,
  type InspectResult,
  type MethodName,
  ModelError,
  type Options,
  type QuestionKind,
  type Warning,
} from "weightspace";
import type { Framing, Headway } from "../protocol.ts";
import { type ViewName, VIEWS } from "../views.ts";
import { refinedFilm, roughFilm } from "./film/film.ts";
import { sceneryOf } from "./film/scenery.ts";
import type { Findings } from "./picture.ts";
import { framesUpTo, type Part, type Plan, roughPlan } from "./plan.ts";
import { passOverRefusal, type Variant } from "./subject.ts";
import { meanStart, spanAround } from "./survey.ts";

/** In milliseconds. */
const DESCENT_TIME = 40;

export interface Job {
  engine: Engine;
  view: Exclude<ViewName, "best">;
  variant: Variant;
  framing: Framing;
  signal: AbortSignal;
}

function ask(
  { engine, variant, signal }: Job,
  question: QuestionKind,
  options: Options<MethodName, Part>,
): Promise<Part> {
  return engine[question](variant.model, { ...options, signal });
}

/** The first provisional answer, which does not wait for the checks that a final one needs. */
async function firstAnswer(job: Job, question: QuestionKind, plan: Plan): Promise<Part> {
  const enough = new AbortController();
  let first: Part | undefined;
  function onResult(provisional: Part): void {
    first ??= provisional;
    enough.abort();
  }
  try {
    const signal = AbortSignal.any([job.signal, enough.signal]);
    return await ask({ ...job, signal }, question, { ...plan, onResult });
  } catch (error) {
    if (!first || job.signal.aborted) throw error;
    return first;
  }
}

/** Descent takes a mean over all the data at each step. Where that is slow, it waits for the refined pass. */
async function quickDescent({ engine, variant, framing }: Job): Promise<Evolution | undefined> {
  const signal = AbortSignal.timeout(DESCENT_TIME);
  try {
    const options = { ...variant.changes, at: framesUpTo(framing.steps), landscape: false, signal };
    return (await engine.evolve(variant.model, { ...options, method: "descent" })).results.descent;
  } catch (error) {
    return signal.aborted ? undefined : passOverRefusal(error);
  }
}

/** A map marks it. */
const startOn = async ({ engine, view, variant }: Job) =>
  view === "map" ? meanStart(engine, variant) : undefined;

/** The library does not tell a passage that its rate is unstable, since it may end before that matters. A slider's user is told. */
async function instabilityOf({ engine, view, variant, signal }: Job): Promise<Warning[]> {
  if (VIEWS[view].question !== "passage") return [];
  const options = { ...variant.changes, at: 0, walkers: 1, landscape: false, signal };
  const result = await engine
    .evolve(variant.model, { ...options, method: "simulation" })
    .catch(passOverRefusal);
  return result?.warnings.filter(({ code }) => code === "unstable") ?? [];
}

/** Nothing if the rough way is refused. A refusal that holds for every way is the refined pass's to tell of. */
export async function roughPass(job: Job, methods = VIEWS[job.view].usual): Promise<Findings | undefined> {
  const { view, variant, framing } = job;
  const { question, plan } = roughPlan(view, variant, framing.steps);
  // The other views draw the backdrop that only a final answer has.
  const asking = view === "density" || view === "curve" ? firstAnswer : ask;
  const part = await asking(job, question, plan).catch(passOverRefusal);
  const findings: Findings | undefined = part && {
    view,
    quality: "rough",
    file: variant.file,
    part,
    start: await startOn(job),
  };
  const paths = part?.results.simulation?.paths;
  if (!findings || !paths) return findings;
  const spans = variant.description.weights.map((weight, k) =>
    spanAround(paths, weight, framing.spans.at(k)),
  );
  const descent = methods.includes("descent") ? await quickDescent(job) : undefined;
  return { ...findings, film: roughFilm(paths, descent, await sceneryOf(job.engine, variant, spans)) };
}

/** A rule may have no value at the mean of its start, and still have an equilibrium. */
function inspectionOf(
  { engine, variant, signal }: Job,
  { budget }: Plan,
): Promise<InspectResult | undefined> {
  return engine.inspect(variant.model, { ...variant.changes, budget, signal }).catch(passOverRefusal);
}

export interface Watcher {
  /** `done` is of the whole pass. `latest` makes the best findings so far, if there are new ones worth showing. */
  (progress: Headway, latest: (() => Findings) | undefined): void;
}

export async function refinedPass(job: Job, plan: Plan, watch: Watcher): Promise<Findings> {
  const { view, variant, framing } = job;
  const methods = [plan.method!].flat();
  const scenery = view === "density" ? await sceneryOf(job.engine, variant, framing.spans) : undefined;
  const inspection = view === "equilibrium" ? await inspectionOf(job, plan) : undefined;
  const [start, notices] = [await startOn(job), await instabilityOf(job)];
  const findingsOf = (part: Part, quality: Findings["quality"]): Findings => ({
    view,
    quality,
    file: variant.file,
    part,
    inspection,
    start,
    notices,
    film: scenery && part.command === "evolve" ? refinedFilm(part, scenery) : undefined,
  });

  let [unseen, simulated, running]: [Part?, Part?, MethodName?] = [];
  function latest(): Findings {
    const findings = findingsOf(unseen!, "provisional");
    unseen = undefined;
    return findings;
  }
  const listeners: Options<MethodName, Part> = {
    // A simulation that has only begun is rougher than the rough answer, so it is shown once it has ended.
    onResult(provisional) {
      if (running === "simulation") simulated = provisional;
      else unseen = provisional;
    },
    onProgress({ method, done }) {
      if (running === "simulation" && method !== running) unseen = simulated;
      running = method;
      watch({ method, done: (methods.indexOf(method) + done) / methods.length }, unseen && latest);
    },
  };
  // A method may find only under way that it cannot answer, as a grid does when the rule blows up. The others still can.
  for (;;) {
    try {
      const part = await ask(job, VIEWS[view].question, { ...plan, ...listeners, method: methods });
      return findingsOf(part, "final");
    } catch (error) {
      const isNeeded = methods.length === 1 || (view === "density" && running === "simulation");
      if (!(error instanceof ModelError) || !running || isNeeded) throw error;
      notices.push({ code: "left-out", method: running, message: `It is left out. ${error.reason}` });
      methods.splice(methods.indexOf(running), 1);
      unseen = running = undefined;
    }
  }
}
