/**
 * Node 20 optimises every function that is at all warm, once for each thread. In a run of a few seconds that takes as
 * much of the processor as the answer does, and the command's own threads want those cores. No digit depends on it.
 */

/** In milliseconds. A command that is over by then is left as it is. */
const SHORT_RUN = 300;
/** A function runs about five times longer before it is optimised. */
const LATER = "--interrupt-budget=700000";
/** A report passes through much code briefly, so that inlining costs more than it saves. */
const FLATTER = "--max-inlined-bytecode-size-cumulative=100";

export function spareTheCompiler(command: string): void {
  // Later releases have other tiers, and complain of the first flag.
  if (!process.versions.node.startsWith("20.")) return;
  const set = (flags: string) => process.getBuiltinModule("node:v8").setFlagsFromString(flags);
  setTimeout(set, SHORT_RUN, command === "report" ? `${LATER} ${FLATTER}` : LATER).unref();
}
