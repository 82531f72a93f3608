/** `Syntax` → TeX. A name holds only letters, digits and "_", so "_" is all that needs an escape. */
import type { Call, Chain, Operator, Slice, Syntax } from "./syntax.ts";
import { PRECEDENCE } from "./syntax.ts";

const GREEK =
  /^(alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega)$/;

const SYMBOLS: Readonly<Partial<Record<Operator, string>>> = {
  or: "\\;\\text{or}\\;",
  and: "\\;\\text{and}\\;",
  "<=": "\\le",
  ">=": "\\ge",
  "==": "=",
  "!=": "\\ne",
  "*": "\\cdot",
};

/** A longer list shows its first items alone. */
const LONGEST_LIST = 12;
const ATOM = PRECEDENCE["^"] + 1;

export function nameInTex(name: string): string {
  const [, stem, digits] = /^(\p{L}+)(\d+)$/u.exec(name) ?? [];
  if (stem) return `{${nameInTex(stem)}}_{${digits}}`;
  if (GREEK.test(name)) return `\\${name}`;
  return /^[a-zA-Zα-ω]$/.test(name) ? name : `\\text{${name.replaceAll("_", "\\_")}}`;
}

function numberInTex(value: number): string {
  const text = String(value).replace("Infinity", "\\infty");
  return text.replace(
    /^(.*)e\+?(-?\d+)$/,
    (_, digits, power) => `${digits === "1" ? "" : `${digits} \\times `}10^{${power}}`,
  );
}

function precedenceOf(node: Syntax): number {
  if (node.kind === "chain") return PRECEDENCE[node.links[0].operator];
  if (node.kind === "prefix") return node.operator === "not" ? PRECEDENCE.not : PRECEDENCE["-"];
  if (node.kind === "number" && /^-|e/.test(String(node.value)))
    return PRECEDENCE[node.value < 0 ? "-" : "*"];
  return ATOM;
}

const bracketed = (tex: string) => `\\left(${tex}\\right)`;

/** In brackets if it binds less tightly than `weakest`. */
const operand = (node: Syntax, weakest: number) =>
  precedenceOf(node) < weakest ? bracketed(inTex(node)) : inTex(node);

function chainInTex(chain: Chain): string {
  const level = precedenceOf(chain);
  if (level === PRECEDENCE["^"]) return `{${operand(chain.first, ATOM)}}^{${inTex(chain.links[0].operand)}}`;
  const isNumerator = chain.links[0].operator === "/";
  const hasSign = level === PRECEDENCE["*"] && chain.first.kind === "prefix" && chain.first.operator === "-";
  const weakest = level === PRECEDENCE["<"] ? level + 1 : level;
  return chain.links.reduce(
    (left, link) =>
      link.operator === "/"
        ? `\\frac{${left}}{${inTex(link.operand)}}`
        : `${left} ${SYMBOLS[link.operator] ?? link.operator} ${operand(link.operand, level + 1)}`,
    isNumerator || hasSign ? inTex(chain.first) : operand(chain.first, weakest),
  );
}

function callInTex({ callee, args }: Call): string {
  const all = args.map(inTex);
  const [a, b, c] = all;
  switch (callee.name) {
    case "sqrt":
      return `\\sqrt{${a}}`;
    case "abs":
      return `\\left|${a}\\right|`;
    case "norm":
      return `\\left\\|${a}\\right\\|`;
    case "mean":
      return `\\left\\langle ${a}\\right\\rangle`;
    case "grad":
      return `\\left(\\nabla_{${a}} L\\right)`;
    case "if":
      return `\\begin{cases} ${b} & \\text{if } ${a} \\\\ ${c} & \\text{otherwise} \\end{cases}`;
    default:
      return `\\operatorname{${callee.name}}${bracketed(all.join(", "))}`;
  }
}

function subscriptInTex(subscript: Syntax | Slice): string {
  if (subscript.kind !== "slice") return inTex(subscript);
  const bounds = subscript.bounds[2] ? subscript.bounds : subscript.bounds.slice(0, 2);
  return bounds.map((bound) => (bound ? inTex(bound) : "")).join(":");
}

export function inTex(node: Syntax): string {
  switch (node.kind) {
    case "number":
      return numberInTex(node.value);
    case "name":
      return nameInTex(node.name);
    case "prefix":
      return `${node.operator === "-" ? "-" : "\\text{not}\\;"}${operand(node.operand, precedenceOf(node) + 1)}`;
    case "chain":
      return chainInTex(node);
    case "call":
      return callInTex(node);
    case "index":
      return `{${operand(node.array, ATOM)}}_{${node.subscripts.map(subscriptInTex).join(", ")}}`;
    case "list": {
      const shown = node.items.slice(0, LONGEST_LIST).map(inTex);
      return `\\left[${[...shown, ...(node.items.length > shown.length ? ["\\ldots"] : [])].join(", ")}\\right]`;
    }
  }
}
