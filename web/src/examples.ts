// The dialog of examples: a tour of the tools, the user's own work, and the standard theories.

import actsAccepted from "examples/acts-accepted.anml";
import acts from "examples/acts.anml";
import booking from "examples/booking.mmd";
import mended from "examples/order-mended.anml";
import roles from "examples/order-roles.anml";
import race from "examples/race.anml";
import rumour from "examples/rumour.anml";
import traffic from "examples/traffic.jsonl";

import { button, element, fill, refusalView, showDialog, withCode } from "./dom";
import { Prover } from "./prover";
import { type Saved, deleteWork, savedWork } from "./storage";
import { MCP } from "./wire";
import { type Work, workFrom } from "./work";

export const FIRST_EXAMPLE: Partial<Work> = { files: [{ name: "race.anml", text: race }] };

interface Example {
  title: string;
  summary: string;
  work: Partial<Work>;
}

const TOUR: Example[] = [
  { title: "A race", summary: "A cancellation crosses the goods", work: FIRST_EXAMPLE },
  {
    title: "Its repair",
    summary: "Two more lines, and every claim is proved",
    work: {
      files: [
        { name: "order-mended.anml", text: mended },
        { name: "order-roles.anml", text: roles },
      ],
    },
  },
  {
    title: "A countermodel",
    summary: "What is believed need not be true",
    work: { files: [{ name: "rumour.anml", text: rumour }] },
  },
  {
    title: "A proof by hand",
    summary: "Induction, one tactic at a time",
    work: { tool: "prove", entries: ["prove lasting: p & [a*](p -> [a]p) -> [a*]p", "intro h"] },
  },
  {
    title: "A table under regression",
    summary: "One row is edited, and two acts change",
    work: { files: [{ name: "acts.anml", text: acts }], tool: "tables", accepted: actsAccepted },
  },
  {
    title: "MCP traffic",
    summary: "A server reports progress on a call that it has answered",
    work: { files: [MCP], tool: "log", log: traffic },
  },
  {
    title: "A Mermaid diagram",
    summary: "A booking, and the race in it",
    work: { tool: "import", source: booking },
  },
];

const librarian = new Prover();

export function showExamples(open: (work: Work, saved?: Saved) => void): void {
  const item = ({ title, summary, work }: Example, saved?: Saved): HTMLElement => {
    const choose = (): void => {
      dialog.close();
      open(workFrom(work), saved);
    };
    const label = [
      element("strong", {}, title),
      element("span", { class: "aside" }, ...withCode(summary)),
    ];
    return element("li", {}, button(label, choose, { class: "example" }));
  };
  const own = (saved: Saved): HTMLElement => {
    const title: string = saved.work.files.map((file) => file.name).join(", ");
    const shown = item(
      { title, summary: `Edited ${new Date(saved.time).toLocaleString()}`, work: saved.work },
      saved,
    );
    const remove = (): void => {
      if (!confirm(`Delete ${title} from this browser?`)) return;
      deleteWork(saved);
      shown.remove();
    };
    shown.append(button("Delete", remove, { "aria-label": `Delete ${title}` }));
    return shown;
  };
  const section = (heading: string, items: HTMLElement[]): HTMLElement =>
    element(
      "section",
      {},
      element("h3", {}, heading),
      element("ul", { class: "examples" }, ...items),
    );
  const saved: Saved[] = savedWork();
  const library: HTMLElement = element("div");
  const tour: HTMLElement = section(
    "A tour",
    TOUR.map((example) => item(example)),
  );
  const dialog = showDialog(
    "Examples",
    tour,
    saved.length > 0 && section("Your work", saved.map(own)),
    library,
  );
  void librarian.run({ files: [], main: "", flags: [] }, { kind: "library" }).then((reply) => {
    if (!reply) return;
    if ("refusal" in reply) {
      fill(library, refusalView(reply.refusal));
      return;
    }
    const items: HTMLElement[] = reply.answer.map(({ name, summary, text }) =>
      item({ title: name, summary, work: { files: [{ name: `${name}.anml`, text }] } }),
    );
    fill(library, section("The library", items));
  });
}
