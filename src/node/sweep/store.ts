/** A folder that keeps the finished points of one sweep, a file for each. Any number of runs may use it at once. */
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ModelError, type SweepPoint, type SweepResult } from "../../index.ts";
import { isRecord } from "../../model/record.ts";
import type { Sweep } from "../../questions/sweep/sweep.ts";
import { clearDrafts } from "../drafts.ts";
import { causeOf } from "../replace-file.ts";
import { differences, type Identity, identityOf, textOf } from "./identity.ts";
import { numbersIn, readSealed, writeSealed } from "./sealed.ts";
import { clearSubmissionDrafts } from "./submission.ts";

/** It makes a folder a store, and is written before anything else. */
export const MANIFEST = "weightspace-sweep.json";

interface Manifest {
  readonly sweep: Identity;
  /** What the result has besides its points, as JSON. A store of version 0.1 lacks it. */
  readonly header?: object;
}

/** The folder `points`. A point is sealed with its sweep and its index, so one from elsewhere counts as damaged. */
export class Points {
  readonly folder: string;
  readonly #seal: string;

  constructor(store: string, identity: Identity) {
    this.folder = join(store, "points");
    this.#seal = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
  }

  indices(): number[] {
    return numbersIn(this.folder);
  }

  read(index: number): SweepPoint | undefined {
    return readSealed(...this.#place(index)) as SweepPoint | undefined;
  }

  write(index: number, point: SweepPoint): void {
    writeSealed(...this.#place(index), point);
  }

  #place(index: number): [path: string, label: string] {
    return [join(this.folder, String(index)), `${this.#seal} ${index}`];
  }
}

export class Store {
  readonly folder: string;
  readonly #sweep: Sweep;
  readonly #identity: Identity;
  readonly #points: Points;

  /** Makes the store if need be. Refuses any folder that is neither empty nor this sweep's. */
  constructor(folder: string, sweep: Sweep) {
    this.folder = resolve(folder);
    this.#sweep = sweep;
    this.#identity = identityOf(sweep.plan);
    this.#points = new Points(this.folder, this.#identity);
    try {
      mkdirSync(this.folder, { recursive: true });
      this.#claim();
      mkdirSync(this.#points.folder, { recursive: true });
      clearDrafts(this.#points.folder);
      clearSubmissionDrafts(this.folder);
    } catch (error) {
      const isFile = (error as NodeJS.ErrnoException).code === "EEXIST";
      throw new ModelError(`cannot use ${folder} as a store: ${isFile ? "it is a file" : causeOf(error)}.`);
    }
  }

  /** Gives the sweep those of `indices` that it lacks, if they are here and sound. */
  load(indices = this.#points.indices()): void {
    for (const index of indices) {
      const point = this.#sweep.has(index) ? undefined : this.#points.read(index);
      if (point) this.#sweep.add(index, point);
    }
  }

  /** Computes those of `indices` that are missing, and keeps each as soon as it is done. */
  async fill(indices?: number[]): Promise<void> {
    this.load(indices);
    const missing = indices?.filter((index) => !this.#sweep.has(index));
    await this.#sweep.compute(missing, (index, point) => this.#write(index, point));
  }

  /** Of the whole sweep. No draft of a point can be wanted any more, however young it is. */
  result(): SweepResult {
    clearDrafts(this.#points.folder, -Infinity);
    return this.#sweep.result();
  }

  #claim(): void {
    const path = join(this.folder, MANIFEST);
    const manifest = `${textOf({ version: 1, sweep: this.#identity, header: this.#sweep.plan.header }, 2)}\n`;
    const names = readdirSync(this.folder);
    if (names.length > 0 && !names.includes(MANIFEST))
      throw new Error("it holds other files. Name a new or empty folder");
    if (names.length === 0 && createdFirst(path, manifest)) return;
    const stored = manifestIn(readFileSync(path, "utf8"))?.sweep;
    const lines = stored ? differences(stored, this.#identity) : [];
    if (lines.length > 0)
      throw new Error(
        `it holds another sweep.\n  ${lines.join("\n  ")}\nIts finished points open with "weightspace show". For this sweep, name another folder`,
      );
    if (stored) return;
    // A crash or a full disk may cut the manifest short. The points themselves then tell whose they are.
    const indices = this.#points.indices();
    if (indices.length > 0 && !indices.some((index) => this.#points.read(index)))
      throw new Error(
        `its ${MANIFEST} is damaged, and its points are not of this sweep. Name another folder`,
      );
    writeFileSync(path, manifest);
  }

  #write(index: number, point: SweepPoint): void {
    try {
      this.#points.write(index, point);
    } catch (cause) {
      // A twin that has finished the sweep may have cleared the draft.
      if (this.#points.read(index)) return;
      const advice = "The points that are there are safe, and the same sweep goes on from them.";
      throw new Error(`cannot write to the store ${this.folder}: ${causeOf(cause)}. ${advice}`, { cause });
    }
  }
}

/** False if another run has just made the file. */
function createdFirst(path: string, content: string): boolean {
  try {
    writeFileSync(path, content, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

export function manifestIn(text: string): Manifest | undefined {
  try {
    const manifest = JSON.parse(text) as Manifest;
    return isRecord(manifest.sweep) ? manifest : undefined;
  } catch {
    return undefined;
  }
}
