// A picture in the page, with its downloads, and with controls to step through it.

import {
  type Child,
  button,
  cut,
  download,
  element,
  fill,
  hint,
  refusalView,
  toolbar,
  withCode,
} from "./dom";
import type { Exhibit, Picture, Stop } from "./protocol";

/** The page would stand still while the browser lays out a larger picture. */
const MAX_SVG_LENGTH: number = 500_000;
const MAX_CAPTION_LENGTH: number = 2000;

/** The prover escapes all that it puts into a picture, and the page's policy would let no script in it run. */
function parse(svg: string): Element {
  const image: Element = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  image.setAttribute("role", "img");
  // It shrinks to fit, as long as it can be read.
  image.setAttribute("style", `min-width: ${0.6 * Number(image.getAttribute("width"))}px`);
  return image;
}

/** `name` is that of its files, without an ending. */
export function figure(picture: Picture, name: string, ...controls: Child[]): HTMLElement {
  if ("reason" in picture) {
    return element(
      "figure",
      {},
      ...controls,
      refusalView({ text: picture.reason, status: "unknown" }),
    );
  }
  const downloads: HTMLElement = toolbar(
    button("Download SVG", () => {
      download(`${name}.svg`, picture.svg, "image/svg+xml");
    }),
    button("Download Mermaid", () => {
      download(`${name}.mmd`, picture.mermaid);
    }),
  );
  const paper: HTMLElement =
    picture.svg.length > MAX_SVG_LENGTH
      ? hint("This picture is too large for the page, and can only be downloaded.")
      : element("div", { class: "paper", tabindex: "0" }, parse(picture.svg));
  return element("figure", {}, ...controls, paper, downloads);
}

/** How the stops of an exhibit show in its picture. */
export interface Walk {
  noun: string;
  /** It finds the groups of the picture that belong to some stop. */
  selector: string;
  /** Tells how a group looks while the stop with this position is shown. */
  look: (group: SVGElement, position: number) => "past" | "present" | "away";
}

export const ALONG_RUN: Walk = {
  noun: "step",
  selector: "[data-step]",
  look(group, position) {
    const own: number = Number(group.dataset.step) - 1;
    return own > position ? "away" : own === position ? "present" : "past";
  },
};

export const THROUGH_MODEL: Walk = {
  noun: "world",
  selector: "[data-node], [data-from]",
  look: (group, position) =>
    Number(group.dataset.node ?? group.dataset.from) === position ? "present" : "away",
};

/** It starts with the whole picture, which is also the position after the last stop. */
export function steppedFigure(
  { picture, stops }: Exhibit,
  walk: Walk,
  name: string,
  sourceLink: (source: string) => Child,
): HTMLElement {
  if (stops.length === 0) return figure(picture, name);
  const caption = element("figcaption", { "aria-live": "polite" });
  const slider = element("input", {
    type: "range",
    min: "0",
    max: `${stops.length}`,
    "aria-label": `Which ${walk.noun}`,
  });
  const show = (wanted: number): void => {
    const position: number = (wanted + stops.length + 1) % (stops.length + 1);
    const stop: Stop | undefined = stops[position];
    slider.valueAsNumber = position;
    slider.setAttribute("aria-valuetext", stop?.heading ?? "all");
    for (const group of shown.querySelectorAll<SVGElement>(walk.selector)) {
      group.setAttribute("class", stop ? walk.look(group, position) : "");
    }
    if (stop) {
      const count: Child = walk === ALONG_RUN && `Step ${position + 1} of ${stops.length}: `;
      const heading = element(
        "p",
        {},
        count,
        element("strong", {}, stop.heading),
        " ",
        sourceLink(stop.source),
      );
      fill(
        caption,
        heading,
        ...stop.lines.map((line) => element("p", {}, ...withCode(cut(line, MAX_CAPTION_LENGTH)))),
      );
    } else {
      fill(
        caption,
        `All ${stops.length === 1 ? "of it" : `${stops.length} ${walk.noun}s`}. Next starts at the first ${walk.noun}.`,
      );
    }
  };
  const stepper = (label: string, by: number): HTMLElement =>
    button(label, () => {
      show(slider.valueAsNumber + by);
    });
  slider.addEventListener("input", () => {
    show(slider.valueAsNumber);
  });
  const shown: HTMLElement = figure(
    picture,
    name,
    toolbar(stepper("Previous", -1), stepper("Next", 1), slider),
    caption,
  );
  show(stops.length);
  return shown;
}
