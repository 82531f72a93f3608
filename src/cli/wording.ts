/** Phrases of the command's own messages. */

/** `a, b and c`. */
export const listed = (items: readonly string[], conjunction = "and") =>
  items.join(", ").replace(/, (?=[^,]*$)/, ` ${conjunction} `);

export const formatCount = (count: number) => count.toLocaleString("en");

/** "1 point", "1,024 points". */
export const counted = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
