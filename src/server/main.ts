/**
 * The engine as a child process, which the Python package starts. It reads requests from its standard input, and writes
 * to its standard output any events of each, and then its value or its error. A client stops a question by ending it.
 */
import { withinAddressLimit } from "../cli/relaunch.ts";
import { ModelError } from "../index.ts";
import { decode, encode, framesOf } from "./frames.ts";
import { type Emit, forget, OPERATIONS } from "./operations.ts";

interface Request {
  id: number;
  operation: keyof typeof OPERATIONS;
  input: never;
  /** The client's working folder, if the request has paths. */
  folder?: string;
  /** The keys of models that the client has let go of. */
  released: string[];
}

function failure(error: unknown) {
  if (!(error instanceof ModelError))
    return { message: error instanceof Error ? error.message : String(error) };
  return { message: error.message, reason: error.reason, position: error.position };
}

async function answer({ id, operation, input, folder, released }: Request): Promise<void> {
  const send = (message: object) => void process.stdout.write(encode({ id, ...message }));
  const emit: Emit = (event, value) => send({ event, value });
  try {
    released.forEach(forget);
    if (folder !== undefined) process.chdir(folder);
    send({ value: (await OPERATIONS[operation](input, emit)) ?? null });
  } catch (error) {
    send({ error: failure(error) });
  }
}

void withinAddressLimit(async () => {
  // Requests overlap, since a client may ask for a view of a provisional result.
  for await (const frame of framesOf(process.stdin)) void answer(decode(frame) as Request);
  // The client has gone. Unlike `process.exit`, a signal does not wait for a worker in the middle of a kernel.
  process.kill(process.pid, "SIGTERM");
});
