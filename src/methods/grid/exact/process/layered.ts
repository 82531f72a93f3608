/** The scheme `exact` on layers: its first atoms follow the edges of the modes, and its chain joins their rows. */
import { type Chain, chainOf, MOST_ENTRIES, TooLarge } from "../../../../chain/chain.ts";
import { type KindRows, layerRows, layersOf, pushAlong } from "../../../../chain/layers.ts";
import type { RowBlock } from "../../../../chain/operator.ts";
import { coordinatesOf, inLayers } from "../../../../chain/space.ts";
import { contracts } from "../../../../dynamics/growth-rates.ts";
import { samplesAt } from "../../../../estimate/lumps.ts";
import type { Kernels } from "../../../../kernel/kernels.ts";
import { stateSize } from "../../../../model/step.ts";
import { columnsOf, indices, total, withRoom } from "../../../../numerics/arrays.ts";
import { COST } from "../../../../numerics/costs.ts";
import { once, type SharedWork } from "../../../../numerics/work.ts";
import { averager, type OverData } from "../../../../quadrature/outcomes.ts";
import { moveOf } from "../../../../quadrature/transition.ts";
import type { Host } from "../../../method.ts";
import type { Branching } from "../../initial-atoms.ts";
import type { ChainBuilder, ChainRequest, Pushed, Scheme } from "../../scheme.ts";
import { interpolatingBuilder } from "../rows.ts";
import { type Carried, ofKind } from "./carried.ts";

/** The steps of an epoch largely cancel, so a passage turns on lengths that are shorter than one. */
const EPOCH_FINENESS = 2;

export function layered(scheme: Scheme, process: Carried): Scheme {
  const { whole, columns } = process;
  return {
    ...scheme,
    process,
    simplified: (step) => step,
    takesSubsets: false,
    sized(sizing, step, question) {
      const isNarrow = question.kind === "passage" && process.layers.period > 1 && columns.length === 1;
      return {
        ...scheme.sized(sizing, step, question),
        isStepwise: sizing.isStepwise,
        fineness: isNarrow ? EPOCH_FINENESS : 1,
      };
    },
    initialAtoms: (step, question, refinement, onLattice, host) =>
      scheme.initialAtoms(step, question, refinement, onLattice, host, branchingOf(process)),
    builder: (request, host) => layeredBuilder(process, request, host),
    *samples(_, steps, kernels) {
      const samples = yield* samplesAt(whole, steps, kernels);
      return new Map([...samples].map(([n, sample]) => [n, columns.map((column) => sample[column])]));
    },
    *attraction(_, at, _side, kernels) {
      const point = indices(stateSize(whole)).map((column) => at[columns.indexOf(column)] ?? 0);
      return { attracts: yield* contracts(whole, { point }, 0, kernels), exponent: NaN };
    },
  };
}

/** A way on for an atom. */
interface Branch {
  readonly point: number;
  readonly to: number;
  readonly probability: number;
}

function branchingOf({ edges, kinds, layers }: Carried): Branching {
  const starts = indices(edges.length).filter((mode) => layers.start[mode] > 0);
  let [weights, modes]: Float64Array[] = columnsOf(2, 0);
  /** The outcomes of `over` along these branches, with the mode as one more variable of the state. */
  const follow = (
    over: OverData,
    branches: readonly Branch[],
    ...[points, , visit]: Parameters<OverData>
  ) => {
    const chosen = points.map((column) =>
      typeof column === "number"
        ? column
        : new Float64Array(branches.length).map((_, k) => column[branches[k].point]),
    );
    over(chosen, branches.length, (k, { values, weights: own, begin, end }) => {
      const { point, to, probability } = branches[k];
      [weights, modes] = [withRoom(weights, end), withRoom(modes, end).fill(to, begin, end)];
      for (let i = begin; i < end; i++) weights[i] = probability * own[i];
      visit(point, { weights, values: values.toSpliced(-1, 0, modes), begin, end });
    });
  };
  return {
    share: Math.max(...edges.map(({ length }) => length)) / kinds,
    start: (over) => (points, count, visit) =>
      follow(
        over,
        starts.map((to) => ({ point: 0, to, probability: layers.start[to] })),
        points,
        count,
        visit,
      ),
    move(step, overOf) {
      const overs = indices(kinds).map((kind) => once(() => overOf(ofKind(step, kind))));
      return (points, count, visit) => {
        const branches = overs.map((): Branch[] => []);
        (points.at(-2) as Float64Array).forEach((mode, point) => {
          for (const { to, probability, kind } of edges[mode])
            branches[kind].push({ point, to, probability });
        });
        for (const [kind, own] of branches.entries())
          if (own.length > 0) follow(overs[kind](), own, points.toSpliced(-2, 1), count, visit);
      };
    },
  };
}

