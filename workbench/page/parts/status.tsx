/** How far the answer on the page can be trusted. */
import type { Picture } from "../../protocol.ts";
import type { Showing } from "../studio.ts";

function stateOf({ mistakes, failure, answer, isStale, progress }: Showing): [state: string, words: string] {
  if (mistakes.length > 0)
    return ["mistaken", answer ? "Showing the last sound model" : "The model has a mistake"];
  if (failure !== undefined) return ["failed", "The computation failed"];
  if (!answer || isStale) return ["working", "Working…"];
  if (answer.refusal !== undefined) return ["refused", "No answer"];
  if (answer.quality === "final") return ["final", answer.picture!.standing.word];
  return [answer.quality, `Refining${progress?.method ? ` by ${progress.method}` : ""}…`];
}

export function Status({ showing }: { showing: Showing }) {
  const [state, words] = stateOf(showing);
  const isRefining = state === "rough" || state === "provisional";
  const picture = state === "final" || isRefining ? showing.answer?.picture : undefined;
  const warnings = picture?.warnings.length ?? 0;
  const more = picture?.standing.alarm ? " more" : "";
  return (
    <div
      class="status"
      data-state={state}
      data-grade={state === "final" ? picture?.standing.grade : undefined}
      data-serial={showing.serial}
    >
      <span role="status">{words}</span>
      {isRefining && <progress aria-label="Refining" value={showing.progress?.done ?? 0} />}
      {warnings > 0 && (
        <button
          class="warned"
          onClick={() => document.getElementById("warnings")!.scrollIntoView({ block: "center" })}
        >
          {`${warnings}${more} ${warnings === 1 ? "warning" : "warnings"}`}
        </button>
      )}
    </div>
  );
}

export function Headline({ numbers, method, step }: NonNullable<Picture["headline"]>) {
  return (
    <>
      {numbers.map(({ label, text }) => (
        <span>
          {label} <b>{text}</b>
        </span>
      ))}
      <span class="aside">
        {step !== undefined && `at step ${step.toLocaleString("en")}, `}by {method}
      </span>
    </>
  );
}
