/** Phrases of the command's own messages and help. */

/** `a, b and c`. */
export const listed = (items: readonly string[], conjunction = "and") =>
  items.join(", ").replace(/, (?=[^,]*$)/, ` ${conjunction} `);

export const formatCount = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** "1 point", "1,024 points". */
export const counted = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The end of a help page, from arguments → what they answer. */
export function exampleLines(examples: Record<string, string>): string {
  const entries = Object.entries(examples).map(([args, purpose]) => `  # ${purpose}\n  weightspace ${args}`);
  return `\nExamples:\n${entries.join("\n\n")}`;
}
