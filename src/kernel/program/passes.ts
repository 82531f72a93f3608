/** Passes over a whole program: dropping dead code, giving arrays and registers their places, and scaling early. */
import {
  type Definition,
  flatten,
  type Job,
  type Program,
  type Register,
  type Space,
  type Statement,
  statementsOf,
  type Table,
} from "./program.ts";

export interface Declaration {
  readonly space: Space;
  readonly size: number;
  readonly values?: Table;
}

type Draft = Omit<Program, "arrays" | "sizes">;

function needed(draft: Draft, arrays: readonly Declaration[]): Set<Statement> {
  const writers: Statement[][] = [];
  const stores = arrays.map((): Statement[] => []);
  const parents = new Map<Statement, Statement>();
  for (const statement of statementsOf(draft)) {
    if ("body" in statement) for (const inner of statement.body) parents.set(inner, statement);
    else if (statement.kind === "store") stores[statement.address.array].push(statement);
    else (writers[statement.to] ??= []).push(statement);
  }
  const live = new Set(stores.filter((_, array) => arrays[array].space === "column").flat());
  const keep = (sources: Statement[]) => {
    while (sources.length > 0) live.add(sources.pop()!);
  };
  // Iterating over a set also visits what is added on the way.
  for (const statement of live) {
    for (const register of statement.args) keep(writers[register]);
    if (statement.kind === "load") keep(stores[statement.address.array]);
    live.add(parents.get(statement) ?? statement);
  }
  return live;
}

function prune(statements: readonly Statement[], live: ReadonlySet<Statement>): Statement[] {
  return statements
    .filter((statement) => live.has(statement))
    .map((statement) =>
      "body" in statement ? { ...statement, body: prune(statement.body, live) } : statement,
    );
}

export function finish(draft: Draft, declarations: readonly Declaration[]): Job {
  const live = needed(draft, declarations);
  const code = { setup: prune(draft.setup, live), body: prune(draft.body, live) };
  const arraysOf = (statement: Statement) => ("address" in statement ? [statement.address.array] : []);
  const used = new Set([...live].filter((statement) => "address" in statement).flatMap(arraysOf));
  const scratch = allocate(
    code,
    (statement) => arraysOf(statement).filter((array) => declarations[array].space === "scratch"),
    (array) => declarations[array].size,
  );
  const sizes = { scratch: scratch.size, column: 0 };
  const arrays = declarations.map(({ space, size }, array) => {
    if (space === "scratch") return { space, start: scratch.starts.get(array) ?? 0 };
    if (space === "table") return { space, start: 0 };
    sizes.column += size;
    return { space, start: sizes.column - size };
  });
  const tables = declarations.flatMap(({ values }, array) =>
    values && used.has(array) ? [{ array, values }] : [],
  );
  return { program: { ...draft, ...code, arrays, sizes }, tables };
}

/** A statement's positions in the text of a program, then the loops around it from the innermost out. */
interface Site {
  readonly start: number;
  end: number;
  readonly around?: Site;
}

/** The outermost loop around `site` that does not also hold `other`, or else the site itself. */
function widen(site: Site, other: Site): Site {
  const { around } = site;
  return !around || (around.start <= other.start && other.end <= around.end) ? site : widen(around, other);
}

/** Where each thing is first and last mentioned. */
function sitesOf({ setup, body }: Pick<Program, "setup" | "body">, mentions: Mentions) {
  const sites = new Map<number, [first: Site, last: Site]>();
  let position = 0;
  const visit = (statement: Statement, around?: Site) => {
    const site = { start: position, end: position++, around };
    for (const id of mentions(statement)) sites.set(id, [sites.get(id)?.[0] ?? site, site]);
    if ("body" in statement) {
      for (const inner of statement.body) visit(inner, site);
      site.end = position++;
    }
  };
  for (const statement of setup) visit(statement);
  // The body may run many times after one setup.
  const lanes = { start: position, end: Infinity };
  for (const statement of body) visit(statement, lanes);
  lanes.end = position;
  return sites;
}

type Mentions = (statement: Statement) => readonly number[];

