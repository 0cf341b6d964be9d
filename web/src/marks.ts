// What a check puts into the editor: a verdict beside each claim, and errors at their places.

import {
  type Action,
  type Diagnostic,
  lintGutter,
  lintKeymap,
  setDiagnostics,
} from "@codemirror/lint";
import { type Extension, type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType, keymap } from "@codemirror/view";

import { badge } from "./dom";
import { offsetOf } from "./editor";
import type { Claim, Place, Status, TextError, Verdict } from "./protocol";

export interface Judged {
  claim: Claim;
  /** There is none until the claim has been checked. */
  verdict?: Verdict;
}

class VerdictWidget extends WidgetType {
  constructor(
    readonly status: Status | "pending",
    readonly text: string,
    readonly claim: string,
  ) {
    super();
  }

  override eq(other: VerdictWidget): boolean {
    return other.status === this.status && other.text === this.text && other.claim === this.claim;
  }

  override toDOM(): HTMLElement {
    const shown: HTMLElement = badge(this.status, this.text);
    shown.dataset.claim = this.claim;
    return shown;
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

function verdictAt(offset: number, claim: string, verdict?: Verdict): Range<Decoration> {
  const widget = new VerdictWidget(verdict?.status ?? "pending", verdict?.word ?? "…", claim);
  return Decoration.widget({ widget, side: 1 }).range(offset);
}

const setVerdicts = StateEffect.define<DecorationSet>();

const verdicts = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, transaction) {
    const given = transaction.effects.find((effect) => effect.is(setVerdicts));
    if (given) return given.value;
    if (!transaction.docChanged) return shown;
    // A verdict must never stand beside a text that it is not about.
    const waiting: Range<Decoration>[] = [];
    shown.map(transaction.changes).between(0, transaction.newDoc.length, (from) => {
      waiting.push(verdictAt(transaction.newDoc.lineAt(from).to, ""));
    });
    return Decoration.set(waiting, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** `onChoose` gets the name of a claim whose verdict is clicked. */
export function marks(onChoose: (claim: string) => void): Extension {
  const clicks = EditorView.domEventHandlers({
    mousedown({ target }) {
      const claim: string | undefined =
        target instanceof HTMLElement ? target.dataset.claim : undefined;
      if (claim) onChoose(claim);
    },
  });
  return [verdicts, clicks, lintGutter(), keymap.of(lintKeymap)];
}

/** Returns the word that an error's help offers in place of the one that it marks, if any. */
export function offeredWord({ message, help }: TextError, marked: string): string | undefined {
  return message.includes(`\`${marked}\``)
    ? /^did you mean `([^`]+)`\?$/.exec(help)?.[1]
    : undefined;
}

export function rangeOf(text: Text, place: Place): { from: number; to: number } {
  return { from: offsetOf(text, place.from), to: offsetOf(text, place.to) };
}

function diagnosticOf(text: Text, error: TextError): Diagnostic {
  const { from, to } = rangeOf(text, error.place);
  const word: string | undefined = offeredWord(error, text.sliceString(from, to));
  const fix: Action = {
    name: `Use ${word ?? ""}`,
    apply(view, from, to) {
      view.dispatch({ changes: { from, to, insert: word } });
    },
  };
  return {
    from,
    to,
    severity: "error",
    message: `${error.message}\n${error.help}`,
    actions: word ? [fix] : [],
  };
}

export function showMarks(view: EditorView, claims: Judged[], errors: TextError[]): void {
  const text: Text = view.state.doc;
  const beside = claims.flatMap(({ claim, verdict }) =>
    claim.place
      ? verdictAt(text.lineAt(offsetOf(text, claim.place.to)).to, claim.name, verdict)
      : [],
  );
  const failures: TextError[] = claims.flatMap(({ verdict }) =>
    verdict?.failingTactic
      ? {
          place: verdict.failingTactic,
          message: verdict.judgement,
          help: verdict.details.join("\n"),
        }
      : [],
  );
  const diagnostics: Diagnostic[] = [...errors, ...failures].map((error) =>
    diagnosticOf(text, error),
  );
  view.dispatch(setDiagnostics(view.state, diagnostics), {
    effects: setVerdicts.of(Decoration.set(beside, true)),
  });
}
