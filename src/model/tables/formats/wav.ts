/** A `.wav` recording. A row is an instant and a column is a channel, with full scale at ±1. */
import type { WaveFile } from "wavefile";
import { ModelError } from "../../error.ts";
import { MOST_CELLS, TOO_MANY_CELLS } from "../../limits.ts";
import type { NumberArray } from "../decode.ts";

const FORMATS = { whole: 1, float: 3, extensible: 0xfffe };
/** A writer that cannot go back to fill in the length of the samples leaves at least this. */
const OPEN_LENGTH = 0x7fff0000;

interface Format {
  audioFormat: number;
  numChannels: number;
  bitsPerSample: number;
  blockAlign: number;
}

/**
 * A copy that is safe to hand to the library, or none if the samples are cut short. The library trusts the counts in
 * cue points and loops, so those chunks lose their names. It would also take an extensible file's floats for integers.
 */
function plainWave(bytes: Uint8Array): Uint8Array | undefined {
  const copy = new Uint8Array(bytes);
  const view = new DataView(copy.buffer);
  const idAt = (at: number) => String.fromCharCode(...copy.subarray(at, at + 4));
  const isLittle = idAt(0) !== "RIFX";
  for (let at = 12; at + 8 <= copy.length;) {
    const [id, size, start] = [idAt(at), view.getUint32(at + 4, isLittle), at + 8];
    const isCut = start + size > copy.length;
    if (id === "data") return isCut && size < OPEN_LENGTH ? undefined : copy.subarray(0, start + size);
    if (isCut || id === "\0\0\0\0") break;
    if (id !== "fmt " && id !== "ds64") copy.fill(0x20, at, at + 4);
    else if (id === "fmt " && size >= 40 && view.getUint16(start, isLittle) === FORMATS.extensible)
      view.setUint16(start, view.getUint32(start + 24, isLittle), isLittle);
    at = start + size + (size % 2);
  }
  return undefined;
}

async function opened(bytes: Uint8Array | undefined): Promise<WaveFile | undefined> {
  // Node loads the package as CommonJS, and a bundler as a module.
  const library = await import("wavefile");
  const { WaveFile } = (Reflect.get(library, "default") ?? library) as typeof library;
  try {
    return bytes && new WaveFile(bytes);
  } catch {
    return undefined;
  }
}

export async function readWav(bytes: Uint8Array, name: string): Promise<NumberArray> {
  const damaged = new ModelError(`${name} is damaged, or cut short. Save the recording again.`);
  const wave = await opened(plainWave(bytes));
  if (!wave) throw damaged;
  const { audioFormat, numChannels: channels, bitsPerSample: bits, blockAlign } = wave.fmt as Format;
  const isFloat = audioFormat === FORMATS.float && [32, 64].includes(bits);
  if (!isFloat && !(audioFormat === FORMATS.whole && bits >= 8 && bits <= 32))
    throw new ModelError(
      `${name} is compressed, or has samples of a rare kind. Save it as PCM, or as floats.`,
    );
  const size = Math.ceil(bits / 8);
  const rows = (wave.data as { samples: Uint8Array }).samples.length / blockAlign;
  if (blockAlign !== channels * size || !Number.isInteger(rows)) throw damaged;
  if (rows * channels > MOST_CELLS) throw new ModelError(`${name}: ${TOO_MANY_CELLS}`);
  const samples = wave.getSamples(true);
  // Samples of one byte have no sign.
  const [zero, full] = isFloat ? [0, 1] : [size === 1 ? 128 : 0, 2 ** (8 * size - 1)];
  return {
    shape: channels === 1 ? [rows] : [rows, channels],
    at: (row, column) => (samples[row * channels + column] - zero) / full,
  };
}
