// The whole protocol as a picture.

import { element, fill, toolbar } from "../dom";
import { figure } from "../figure";
import { stemOf } from "../work";
import { rolesButton } from "./roles";
import { Output, type Page, type Tool } from "./tool";

const KINDS: Record<string, string> = {
  statechart: "Statechart",
  sequence: "Sequence diagram",
  petri: "Petri net",
  states: "Reachable states",
};

export class Pictures implements Tool {
  readonly name = "pictures";
  readonly label = "Picture";
  readonly panel: HTMLElement = element("div");
  readonly #kind: HTMLSelectElement = element("select");
  readonly #output: Output;

  constructor(readonly page: Page) {
    this.#output = new Output(page);
    fill(
      this.#kind,
      ...Object.entries(KINDS).map(([value, label]) => element("option", { value }, label)),
    );
    this.#kind.addEventListener("change", () => {
      page.work.picture = this.#kind.value;
      page.save();
      this.refresh();
    });
    fill(this.panel, toolbar(element("label", {}, "Draw as ", this.#kind)), this.#output.element);
  }

  outdate(): void {
    this.#output.outdate();
  }

  refresh(): void {
    const { picture, main } = this.page.work;
    this.#kind.value = picture;
    void this.#output.run({ kind: "draw", picture }, ({ drawing, canSplit }) => [
      figure(drawing, `${stemOf(main)}-${picture}`),
      canSplit && rolesButton(this.page),
    ]);
  }
}
