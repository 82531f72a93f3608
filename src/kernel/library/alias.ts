/**
 * Walker's alias table, built by Vose's method. Row i holds a threshold and an alias: after a fair choice of row,
 * the draw is i with the threshold's probability, and else the alias.
 */
import { total } from "../../numerics/arrays.ts";

export function aliasTable(probabilities: Float64Array): Float64Array {
  const count = probabilities.length;
  const scale = count / total(probabilities);
  const shares = probabilities.map((probability) => probability * scale);
  const small: number[] = [];
  const large: number[] = [];
  const file = (i: number) => (shares[i] < 1 ? small : large).push(i);
  shares.forEach((_, i) => file(i));
  // What rounding leaves over at the end is its own alias.
  const table = Float64Array.from({ length: 2 * count }, (_, cell) => cell >> 1);
  while (small.length > 0 && large.length > 0) {
    const [i, alias] = [small.pop()!, large.pop()!];
    table.set([shares[i], alias], 2 * i);
    shares[alias] -= 1 - shares[i];
    file(alias);
  }
  return table;
}
