/** The system's C compiler, and koffi to load what it builds. Neither is touched until a kernel is wanted. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Toolchain } from "../../kernel/native/toolchain.ts";
import { ModelError } from "../../model/error.ts";
import type { Shield } from "../node-shield.ts";
import { cached } from "./cache.ts";
import { libraryOpener } from "./koffi.ts";
import envPaths from "env-paths";

/** The last two make every operation round as it is written, which is what WebAssembly does. */
const FLAGS = ["-O2", "-std=gnu11", "-fPIC", "-fno-strict-aliasing", "-fno-fast-math", "-ffp-contract=off"];
/** Without these GCC finishes one vector's chain before it starts the next, and the processor waits on every link. */
const GCC_FLAGS = ["-fschedule-insns", "-fsched-pressure"];
/** Every 64-bit Arm has the same vectors, and not every compiler for it knows this flag. */
const PROCESSOR_FLAGS = process.arch === "x64" ? ["-march=native"] : [];
/** In milliseconds. The largest kernel takes a tenth of this. */
const PATIENCE = 120_000;

const lacking = (need: string, remedy: string) =>
  new ModelError(`The back end native needs ${need}. ${remedy}, or use the back end wasm.`);

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error)).split("\n")[0];

function loadKoffi(shield: Shield) {
  try {
    return libraryOpener(shield);
  } catch (error) {
    throw lacking(`the optional package koffi (${messageOf(error)})`, 'Run "npm install koffi"');
  }
}

/** What the compiler prints for this source. */
function compile([program, ...args]: readonly string[], source: string): string {
  const { status, stdout, stderr, error } = spawnSync(program, [...args, "-xc", "-"], {
    input: source,
    encoding: "utf8",
    timeout: PATIENCE,
  });
  if (status === 0) return stdout;
  const complaint = /.*error.*/.exec(stderr ?? "")?.[0] ?? error?.message ?? `status ${status}`;
  const isMissing = error && "code" in error && error.code === "ENOENT";
  throw lacking(
    `a C compiler, and "${program}" ${isMissing ? "was not found" : `failed (${complaint})`}`,
    'Install GCC or Clang ("apt install gcc", "xcode-select --install"), name one in the variable CC',
  );
}

function findCompiler({ CC }: NodeJS.ProcessEnv) {
  // There is no user's number to guard a cache with, and MinGW misaligns wide vectors on the stack.
  if (process.platform === "win32") throw lacking("Linux or macOS", "Run it under WSL");
  const command = [...(CC?.trim() || "cc").split(/\s+/), ...FLAGS, ...PROCESSOR_FLAGS];
  // They hold the compiler's version, and every extension of this processor that it would use.
  const definitions = compile([...command, "-E", "-dM"], "");
  const macros = new Set(definitions.split("\n").map((line) => line.split(" ")[1]));
  return { command: macros.has("__clang__") ? command : [...command, ...GCC_FLAGS], definitions, macros };
}

/** Only a worker needs a `shield`. */
export function systemToolchain(environment = process.env, shield: Shield = (action) => action()): Toolchain {
  let found: ReturnType<typeof findCompiler> | undefined;
  const compiler = () => (found ??= findCompiler(environment));
  return {
    macros: () => compiler().macros,
    load(source, prototypes) {
      const [open, { command, definitions }] = [loadKoffi(shield), compiler()];
      try {
        return cached(join(envPaths("weightspace", { suffix: "" }).cache, "kernels"), {
          inputs: [source, definitions, ...command],
          build: (file) => compile([...command, "-shared", "-o", file], source),
          open: (file) => open(file, prototypes),
        });
      } catch (error) {
        if (error instanceof ModelError) throw error;
        throw lacking(
          `a folder to build in and load from (${messageOf(error)})`,
          "Name one in the variable TMPDIR",
        );
      }
    },
  };
}
