// Builds the three programs that run under Node: the command, Python's server and the worker. They are one bundle, in which a
// module runs only once it is imported, and V8's bytecode for it. Reading that takes a third of the time of compiling.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";
import { directImports } from "./direct-imports.js";

const root = join(import.meta.dirname, "..");
const PROGRAMS = {
  cli: "./src/cli/main.ts",
  server: "./src/server/main.ts",
  worker: "./src/host/node-worker.ts",
};

/**
 * Node 20 optimises every function that is at all warm, once for each thread, with much inlining and peeling of loops. In a run
 * of a few seconds that takes as much of the processor as the answer does. Marking the heap in small steps, which each large array
 * sets off, costs a sixth more, and a young generation that grows slowly is collected three times as often. No digit depends on
 * any of it. Later releases have other tiers.
 */
const SPARING = {
  version: "20.",
  flags: [
    "--interrupt-budget=700000 --max-inlined-bytecode-size-cumulative=100 --no-turbo-loop-peeling",
    "--no-incremental-marking --semi-space-growth-factor=16",
  ].join(" "),
};
const SPARE = `if (process.versions.node.startsWith("${SPARING.version}")) setFlagsFromString("${SPARING.flags}");`;

/** A worker has the flags of its process. Another version of V8, or other flags, sets the bytecode aside, and compiles the bundle. */
const launcher = (name) => `#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

${name === "worker" ? "" : SPARE}
const read = (name) => readFileSync(new URL(name, import.meta.url));
const script = new Script(read("programs.js").toString(), { filename: "programs.js", cachedData: read("programs.bin") });
await script.runInThisContext()(createRequire(import.meta.url), import.meta.url).${name}();
`;

/** Returns the paths of all that went into them. */
export async function buildPrograms(dist) {
  const entries = Object.entries(PROGRAMS).map(
    ([name, path]) => `export const ${name} = () => import("${path}");`,
  );
  const { metafile } = await build({
    absWorkingDir: root,
    stdin: { contents: entries.join("\n"), resolveDir: root },
    outfile: join(dist, "programs.js"),
    bundle: true,
    format: "iife",
    globalName: "programs",
    platform: "node",
    target: "node20",
    conditions: ["weightspace-source"],
    plugins: [directImports],
    external: ["@resvg/resvg-js"],
    // A script has no `import`, so it is a function of `require` and of its launcher's URL.
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "launcherUrl" },
    banner: { js: '(function (require, launcherUrl) { "use strict";' },
    footer: { js: "return programs; })" },
    minify: true,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
  });
  if (process.versions.node.startsWith(SPARING.version)) setFlagsFromString(SPARING.flags);
  // V8 would compile each function only when it is first called.
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(join(dist, "programs.js"), "utf8"), { filename: "programs.js" });
  setFlagsFromString("--lazy");
  writeFileSync(join(dist, "programs.bin"), script.createCachedData());
  for (const name of Object.keys(PROGRAMS))
    writeFileSync(join(dist, `${name}.js`), launcher(name), { mode: 0o755 });
  return Object.keys(metafile.inputs);
}
