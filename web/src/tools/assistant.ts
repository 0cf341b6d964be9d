// The proof assistant, on the file in front.

import { type Child, button, element, fill, hint, preformatted, toolbar } from "../dom";
import { replaceText } from "../editor";
import type { Exchange, Session } from "../protocol";
import { Output, type Page, type Tool } from "./tool";

const OPENING: string =
  "Type a formula to decide it, or `prove NAME: FORMULA` to open a goal. Tactics such as `intro` and `auto` then work on it. `help` lists the rest.";

function exchangeView({ prompt, entry, output, status }: Exchange): HTMLElement {
  const typed = element(
    "p",
    { class: "entry" },
    element("span", { class: "aside" }, prompt),
    ` ${entry}`,
  );
  return element(
    "div",
    { class: `exchange ${status}` },
    typed,
    output !== "" && preformatted([output]),
  );
}

export class Assistant implements Tool {
  readonly name = "prove";
  readonly label = "Prove";
  readonly panel: HTMLElement = element("div");
  readonly #output: Output;
  readonly #prompt: HTMLElement = element("span", { class: "aside" }, "anml>");
  readonly #input = element("textarea", {
    rows: "1",
    spellcheck: "false",
    autocapitalize: "off",
    "aria-label": "Formula, command or tactic",
  });
  readonly #whileProving: HTMLButtonElement[];
  readonly #add: HTMLButtonElement;
  #session: Session | undefined;
  /** What has been entered, and has no answer yet. It joins the work only with one, so Stop takes it back. */
  #unanswered: string[] = [];
  /** How many entries back the arrow keys have gone. */
  #recalled: number = 0;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    this.#output.element.setAttribute("role", "log");
    this.#input.addEventListener("keydown", (event) => {
      this.#press(event);
    });
    this.#whileProving = ["hint", "auto", "undo"].map((entry) =>
      button(entry, () => {
        this.#enter(entry);
      }),
    );
    this.#add = button("Add to the file", this.#addToFile.bind(this), { class: "primary" });
    const restart: HTMLElement = button("Restart", this.#restart.bind(this));
    const send: HTMLElement = button("Enter", this.#submit.bind(this));
    const prompt = element("div", { class: "prompt" }, this.#prompt, this.#input, send);
    fill(
      this.panel,
      this.#output.element,
      element("div", { class: "dock" }, prompt, toolbar(...this.#whileProving, this.#add, restart)),
    );
  }

  outdate(): void {
    this.#output.outdate();
    this.#add.disabled = true;
  }

  reset(): void {
    this.#unanswered = [];
  }

  refresh(): void {
    const { work } = this.page;
    const entries: string[] = [...work.entries, ...this.#unanswered];
    this.#add.disabled = true;
    void this.#output
      .run({ kind: "prove", entries }, (session) => this.#render(session))
      .then((reply) => {
        if (!reply) return;
        if ("answer" in reply) {
          work.entries = entries;
          this.page.save();
        } else if (this.#unanswered.length > 0) {
          this.#input.value = [...this.#unanswered, this.#input.value].join("\n").trim();
          this.#output.element.prepend(...(this.#session?.exchanges ?? []).map(exchangeView));
        }
        this.#unanswered = [];
        this.panel.scrollTop = this.panel.scrollHeight;
      });
  }

  #render(session: Session): Child[] {
    this.#session = session;
    this.#prompt.textContent = session.prompt;
    for (const control of this.#whileProving) control.disabled = !session.isProving;
    this.#add.disabled = session.extendedText === null || session.isProving;
    return [hint(OPENING), ...session.exchanges.map(exchangeView)];
  }

  #enter(text: string): void {
    this.#unanswered.push(text);
    this.#recalled = 0;
    this.#input.focus();
    this.refresh();
  }

  #submit(): void {
    const text: string = this.#input.value;
    this.#input.value = "";
    if (text.trim() !== "") this.#enter(text);
  }

  #press(event: KeyboardEvent): void {
    const { entries } = this.page.work;
    const isBrowsing: boolean =
      this.#input.value === (this.#recalled > 0 ? entries.at(-this.#recalled) : "");
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      this.#submit();
    } else if ((event.key === "ArrowUp" || event.key === "ArrowDown") && isBrowsing) {
      this.#recalled = Math.max(
        0,
        Math.min(entries.length, this.#recalled + (event.key === "ArrowUp" ? 1 : -1)),
      );
      this.#input.value = this.#recalled > 0 ? (entries.at(-this.#recalled) ?? "") : "";
    } else {
      return;
    }
    event.preventDefault();
  }

  #addToFile(): void {
    const text: string | null | undefined = this.#session?.extendedText;
    if (typeof text !== "string") return;
    this.page.work.entries = [];
    replaceText(this.page.view, text);
    this.#input.focus();
  }

  #restart(): void {
    const isAtStake: boolean =
      this.#session?.isProving === true || typeof this.#session?.extendedText === "string";
    if (isAtStake && !confirm("What has not been added to the file will be gone. Restart?")) return;
    this.page.work.entries = [];
    this.reset();
    this.refresh();
  }
}
