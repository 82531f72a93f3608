import type { Scheme } from "weightspace/plot";
import { usedBy } from "../../files.ts";
import type { DataFile } from "../../protocol.ts";
import { fitsInLink, type Setup } from "../address.ts";
import { type Catalogue, type Example, isShipped } from "../catalogue.ts";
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

function fateOf(file: DataFile): string {
  if (fitsInLink(file))
    return `It holds your data: anyone who has it can read all of ${file.name}, unused columns too.`;
  return `${file.name} ${file.bytes ? "is no plain text and cannot" : "is too long to"} go in it, so send that file along.`;
}

export function Header(props: Props) {
  const { catalogue, setup, isModelShown, scheme } = props;

  async function copyLink(): Promise<void> {
    const own = usedBy(setup.text, setup.data).filter((file) => !isShipped(file, catalogue));
    props.notify(await copy(props.link(), ["The link is copied.", ...own.map(fateOf)].join(" ")));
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
