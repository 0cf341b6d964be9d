// A text in CodeMirror, with what all the page's editors share.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";

import type { Position } from "./protocol";

export interface EditorSetup {
  label: string;
  placeholder: string;
  onEdit: (text: string) => void;
  extensions?: Extension;
}

export function editorState(text: string, setup: EditorSetup): EditorState {
  return EditorState.create({
    doc: text,
    extensions: [
      lineNumbers(),
      highlightActiveLineGutter(),
      highlightSpecialChars(),
      history(),
      placeholder(setup.placeholder),
      // Tab is left to move the focus, and the page has its own use for Ctrl+Enter.
      keymap.of([
        ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
        ...searchKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": setup.label, tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) setup.onEdit(update.state.doc.toString());
      }),
      setup.extensions ?? [],
    ],
  });
}

export function offsetOf(text: Text, { line, column }: Position): number {
  const { from, to } = text.line(Math.max(1, Math.min(line, text.lines)));
  return Math.min(from + column, to);
}

export function goTo(view: EditorView, position: Position): void {
  view.dispatch({
    selection: { anchor: offsetOf(view.state.doc, position) },
    scrollIntoView: true,
  });
  view.focus();
}

/** The user can undo this. */
export function replaceText(view: EditorView, text: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
}
