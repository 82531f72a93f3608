// `npm start`: runs the command in the folder where the user typed it, on the penguins when given no arguments.
process.chdir(process.env.INIT_CWD ?? ".");
if (process.argv.length === 2) process.argv.push("report", "penguins");
await import("../dist/cli.js");
