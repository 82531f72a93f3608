/** The choice of methods: any number to compare, or the one that searches for the best rate. */
import type { MethodName } from "weightspace";
import type { Offer } from "../../protocol.ts";
import type { ViewName } from "../../views.ts";

interface Props {
  view: ViewName;
  offers: Offer[];
  chosen: MethodName[] | undefined;
  onChoose: (methods: MethodName[] | undefined) => void;
}

export function Methods({ view, offers, chosen, onChoose }: Props) {
  const fitting = offers.filter(({ refusal }) => refusal === null);
  const refused = offers.filter(({ refusal }) => refusal !== null);
  const isNeeded = (method: MethodName) => view === "density" && method === "simulation";
  // A choice of which nothing fits any longer gives way to the usual methods.
  const holds = fitting.some(({ method }) => chosen?.includes(method));
  const on = fitting
    .filter(({ method, isOn }) => (holds ? chosen!.includes(method) || isNeeded(method) : isOn))
    .map(({ method }) => method);
  const box = ({ method, refusal }: Offer) => {
    const isOn = on.includes(method);
    const toggled = isOn ? on.filter((other) => other !== method) : [...on, method];
    const alone = isOn ? undefined : [method];
    return (
      <label key={method} class="method" style={{ "--colour": `var(--${method})` }}>
        <input
          type="checkbox"
          checked={isOn}
          disabled={refusal !== null || (view !== "best" && isOn && (on.length === 1 || isNeeded(method)))}
          onChange={() => onChoose(view === "best" ? alone : toggled)}
        />
        {method}
      </label>
    );
  };
  return (
    <fieldset class="methods">
      <legend>Methods</legend>
      {offers.map(box)}
      {view === "best" && <p class="aside">Tick one to search by it. With none, the most fitting is used.</p>}
      {refused.length > 0 && (
        <details class="aside">
          <summary>Why not {refused.map(({ method }) => method).join(", ")}?</summary>
          {refused.map(({ refusal }) => (
            <p>{refusal}</p>
          ))}
        </details>
      )}
    </fieldset>
  );
}
