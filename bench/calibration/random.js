// Seeded random choices. The stream is AES in counter mode, so it has nothing in common with the product's generator.
import { createCipheriv, createHash } from "node:crypto";

const BLOCK = 4096;

/** Three digits, so that a model can be read and typed. */
export const short = (x) => Number(x.toPrecision(3));

export function randomFrom(seed) {
  const key = createHash("sha256").update(seed).digest();
  const cipher = createCipheriv("aes-256-ctr", key, Buffer.alloc(16));
  let [words, used] = [new Uint32Array(0), 0];
  const unit = () => {
    if (used === words.length) {
      [words, used] = [new Uint32Array(Uint8Array.from(cipher.update(Buffer.alloc(BLOCK))).buffer), 0];
    }
    return (words[used++] + 0.5) / 2 ** 32;
  };
  const whole = (low, high) => low + Math.floor(unit() * (high - low + 1));
  return {
    unit,
    whole,
    normal: () => Math.sqrt(-2 * Math.log(unit())) * Math.cos(2 * Math.PI * unit()),
    between: (low, high) => short(low + (high - low) * unit()),
    /** Evenly in the logarithm. */
    scale: (low, high) => short(low * (high / low) ** unit()),
    pick: (options) => options[whole(0, options.length - 1)],
    chance: (probability) => unit() < probability,
  };
}
