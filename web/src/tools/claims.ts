// Checks the file in front, whichever tool is shown, and lists its claims or its errors.

import { type Child, badge, button, cut, element, fill, hint, refusalView, withCode } from "../dom";
import { goTo } from "../editor";
import { type Judged, offeredWord, rangeOf, showMarks } from "../marks";
import type { Checked, Progress, Reply, Status, TextError } from "../protocol";
import { Prover } from "../prover";
import { textsOf } from "../work";
import { Evidence } from "./evidence";
import type { Page, Tool } from "./tool";

/** Beyond so many claims, only those are listed that are not as stated. */
const MAX_ROWS: number = 300;
const MAX_TITLE_LENGTH: number = 200;
/** Verdicts that come within so many milliseconds are shown together. */
const BATCH_TIME: number = 60;

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export class Claims implements Tool {
  readonly name = "claims";
  readonly label = "Claims";
  readonly panel: HTMLElement = element("div", { class: "output" });
  readonly #prover = new Prover();
  readonly #evidence: Evidence;
  readonly #list: HTMLElement = element("ul", { class: "claims" });
  readonly #before: HTMLElement = element("div");
  #claims: Judged[] = [];
  #verdicts: number = 0;
  /** The row of each claim that is listed. */
  #rows = new Map<Judged, HTMLElement>();
  #opened: Judged | undefined;
  /** The user has closed the claim that was open, so none opens by itself. */
  #staysClosed: boolean = false;
  #isRunning: boolean = false;
  #batch: number | undefined;

  constructor(
    readonly page: Page,
    simulateFrom: (claim: string) => void,
  ) {
    this.#evidence = new Evidence(page, simulateFrom);
    fill(this.panel, this.#before, this.#list);
  }

  outdate(): void {
    this.#prover.cancel();
    this.#evidence.outdate();
    clearTimeout(this.#batch);
    this.#batch = undefined;
    this.panel.setAttribute("aria-busy", "true");
    this.page.showStatus("pending", "Checking…");
  }

  refresh(): void {
    this.outdate();
    this.#claims = [];
    this.#rows = new Map();
    this.#verdicts = 0;
    this.#opened = undefined;
    this.#staysClosed = false;
    this.#isRunning = true;
    const onProgress = (progress: Progress): void => {
      this.#take(progress);
    };
    void this.#prover.run(textsOf(this.page.work), { kind: "check" }, onProgress).then((reply) => {
      if (reply) this.#finish(reply);
    });
  }

  /** Opens the claim with this name. */
  choose(name: string): void {
    this.page.work.claim = name;
    this.page.save();
    this.#staysClosed = name === "";
    this.#open(this.#claims.find(({ claim }) => claim.name === name));
  }

  #take(progress: Progress): void {
    if ("claims" in progress) {
      this.#claims = progress.claims.map((claim) => ({ claim }));
    } else {
      const judged: Judged | undefined = this.#claims[this.#verdicts++];
      if (judged) judged.verdict = progress.verdict;
    }
    this.#batch ??= window.setTimeout(() => {
      this.#show([]);
      const done: string = `${this.#verdicts} of ${counted(this.#claims.length, "claim")}`;
      this.page.showStatus("pending", `Checking… ${done} done`);
    }, BATCH_TIME);
  }

  #finish(reply: Reply<Checked>): void {
    this.#isRunning = false;
    if ("refusal" in reply) {
      this.#show([], refusalView(reply.refusal));
      const left: number = this.#claims.length - this.#verdicts;
      this.page.showStatus(
        reply.refusal.status,
        left > 0 ? `${counted(left, "claim")} not checked` : "Not checked",
      );
      return;
    }
    const { errors, remarks, status } = reply.answer;
    const isEmpty: boolean = errors.length === 0 && this.#claims.length === 0;
    this.#show(
      errors,
      ...errors.map((error) => this.#errorView(error)),
      ...remarks.map((remark) => element("p", { class: "remark" }, ...withCode(remark))),
      isEmpty &&
        hint(
          "There is no claim to check. State one, such as `theorem [a]true`, after `actions a`.",
        ),
    );
    if (errors.length > 0) this.page.showStatus("failed", counted(errors.length, "error"));
    else if (isEmpty)
      this.page.showStatus(status === "ok" ? "pending" : status, "No claim to check");
    else this.page.showStatus(status, this.#totals());
  }

  #totals(): string {
    const words: Record<Status, string> = { ok: "as stated", failed: "failed", unknown: "unknown" };
    const parts: string[] = Object.entries(words).flatMap(([status, word]) => {
      const count: number = this.#claims.filter(({ verdict }) => verdict?.status === status).length;
      return count > 0 || status === "ok" ? `${count} ${word}` : [];
    });
    return `${counted(this.#claims.length, "claim")}: ${parts.join(", ")}`;
  }

  #show(errors: TextError[], ...before: Child[]): void {
    clearTimeout(this.#batch);
    this.#batch = undefined;
    showMarks(this.page.view, this.#claims, errors);
    const isListed = ({ verdict }: Judged, at: number): boolean =>
      at < MAX_ROWS || (verdict?.status ?? "ok") !== "ok";
    const listed: Judged[] = this.#claims.filter(isListed).slice(0, 2 * MAX_ROWS);
    const more: number = this.#claims.length - listed.length;
    fill(
      this.#before,
      ...before,
      more > 0 && hint(`${counted(more, "more claim")} can be seen only in the editor.`),
    );
    // Rows stay in place as verdicts come, and so keep the focus.
    if (this.#rows.size === 0) this.#list.replaceChildren();
    for (const judged of listed) this.#showRow(judged);
    this.panel.setAttribute("aria-busy", "false");
    if (!this.#staysClosed && !this.#opened) this.#open(this.#mostTelling());
  }

  /** That is the user's choice, or else the first that fails, or in the end one with a counterexample. */
  #mostTelling(): Judged | undefined {
    const chosen = this.#claims.find(({ claim }) => claim.name === this.page.work.claim);
    if (chosen) return chosen;
    const failed = this.#claims.find(({ verdict }) => verdict && verdict.status !== "ok");
    return (
      failed ?? this.#claims.find(({ verdict }) => !this.#isRunning && verdict?.word === "refuted")
    );
  }

  #showRow(judged: Judged): void {
    const { claim, verdict } = judged;
    let row: HTMLElement | undefined = this.#rows.get(judged);
    if (!row) {
      const toggle = (): void => {
        this.choose(this.#opened === judged ? "" : claim.name);
      };
      row = element("li", {}, button([], toggle, { class: "claim", "aria-expanded": "false" }));
      this.#rows.set(judged, row);
      this.#list.append(row);
    }
    const remark: string =
      verdict?.judgement.slice(verdict.word.length).replace(/^[,:]? /, "") ?? "";
    fill(
      row.children[0] ?? row,
      badge(verdict?.status ?? "pending", verdict?.word ?? (this.#isRunning ? "…" : "not checked")),
      element(
        "strong",
        {},
        claim.place && claim.name.startsWith("line ")
          ? cut(claim.statement, MAX_TITLE_LENGTH)
          : claim.name,
      ),
      element(
        "span",
        { class: "aside" },
        claim.place ? remark : `${remark} (checked by default)`.trim(),
      ),
      verdict?.hasWarning === true && badge("unknown", "warning"),
    );
  }

  #open(judged: Judged | undefined): void {
    this.#evidence.outdate();
    this.#evidence.element.remove();
    this.#opened = judged?.verdict && judged;
    for (const [other, row] of this.#rows) {
      row.children[0]?.setAttribute("aria-expanded", String(other === this.#opened));
    }
    if (!judged?.verdict) return;
    this.#showRow(judged);
    this.#rows.get(judged)?.append(this.#evidence.element);
    this.#evidence.show(judged.claim, judged.verdict);
  }

  #errorView(error: TextError): HTMLElement {
    const { view } = this.page;
    const { doc } = view.state;
    const range = rangeOf(doc, error.place);
    const word: string | undefined = offeredWord(error, doc.sliceString(range.from, range.to));
    const show = (): void => {
      goTo(view, error.place.from);
    };
    const fix = (): void => {
      if (view.state.doc === doc) view.dispatch({ changes: { ...range, insert: word } });
    };
    return element(
      "div",
      { class: "error" },
      element(
        "p",
        {},
        button(`Line ${error.place.from.line}`, show, { class: "link" }),
        " ",
        ...withCode(error.message),
      ),
      element(
        "p",
        { class: "hint" },
        ...withCode(error.help),
        " ",
        word !== undefined && button(`Use ${word}`, fix),
      ),
    );
  }
}
