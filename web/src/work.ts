// All that a user has in the playground. A link holds one of these, and so does the browser's storage.

import type { Move, Texts, TheoryFile } from "./protocol";

export interface Work {
  files: TheoryFile[];
  /** The name of the file in front. */
  main: string;
  flags: string;
  /** The tab of tools in front. */
  tool: string;
  /** The claim that is opened, if the user has chosen one. */
  claim: string;
  /** The kind of picture of the protocol. */
  picture: string;
  /** The moves of the simulation. */
  picks: Move[];
  /** What has been typed to the proof assistant. */
  entries: string[];
  /** The earlier version of a table. */
  accepted: string;
  log: string;
  /** A protocol in another language. */
  source: string;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** Reads what may be any JSON. What it lacks gets a default, and a part of the wrong type is an error. */
export function workFrom(value: unknown): Work {
  const text = (part: unknown, fallback?: string): string => {
    const found: unknown = part ?? fallback;
    if (typeof found !== "string") throw new Error("a text is missing");
    return found;
  };
  const record = (part: unknown): Record<string, unknown> => {
    if (!isRecord(part)) throw new Error("a record is missing");
    return part;
  };
  const list = (part: unknown = []): unknown[] => {
    if (!Array.isArray(part)) throw new Error("a list is missing");
    return part;
  };
  const given: Record<string, unknown> = record(value);
  const files: TheoryFile[] = [];
  for (const file of list(given.files).map(record)) {
    files.push({ name: unusedName(files, text(file.name)), text: text(file.text) });
  }
  const first: TheoryFile = files.at(0) ?? { name: "theory.anml", text: "" };
  return {
    files: files.length > 0 ? files : [first],
    main: (files.find((file) => file.name === given.main) ?? first).name,
    flags: text(given.flags, ""),
    tool: text(given.tool, "claims"),
    claim: text(given.claim, ""),
    picture: text(given.picture, "statechart"),
    picks: list(given.picks)
      .map(record)
      .map((move) => ({ action: text(move.action), changes: text(move.changes, "") })),
    entries: list(given.entries).map((entry) => text(entry)),
    accepted: text(given.accepted, ""),
    log: text(given.log, ""),
    source: text(given.source, ""),
  };
}

export function mainFile(work: Work): TheoryFile {
  const file: TheoryFile | undefined = work.files.find(({ name }) => name === work.main);
  if (!file) throw new Error("the file in front is gone");
  return file;
}

/** The name of a file without its ending. */
export function stemOf(name: string): string {
  return name.replace(/\.[^./]*$/, "");
}

/** Returns `wanted`, with a number if a file has that name already. */
export function unusedName(files: TheoryFile[], wanted: string): string {
  const names = new Set<string>(files.map((file) => file.name));
  let name: string = wanted;
  for (let number = 2; names.has(name); number++) {
    name = `${stemOf(wanted)}-${number}${wanted.slice(stemOf(wanted).length)}`;
  }
  return name;
}

/** Splits a line at spaces, but for those between quotation marks. */
export function wordsOf(line: string): string[] {
  const words: string[] = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

export function textsOf({ files, main, flags }: Work): Texts {
  return { files, main, flags: wordsOf(flags) };
}
