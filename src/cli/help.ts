/** The end of a help page, from arguments → what they answer. */
export function exampleLines(examples: Record<string, string>): string {
  const entries = Object.entries(examples).map(([args, purpose]) => `  # ${purpose}\n  weightspace ${args}`);
  return `\nExamples:\n${entries.join("\n\n")}`;
}
