// Builds elements. A string is only ever put in as text.

import type { Refusal, Status } from "./protocol";

export type Child = Node | string | null | false;

const MAX_BLOCK_LENGTH: number = 200_000;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

export function byId(id: string): HTMLElement {
  const found: HTMLElement | null = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

export function button(
  label: Child | Child[],
  onClick: () => void,
  attributes: Record<string, string> = {},
): HTMLButtonElement {
  const made = element("button", { type: "button", ...attributes }, ...[label].flat());
  made.addEventListener("click", onClick);
  return made;
}

export function badge(status: Status | "pending", text: string): HTMLElement {
  return element("span", { class: `badge ${status}` }, text);
}

/** The page stands still while the browser lays a text out, so a long one is cut. */
export function cut(text: string, most: number): string {
  const rest: number = text.length - most;
  return rest > 0 ? `${text.slice(0, most)} … (${rest} more characters are not shown)` : text;
}

/** Lines that keep their columns. They can be scrolled by keyboard. */
export function preformatted(lines: string[], className: string = ""): HTMLElement {
  return element(
    "pre",
    { class: className, tabindex: "0" },
    cut(lines.join("\n"), MAX_BLOCK_LENGTH),
  );
}

export function refusalView({ text, status }: Refusal): HTMLElement {
  return preformatted([text.trimEnd()], `refusal ${status}`);
}

/** The prover puts its terms between backquotes. */
export function withCode(sentence: string): Child[] {
  return sentence
    .split("`")
    .map((piece, at) => (at % 2 === 0 ? piece : element("code", {}, piece)));
}

export function hint(sentence: string): HTMLElement {
  return element("p", { class: "hint" }, ...withCode(sentence));
}

export function toolbar(...children: Child[]): HTMLElement {
  return element("div", { class: "toolbar" }, ...children);
}

/** Shows a modal dialog, which is gone once it is closed. */
export function showDialog(title: string, ...content: Child[]): HTMLDialogElement {
  const close = button("Close", () => {
    dialog.close();
  });
  const heading = element("div", { class: "heading" }, element("h2", {}, title), close);
  const dialog = element("dialog", { "aria-label": title }, heading, ...content);
  dialog.addEventListener("close", () => {
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function download(name: string, text: string, type: string = "text/plain"): void {
  const href: string = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "-") }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
