/** The models that ship with the package. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { quoted, suggestion } from "../formula/wording.ts";
import { packagePath } from "../host/node-package.ts";
import { ModelError } from "../model/error.ts";

export interface Example {
  /** What `readModel` and the command line know it by. */
  name: string;
  title: string;
  description: string;
}

const EXTENSION = ".yaml";

const folder = () => packagePath("examples");

/** The path of a file that ships with the examples, if one has this name. */
export function shippedFile(name: string): string | undefined {
  return readdirSync(folder()).includes(name) ? join(folder(), name) : undefined;
}

export function examplePath(name: string): string | undefined {
  return shippedFile(name + EXTENSION);
}

export function exampleNames(): string[] {
  const files = readdirSync(folder()).filter((file) => file.endsWith(EXTENSION));
  return files.map((file) => file.slice(0, -EXTENSION.length)).sort();
}

/** The text of a shipped model's file. */
export function exampleText(name: string): string {
  const path = examplePath(name);
  if (!path)
    throw new ModelError(
      `There is no example ${quoted(name)}. ${suggestion(name, exampleNames(), "examples")}`,
    );
  return readFileSync(path, "utf8");
}

export function listExamples(): Example[] {
  return exampleNames().map((name) => {
    const model = parse(exampleText(name)) as { name: string; description?: string };
    return { name, title: model.name, description: model.description?.trim() ?? "" };
  });
}
