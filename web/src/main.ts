// Connects the page's buttons and keys, and opens the first work.

import { byId, download } from "./dom";
import { FIRST_EXAMPLE, showExamples } from "./examples";
import { Playground } from "./playground";
import { Prover } from "./prover";
import { type Saved, lastWork } from "./storage";
import { followTheme } from "./theme";
import { chooseFiles, openFiles, openLink, share } from "./transfer";
import { mainFile, workFrom } from "./work";

followTheme(byId("theme"));
const playground = new Playground();

const stop = byId("stop") as HTMLButtonElement;
Prover.onActivity = (isBusy) => {
  // A button that is disabled loses the focus.
  if (!isBusy && document.activeElement === stop) byId("run").focus();
  stop.disabled = !isBusy;
};

const ACTIONS: Record<string, () => unknown> = {
  examples: showExamples.bind(null, playground.open.bind(playground)),
  open: chooseFiles.bind(null, playground),
  download() {
    const { name, text } = mainFile(playground.work);
    download(name, text);
  },
  share: share.bind(null, playground),
  run: playground.runAgain.bind(playground),
  stop: Prover.stopAll.bind(Prover),
};
for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).addEventListener("click", () => action());
}

const SHORTCUTS: Record<string, string | undefined> = { Enter: "run", ".": "stop", s: "download" };
addEventListener("keydown", (event) => {
  const id: string | undefined = event.ctrlKey || event.metaKey ? SHORTCUTS[event.key] : undefined;
  if (id === undefined) return;
  event.preventDefault();
  byId(id).click();
});

// Otherwise the browser would leave the page for a file that is dropped on it.
for (const type of ["dragover", "drop"] as const) {
  const take = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (type === "drop") void openFiles(playground, [...event.dataTransfer.files]);
  };
  addEventListener(type, take, { capture: true });
}

if (!(await openLink(playground))) {
  const saved: Saved | undefined = lastWork();
  playground.open(saved?.work ?? workFrom(FIRST_EXAMPLE), saved);
}
addEventListener("hashchange", () => void openLink(playground));
document.addEventListener("visibilitychange", playground.save.bind(playground));
addEventListener("beforeunload", (event) => {
  playground.save();
  if (!playground.isKept) event.preventDefault();
});
