// Walks the protocol move by move.

import { type Child, button, element, fill, toolbar, withCode } from "../dom";
import { figure } from "../figure";
import type { Move, Simulated } from "../protocol";
import { stemOf } from "../work";
import { Output, type Page, type Tool } from "./tool";

function chips(label: string, names: string[]): HTMLElement {
  const shown: Child[] =
    names.length > 0 ? names.map((name) => element("code", {}, name)) : ["none"];
  return element("p", { class: "chips" }, element("span", { class: "aside" }, label), ...shown);
}

export class Simulator implements Tool {
  readonly name = "simulate";
  readonly label = "Simulate";
  readonly panel: HTMLElement = element("div");
  readonly #output: Output;
  readonly #back: HTMLButtonElement;
  /** The moves that the panel shows. The work may have more, which an edit has made impossible for now. */
  #taken: Move[] = [];
  /** The claim whose counterexample is to be the run. */
  #claim: string | null = null;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    this.#back = button("Back", () => {
      this.#go(this.#taken.slice(0, -1));
    });
    const restart: HTMLElement = button("Restart", () => {
      this.#go([]);
    });
    fill(this.panel, toolbar(this.#back, restart), this.#output.element);
  }

  startFrom(claim: string): void {
    this.#claim = claim;
    this.outdate();
    this.page.showTool(this.name);
    this.refresh();
  }

  outdate(): void {
    this.#output.outdate();
  }

  reset(): void {
    this.#claim = null;
  }

  refresh(): void {
    const { work } = this.page;
    const hadFocus: boolean = this.#output.element.contains(document.activeElement);
    const job = { kind: "simulate" as const, picks: work.picks, claim: this.#claim };
    void this.#output
      .run(job, (answer) => this.#render(answer))
      .then((reply) => {
        if (!reply) return;
        if (this.#claim !== null && "answer" in reply) work.picks = reply.answer.taken;
        this.#claim = null;
        this.page.save();
        if (hadFocus)
          (this.#output.element.querySelector<HTMLElement>(".move") ?? this.#back).focus();
      });
  }

  #go(picks: Move[]): void {
    this.page.work.picks = picks;
    this.#claim = null;
    this.refresh();
  }

  #render({
    taken,
    states,
    channels,
    outlook,
    isDeadlock,
    remarks,
    options,
    picture,
  }: Simulated): Child[] {
    this.#taken = taken;
    const option = (move: Move): HTMLElement => {
      const take = (): void => {
        this.#go([...taken, move]);
      };
      const label: Child[] = [
        element("strong", {}, move.action),
        element("span", { class: "aside" }, move.changes),
      ];
      return element("li", {}, button(label, take, { class: "move" }));
    };
    return [
      chips("States", states),
      ...channels.map(({ name, messages }) => chips(`Channel ${name}`, messages)),
      ...remarks.map((remark) => element("p", { class: "remark" }, ...withCode(remark))),
      element("h2", { class: isDeadlock ? "failed" : "", role: "status" }, outlook),
      element("ul", { class: "moves" }, ...options.map(option)),
      picture && element("h2", {}, "The run so far"),
      picture && figure(picture, `${stemOf(this.page.work.main)}-run`),
    ];
  }
}
