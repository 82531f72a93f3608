/**
 * One run's use of a device: its buffers, and its commands. WebGPU reports a failure late and apart, and meanwhile
 * reads as zeros. So every command is watched here, and nothing is read before all that led to it has succeeded.
 */
import { total } from "../../numerics/arrays.ts";
import type { Running } from "../ensemble.ts";
import type { Column } from "../program/program.ts";
import { type Device, type Limits, WORD_BYTES } from "./device.ts";
import { type Shader, WORKGROUP_SIZE } from "./shader.ts";

/** `GPUBufferUsage` and `GPUMapMode` are not global under Node. */
const USAGE = { mapRead: 0x1, copySource: 0x4, copyTarget: 0x8, uniform: 0x40, storage: 0x80 };
const MAP_READ = 0x1;
const CALL_WORDS = 16;
const ERRORS: readonly GPUErrorFilter[] = ["validation", "out-of-memory", "internal"];

export interface Launch<Buffer extends string, Argument extends string> {
  readonly buffers: Readonly<Record<Buffer, GPUBuffer>>;
  readonly args: Readonly<Record<Argument, number>>;
  readonly items: number;
  /** Operations for each item. */
  readonly work: number;
  /** The most items in one dispatch. */
  readonly slots?: number;
}

/** `words` of a buffer, from the word `start`. */
export interface Range {
  readonly start: number;
  readonly words: number;
}

export class Session {
  readonly limits: Limits;
  readonly #device: Device;
  readonly #buffers = new Map<unknown, GPUBuffer>();
  #reports: Promise<GPUError | null>[] = [];
  #lastDispatch: Promise<unknown> | undefined;

  constructor(device: Device) {
    this.#device = device;
    this.limits = device.limits;
  }

  /** At least so many words. The same `key` gives the same buffer while that is large enough. */
  buffer(key: unknown, words: number, usage = USAGE.storage | USAGE.copySource): GPUBuffer {
    const size = Math.max(1, words) * WORD_BYTES;
    const old = this.#buffers.get(key);
    if (old && old.size >= size) return old;
    old?.destroy();
    const buffer = this.#watch((device) => device.createBuffer({ size, usage: usage | USAGE.copyTarget }));
    this.#buffers.set(key, buffer);
    return buffer;
  }

  /** The same, filled with zeros. */
  zeros(key: unknown, words: number): GPUBuffer {
    const buffer = this.buffer(key, words);
    this.#submit((encoder) => encoder.clearBuffer(buffer, 0, words * WORD_BYTES));
    return buffer;
  }

  write(buffer: GPUBuffer, start: number, values: Uint32Array | Float32Array): void {
    this.#watch(({ queue }) => queue.writeBuffer(buffer, start * WORD_BYTES, values));
  }

