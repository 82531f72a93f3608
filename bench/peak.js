// Imported ahead of a command, it writes the process's peak memory to file descriptor 3 at the end.
import { writeSync } from "node:fs";
import { peakMegabytes } from "./measure.js";

process.on("exit", () => writeSync(3, String(peakMegabytes())));
