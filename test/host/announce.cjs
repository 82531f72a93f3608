// Preloaded in every thread. A worker says when it begins to load an addon, which is koffi, and goes on once it is heard.
const { BroadcastChannel, isMainThread } = require("node:worker_threads");

const dlopen = process.dlopen.bind(process);
if (!isMainThread) {
  process.dlopen = (...args) => {
    const [channel, heard] = [new BroadcastChannel("loading"), new Int32Array(new SharedArrayBuffer(4))];
    channel.postMessage(heard);
    channel.close();
    Atomics.wait(heard, 0, 0);
    dlopen(...args);
  };
}
