import { parentPort } from "node:worker_threads";
import { platform } from "../../src/host/node.ts";
import { serve } from "../../src/host/serve.ts";
import { probe } from "./probe.js";

parentPort.on(
  "message",
  serve([probe(true)], (reply) => parentPort.postMessage(reply), platform),
);
