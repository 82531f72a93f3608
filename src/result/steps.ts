/** A whole step as a key of `within`: in full digits, 1e16 as "10000000000000000". */
export function stepKey(step: number): string {
  const [digits, exponent] = step.toExponential().split("e");
  return digits.replace(".", "").padEnd(Number(exponent) + 1, "0");
}
