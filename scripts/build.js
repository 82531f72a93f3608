// Builds dist/: the library as plain modules with types, the bundle from which the command, Python's server and the
// workers start, the workbench, the pictures' font and the model file's JSON Schema.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { buildPrograms } from "./build-programs.js";
import { buildWorkbench } from "./build-workbench.js";
import { writeNotices } from "./notices.js";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const BROWSER_WORKER = "dist/lib/host/browser-worker.js";
/** Two of the eighteen in their package, which users then need not install. */
const FONTS = ["400Regular", "600SemiBold"].map(
  (weight) => `node_modules/@expo-google-fonts/inter/${weight}/Inter_${weight}.ttf`,
);

rmSync(dist, { recursive: true, force: true });
// `npm run typecheck` judges the types; a build only has to emit them.
execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "--noCheck"], {
  cwd: root,
  stdio: "inherit",
});
const bundled = await buildPrograms(dist);
// Vite's development server hands a package's worker over as it is, so it must import nothing: some imports are CommonJS.
const browserWorker = await build({
  absWorkingDir: root,
  entryPoints: [BROWSER_WORKER],
  outfile: BROWSER_WORKER,
  allowOverwrite: true,
  bundle: true,
  minifyWhitespace: true,
  format: "esm",
  metafile: true,
  logLevel: "warning",
});
for (const font of FONTS) cpSync(join(root, font), join(dist, "fonts", basename(font)));
writeNotices(dist, [...bundled, ...Object.keys(browserWorker.metafile.inputs), ...FONTS]);
const { jsonSchema } = await import("../dist/lib/model/read/json-schema.js");
writeFileSync(join(dist, "model.schema.json"), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
await buildWorkbench(join(dist, "workbench"));
writeFileSync(join(dist, ".built"), "");
