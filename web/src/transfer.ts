// Work comes in and goes out, as files and as links.

import { button, element, hint, showDialog, toolbar } from "./dom";
import { MAX_TEXT_BYTES, fragmentOf, workOf } from "./link";
import type { Playground } from "./playground";

/** Some mail and chat programs cut a longer link. */
const SAFE_LINK_LENGTH: number = 8000;
const LIMIT: string = `${MAX_TEXT_BYTES / 2 ** 20} MB`;

/** Unlike `File.text`, this follows a byte-order mark. */
function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve(reader.result as string);
    };
    reader.onerror = reject;
    reader.readAsText(file);
  });
}

/** The ending of a file's name says where it goes. */
export async function openFiles(playground: Playground, files: File[]): Promise<void> {
  for (const file of files) {
    const text: string | undefined =
      file.size > MAX_TEXT_BYTES ? undefined : await textOf(file).catch(() => undefined);
    if (text === undefined) {
      playground.notify(
        `${file.name} cannot be read, or passes the limit of ${LIMIT}; the command anml takes larger files.`,
      );
      continue;
    }
    const part = /\.(mmd|mermaid|md|bspl|scr)$/i.test(file.name)
      ? "source"
      : /\.(jsonl?|ndjson|acl|log)$/i.test(file.name)
        ? "log"
        : undefined;
    if (!part) {
      playground.addFile({ name: file.name, text });
    } else if (
      playground.work[part].trim() === "" ||
      confirm(`Put ${file.name} in place of the text that is there?`)
    ) {
      playground.put({ [part]: text, tool: part === "log" ? "log" : "import" });
    }
  }
}

export function chooseFiles(playground: Playground): void {
  const input = element("input", { type: "file", multiple: "" });
  input.addEventListener("change", () => void openFiles(playground, [...(input.files ?? [])]));
  input.click();
}

export async function share(playground: Playground): Promise<void> {
  const link: string = new URL(await fragmentOf(playground.work), location.href).href;
  const field = element("input", { readonly: "", value: link, "aria-label": "Link" });
  const result: HTMLElement = element("span", { role: "status" });
  const copy = async (): Promise<void> => {
    field.select();
    try {
      await navigator.clipboard.writeText(link);
      result.textContent = "Copied.";
    } catch {
      result.textContent = "Press Ctrl+C to copy it.";
    }
  };
  showDialog(
    "Share",
    hint(
      "The link itself holds all your files here, with any log, diagram or proof. Nothing is sent to a server.",
    ),
    link.length > SAFE_LINK_LENGTH &&
      hint(`It has ${link.length} characters, and some programs cut such a link.`),
    toolbar(
      field,
      button("Copy", () => void copy(), { class: "primary" }),
      result,
    ),
  );
  field.select();
}

/** Opens the work in the page's address. Resolves to whether there was any. */
export async function openLink(playground: Playground): Promise<boolean> {
  if (location.hash.length <= 1) return false;
  const fragment: string = location.hash;
  // A reload must bring back the edits, and not the link.
  history.replaceState(null, "", location.pathname + location.search);
  try {
    playground.open(await workOf(fragment));
    return true;
  } catch {
    playground.notify(
      `That link has been cut or changed, or holds more than ${LIMIT}. Ask for it again.`,
    );
    return false;
  }
}
