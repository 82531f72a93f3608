/** A stretch of one line in a model's text. Lines and columns count from 1. */
export interface Position {
  readonly file?: string;
  readonly line: number;
  readonly column: number;
  readonly length: number;
}

/** A mistake in a model, or in what is asked of it. */
export interface Mistake {
  /** The cause, and what to write instead. */
  readonly reason: string;
  /** Absent when the mistake is not in a model's text. */
  readonly position?: Position;
}

/** Bad input. The message is complete: where, why, and the line with a mark. */
export class ModelError extends Error implements Mistake {
  override readonly name = "ModelError";
  readonly reason: string;
  readonly position?: Position;

  constructor(message: string, mistake: Mistake = { reason: message }) {
    super(message);
    this.reason = mistake.reason;
    if (mistake.position) this.position = mistake.position;
  }
}
