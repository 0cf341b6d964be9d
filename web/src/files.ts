// The tabs of files, and the editor that shows the one in front.

import { bracketMatching } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import { button, byId, element, fill } from "./dom";
import { editorState } from "./editor";
import { highlighting } from "./highlighting";
import { marks, showMarks } from "./marks";
import type { TheoryFile } from "./protocol";
import { type Work, mainFile, unusedName } from "./work";

export interface FileEvents {
  /** The text in front has been typed in. */
  onEdit: () => void;
  /** Another file is in front, or the files have other names. */
  onSwitch: () => void;
  onChooseClaim: (name: string) => void;
}

export class Files {
  readonly view = new EditorView({ parent: byId("editor") });
  /** Each file keeps its cursor and its history while another is in front. */
  readonly #states = new WeakMap<TheoryFile, EditorState>();
  #shown: TheoryFile | undefined;

  constructor(
    readonly work: () => Work,
    readonly events: FileEvents,
  ) {}

  show(name: string): void {
    const work: Work = this.work();
    work.main = name;
    const file: TheoryFile = mainFile(work);
    if (this.#shown === file) return;
    if (this.#shown) this.#states.set(this.#shown, this.view.state);
    this.#shown = file;
    this.view.setState(this.#states.get(file) ?? this.#stateOf(file));
    // What it imports may have changed since it was checked.
    showMarks(this.view, [], []);
    this.#changed();
  }

  add({ name, text }: TheoryFile): void {
    const { files } = this.work();
    const file: TheoryFile = { name: unusedName(files, name), text };
    files.push(file);
    this.show(file.name);
  }

  #stateOf(file: TheoryFile): EditorState {
    return editorState(file.text, {
      label: "Theory",
      placeholder: "Write a theory here, or choose among the examples.",
      extensions: [
        highlighting,
        bracketMatching(),
        EditorView.lineWrapping,
        marks(this.events.onChooseClaim),
      ],
      onEdit: (text) => {
        file.text = text;
        this.events.onEdit();
      },
    });
  }

  #changed(): void {
    const { files, main } = this.work();
    const strip: HTMLElement = byId("files");
    const hadFocus: boolean = strip.contains(document.activeElement);
    const tabs: HTMLElement[] = files.map(({ name }) =>
      button(name, this.show.bind(this, name), {
        class: "tab",
        "aria-current": String(name === main),
      }),
    );
    const create = this.add.bind(this, { name: "theory.anml", text: "" });
    const actions = element(
      "span",
      { class: "actions" },
      button("New", create, { "aria-label": "New file" }),
      button("Rename", this.#rename.bind(this), { "aria-label": "Rename this file" }),
      files.length > 1 &&
        button("Delete", this.#delete.bind(this), { "aria-label": "Delete this file" }),
    );
    fill(strip, ...tabs, actions);
    if (hadFocus) tabs[files.findIndex(({ name }) => name === main)]?.focus();
    this.events.onSwitch();
  }

  #rename(): void {
    const work: Work = this.work();
    const file: TheoryFile = mainFile(work);
    const wanted: string = prompt("The name of this file:", file.name)?.trim() ?? "";
    if (wanted === "" || wanted === file.name) return;
    work.main = file.name = unusedName(
      work.files,
      wanted.includes(".") ? wanted : `${wanted}.anml`,
    );
    this.#changed();
  }

  #delete(): void {
    const work: Work = this.work();
    const file: TheoryFile = mainFile(work);
    if (file.text.trim() !== "" && !confirm(`Delete ${file.name}?`)) return;
    work.files = work.files.filter((other) => other !== file);
    this.show(work.files.at(-1)?.name ?? "");
  }
}
