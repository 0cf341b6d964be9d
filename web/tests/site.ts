// What the tests share. Each fails on an error in the page, and on a request to any other host.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { type Locator, type Page, test as base, expect } from "@playwright/test";

import { fragmentOf } from "../src/link";
import type { Work } from "../src/work";

export { expect };

export const ROOT = resolve(import.meta.dirname, "../..");

/** It outlasts any test: no eight holes take seventeen pigeons, two to a hole, and there is no short proof of that. */
export const HARD = `!((forall p in 1..17: exists h in 1..8: at(p, h))
  & forall h in 1..8, p in 1..17, q in 1..p - 1, r in 1..q - 1: !(at(p, h) & at(q, h) & at(r, h)))`;

export function example(name: string) {
  return readFileSync(join(ROOT, "docs/examples", name), "utf8");
}

/** Runs the command that `ANML` names, or else the one that `cargo test` has built. */
export function anml(...words: string[]) {
  const program = resolve(
    ROOT,
    process.env.ANML ?? join(process.env.CARGO_TARGET_DIR ?? "target", "debug/anml"),
  );
  const { stdout, error } = spawnSync(program, words, {
    cwd: ROOT,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (error) throw error;
  return stdout;
}

export class Site {
  readonly editor: Locator;
  readonly status: Locator;
  /** That of the tool in front. */
  readonly panel: Locator;
  readonly picture: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Theory" });
    this.status = page.locator("#status");
    this.panel = page.getByRole("tabpanel");
    this.picture = this.panel.locator(".paper svg");
  }

  async open(work: Partial<Work>) {
    await this.page.goto("about:blank");
    await this.page.goto(`./${await fragmentOf(work)}`);
  }

  async openText(text: string, rest: Partial<Work> = {}) {
    await this.open({ files: [{ name: "t.anml", text }], ...rest });
  }

  /** Waits until all that has been started has ended. */
  async settle() {
    await this.page.waitForFunction(
      () =>
        document.querySelector("#status .badge") &&
        document.querySelector("#stop:disabled") &&
        !document.querySelector("#status")?.textContent.startsWith("Checking"),
      null,
      { timeout: 0 },
    );
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async showTool(name: string) {
    await this.page.getByRole("tab", { name }).click();
  }

  async append(text: string) {
    await this.editor.press("Control+End");
    await this.page.keyboard.insertText(text);
  }

  async replace(field: Locator, text: string) {
    await field.press("Control+a");
    await this.page.keyboard.insertText(text);
  }

  async enter(entry: string) {
    await this.panel.getByRole("textbox").fill(entry);
    await this.page.keyboard.press("Enter");
  }

  async download(label: string) {
    const started = this.page.waitForEvent("download");
    await this.button(label).click();
    const file = await started;
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
  }
}

export const test = base.extend<{ site: Site }>({
  site: async ({ page, context, baseURL }, use) => {
    const faults: string[] = [];
    context.on("weberror", (fault) => faults.push(fault.error().message));
    context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on("request", (request) => {
      if (
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(new URL(baseURL ?? "").origin)
      )
        faults.push(request.url());
    });
    await use(new Site(page));
    expect(faults).toEqual([]);
  },
});
