// The command imports only the public lists. Bundled as they are, a list would make every command, and --help, load
// the whole library. This plugin has the command import each name straight from the module that the list takes it from.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const STATIC = /^import \{([^}]+)\} from "([^"]+\/index\.ts)";/gm;
const LATE = /const \{([^}]+)\} = await import\("([^"]+\/index\.ts)"\);/g;

function homeOf(name, list) {
  const entry = new RegExp(`export \\{[^}]*\\b${name}\\b[^}]*\\} from "([^"]+)"`).exec(
    readFileSync(list, "utf8"),
  );
  return JSON.stringify(entry ? resolve(dirname(list), entry[1]) : list);
}

export const directImports = {
  name: "direct-imports",
  setup(build) {
    build.onLoad({ filter: /src[\\/]cli[\\/].*\.ts$/ }, ({ path }) => {
      const each = (statement) => (_, names, list) =>
        names
          .split(",")
          .map((name) => name.trim())
          .filter((name) => name !== "" && !name.startsWith("type "))
          .map((name) => statement(name, homeOf(name, resolve(dirname(path), list))))
          .join("");
      const contents = readFileSync(path, "utf8")
        .replace(
          STATIC,
          each((name, home) => `import { ${name} } from ${home};`),
        )
        .replace(
          LATE,
          each((name, home) => `const { ${name} } = await import(${home});`),
        );
      return { contents, loader: "ts" };
    });
  },
};
