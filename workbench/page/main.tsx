import { render } from "preact";
import { FIRST_EXAMPLE } from "./address.ts";
import { App } from "./app.tsx";
import { loadCatalogue } from "./catalogue.ts";
import { firstSetup } from "./use-setup.ts";

function refuse(reason: string): void {
  addEventListener("hashchange", () => location.reload());
  render(
    <div class="unopened">
      <h1>The workbench cannot open this</h1>
      <p role="alert">{reason}</p>
      <a href={`#example=${FIRST_EXAMPLE}`}>Start from an example</a>
    </div>,
    document.body,
  );
}

try {
  const catalogue = await loadCatalogue();
  const first = await firstSetup(catalogue);
  if ("refusal" in first) refuse(first.refusal);
  else render(<App catalogue={catalogue} first={first} />, document.body);
} catch (error) {
  refuse(error instanceof Error ? error.message : String(error));
}
