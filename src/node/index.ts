/** `weightspace/node`: models from files, and results to files. */
export { readModel } from "./read-model.ts";
export { writeResult } from "./write-result.ts";
