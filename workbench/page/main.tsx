import { render } from "preact";
import { FIRST_EXAMPLE, type Refusal } from "./address.ts";
import { App } from "./app.tsx";
import { loadCatalogue } from "./catalogue.ts";
import { firstSetup } from "./use-setup.ts";

function refuse({ refusal, regardless }: Refusal): void {
  addEventListener("hashchange", () => location.reload());
  render(
    <div class="unopened">
      <h1>The workbench cannot open this</h1>
      <p role="alert">{refusal}</p>
      {regardless && <a href={regardless}>Open it all the same, with the rows that it has</a>}
      <a href={`#example=${FIRST_EXAMPLE}`}>Start from an example</a>
    </div>,
    document.body,
  );
}

try {
  const catalogue = await loadCatalogue();
  const first = await firstSetup(catalogue);
  if ("refusal" in first) refuse(first);
  else render(<App catalogue={catalogue} first={first} />, document.body);
} catch (error) {
  refuse({ refusal: error instanceof Error ? error.message : String(error) });
}
