import { bisectCenter } from "d3-array";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Props {
  name: string;
  value: number;
  /** The values that it stops at. Any other can be typed. */
  ladder: number[];
  isChanged: boolean;
  /** Whether it counts something. */
  isWhole?: boolean;
  /** Without a value, it goes back to the model's own. */
  onChange: (value?: number) => void;
}

const shown = (value: number) => String(Number(value.toPrecision(8)));

/** In a count, a comma sets off the thousands. Elsewhere it is the decimal mark, unless it could be either. */
function typedNumber(text: string, isWhole: boolean): number {
  const plain = text.trim().replaceAll("−", "-");
  if (isWhole && /^\d{1,3}([\s,.']\d{3})+$/.test(plain)) return Number(plain.replace(/\D/g, ""));
  return /^-?[1-9]\d{0,2},\d{3}$/.test(plain) ? NaN : Number(plain.replace(",", "."));
}

export function Slider({ name, value, ladder, isChanged, isWhole = false, onChange }: Props) {
  const place = bisectCenter(ladder, value);

  // The page is drawn again many times a second, which must not undo what is being typed.
  const field = useRef<HTMLInputElement>(null);
  function restore(): void {
    field.current!.value = shown(value);
    field.current!.setCustomValidity("");
  }
  useLayoutEffect(restore, [value]);

  function type(input: HTMLInputElement): void {
    const [text, typed] = [input.value.trim(), typedNumber(input.value, isWhole)];
    if (text !== "" && !Number.isFinite(typed)) {
      const wanted = isWhole ? "a whole number, such as 1000" : "a number, such as 0.05, 1000 or 1e-3";
      input.setCustomValidity(
        `“${text}” cannot be read, so ${name} is still ${shown(value)}. Type ${wanted}.`,
      );
      input.reportValidity();
      return;
    }
    restore();
    if (text !== "") onChange(typed);
  }

  return (
    <div class="slider">
      <span class="name">{name}</span>
      {isChanged && (
        <button
          class="quiet"
          aria-label={`Reset ${name}`}
          title="Back to the model's own"
          onClick={() => onChange()}
        >
          <Icon name="reset" />
        </button>
      )}
      <input
        ref={field}
        key="value"
        class="value"
        aria-label={`Value of ${name}`}
        spellcheck={false}
        onChange={({ currentTarget }) => type(currentTarget)}
        onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
      />
      <input
        key="range"
        type="range"
        aria-label={name}
        aria-valuetext={shown(value)}
        max={ladder.length - 1}
        value={place}
        style={{ "--filled": `${(100 * place) / Math.max(1, ladder.length - 1)}%` }}
        onInput={({ currentTarget }) => onChange(ladder[currentTarget.valueAsNumber])}
      />
    </div>
  );
}
