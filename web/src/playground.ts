// Holds the work, and keeps the editor and the tools in step with it.

import type { EditorView } from "@codemirror/view";

import { badge, button, byId, fill } from "./dom";
import { Files } from "./files";
import { showMarks } from "./marks";
import type { Status, TheoryFile } from "./protocol";
import { Keeper, type Saved } from "./storage";
import { Assistant } from "./tools/assistant";
import { Claims } from "./tools/claims";
import { Importer } from "./tools/importer";
import { Monitor } from "./tools/monitor";
import { Pictures } from "./tools/pictures";
import { Simulator } from "./tools/simulator";
import { Tables } from "./tools/tables";
import type { Page, Tool } from "./tools/tool";
import { type Work, workFrom } from "./work";

/** A check starts once the typing has paused for so many milliseconds. */
const PAUSE: number = 250;

const NOT_KEPT: string = "This browser does not keep your work, so download it before you leave.";

export class Playground implements Page {
  work: Work = workFrom({});
  readonly #keeper = new Keeper();
  readonly #flags = byId("flags") as HTMLInputElement;
  readonly #files: Files;
  readonly #claims: Claims;
  readonly #tools: Tool[];
  readonly #tabs = new Map<Tool, HTMLElement>();
  /** The tools whose panels are about an earlier text. */
  readonly #outdated = new Set<Tool>();
  #pause: number | undefined;
  #isKept: boolean = true;

  constructor() {
    const simulator = new Simulator(this);
    this.#claims = new Claims(this, simulator.startFrom.bind(simulator));
    this.#tools = [
      this.#claims,
      new Pictures(this),
      simulator,
      new Assistant(this),
      new Tables(this),
      new Monitor(this),
      new Importer(this),
    ];
    this.#files = new Files(() => this.work, {
      onEdit: this.#theoryEdited.bind(this),
      onSwitch: this.runAgain.bind(this),
      onChooseClaim: (name) => {
        this.showTool(this.#claims.name);
        this.#claims.choose(name);
      },
    });
    this.#flags.addEventListener("input", () => {
      this.work.flags = this.#flags.value;
      showMarks(this.view, [], []);
      this.#theoryEdited();
    });
    this.#makeTabs();
  }

  get view(): EditorView {
    return this.#files.view;
  }

  /** Tells whether the browser has all that was typed. */
  get isKept(): boolean {
    return this.#isKept;
  }

  /** Goes on with other work. It is `saved` if that is where it comes from. */
  open(work: Work, saved?: Saved): void {
    if (this.#pause !== undefined) this.save();
    this.work = work;
    this.#keeper.begin(work, saved);
    this.#flags.value = work.flags;
    for (const tool of this.#tools) tool.reset?.();
    this.#bringForward(work.tool);
    this.#files.show(work.main);
  }

  /** Changes some of the work other than its files. */
  put(part: Partial<Work>): void {
    Object.assign(this.work, part);
    this.#bringForward(this.work.tool);
    this.#front().reset?.();
    this.runAgain();
  }

  save(): void {
    try {
      this.#keeper.keep(this.work);
      if (!this.#isKept) this.notify("");
      this.#isKept = true;
    } catch {
      this.#isKept = false;
      this.notify(NOT_KEPT);
    }
  }

  edited(): void {
    this.#outdate([this.#front()]);
    clearTimeout(this.#pause);
    this.#pause = window.setTimeout(this.#catchUp.bind(this), PAUSE);
  }

  runAgain(): void {
    this.#outdate(this.#tools);
    this.#catchUp();
  }

  showTool(name: string): void {
    this.#bringForward(name);
    this.#catchUp();
  }

  showFile(name: string): void {
    this.#files.show(name);
  }

  addFile(file: TheoryFile): void {
    this.work.claim = "";
    this.#bringForward(this.#claims.name);
    this.#files.add(file);
    this.view.focus();
  }

  showStatus(status: Status | "pending", text: string): void {
    fill(byId("status"), badge(status, text));
  }

  notify(text: string): void {
    byId("notice").textContent = text;
  }

  #front(): Tool {
    return this.#tools.find(({ name }) => name === this.work.tool) ?? this.#claims;
  }

  #theoryEdited(): void {
    this.#outdate(this.#tools);
    this.edited();
  }

  #outdate(tools: Tool[]): void {
    for (const tool of tools) {
      tool.outdate();
      this.#outdated.add(tool);
    }
  }

  /** The claims are checked even behind another tool, since the editor shows their verdicts. */
  #catchUp(): void {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    this.save();
    for (const tool of [this.#claims, this.#front()]) {
      if (this.#outdated.delete(tool)) tool.refresh();
    }
  }

  #bringForward(name: string): void {
    this.work.tool = name;
    for (const [tool, tab] of this.#tabs) {
      const isInFront: boolean = tool === this.#front();
      tool.panel.hidden = !isInFront;
      tab.setAttribute("aria-selected", String(isInFront));
      tab.tabIndex = isInFront ? 0 : -1;
    }
  }

  #makeTabs(): void {
    for (const tool of this.#tools) {
      const { name, label, panel } = tool;
      const attributes = {
        id: `tab-${name}`,
        class: "tab",
        role: "tab",
        "aria-controls": `panel-${name}`,
      };
      this.#tabs.set(tool, button(label, this.showTool.bind(this, name), attributes));
      panel.id = `panel-${name}`;
      panel.setAttribute("role", "tabpanel");
      panel.setAttribute("aria-labelledby", attributes.id);
    }
    fill(byId("tabs"), ...this.#tabs.values());
    fill(byId("panels"), ...this.#tools.map(({ panel }) => panel));
    byId("tabs").addEventListener("keydown", (event) => {
      const at: number = this.#tools.indexOf(this.#front());
      const targets: Record<string, number | undefined> = {
        ArrowLeft: at - 1,
        ArrowRight: (at + 1) % this.#tools.length,
        Home: 0,
        End: -1,
      };
      const next: Tool | undefined = this.#tools.at(targets[event.key] ?? this.#tools.length);
      if (!next) return;
      event.preventDefault();
      this.showTool(next.name);
      this.#tabs.get(next)?.focus();
    });
  }
}
