/** A job, ready to run on a frame. Its work is counted beforehand, so that no dispatch is long. */
import { withCommas } from "../../formula/wording.ts";
import { ModelError } from "../../model/error.ts";
import { total } from "../../numerics/arrays.ts";
import type { Running } from "../ensemble.ts";
import { flatten, type Job, type Statement } from "../program/program.ts";
import { WORD_BYTES } from "./device.ts";
import { print, type ProgramShader } from "./print.ts";
import type { Frame, Session } from "./session.ts";

/** In operations, a load or a store. */
export const ACCESS_WORK = 8;
/** A lane alone does some 10⁸ operations a second. This is what it does in a dispatch, unless one step is more. */
const LANE_WORK = 2 ** 20;
/** And this would come near the time after which a system resets its GPU. */
const MOST_LANE_WORK = 2 ** 26;
/** Shader compilers take minutes over more, and cannot be interrupted. */
const MOST_STATEMENTS = 20_000;
/** In fewer steps than this, copying the state in and out would take much of the time. */
const FEWEST_STEPS = 32;

function tooLarge(what: string, amount: number, limit: number, unit: string): ModelError {
  return new ModelError(
    `The back end gpu cannot run this model: ${what} ${withCommas(amount)} ${unit}, and the limit is ${withCommas(limit)}. Use the back end auto.`,
  );
}

export function checkWords(what: string, words: number, limit: number): void {
  if (words > limit) throw tooLarge(what, words * WORD_BYTES, limit * WORD_BYTES, "bytes");
}

/** Of one lane, when a loop whose range is given by arguments takes `steps` turns. */
function workOf(statements: readonly Statement[], steps: number): number {
  return total(
    statements.map((statement) => {
      if (!("body" in statement)) return "address" in statement ? ACCESS_WORK : 1;
      const turns =
        statement.kind === "when" ? 1 : typeof statement.range === "number" ? statement.range : steps;
      return turns * (1 + workOf(statement.body, steps));
    }),
  );
}

export interface Call {
  readonly lanes: number;
  /** Where the program's columns begin in the frame. */
  readonly firstColumn?: number;
  readonly args?: readonly number[];
  /** The turns of the loop that the arguments bound. */
  readonly steps?: number;
}

export class DeviceKernel {
  readonly #session: Session;
  readonly #shader: ProgramShader;
  readonly #tables: GPUBuffer;
  readonly #scratchWords: number;
  readonly #work: { readonly once: number; readonly step: number };

  constructor(session: Session, { program, tables }: Job) {
    const statements = [...program.setup, ...program.body];
    const [size, once, withStep] = [flatten(statements).length, workOf(statements, 0), workOf(statements, 1)];
    const tableWords = total(tables.map(({ values }) => values.length));
    if (size > MOST_STATEMENTS) throw tooLarge("its formulas have", size, MOST_STATEMENTS, "instructions");
    if (withStep > MOST_LANE_WORK)
      throw tooLarge("a step or a formula of one learner takes", withStep, MOST_LANE_WORK, "operations");
    checkWords("its tables take", tableWords, session.limits.words);
    checkWords("the arrays of one learner take", program.sizes.scratch, session.limits.workingWords);

    this.#session = session;
    this.#work = { once, step: withStep - once };
    this.#scratchWords = program.sizes.scratch;
    this.#tables = session.buffer(this, tableWords);
    const starts = new Map<number, number>();
    let start = 0;
    for (const { array, values } of tables) {
      starts.set(array, start);
      session.write(
        this.#tables,
        start,
        values instanceof Float64Array ? new Float32Array(values) : new Uint32Array(values),
      );
      start += values.length;
    }
    this.#shader = print(program, starts);
  }

  /** The most steps that so many lanes should take in one `run`. */
  longestRun(lanes: number): number {
    const { step } = this.#work;
    const together = Math.max(FEWEST_STEPS, this.#session.limits.dispatchWork / (lanes * step));
    return Math.max(1, Math.floor(Math.min(together, LANE_WORK / step)));
  }

  run(frame: Frame, { lanes, firstColumn = 0, args = [], steps = 0 }: Call): Running {
    const session = this.#session;
    const slots = Math.min(lanes, Math.floor(session.limits.workingWords / this.#scratchWords));
    const scratch = session.buffer("scratch", slots * this.#scratchWords);
    return session.run(this.#shader, {
      buffers: { column: frame.buffer, scratch, tables: this.#tables },
      args: {
        firstColumn,
        columnStride: frame.stride,
        scratchStride: slots,
        ...Object.fromEntries(args.map((value, counter) => [`c${counter}`, value])),
      },
      items: lanes,
      work: this.#work.once + steps * this.#work.step,
      slots,
    });
  }
}