/** 1 at the ends of the range from which the mean step, over all kinds of data, leads outside. */
function outwardEnds({ step, space }: ChainRequest, kernels: Kernels): Uint8Array {
  const columns = coordinatesOf(space);
  const ranges = space.axes.map(({ nodes }) => [nodes[0], nodes[nodes.length - 1]]);
  const ends = indices(space.size).filter((node) =>
    ranges.some((range, a) => range.includes(columns[a][node])),
  );
  const points = columns.map((column) => Float64Array.from(ends, (node) => column[node]));
  const means = averager(moveOf(step), 1, kernels).means([...points, 0], ends.length);
  const flags = new Uint8Array(space.size);
  for (const [k, node] of ends.entries())
    flags[node] = Number(ranges.some(([low, high], a) => !(means[a][k] >= low && means[a][k] <= high)));
  return flags;
}

function layeredBuilder({ edges, kinds, layers }: Carried, request: ChainRequest, host: Host): ChainBuilder {
  const { step, space: box } = request;
  const space = inLayers(box, layers);
  if (edges.flat().length * box.size > MOST_ENTRIES) throw new TooLarge();
  // One row may lead outside where the rows together lead back. Under a schedule each is judged by itself.
  const losing = step.scheduled ? undefined : outwardEnds(request, host.kernels);
  const builders = indices(kinds).map((kind) =>
    once(() => interpolatingBuilder({ ...request, step: ofKind(step, kind), layer: { losing } }, host)),
  );
  let known = { n: 0, rows: Array<KindRows>(), entries: Array<number>() };
  /** Makes the rows of this kind known. */
  async function* prepare(kind: number, n: number): SharedWork<void> {
    if (step.scheduled && n !== known.n) known = { n, rows: [], entries: [] };
    if (known.rows[kind]) return;
    known.rows[kind] = yield* builders[kind]().rowsAt(n);
    known.entries[kind] = total(known.rows[kind].map(({ values }) => values.length));
  }

  async function* chainAt(n: number): SharedWork<Chain> {
    const blocks: RowBlock[] = [];
    let entries = 0;
    for (const { kind } of edges.flat()) {
      yield* prepare(kind, n);
      if ((entries += known.entries[kind]) > MOST_ENTRIES) throw new TooLarge();
    }
    for (const [mode, own] of edges.entries()) {
      blocks.push(...layerRows(mode, own, known.rows, box.size));
      yield COST.layers.entry * total(own.map(({ kind }) => known.entries[kind]));
    }
    yield COST.exact.compiling + COST.exact.chain + kinds * COST.layers.kind;
    return chainOf("steps", space, blocks, host.kernels.team);
  }

  /** Within an epoch only the modes of one place hold mass. */
  async function* push(n: number, from: Float64Array): SharedWork<Pushed> {
    const [mass, absorbed] = [new Float64Array(space.size + 1), new Float64Array(step.targets.length + 1)];
    let work = COST.layers.node * space.size;
    for (const [mode, layer] of layersOf(space, from).entries()) {
      for (const { to, probability, kind } of layer.some(Boolean) ? edges[mode] : []) {
        yield* prepare(kind, n);
        pushAlong(known.rows[kind], probability, layer, mass.subarray(to * box.size), absorbed);
        work += COST.layers.push * known.entries[kind];
      }
    }
    yield work;
    return { mass: mass.subarray(0, space.size), absorbed, isBlind: false, work: 0 };
  }
  return { chainAt, push };
}
