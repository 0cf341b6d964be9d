// Turns a pasted protocol in another language into a theory.

import { type Child, button, element, fill, hint, preformatted, toolbar } from "../dom";
import { Field, Output, type Page, type Tool } from "./tool";

export class Importer implements Tool {
  readonly name = "import";
  readonly label = "Import";
  readonly panel: HTMLElement = element("div");
  readonly #output: Output;
  readonly #source: Field;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    const placeholder: string = "Paste a Mermaid diagram, or a protocol in BSPL or Scribble.";
    this.#source = new Field(page, "source", { label: "Protocol to import", placeholder });
    fill(this.panel, this.#source.element, this.#output.element);
  }

  outdate(): void {
    this.#output.outdate();
  }

  reset(): void {
    this.#source.reset();
  }

  refresh(): void {
    const { source } = this.page.work;
    if (source.trim() === "") {
      this.#output.show(
        hint(
          "A `sequenceDiagram` or a `stateDiagram` becomes a theory, with claims that look for its races.",
        ),
      );
    } else {
      void this.#output.run({ kind: "import", source }, ({ text }) => this.#render(text));
    }
  }

  #render(text: string): Child[] {
    const check = (): void => {
      this.page.addFile({ name: "imported.anml", text });
    };
    return [
      toolbar(button("Check it as a new file", check, { class: "primary" })),
      preformatted([text]),
    ];
  }
}