  /** In as many dispatches as the limits ask for. Each waits for the last but one, so that the queue stays short. */
  async *run<Buffer extends string, Argument extends string>(
    shader: Shader<Buffer, Argument>,
    { buffers, args, items, work, slots = Infinity }: Launch<Buffer, Argument>,
  ): Running {
    const pipeline = await this.#awaited(this.#device.pipeline(shader.code));
    const call = this.buffer("call", CALL_WORDS, USAGE.uniform);
    const entries = [call, ...shader.buffers.map((name) => buffers[name])].map((buffer, binding) => ({
      binding,
      resource: { buffer },
    }));
    const group = this.#watch((device) =>
      device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
    );
    const affordable = Math.max(1, Math.floor(this.limits.dispatchWork / (work * WORKGROUP_SIZE)));
    const share = Math.min(slots, Math.min(affordable, this.limits.workgroups) * WORKGROUP_SIZE);
    for (let first = 0; first < items; first += share) {
      const end = Math.min(items, first + share);
      this.write(call, 0, Uint32Array.of(0, first, end, ...shader.args.map((name) => args[name])));
      this.#submit((encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(Math.ceil((end - first) / WORKGROUP_SIZE));
        pass.end();
      });
      const previous = this.#lastDispatch;
      // If it fails, so does the read that follows.
      this.#lastDispatch = this.#device.handle.queue.onSubmittedWorkDone().catch(() => {});
      await this.#awaited(previous);
      yield;
    }
  }

  /** The ranges, one after another. */
  async read(buffer: GPUBuffer, ranges: readonly Range[]): Promise<Uint32Array> {
    const length = total(ranges.map(({ words }) => words));
    if (length === 0) return new Uint32Array();
    const staging = this.buffer("staging", length, USAGE.mapRead);
    this.#submit((encoder) => {
      let at = 0;
      for (const { start, words } of ranges) {
        encoder.copyBufferToBuffer(buffer, start * WORD_BYTES, staging, at * WORD_BYTES, words * WORD_BYTES);
        at += words;
      }
    });
    await this.#awaited(this.#watch(() => staging.mapAsync(MAP_READ, 0, length * WORD_BYTES)));
    const values = new Uint32Array(staging.getMappedRange(0, length * WORD_BYTES)).slice();
    staging.unmap();
    return values;
  }

  close(): void {
    for (const buffer of this.#buffers.values()) buffer.destroy();
    this.#buffers.clear();
  }

  #submit(record: (encoder: GPUCommandEncoder) => void): void {
    this.#watch((device) => {
      const encoder = device.createCommandEncoder();
      record(encoder);
      device.queue.submit([encoder.finish()]);
    });
  }

  #watch<T>(command: (device: GPUDevice) => T): T {
    const { handle } = this.#device;
    for (const filter of ERRORS) handle.pushErrorScope(filter);
    try {
      return command(handle);
    } finally {
      this.#reports.push(...ERRORS.map(() => handle.popErrorScope().catch((error: GPUError) => error)));
    }
  }

  /** Its value, unless anything has failed so far. The earliest failure is the cause of the others. */
  async #awaited<T>(pending: T): Promise<Awaited<T>> {
    const [outcome] = await Promise.allSettled([pending]);
    const reported = (await Promise.all(this.#reports.splice(0))).find((error) => error !== null);
    if (this.#device.loss !== undefined) throw new Error(`The GPU was lost: ${this.#device.loss}`);
    if (reported) throw new Error(`The GPU failed: ${reported.message}`);
    if (outcome.status === "rejected") throw new Error(`The GPU failed: ${String(outcome.reason)}`);
    return outcome.value;
  }
}

export const realsOf = (words: Uint32Array) => new Float32Array(words.buffer, words.byteOffset, words.length);

/** Columns of reals or words on the device, each with one entry for each lane. */
export class Frame {
  readonly name: string;
  readonly buffer: GPUBuffer;
  /** The most lanes that it holds, and the words from one column to the next. */
  readonly stride: number;
  readonly #session: Session;

  /** It takes the place of the session's last frame of this `name`. */
  constructor(session: Session, name: string, columns: number, lanes: number) {
    this.#session = session;
    this.name = name;
    this.buffer = session.buffer(name, columns * lanes);
    this.stride = lanes;
  }

  write(column: number, values: Column): void {
    const words = values instanceof Uint32Array ? values : new Float32Array(values);
    this.#session.write(this.buffer, column * this.stride, words);
  }

  /** Lanes `from` … `to − 1` of `count` columns, starting with the column `first`. */
  async words(first: number, count: number, from: number, to: number): Promise<Uint32Array[]> {
    const words = to - from;
    const ranges = Array.from({ length: count }, (_, i) => ({
      start: (first + i) * this.stride + from,
      words,
    }));
    const all = await this.#session.read(this.buffer, ranges);
    return ranges.map((_, i) => all.subarray(i * words, (i + 1) * words));
  }

  async reals(first: number, count: number, from: number, to: number): Promise<Float64Array[]> {
    return (await this.words(first, count, from, to)).map((column) => new Float64Array(realsOf(column)));
  }
}
