// The colours of a theory in CodeMirror.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { Tag } from "@lezer/highlight";

import { type Nesting, type Token, type TokenKind, tokenize } from "./tokens";

/** The rest of a longer line stays plain, so that it cannot hold the page up. */
const MAX_COLUMNS: number = 2000;

interface State {
  nesting: Nesting;
  /** Those of the line at hand that are yet to come. */
  tokens: Token[];
}

const KINDS: TokenKind[] = [
  "comment",
  "keyword",
  "string",
  "number",
  "label",
  "builtin",
  "operator",
];
const TAGS: Record<string, Tag> = Object.fromEntries(
  KINDS.map((kind) => [`token-${kind}`, Tag.define()]),
);

const language = StreamLanguage.define<State>({
  name: "anml",
  languageData: { commentTokens: { line: "#" } },
  tokenTable: TAGS,
  startState: () => ({ nesting: [], tokens: [] }),
  token(stream, state) {
    if (stream.sol()) state.tokens = tokenize(stream.string.slice(0, MAX_COLUMNS), state.nesting);
    const next: Token | undefined = state.tokens[0];
    if (!next || stream.pos < next.from) {
      stream.pos = next?.from ?? stream.string.length;
      return null;
    }
    stream.pos = next.to;
    state.tokens.shift();
    return `token-${next.kind}`;
  },
});

export const highlighting: Extension = [
  language,
  syntaxHighlighting(
    HighlightStyle.define(Object.entries(TAGS).map(([name, tag]) => ({ tag, class: name }))),
  ),
];
