// What the page asks of the prover, and what it gets back. `web/engine/` is the other side.

export interface TheoryFile {
  name: string;
  text: string;
}

export interface Texts {
  files: TheoryFile[];
  /** The name of the file that a job is about. */
  main: string;
  flags: string[];
}

export type Status = "ok" | "unknown" | "failed";

export interface Refusal {
  text: string;
  status: Status;
}

/** Lines are counted from 1, and columns from 0. */
export interface Position {
  line: number;
  column: number;
}

export interface Place {
  from: Position;
  to: Position;
}

export interface TextError {
  place: Place;
  message: string;
  help: string;
}

export interface Claim {
  name: string;
  statement: string;
  /** A claim that is checked unasked has none. */
  place: Place | null;
}

export interface Verdict {
  word: "proved" | "refuted" | "unknown";
  status: Status;
  judgement: string;
  details: string[];
  hasWarning: boolean;
  failingTactic: Place | null;
}

/** A check gives its claims, and then a verdict for each in turn. */
export type Progress = { claims: Claim[] } | { verdict: Verdict };

export interface Checked {
  errors: TextError[];
  remarks: string[];
  status: Status;
}

export interface Drawing {
  svg: string;
  mermaid: string;
}

export type Picture = Drawing | { reason: string };

/** A step of a run, or a world of a model. */
export interface Stop {
  heading: string;
  /** The place of the step's rule, as in `order.anml:7`, or nothing. */
  source: string;
  lines: string[];
}

export interface Exhibit {
  picture: Picture;
  stops: Stop[];
}

export interface Explained {
  run: Exhibit | null;
  model: Exhibit | null;
  canSimulate: boolean;
}

export interface Move {
  action: string;
  changes: string;
}

export interface Simulated {
  taken: Move[];
  states: string[];
  channels: { name: string; messages: string[] }[];
  outlook: string;
  isDeadlock: boolean;
  remarks: string[];
  options: Move[];
  picture: Picture | null;
}

export interface Exchange {
  prompt: string;
  entry: string;
  output: string;
  status: Status;
}

export interface Session {
  exchanges: Exchange[];
  prompt: string;
  isProving: boolean;
  /** The file with the session's declarations added, if it has any. */
  extendedText: string | null;
}

export type Block =
  | { headings: string[]; rows: { text: string; isCode: boolean }[][] }
  | { sentence: string; lines: string[] };

export interface Compared {
  acts: Block | null;
  changes: { blocks: Block[]; status: Status } | null;
}

export interface Monitored {
  status: Status;
  totals: string;
  findings: { status: Status; line: number | null; text: string }[];
  picture: Picture;
}

export interface StandardTheory extends TheoryFile {
  summary: string;
}

export interface Jobs {
  library: { asks: object; gives: StandardTheory[] };
  check: { asks: object; gives: Checked };
  explain: { asks: { claim: string }; gives: Explained };
  why: { asks: { claim: string }; gives: string[] };
  draw: { asks: { picture: string }; gives: { drawing: Drawing; canSplit: boolean } };
  simulate: { asks: { picks: Move[]; claim: string | null }; gives: Simulated };
  prove: { asks: { entries: string[] }; gives: Session };
  compare: { asks: { accepted: string }; gives: Compared };
  monitor: { asks: { log: string }; gives: Monitored };
  import: { asks: { source: string }; gives: { text: string } };
  project: { asks: object; gives: { text: string } };
}

export type Reply<Answer> = { answer: Answer } | { refusal: Refusal };
