// What stands below a claim that is opened: its counterexample or its proof.

import { type Child, button, cut, element, preformatted, refusalView, toolbar } from "../dom";
import { goTo } from "../editor";
import { ALONG_RUN, THROUGH_MODEL, steppedFigure } from "../figure";
import type { Claim, Explained, Verdict } from "../protocol";
import { stemOf } from "../work";
import { rolesButton } from "./roles";
import { Output, type Page } from "./tool";

/** The claims that are about a protocol's roles, and so are mended in those. */
const ABOUT_ROLES: RegExp = /survives-delay|roles-agree|keeps-order/;
const MAX_STATEMENT_LENGTH: number = 2000;

export class Evidence {
  readonly element: HTMLElement = element("div", { class: "evidence" });
  readonly #output: Output;

  constructor(
    readonly page: Page,
    readonly simulateFrom: (claim: string) => void,
  ) {
    this.#output = new Output(page);
  }

  outdate(): void {
    this.#output.outdate();
  }

  show(claim: Claim, verdict: Verdict): void {
    const statement = element(
      "p",
      { class: "statement" },
      element("code", {}, cut(claim.statement || claim.name, MAX_STATEMENT_LENGTH)),
    );
    const words: Child = verdict.details.length > 0 && preformatted(verdict.details);
    this.#output.show();
    if (verdict.word === "refuted") {
      this.element.replaceChildren(statement, this.#output.element, words || "");
      void this.#output.run({ kind: "explain", claim: claim.name }, (found) =>
        this.#pictures(claim, found),
      );
    } else if (verdict.word === "proved") {
      const proof = (): void => {
        void this.#output.run({ kind: "why", claim: claim.name }, (lines) => [preformatted(lines)]);
      };
      this.element.replaceChildren(
        statement,
        words || "",
        toolbar(button("Show the proof", proof)),
        this.#output.element,
      );
    } else {
      this.element.replaceChildren(
        statement,
        refusalView({ text: verdict.judgement, status: verdict.status }),
        words || "",
      );
    }
  }

  #pictures(claim: Claim, { run, model, canSimulate }: Explained): Child[] {
    const name: string = `${stemOf(this.page.work.main)}-${claim.name}`;
    const sourceLink = (source: string): Child => this.#sourceLink(source);
    const simulate = (): void => {
      this.simulateFrom(claim.name);
    };
    return [
      ABOUT_ROLES.test(claim.statement) && rolesButton(this.page),
      run && steppedFigure(run, ALONG_RUN, name, sourceLink),
      model && steppedFigure(model, THROUGH_MODEL, `${name}-model`, sourceLink),
      canSimulate && toolbar(button("Go on from here in the simulator", simulate)),
    ];
  }

  #sourceLink(source: string): Child {
    const [, name, line] = /^(.*):(\d+)$/.exec(source) ?? [];
    if (name === undefined || !this.page.work.files.some((file) => file.name === name))
      return source;
    const show = (): void => {
      this.page.showFile(name);
      goTo(this.page.view, { line: Number(line), column: 0 });
    };
    return button(source, show, { class: "link" });
  }
}
