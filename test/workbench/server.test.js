// `weightspace workbench`: what it serves, and to whom.
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Server } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveWorkbench } from "../../src/node/workbench.ts";
import { run, scratch } from "../cli/support.js";
import { APP, served } from "./support.js";

const MODEL = "weights: { w: 0 }\ntable: { file: rows.csv, columns: { x: x } }\nloss: (w - x)^2\nrate: 0.1\n";

/** `path` is sent as it is written, which fetch would not do. */
async function get(address, path, options) {
  const [response] = await once(request(address, { path, ...options }).end(), "response");
  return { status: response.statusCode, body: await text(response) };
}

async function project(model = MODEL) {
  const cwd = scratch();
  const files = { "rule.yaml": model, "rows.csv": "x\n1\n2\n", "private.csv": "x\n7\n" };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return { cwd, address: await served(["rule.yaml"], { cwd }) };
}

test("it listens on the loopback address alone", async () => {
  const listen = vi.spyOn(Server.prototype, "listen");
  const { url: address, close } = await serveWorkbench();
  const [server] = listen.mock.contexts;
  listen.mockRestore();
  onTestFinished(close);
  expect(server.address().address).toBe("127.0.0.1");
  expect(address).toBe(`http://127.0.0.1:${server.address().port}/`);
});

test("without a model it serves the static folder as it is", async () => {
  const address = await served();
  for (const name of readdirSync(APP)) {
    const content = Buffer.from(await (await fetch(address + name)).arrayBuffer());
    expect(content.equals(readFileSync(join(APP, name))), name).toBe(true);
  }
});

test("it serves the model and its table, as they are at each visit, and no other file", async () => {
  const { cwd, address } = await project();
  const model = async () => JSON.parse((await get(address, "/model.json")).body);
  expect(await model()).toEqual({
    file: "rule.yaml",
    text: MODEL,
    data: [{ name: "rows.csv", text: "x\n1\n2\n" }],
    faults: [],
  });
  writeFileSync(join(cwd, "rows.csv"), "x\n3\n");
  expect((await model()).data[0].text).toBe("x\n3\n");
  for (const path of [
    "/private.csv",
    join(cwd, "private.csv"),
    "/../cli.js",
    "/%2e%2e/cli.js",
    "/..\\cli.js",
  ])
    expect((await get(address, path)).status, path).toBe(404);
});

test("a model with a mistake is served, to be mended", async () => {
  const { address } = await project("weights: [");
  expect(JSON.parse((await get(address, "/model.json")).body).text).toBe("weights: [");
});

test("it answers only under its own names, and only reads", async () => {
  const { address } = await project();
  const { port } = new URL(address);
  const statusAs = async (host) => (await get(address, "/model.json", { headers: { host } })).status;
  expect(await statusAs(`localhost:${port}`)).toBe(200);
  for (const name of ["example.test", "localhost.example.test", "127.0.0.1.example.test"])
    expect(await statusAs(`${name}:${port}`), name).toBe(403);
  expect((await get(address, "/model.json", { method: "PUT" })).status).toBe(405);
});

test("a port in use, a bad port and a missing model are told of", async () => {
  const { port } = new URL(await served());
  const refusals = [
    [`--port ${port}`, `Port ${port} is in use`],
    ["--port 70000", "from 0 to 65535"],
    ["nowhere.yaml --port 0", "nowhere.yaml"],
  ];
  for (const [args, words] of refusals)
    expect(await run(["workbench", ...args.split(" ")])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(words),
    });
});
