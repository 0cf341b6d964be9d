// An mdBook preprocessor. It colours the theories, and puts links to the playground under the examples.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";

import { fragmentOf } from "../src/link";
import { type Nesting, tokenize } from "../src/tokens";
import { type Opening, Openings } from "./openings";

interface Item {
  Chapter?: { content: string; sub_items: Item[] };
}

const FENCE: RegExp = /^```(\w*)\n([\s\S]*?)^```$/gm;
/** mdBook cannot colour these, or would take a `#` or a `>` in them for a prompt. */
const UNKNOWN_LANGUAGE: RegExp = /^```(session|console|mermaid|tla)$/m;

function escaped(text: string): string {
  // A blank line would end the HTML in Markdown.
  return text.replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function coloured(theory: string): string {
  const nesting: Nesting = [];
  const lines: string[] = theory
    .trimEnd()
    .split("\n")
    .map((line) => {
      let html: string = "";
      let done: number = 0;
      for (const { from, to, kind } of tokenize(line, nesting)) {
        html += `${escaped(line.slice(done, from))}<span class="token-${kind}">${escaped(line.slice(from, to))}</span>`;
        done = to;
      }
      return html + escaped(line.slice(done));
    });
  return `<pre><code class="nohighlight hljs">${lines.join(escaped("\n"))}</code></pre>`;
}

async function links(openings: Opening[]): Promise<string> {
  const link = async ({ label, work }: Opening, at: number): Promise<string> => {
    const text: string =
      openings.length === 1 ? "Open in the playground" : `Open ${at + 1}. ${label}`;
    return `<a href="../index.html${await fragmentOf(work)}">${escaped(text)}</a>`;
  };
  return openings.length === 0
    ? ""
    : `\n\n<p class="open-example">${(await Promise.all(openings.map(link))).join(" ")}</p>`;
}

async function rewrite(items: Item[], openings: Openings): Promise<void> {
  for (const chapter of items.flatMap((item) => item.Chapter ?? [])) {
    const blocks: string[] = [];
    for (const [block, language = "", text = ""] of chapter.content.matchAll(FENCE)) {
      const shown: string =
        language === "anml" ? coloured(text) : block.replace(UNKNOWN_LANGUAGE, "```text");
      blocks.push(shown + (await links(openings.of(language, text))));
    }
    chapter.content = chapter.content.replace(FENCE, () => blocks.shift() ?? "");
    await rewrite(chapter.sub_items, openings);
  }
}

// mdBook first asks `supports RENDERER`, which needs no answer but the exit status.
if (process.argv[2] !== "supports") {
  const [context, book] = JSON.parse(readFileSync(0, "utf8")) as [
    { root: string },
    { items: Item[] },
  ];
  await rewrite(book.items, new Openings(resolve(context.root, "../..")));
  process.stdout.write(JSON.stringify(book));
}
