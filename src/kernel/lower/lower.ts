/** Lowers the expression graph into a loop program. */
import { topological, type Expr, type Loop, type Shape } from "../../formula/graph.ts";
import type { Parameter } from "../../model/step.ts";
import { fixed } from "../program/affine.ts";
import type { Builder } from "../program/builder.ts";
import type { Affine, Counter } from "../program/program.ts";
import { analyse, type Facts } from "./analysis.ts";
import { cell, zeros } from "./cell.ts";
import { ELEMENTWISE } from "./elementwise.ts";
import { put, take, type RowIndex } from "./rows.ts";
import { extreme, gather, scatter } from "./strided.ts";
import { tensor, Tensor } from "./tensor.ts";

/** A longer chain on long arrays is stored, which bounds the recursion that reads an element. */
const LONGEST_FUSED = 48;

/** A node's tensor, and what is known of its elements as row numbers. */
export interface Binding extends Partial<Omit<RowIndex, "value">> {
  readonly tensor: Tensor;
}

/** By the variable's name. */
export type Bindings = ReadonlyMap<string, Binding>;

interface Context {
  readonly builder: Builder;
  readonly facts: ReadonlyMap<Expr, Facts>;
  readonly bindings: Bindings;
  /** The indices of the loops that are open. */
  readonly open: readonly string[];
  readonly done: Map<Expr, Binding>;
}

export function bindParameters(builder: Builder, parameters: readonly Parameter[]): [string, Binding][] {
  return builder.hoisted(0, () =>
    parameters.map(({ variable: { name, shape }, values }) => [
      name,
      {
        tensor: Tensor.in(
          builder,
          shape,
          builder.table(name, () => values),
        ),
      },
    ]),
  );
}

function constant(builder: Builder, shape: Shape, values: Float64Array): Tensor {
  const alike = values.every((value) => Object.is(value, values[0]));
  const element = ({ offset, terms }: Affine) =>
    alike || terms.length === 0 ? builder.value(values[alike ? 0 : offset]) : undefined;
  return new Tensor(builder, shape, { element, array: () => builder.table(values, () => values) });
}

function operate(
  node: Exclude<Expr, Loop>,
  args: readonly Binding[],
  { builder, bindings }: Context,
): Binding {
  const tensors = args.map((arg) => arg.tensor);
  const rowIndex = () => ({ below: Infinity, ...args[1], value: tensors[1].at(fixed(0)) });
  switch (node.op) {
    case "variable": {
      const binding = bindings.get(node.name);
      if (!binding) throw new ReferenceError(`The variable "${node.name}" has no value.`);
      return binding;
    }
    case "constant":
      return { tensor: constant(builder, node.shape, node.values) };
    case "gather":
      return { tensor: gather(node, tensors[0]), below: args[0].below ?? Infinity };
    case "scatter":
      return { tensor: scatter(node, tensors[0]) };
    case "take": {
      const index = rowIndex();
      const below = index.below <= tensors[0].shape[0] ? args[0].below : undefined;
      return { tensor: take(node, tensors[0], index), below: below ?? Infinity };
    }
    case "put":
      return { tensor: put(node, tensors[0], rowIndex()) };
    case "largest":
    case "argmax":
      return { tensor: extreme(node, tensors[0]) };
    default: {
      const costs = tensors.map(({ cost }) => cost);
      if (node.op === "add" && tensors.some(({ isSum }) => isSum) && tensors[0] !== tensors[1]) {
        const terms = tensors.flatMap((addend) => addend.terms());
        return { tensor: tensor(builder, node.shape, { terms, cost: Math.max(...costs) }) };
      }
      const operation = ELEMENTWISE[node.op];
      const element = (index: Affine) => {
        const values = new Map([...new Set(tensors)].map((arg) => [arg, arg.at(index)]));
        return operation(...tensors.map((arg) => values.get(arg)!));
      };
      return { tensor: tensor(builder, node.shape, { element, cost: 1 + Math.max(...costs) }) };
    }
  }
}

function lowerNode(node: Exclude<Expr, Loop>, context: Context): void {
  const args = node.args.map((arg) => context.done.get(arg)!);
  const depth = Math.max(0, ...args.map((arg) => arg.tensor.depth));
  for (const arg of args) if (arg.tensor.depth < depth) arg.tensor.settle();
  const result = context.builder.hoisted(depth, () => operate(node, args, context));
  if (context.facts.get(node)!.uses > 1 || result.tensor.cost > LONGEST_FUSED) result.tensor.settle();
  context.done.set(node, result);
}

/** Loops over one index, as one loop. */
function lowerLoops(loops: readonly Loop[], context: Context): void {
  const { builder, facts } = context;
  const [{ index, count }] = loops;
  const bodies = loops.map((loop) => loop.args[0]);
  const inside = topological(bodies);
  const varies = (node: Expr) => facts.get(node)!.indices.includes(index.name);
  const done = new Map(
    inside
      .filter((node) => context.done.has(node) && !varies(node))
      .map((node) => [node, context.done.get(node)!]),
  );
  const depth = [...done.values()].reduce((deepest, known) => Math.max(deepest, known.tensor.depth), 0);
  const open = [index.name, ...loops.flatMap((loop) => facts.get(loop)!.indices)];

  const turn = (counter: Counter) => {
    const binding = {
      tensor: Tensor.of(builder, [], [builder.count(counter).toReal()]),
      below: count,
      counter,
    };
    const bindings = new Map(context.bindings).set(index.name, binding);
    return lowerRoots(bodies, { ...context, bindings, open, done });
  };
  builder.hoisted(depth, () => {
    const sums = loops.map(({ shape }) => cell(zeros(builder, shape)));
    builder.loop(count, (counter) => turn(counter).forEach((term, i) => sums[i].add(term)));
    loops.forEach((loop, i) => context.done.set(loop, { tensor: sums[i].get() }));
  });
}

function lowerRoots(roots: readonly Expr[], context: Context): Tensor[] {
  const { facts, open, done } = context;
  const rank = (node: Expr) => 2 * facts.get(node)!.stage + Number(node.op !== "loop");
  const nodes = topological(roots)
    .filter((node) => facts.get(node)!.indices.every((name) => open.includes(name)))
    .sort((a, b) => rank(a) - rank(b));
  const loops = nodes.filter((node) => node.op === "loop").filter((loop) => !done.has(loop));
  for (const node of nodes) {
    if (done.has(node)) continue;
    if (node.op !== "loop") lowerNode(node, context);
    else {
      const alike = (loop: Loop) => loop.index.name === node.index.name && loop.count === node.count;
      lowerLoops(
        loops.filter((loop) => rank(loop) === rank(node) && alike(loop)),
        context,
      );
    }
  }
  return roots.map((root) => done.get(root)!.tensor);
}

/** Builds the code for `roots`. A long tensor may be computed only when it is read, so read it once. */
export function lower(builder: Builder, roots: readonly Expr[], bindings: Bindings): Tensor[] {
  const analysis = analyse(roots);
  const tensors = lowerRoots(analysis.roots, {
    builder,
    facts: analysis.facts,
    bindings,
    open: [],
    done: new Map(),
  });
  for (const root of tensors) if (root.depth < builder.depth) root.settle();
  return tensors;
}
