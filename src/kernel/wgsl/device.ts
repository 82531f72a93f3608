/** A WebGPU device, with what may be asked of it and the shaders that it has compiled. */
import { keepingRecentBy } from "../../numerics/work.ts";

/** WebGPU's default for the largest buffer. Walkers are cut into blocks, so they never need more. */
const WORKING_BYTES = 2 ** 28;
export const WORD_BYTES = 4;

/**
 * Systems reset a GPU that is busy for a second or two. At 10¹¹ operations a second, which an integrated one exceeds,
 * a dispatch takes 40 ms. A software adapter is a hundred times slower, and needs few lanes to keep it busy.
 */
const HARDWARE = { dispatchWork: 2 ** 32, lanes: 2 ** 20 };
const SOFTWARE = { dispatchWork: 2 ** 27, lanes: 2 ** 15 };

export interface Limits {
  /** Operations in one dispatch, over all its invocations. */
  readonly dispatchWork: number;
  /** Walkers in one block. */
  readonly lanes: number;
  readonly workgroups: number;
  /** Of a buffer of walkers or of scratch. */
  readonly workingWords: number;
  /** Of any buffer. */
  readonly words: number;
}

export interface Adapter {
  readonly name: string;
  /** Whether the processor stands in for a GPU. */
  readonly isSoftware: boolean;
}

export class Device {
  readonly handle: GPUDevice;
  readonly limits: Limits;
  readonly adapter: Adapter;
  /** Under Node the device works only for as long as this is not collected. */
  readonly gpu: GPU;
  /** Why it works no more. */
  loss: string | undefined;
  readonly #pipelines = keepingRecentBy(String, (code: string) => this.#compile(code));

  constructor(gpu: GPU, handle: GPUDevice, limits: Limits, adapter: Adapter) {
    this.gpu = gpu;
    this.handle = handle;
    this.limits = limits;
    this.adapter = adapter;
    void handle.lost.then(({ message, reason }) => (this.loss = message || reason));
  }

  pipeline(code: string): Promise<GPUComputePipeline> {
    return this.#pipelines(code);
  }

  close(): void {
    this.loss ??= "it was closed";
    this.handle.destroy();
  }

  #compile(code: string): Promise<GPUComputePipeline> {
    const module = this.handle.createShaderModule({ code });
    return this.handle.createComputePipelineAsync({ layout: "auto", compute: { module } });
  }
}

/** Undefined if there is no adapter. */
export async function requestDevice(gpu: GPU): Promise<Device | undefined> {
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return undefined;
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const handle = await adapter.requestDevice({
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  });
  const bytes = Math.min(maxBufferSize, maxStorageBufferBindingSize);
  const { vendor, architecture, device, description, isFallbackAdapter: isSoftware } = adapter.info;
  const limits = {
    ...(isSoftware ? SOFTWARE : HARDWARE),
    workgroups: handle.limits.maxComputeWorkgroupsPerDimension,
    workingWords: Math.floor(Math.min(bytes, WORKING_BYTES) / WORD_BYTES),
    words: Math.floor(bytes / WORD_BYTES),
  };
  // A browser may withhold any of these.
  const name = [vendor, device || architecture, description].filter(Boolean).join(" ") || "unnamed";
  return new Device(gpu, handle, limits, { name, isSoftware });
}
