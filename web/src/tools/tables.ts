// A table of acts, and how it differs from the version that was accepted.

import {
  type Child,
  badge,
  button,
  element,
  fill,
  hint,
  preformatted,
  toolbar,
  withCode,
} from "../dom";
import { replaceText } from "../editor";
import { highlighting } from "../highlighting";
import type { Block, Compared, Status } from "../protocol";
import { mainFile } from "../work";
import { Field, Output, type Page, type Tool } from "./tool";

const SUMMARIES: Record<Status, string> = {
  ok: "nothing has changed",
  failed: "changed",
  unknown: "unknown",
};

function blockView(block: Block): HTMLElement {
  if ("sentence" in block) {
    return element(
      "div",
      {},
      element("p", {}, ...withCode(block.sentence)),
      block.lines.length > 0 && preformatted(block.lines),
    );
  }
  const headings = element(
    "tr",
    {},
    ...block.headings.map((heading) => element("th", {}, heading)),
  );
  const rows: HTMLElement[] = block.rows.map((row) =>
    element(
      "tr",
      {},
      ...row.map(({ text, isCode }) =>
        element("td", {}, isCode ? element("code", {}, text) : text),
      ),
    ),
  );
  return element("table", {}, element("thead", {}, headings), element("tbody", {}, ...rows));
}

function render({ acts, changes }: Compared): Child[] {
  return [
    changes &&
      element(
        "h2",
        {},
        "Against the accepted version ",
        badge(changes.status, SUMMARIES[changes.status]),
      ),
    ...(changes?.blocks.map(blockView) ?? [
      hint("Accept the file, and then edit it, to see what your edits change."),
    ]),
    element("h2", {}, "Acts"),
    acts ? blockView(acts) : hint("The file declares no `message` and no `act`."),
  ];
}

export class Tables implements Tool {
  readonly name = "tables";
  readonly label = "Tables";
  readonly panel: HTMLElement = element("div");
  readonly #output: Output;
  readonly #accepted: Field;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    const placeholder: string = "Paste an earlier version here.";
    this.#accepted = new Field(page, "accepted", {
      label: "Accepted version",
      placeholder,
      extensions: highlighting,
    });
    const accept: HTMLElement = button("Accept the file as it is", () => {
      replaceText(this.#accepted.view, mainFile(page.work).text);
    });
    const earlier = element(
      "details",
      {},
      element("summary", {}, "The accepted version"),
      this.#accepted.element,
    );
    fill(this.panel, toolbar(accept), earlier, this.#output.element);
  }

  outdate(): void {
    this.#output.outdate();
  }

  reset(): void {
    this.#accepted.reset();
  }

  refresh(): void {
    void this.#output.run({ kind: "compare", accepted: this.page.work.accepted }, render);
  }
}
