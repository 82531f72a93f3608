/** Arrays that come in from the caller's columns, and go back out. */
import { sizeOf, type Shape } from "../../formula/graph.ts";
import type { Builder } from "../program/builder.ts";
import { Tensor } from "./tensor.ts";

export const columns = (builder: Builder, shape: Shape): Tensor =>
  Tensor.in(builder, shape, builder.array("column", sizeOf(shape)));

/** Puts it in new columns, after all those so far. */
export function output(tensor: Tensor): void {
  tensor.copyTo(columns(tensor.builder, tensor.shape).stored());
}
