/** WebGPU under Node: Dawn, from the package `webgpu`, which is too large to come with every installation. */
import type { WebGpu } from "../kernel/wgsl/open.ts";
import { ModelError } from "../model/error.ts";

/** Not a literal in the import, so that neither the compiler nor a bundler looks for it. */
const PACKAGE: string = "webgpu";

export const dawn: WebGpu = {
  async load() {
    try {
      const { create } = (await import(PACKAGE)) as { create: (flags: string[]) => GPU };
      return create([]);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new ModelError(
        code?.endsWith("MODULE_NOT_FOUND")
          ? 'The back end gpu needs the package webgpu (130 MB). Run "npm install webgpu", with -g if weightspace was installed so. Or use the back end auto.'
          : `The back end gpu needs the package webgpu, which does not load here: ${message}. On Linux it needs glibc 2.34 or later. Or use the back end auto.`,
      );
    }
  },
  advice:
    "It needs a GPU with a driver for Metal, Direct3D 12 or Vulkan (on Debian and Ubuntu: libvulkan1, and mesa-vulkan-drivers or NVIDIA's). Or use the back end auto.",
};
