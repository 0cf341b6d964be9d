// Judges a pasted log by the protocol in front.

import { type Child, badge, button, element, fill, hint, preformatted, toolbar } from "../dom";
import { goTo } from "../editor";
import { figure } from "../figure";
import type { Monitored, TheoryFile } from "../protocol";
import { A2A, MCP } from "../wire";
import { stemOf } from "../work";
import { Field, Output, type Page, type Tool } from "./tool";

export class Monitor implements Tool {
  readonly name = "log";
  readonly label = "Log";
  readonly panel: HTMLElement = element("div");
  readonly #output: Output;
  readonly #log: Field;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    const placeholder: string = "Paste JSON-RPC traffic, JSON Lines or FIPA ACL messages.";
    this.#log = new Field(page, "log", { label: "Log", placeholder });
    const choices: HTMLElement = toolbar(
      button("Judge as MCP", this.#judgeBy.bind(this, MCP)),
      button("Judge as A2A", this.#judgeBy.bind(this, A2A)),
    );
    fill(this.panel, choices, this.#log.element, this.#output.element);
  }

  outdate(): void {
    this.#output.outdate();
  }

  reset(): void {
    this.#log.reset();
  }

  refresh(): void {
    const { log } = this.page.work;
    if (log.trim() === "") {
      this.#output.show(
        hint(
          "The log is judged by the file in front. The buttons above put the rules of MCP or A2A there.",
        ),
      );
    } else {
      void this.#output.run({ kind: "monitor", log }, (answer) => this.#render(answer));
    }
  }

  #judgeBy(rules: TheoryFile): void {
    const present = this.page.work.files.find(({ text }) => text === rules.text);
    if (present) this.page.showFile(present.name);
    else this.page.addFile(rules);
    this.page.showTool(this.name);
    this.#log.view.focus();
  }

  #render({ status, totals, findings, picture }: Monitored): Child[] {
    const link = (line: number): HTMLElement => {
      const show = (): void => {
        goTo(this.#log.view, { line, column: 0 });
      };
      return button(`Line ${line}`, show, { class: "link" });
    };
    return [
      element("h2", {}, badge(status, totals)),
      ...findings.map(({ status, line, text }) =>
        element(
          "div",
          { class: `finding ${status}` },
          preformatted([text]),
          line !== null && link(line),
        ),
      ),
      figure(picture, `${stemOf(this.page.work.main)}-log`),
    ];
  }
}
