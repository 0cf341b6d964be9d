// Splits a line of a theory into tokens by the TextMate grammar, so that all editors colour alike.

import grammar from "../../editors/anml.tmLanguage.json";

type Captures = Record<string, { name: string } | undefined>;

/** The part of TextMate's format that the grammar uses. */
interface Pattern {
  include?: string;
  name?: string;
  match?: string;
  captures?: Captures;
  begin?: string;
  beginCaptures?: Captures;
  end?: string;
  patterns?: Pattern[];
}

interface Rule {
  expression: RegExp;
  pattern: Pattern;
}

export type TokenKind =
  "comment" | "keyword" | "string" | "number" | "label" | "builtin" | "operator";

export interface Token {
  from: number;
  to: number;
  kind: TokenKind;
}

/** The patterns that have begun and not ended, outermost first. */
export type Nesting = Pattern[];

const KINDS: Record<string, TokenKind> = {
  comment: "comment",
  string: "string",
  storage: "keyword",
  "keyword.operator.anml": "operator",
  keyword: "keyword",
  "constant.numeric": "number",
  constant: "builtin",
  support: "builtin",
  entity: "label",
};

const ROOT: Pattern = grammar;
const REPOSITORY: Record<string, Pattern> = grammar.repository;
const rulesByPattern = new Map<Pattern, Rule[]>();

/** Oniguruma's `\w` is all of Unicode's letters. The grammar has it only between brackets. */
function compile(source: string): RegExp {
  return new RegExp(source.replaceAll("\\w", "\\p{L}\\p{N}_").replaceAll("\\x{", "\\u{"), "duy");
}

function expand(pattern: Pattern): Rule[] {
  const source: string | undefined = pattern.match ?? pattern.begin;
  if (source !== undefined) return [{ expression: compile(source), pattern }];
  const included: Pattern | undefined = REPOSITORY[pattern.include?.slice(1) ?? ""];
  return included ? expand(included) : (pattern.patterns ?? []).flatMap(expand);
}

/** The rule that ends `outer` comes first, and has an empty pattern. */
function rulesInside(outer: Pattern): Rule[] {
  let rules: Rule[] | undefined = rulesByPattern.get(outer);
  if (!rules) {
    rules = (outer.patterns ?? []).flatMap(expand);
    if (outer.end) rules.unshift({ expression: compile(outer.end), pattern: {} });
    rulesByPattern.set(outer, rules);
  }
  return rules;
}

function tokensOf(found: RegExpExecArray, pattern: Pattern): Token[] {
  const names: Captures = pattern.captures ?? pattern.beginCaptures ?? {};
  return [...found.keys()].flatMap((group): Token[] => {
    const scope: string = (group === 0 ? pattern.name : names[group]?.name) ?? "";
    const kind = Object.entries(KINDS).find(([prefix]) => scope.startsWith(prefix))?.[1];
    const range: [number, number] | undefined = found.indices?.[group];
    return kind && range ? [{ from: range[0], to: range[1], kind }] : [];
  });
}

/** Updates `nesting` for the next line. */
export function tokenize(line: string, nesting: Nesting): Token[] {
  const tokens: Token[] = [];
  let at: number = 0;
  while (at < line.length) {
    const start: number = at;
    for (const { expression, pattern } of rulesInside(nesting.at(-1) ?? ROOT)) {
      expression.lastIndex = at;
      const found: RegExpExecArray | null = expression.exec(line);
      if (!found) continue;
      tokens.push(...tokensOf(found, pattern));
      if (pattern.begin) nesting.push(pattern);
      else if (!pattern.match) nesting.pop();
      at = found.index + found[0].length;
      break;
    }
    at = Math.max(at, start + 1);
  }
  return tokens;
}
