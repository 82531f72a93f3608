/** Opens a device, and makes sure that its arithmetic is what the error bars assume. WGSL promises less. */
import { ModelError } from "../../model/error.ts";
import { Builder, type Value } from "../program/builder.ts";
import { fixed } from "../program/program.ts";
import { type Device, requestDevice } from "./device.ts";
import { DeviceKernel } from "./kernel.ts";
import { Frame, Session } from "./session.ts";

/** What a platform supplies. */
export interface WebGpu {
  /** Throws a `ModelError` that says how to get WebGPU, if it is not there. */
  load(): Promise<GPU>;
  /** How to get an adapter. */
  readonly advice: string;
}

/** Older versions of Mesa end a shader's loops, in silence, after 65,535 turns in all. */
const MANY_TURNS = 2 ** 16 + 1;

function counting(x: Value): Value {
  const { builder } = x;
  const sum = builder.mutable(0);
  builder.loop(MANY_TURNS, () => sum.set(sum.get().add(x)));
  return sum.get();
}

const PROBES: readonly { duty: string; x: number; f: (x: Value) => Value; wanted: number }[] = [
  { duty: "round a sum to the nearest", x: 0.75, f: (x) => x.add(2 ** 23).sub(2 ** 23), wanted: 1 },
  { duty: "round a tie to even", x: 0.5, f: (x) => x.add(2 ** 23).sub(2 ** 23), wanted: 0 },
  { duty: "overflow to infinity", x: 1e30, f: (x) => x.mul(x), wanted: Infinity },
  { duty: "make NaN of ∞ − ∞", x: Infinity, f: (x) => x.sub(x), wanted: NaN },
  { duty: "make NaN of 0 / 0", x: 0, f: (x) => x.div(x), wanted: NaN },
  { duty: "make NaN of √−1", x: -1, f: (x) => x.sqrt(), wanted: NaN },
  { duty: "make 0 of √0", x: 0, f: (x) => x.sqrt(), wanted: 0 },
  { duty: "finish a long loop", x: 1, f: counting, wanted: MANY_TURNS },
];

async function checkArithmetic(device: Device): Promise<void> {
  const builder = new Builder("f32");
  const array = builder.array("column", PROBES.length);
  PROBES.forEach(({ f }, i) => builder.store(array, fixed(i), f(builder.load(array, fixed(i)))));
  const session = new Session(device);
  try {
    const frame = new Frame(session, "probes", PROBES.length, 1);
    PROBES.forEach(({ x }, i) => frame.write(i, Float64Array.of(x)));
    for await (const _ of new DeviceKernel(session, builder.finish()).run(frame, { lanes: 1 }));
    const results = await frame.reals(0, PROBES.length, 0, 1);
    const failed = PROBES.find(({ wanted }, i) => !results[i].includes(wanted));
    if (failed)
      throw new ModelError(
        `This GPU does not ${failed.duty}, so its answers could be wrong. Update its driver, or use the back end auto.`,
      );
  } finally {
    session.close();
  }
}

export async function openDevice(webGpu: WebGpu): Promise<Device> {
  const device = await requestDevice(await webGpu.load());
  if (!device) throw new ModelError(`The back end gpu found no WebGPU adapter. ${webGpu.advice}`);
  try {
    await checkArithmetic(device);
    return device;
  } catch (error) {
    device.close();
    throw error;
  }
}
