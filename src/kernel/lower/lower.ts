/** Lowers the expression graph into a loop program. */
import { type Expr, type Loop, type Shape, topological } from "../../formula/graph.ts";
import { isOfEpoch, type Parameter } from "../../model/step.ts";
import type { Evaluator, Formulas, Precision } from "../backend.ts";
import { Builder } from "../program/builder.ts";
import { type Affine, type Backend, type Counter, fixed, type Job } from "../program/program.ts";
import { ELEMENTWISE } from "./elementwise.ts";
import { extreme, gather, put, type RowIndex, scatter, take } from "./indexing.ts";
import { asPlace } from "./places.ts";
import { cell, columns, output, tensor, Tensor, zeros } from "./tensor.ts";

/** Longer constants are told apart by identity alone. */
const LONGEST_COMPARED = 64;
/** A longer chain on long arrays is stored, which bounds the recursion that reads an element. */
const LONGEST_FUSED = 48;

/** A node's tensor, and what is known of its elements as row numbers. */
export interface Binding extends Partial<Omit<RowIndex, "value">> {
  readonly tensor: Tensor;
}

/** By the variable's name. */
export type Bindings = ReadonlyMap<string, Binding>;

/** What lowering must know of a node beforehand. */
interface Facts {
  /** How many nodes and roots read it. */
  uses: number;
  /** The indices of the loops that it must be inside. */
  readonly indices: readonly string[];
  /** The longest chain of loops that ends in it. Loops of one stage do not need each other, and can be fused. */
  readonly stage: number;
}

interface Context {
  readonly builder: Builder;
  readonly facts: ReadonlyMap<Expr, Facts>;
  readonly bindings: Bindings;
  /** The indices of the loops that are open. */
  readonly open: readonly string[];
  readonly done: Map<Expr, Binding>;
}

export function bindParameters(builder: Builder, parameters: readonly Parameter[]): [string, Binding][] {
  const bind = ({ variable: { name, shape }, values }: Parameter): [string, Binding] => {
    const table = builder.table(name, () => values);
    return [name, { tensor: Tensor.in(builder, shape, table), ...(isOfEpoch(name) && { place: {} }) }];
  };
  return builder.hoisted(0, () => parameters.map(bind));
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
  context.done.set(node, { ...result, ...context.builder.hoisted(depth, () => asPlace(node, args)) });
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
  const merged = merge(roots);
  const tensors = lowerRoots(merged, {
    builder,
    facts: factsOf(merged),
    bindings,
    open: [],
    done: new Map(),
  });
  for (const root of tensors) if (root.depth < builder.depth) root.settle();
  return tensors;
}

/** Makes equal nodes one, so that each is computed once. */
function merge(roots: readonly Expr[]): Expr[] {
  const ids = new Map<unknown, number>();
  const idOf = (thing: unknown) => ids.get(thing) ?? ids.set(thing, ids.size).size - 1;
  const describe = (node: Expr) => {
    if (node.op === "variable") return node.name;
    if (node.op === "loop") return [node.index.name, node.count];
    if (node.op === "gather" || node.op === "scatter") return [node.offset, node.strides];
    if (node.op !== "constant") return undefined;
    if (node.values.length > LONGEST_COMPARED) return idOf(node.values);
    return Array.from(node.values, (value) => (Object.is(value, -0) ? "-0" : String(value)));
  };
  const merged = new Map<Expr, Expr>();
  const known = new Map<string, Expr>();
  for (const node of topological(roots)) {
    const args = node.args.map((arg) => merged.get(arg)!);
    const key = JSON.stringify([node.op, node.shape, args.map(idOf), describe(node)]);
    if (!known.has(key)) known.set(key, Object.assign({}, node, { args }));
    merged.set(node, known.get(key)!);
  }
  return roots.map((root) => merged.get(root)!);
}

function factsOf(roots: readonly Expr[]): Map<Expr, Facts> {
  const nodes = topological(roots);
  const indexNames = new Set(nodes.flatMap((node) => (node.op === "loop" ? [node.index.name] : [])));
  const facts = new Map<Expr, Facts>();
  for (const node of nodes) {
    const args = [...new Set<Expr>(node.args)].map((arg) => facts.get(arg)!);
    for (const arg of args) arg.uses++;
    const indices = new Set(args.flatMap((arg) => arg.indices));
    if (node.op === "variable" && indexNames.has(node.name)) indices.add(node.name);
    if (node.op === "loop") indices.delete(node.index.name);
    const stage = Math.max(0, ...args.map((arg) => arg.stage)) + Number(node.op === "loop");
    facts.set(node, { uses: 0, indices: [...indices], stage });
  }
  for (const root of roots) facts.get(root)!.uses++;
  return facts;
}

/** Formulas at many points, one to a lane. The columns are the elements of the inputs, and then those of the outputs. */
export function evaluatorJob(formulas: Formulas, precision: Precision): Job {
  const builder = new Builder(precision);
  const bindings = new Map(bindParameters(builder, formulas.parameters));
  for (const { name, shape } of formulas.inputs) bindings.set(name, { tensor: columns(builder, shape) });
  lower(builder, formulas.outputs, bindings).forEach(output);
  return builder.finish();
}

export function createEvaluator(
  backend: Backend,
  formulas: Formulas,
  precision: Precision = "f64",
): Evaluator {
  const job = evaluatorJob(formulas, precision);
  const kernel = backend(job);
  return (inputs, count, outputs) => {
    if (inputs.length + outputs.length > job.program.sizes.column)
      throw new Error("An evaluator was given more columns than its formulas have.");
    kernel(inputs, count, outputs, []);
  };
}
