import type { Scheme } from "weightspace/plot";
import { fitsInLink, type Setup } from "../address.ts";
import type { Catalogue, Example } from "../catalogue.ts";
import { copy } from "../share.ts";
import { Gallery } from "./gallery.tsx";
import { Icon } from "./icon.tsx";

interface Props {
  catalogue: Catalogue;
  setup: Setup;
  link: () => string;
  onExample: (example: Example) => void;
  isModelShown: boolean;
  setModelShown: (isShown: boolean) => void;
  scheme: Scheme;
  turnScheme: () => void;
  notify: (message: string) => void;
}

export function Header(props: Props) {
  const { catalogue, setup, isModelShown, scheme } = props;

  async function copyLink(): Promise<void> {
    const files = [...(setup.data ?? []), ...(catalogue.served?.data ?? [])];
    const missing = files.find((file) => !fitsInLink(file) && setup.text.includes(file.name));
    const fault = missing?.bytes ? "is no plain text and cannot" : "is too long to";
    const caveat = missing ? ` ${missing.name} ${fault} go in it, so send that file along.` : "";
    props.notify(await copy(props.link(), `The link is copied.${caveat}`));
  }

  return (
    <header>
      <span class="brand">
        <img src="icon.svg" alt="" />
        weightspace
      </span>
      <Gallery groups={catalogue.groups} text={setup.text} onChoose={props.onExample} />
      <span class="gap" />
      <button class="quiet wide-only" onClick={() => props.setModelShown(!isModelShown)}>
        <Icon name="pane" />
        {isModelShown ? "Hide the model" : "Show the model"}
      </button>
      <button class="quiet" onClick={copyLink} aria-label="Copy link">
        <Icon name="link" />
        <span class="roomy-only">Copy link</span>
      </button>
      <button
        class="quiet"
        onClick={props.turnScheme}
        aria-label={scheme === "dark" ? "Turn light" : "Turn dark"}
      >
        <Icon name="scheme" />
      </button>
    </header>
  );
}
