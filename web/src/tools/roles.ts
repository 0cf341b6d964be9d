// The button that does what `anml project` does.

import { button, element, toolbar } from "../dom";
import { stemOf } from "../work";
import { Output, type Page } from "./tool";

/** All the buttons of a page share one prover. */
let output: Output | undefined;

export function rolesButton(page: Page): HTMLElement {
  const shown: Output = (output ??= new Output(page));
  const holder: HTMLElement = element("div");
  const split = (): void => {
    const name: string = `${stemOf(page.work.main)}-roles.anml`;
    holder.append(shown.element);
    void shown
      .run({ kind: "project" }, () => [])
      .then((reply) => {
        if (reply && "answer" in reply) page.addFile({ name, text: reply.answer.text });
      });
  };
  const purpose = element(
    "span",
    { class: "hint" },
    "Writes a new file, in which each side has states of its own.",
  );
  holder.append(toolbar(button("Split into roles", split, { class: "primary" }), purpose));
  return holder;
}
