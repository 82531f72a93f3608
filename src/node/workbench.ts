/** Serves the workbench, and one model with its data, to this machine alone. */
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { packagePath } from "../host/node-package.ts";
import { ModelError } from "../model/error.ts";
import { checkModel } from "../model/model.ts";
import { readSource, withInputs } from "./read-model.ts";

const LOOPBACK = "127.0.0.1";
/** A page from elsewhere can point a name of its own at this address. It cannot make the browser send one of these. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

const TYPES = new Map([
  [".html", "text/html; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".css", "text/css; charset=utf-8"],
  [".json", "application/json"],
  [".svg", "image/svg+xml"],
  [".woff2", "font/woff2"],
]);

/** The page has a stricter policy of its own, which does not reach its workers. */
const HEADERS = {
  "Content-Security-Policy":
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-cache",
};

/**
 * The model, the data files that it names, and the reason for each that cannot be read. One with mistakes is served
 * too, since the page can mend it.
 */
async function servedModel(path: string): Promise<object> {
  const source = await readSource(path);
  const { inputs, failures } = await withInputs(source, checkModel);
  const data = Array.from(inputs, ([name, { bytes, content }]) =>
    typeof content === "string" && !/\.gz$/i.test(name)
      ? { name, text: content }
      : { name, base64: Buffer.from(bytes).toString("base64") },
  );
  const faults = Array.from(failures, ([name, error]) => ({ name, reason: (error as Error).message }));
  return { file: path, text: source.text, data, faults };
}

/** The file may have gone since the command began. The page then shows what the command would say. */
async function modelJson(path: string): Promise<string> {
  return JSON.stringify(await servedModel(path).catch(({ message }: Error) => ({ refusal: message })));
}

type Body = Buffer | Promise<string>;

/** Address → content. An address is only ever looked up here, and never made into a path. */
function contentsOf(model: string | undefined): Map<string, () => Body> {
  const folder = packagePath("dist", "workbench");
  const app = readdirSync(folder).map((name) => ({ name, content: readFileSync(join(folder, name)) }));
  const contents = new Map(app.map(({ name, content }) => [`/${name}`, (): Body => content]));
  // Read anew for each visit, so that the page opens with the file as it is then.
  return model === undefined ? contents : contents.set("/model.json", () => modelJson(model));
}

function responder(contents: ReturnType<typeof contentsOf>) {
  return ({ method, url = "", headers }: IncomingMessage, response: ServerResponse): void => {
    const send = (status: number, body: string | Buffer, type = "text/plain; charset=utf-8") =>
      void response.writeHead(status, { ...HEADERS, "Content-Type": type }).end(body);
    if (!OWN_HOST.test(headers.host ?? "")) return send(403, "The workbench answers only as localhost.");
    if (method !== "GET" && method !== "HEAD") return send(405, "The workbench can only be read.");
    const path = url.replace(/\?.*/, "").replace(/^\/$/, "/index.html");
    const content = contents.get(path);
    if (!content) return send(404, "The workbench has no such file.");
    Promise.resolve(content()).then(
      (body) => send(200, body, TYPES.get(extname(path))),
      (error: Error) => send(500, error.message),
    );
  };
}

export interface Workbench {
  url: string;
  close: () => void;
}

/** `model` is a file to open, or the name of an example. Without a `port`, any that is free is taken. */
export async function serveWorkbench({
  model,
  port = 0,
}: { model?: string; port?: number } = {}): Promise<Workbench> {
  const { createServer } = await import("node:http");
  if (model !== undefined) await readSource(model);
  const server = createServer(responder(contentsOf(model))).listen(port, LOOPBACK);
  try {
    await once(server, "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EADDRINUSE" && code !== "EACCES") throw error;
    const fault =
      code === "EADDRINUSE" ? "is in use, perhaps by another workbench" : "is not open to this user";
    throw new ModelError(`Port ${port} ${fault}. Choose another with --port, or any free one with --port 0.`);
  }
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
  return { url, close: () => server.close().closeAllConnections() };
}
