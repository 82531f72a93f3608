/** A worker's side of a team: while it has no pieces of its own, it takes parts of the calling thread's linear algebra. */
import { ballastFor, Board, type Invitation, type Routine, routinesOf } from "../kernel/linear/team.ts";
import { NO_TOOLCHAIN } from "../kernel/native/toolchain.ts";
import type { Platform } from "./protocol.ts";

/** In milliseconds: between two looks at its messages, and without work before it leaves. */
const [TURN, IDLE] = [2, 50];
/** An iteration goes back and forth between a matrix and a basis, and the matrix may have a small one beside it. */
const MOST_BENCHES = 3;

export class Assistant {
  readonly #platform: Pick<Platform, "turn" | "toolchain">;
  readonly #benches = new Map<number, { routines: Routine[]; ballast: ArrayBuffer }>();
  #isAtWork = false;
  /** The last bench that it did not know, and has asked for. */
  #asked: number | undefined;

  constructor(platform: Pick<Platform, "turn" | "toolchain">) {
    this.#platform = platform;
  }

  /** It puts 0 in its `seat` when it wants another invitation. */
  accept({ bench, board }: Invitation, seat: Int32Array): void {
    const routines = Object.values(routinesOf(bench, this.#platform.toolchain ?? NO_TOOLCHAIN));
    this.#benches.set(bench.id, { routines, ballast: ballastFor(bench.memory) });
    if (this.#benches.size > MOST_BENCHES) this.#benches.delete(this.#benches.keys().next().value!);
    this.#asked = undefined;
    if (!this.#isAtWork) void this.#work(new Board(board), seat);
  }

  leave(): void {
    this.#benches.clear();
  }

  async #work(board: Board, seat: Int32Array): Promise<void> {
    this.#isAtWork = true;
    let [worked, listened] = [performance.now(), performance.now()];
    while (this.#benches.size > 0 && listened < worked + IDLE) {
      const id = board.next(TURN);
      const known = id === undefined ? undefined : this.#benches.get(id);
      if (known) {
        board.work(id!, known.routines);
        worked = performance.now();
        if (worked < listened + TURN) continue;
      } else if (id !== undefined && id !== this.#asked) {
        this.#asked = id;
        Atomics.store(seat, 0, 0);
      }
      await this.#platform.turn();
      listened = performance.now();
    }
    this.leave();
    this.#isAtWork = false;
    Atomics.store(seat, 0, 0);
  }
}
