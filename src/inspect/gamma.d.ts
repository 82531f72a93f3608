declare module "gamma" {
  /** The gamma function, with its logarithm. */
  const gamma: { (x: number): number; log(x: number): number };
  export default gamma;
}
