// What the tabs of tools have in common.

import { EditorView } from "@codemirror/view";

import { type Child, element, fill, refusalView } from "../dom";
import { type EditorSetup, editorState } from "../editor";
import type { Jobs, Reply, Status, TheoryFile } from "../protocol";
import { Prover } from "../prover";
import { type Work, textsOf } from "../work";

/** What a tool may ask of the page around it. */
export interface Page {
  readonly work: Work;
  /** The editor of the file in front. */
  readonly view: EditorView;
  /** Saves the work, after a tool has changed its own part of it. */
  save(): void;
  /** The same, and then runs the tool in front again, once the typing pauses. */
  edited(): void;
  showTool(name: string): void;
  showFile(name: string): void;
  /** Adds a file, under another name if its own is taken, and brings it to the front. */
  addFile(file: TheoryFile): void;
  showStatus(status: Status | "pending", text: string): void;
}

export interface Tool {
  readonly name: string;
  readonly label: string;
  readonly panel: HTMLElement;
  /** Brings the panel up to date with the work. */
  refresh(): void;
  /** Says that what the panel shows is about an earlier text, and ends its search. */
  outdate(): void;
  /** Takes up other work. */
  reset?(): void;
}

/** A part of a panel that shows the answer to a job, with a prover of its own. */
export class Output {
  readonly element: HTMLElement = element("div", { class: "output" });
  readonly #prover = new Prover();

  constructor(readonly page: Page) {}

  outdate(): void {
    this.#prover.cancel();
    this.element.setAttribute("aria-busy", "true");
  }

  show(...content: Child[]): void {
    this.#prover.cancel();
    fill(this.element, ...content);
    this.element.setAttribute("aria-busy", "false");
  }

  /** Shows the refusal, or else what `render` makes of the answer. Resolves to the reply, unless the job gave way. */
  async run<Kind extends keyof Jobs>(
    job: { kind: Kind } & Jobs[Kind]["asks"],
    render: (answer: Jobs[Kind]["gives"]) => Child[],
  ): Promise<Reply<Jobs[Kind]["gives"]> | undefined> {
    this.outdate();
    const reply = await this.#prover.run(textsOf(this.page.work), job);
    if (reply)
      this.show(...("answer" in reply ? render(reply.answer) : [refusalView(reply.refusal)]));
    return reply;
  }
}

/** An editor inside a panel, for one of the work's texts. */
export class Field {
  readonly view = new EditorView();
  readonly element: HTMLElement = element("div", { class: "field" }, this.view.dom);

  constructor(
    readonly page: Page,
    readonly part: "accepted" | "log" | "source",
    readonly setup: Omit<EditorSetup, "onEdit">,
  ) {}

  reset(): void {
    const onEdit = (text: string): void => {
      this.page.work[this.part] = text;
      this.page.edited();
    };
    this.view.setState(editorState(this.page.work[this.part], { ...this.setup, onEdit }));
  }
}
