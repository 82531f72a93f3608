/** The page's style sheet. In the dark, figures are inverted with their hues kept. */
export const PAGE_STYLE = `
:root { color-scheme: light dark; --paper: #fff; --ink: #1f2630; --faint: #626c7a; --rule: #dfe3e8; --tint: #f5f7f9;
  --good: #00795a; --fair: #a86f00; --poor: #c2410c; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #141414; --ink: #e4e7eb; --faint: #9aa4b1; --rule: #32363c; --tint: #1e2023;
    --good: #4cc9a0; --fair: #e6b450; --poor: #ff8a5c; }
  figure svg { filter: invert(0.92) hue-rotate(180deg); }
}
* { box-sizing: border-box; }
body { max-width: 1008px; margin: 0 auto; padding: 48px 24px; background: var(--paper); color: var(--ink);
  font: 15px/1.55 Inter, system-ui, "Helvetica Neue", Arial, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 30px; line-height: 1.2; font-weight: 650; letter-spacing: -0.015em; }
h2 { margin: 48px 0 12px; padding-bottom: 6px; border-bottom: 1px solid var(--rule); font-size: 20px; font-weight: 600; }
p { margin: 8px 0; }
.lead { max-width: 46em; font-size: 17px; }
.aside, figcaption span, footer { color: var(--faint); font-size: 13.5px; }
.note { margin: 12px 0; padding: 9px 14px; border-left: 3px solid var(--grade); background: var(--tint); }
.note b { color: var(--grade); font-weight: 600; }
.good { --grade: var(--good); } .fair { --grade: var(--fair); } .poor { --grade: var(--poor); }
.wide { overflow-x: auto; }
table { margin: 12px 0; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 3px 28px 3px 0; font-weight: 400; text-align: left; }
thead th, thead td { border-bottom: 1px solid var(--faint); font-weight: 600; }
thead th[colspan] { text-align: center; }
thead i { display: inline-block; width: 9px; height: 9px; margin-right: 7px; border-radius: 50%; }
tr.opens:not(:first-child) > * { border-top: 1px solid var(--rule); }
td.value { padding-right: 0.3em; text-align: right; }
td.error { color: var(--faint); }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0 28px; align-items: baseline; }
dt { color: var(--faint); font-size: 13.5px; }
dd { margin: 0; padding: 3px 0; overflow: auto hidden; }
math { font: 17px "Latin Modern Math", "STIX Two Math", "Cambria Math", math; math-style: normal; }
figure { margin: 28px 0; break-inside: avoid; }
figcaption { margin-bottom: 8px; }
figcaption b { display: block; font-weight: 600; }
figure svg { display: block; width: 100%; min-width: 640px; height: auto; }
pre { margin: 12px 0; padding: 12px 14px; background: var(--tint); font: 13px/1.55 ui-monospace, Menlo, Consolas, monospace;
  white-space: pre-wrap; }
summary { cursor: pointer; }
footer { margin-top: 40px; }
`;
