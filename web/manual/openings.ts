// Finds the work that shows an example of the manual in the playground.

import { existsSync, readFileSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import type { TheoryFile } from "../src/protocol";
import { type Work, wordsOf } from "../src/work";

export interface Opening {
  /** It tells the example from others in its block. */
  label: string;
  work: Partial<Work>;
}

interface Command {
  name: string;
  operands: string[];
  values: Map<string, string>;
  /** Those that the playground takes too, as they were written. */
  flags: string[];
}

const SWITCHES: string[] = ["--expand", "--unfold", "--quiet", "--allow-open", "--deny-warnings"];
const SHARED_FLAGS: string[] = [
  "--set",
  "--timeout",
  "--expand",
  "--unfold",
  "--conversation",
  "--map",
  "--strip-prefix",
  "--ignore",
  "--field",
  "--default",
  "--role",
  "--protocol",
];

function parse(line: string): Command {
  const [name = "repl", ...words] = wordsOf(line).slice(1);
  const command: Command = { name, operands: [], values: new Map(), flags: [] };
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith("--")) {
      command.operands.push(word);
      continue;
    }
    const value: string = SWITCHES.includes(word) ? "" : (words.shift() ?? "");
    command.values.set(word, value);
    // For `project`, `--role` is another flag.
    if (SHARED_FLAGS.includes(word) && name !== "project")
      command.flags.push(`${word} ${value}`.trim());
  }
  return command;
}

export class Openings {
  readonly #folder: string;
  /** The name of each example file, by its text. */
  readonly #examples: Map<string, string>;

  /** `root` is that of the repository, where the manual's commands are run. */
  constructor(readonly root: string) {
    this.#folder = join(root, "docs/examples");
    this.#examples = new Map(
      readdirSync(this.#folder).map((name) => [
        readFileSync(join(this.#folder, name), "utf8"),
        name,
      ]),
    );
  }

  /** Lists one for each example in a fenced block. */
  of(language: string, text: string): Opening[] {
    const name: string = this.#examples.get(text) ?? "example.anml";
    if (language === "anml") {
      return [{ label: name, work: { files: this.#withImports({ name, text }, this.#folder) } }];
    } else if (/\.(mmd|bspl|scr)$/.test(name)) {
      return [{ label: name, work: { tool: "import", source: text } }];
    } else if (language === "session") {
      return [{ label: "session", work: this.#ofSession(text) }];
    }
    const lines: string[] =
      language === "console" ? (text.replaceAll("\n> ", " ").match(/(?<=^\$ ).*/gm) ?? []) : [];
    return lines.map(parse).flatMap((command) => {
      const work: Partial<Work> | undefined = this.#ofCommand(command);
      return work ? { label: command.name, work: { ...work, flags: command.flags.join(" ") } } : [];
    });
  }

  #read(path: string): string {
    return readFileSync(join(this.root, path), "utf8");
  }

  #withImports(file: TheoryFile, folder: string): TheoryFile[] {
    const imported = [...file.text.matchAll(/^import "(.*)"/gm)].flatMap(([, name = ""]) =>
      this.#withImports({ name, text: readFileSync(join(folder, name), "utf8") }, folder),
    );
    return [...new Map([file, ...imported].map((it) => [it.name, it])).values()];
  }

  /** `theory` is a path, or the name of a standard theory. */
  #files(theory: string): TheoryFile[] {
    const path: string = theory.includes(".") ? theory : `theories/${theory}.anml`;
    return this.#withImports(
      { name: basename(path), text: this.#read(path) },
      join(this.root, dirname(path)),
    );
  }

  /** A session sees of a standard theory only what an import brings. */
  #filesToImport(theory: string | undefined): TheoryFile[] {
    if (theory === undefined) return [];
    const isStandard: boolean = existsSync(join(this.root, `theories/${theory}.anml`));
    return isStandard ? [{ name: "theory.anml", text: `import ${theory}\n` }] : this.#files(theory);
  }

  #ofSession(text: string): Partial<Work> {
    const files: TheoryFile[] = this.#filesToImport(
      parse(text.slice("$ ".length, text.indexOf("\n"))).operands[0],
    );
    if (text.includes("\nmove> ")) return { files, tool: "simulate" };
    const typed: string[] =
      text.replaceAll("\n  ... ", "\r").match(/(?<=^(?:anml|proof)> )[^\n]*/gm) ?? [];
    const entries: string[] = typed.map((entry) => entry.replaceAll("\r", "\n"));
    return { files, tool: "prove", entries: entries.filter((entry) => !entry.startsWith("save ")) };
  }

  #ofCommand({
    name,
    operands: [first = "", second = ""],
    values,
  }: Command): Partial<Work> | undefined {
    const against: string | undefined = values.get("--against");
    switch (name) {
      case "check":
      case "why":
        return { files: this.#files(first), claim: values.get("--only") ?? second };
      case "prove":
        return {
          files: this.#filesToImport(values.get("--import")),
          tool: "prove",
          entries: [first],
        };
      case "table":
        return {
          files: this.#files(first),
          tool: "tables",
          accepted: against ? this.#read(against) : "",
        };
      case "monitor":
        return { files: this.#files(first), tool: "log", log: this.#read(second) };
      case "import":
        return { tool: "import", source: this.#read(first) };
      case "draw":
      case "project":
      case "tests":
        return {
          files: this.#files(first),
          tool: "pictures",
          picture: values.get("--as") ?? "statechart",
        };
      case "run":
      case "responses":
        return { files: this.#files(first), tool: "simulate" };
      case "solve":
        // A benchmark is no theory.
        return undefined;
      default:
        throw new Error(`no tool of the playground stands for \`anml ${name}\``);
    }
  }
}