/**
 * Gives registers or arrays their places by a linear scan, which reuses the place of one that is no longer needed.
 * A place passes only to a thing of the same size, and not within one statement.
 */
export function allocate(
  program: Pick<Program, "setup" | "body">,
  mentions: Mentions,
  sizeOf: (id: number) => number,
): { starts: ReadonlyMap<number, number>; size: number } {
  const events: { id: number; time: number; born: boolean }[] = [];
  for (const [id, [first, last]] of sitesOf(program, mentions))
    events.push(
      { id, time: 2 * widen(first, last).start, born: true },
      { id, time: 2 * widen(last, first).end + 1, born: false },
    );
  const starts = new Map<number, number>();
  const free = new Map<number, number[]>();
  let size = 0;
  for (const { id, born } of events.sort((a, b) => a.time - b.time)) {
    const places = free.get(sizeOf(id)) ?? [];
    free.set(sizeOf(id), places);
    if (born) starts.set(id, places.pop() ?? (size += sizeOf(id)) - sizeOf(id));
    else places.push(starts.get(id)!);
  }
  return { starts, size };
}

/** The registers that are the same in every lane, which a back end need compute for one vector alone. */
export function uniformRegisters(program: Program): Set<Register> {
  const uniform = new Set<Register>();
  for (const statement of statementsOf(program)) {
    if (!("to" in statement) || statement.kind === "assign") continue;
    if (statement.kind === "load" && program.arrays[statement.address.array].space !== "table") continue;
    if (statement.args.every((register) => uniform.has(register))) uniform.add(statement.to);
  }
  return uniform;
}

const isProduct = (statement: Statement): statement is Definition =>
  statement.kind === "apply" && statement.operation === "mul";

/** The products that are only ever needed times some μ, with that μ. */
function absorbing({ setup, body }: Program): Map<Register, Register> {
  const fixed = new Set(setup.flatMap((statement) => ("to" in statement ? [statement.to] : [])));
  /** Undefined for a register that is needed as it is, or with two factors. */
  const wanted = new Map<Register, Register | undefined>();
  const want = (register: Register, factor?: Register) =>
    wanted.set(register, wanted.has(register) && wanted.get(register) !== factor ? undefined : factor);
  const factors = new Map<Register, Register>();
  for (const statement of flatten(body).toReversed()) {
    const [a, b] = statement.args;
    if (!isProduct(statement)) statement.args.forEach((register) => want(register));
    else if (fixed.has(a)) want(b, a);
    else {
      const factor = wanted.get(statement.to);
      if (factor !== undefined) factors.set(statement.to, factor);
      want(a, factor);
      want(b);
    }
  }
  return factors;
}

/**
 * Turns μ·(a·b) into (μ·a)·b, for a μ from the setup, wherever a·b is needed in no other way. Backpropagation makes
 * every slope a chain of products that starts at the output's error, so the rate then multiplies that once, and not
 * each weight's slope. Only the rounding changes, and the number of products never grows.
 */
export function scaledEarly(program: Program): Program {
  const factors = absorbing(program);
  const types = [...program.types];
  const aliases = new Map<Register, Register>();

  function rewrite(statements: readonly Statement[]): Statement[] {
    const block: Statement[] = [];
    const products = new Map<string, Register>();
    function scaled(factor: Register, register: Register): Register {
      if (factors.has(register)) return register;
      const args = [factor, aliases.get(register) ?? register];
      const key = args.join();
      if (!products.has(key)) {
        products.set(key, types.push("real") - 1);
        block.push({ kind: "apply", operation: "mul", to: types.length - 1, args });
      }
      return products.get(key)!;
    }
    for (const statement of statements) {
      const [a, b] = statement.args;
      const args = statement.args.map((register) => aliases.get(register) ?? register);
      if ("body" in statement) block.push({ ...statement, body: rewrite(statement.body) });
      else if (!isProduct(statement)) block.push({ ...statement, args });
      else if (factors.has(statement.to))
        block.push({ ...statement, args: [scaled(factors.get(statement.to)!, a), args[1]] });
      else aliases.set(statement.to, scaled(aliases.get(a) ?? a, b));
    }
    return block;
  }

  return { ...program, body: rewrite(program.body), types };
}
