// Looks at what a panel has drawn.

import type { Panel } from "../types.ts";

const all = (within: Element, selector: string) => [...within.querySelectorAll<HTMLElement>(selector)];
const isCutOff = (element: Element) => element.scrollWidth > element.clientWidth;

/** Also to the left, as in a column of figures, which `scrollWidth` does not tell. */
function hasClippedText(cell: Element): boolean {
  const [box, range] = [cell.getBoundingClientRect(), new Range()];
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    range.selectNode(texts.currentNode);
    const { left, right } = range.getBoundingClientRect();
    if (left < box.left || right > box.right) return true;
  }
  return false;
}

/** Axes and grid lines are grey, and the area below a threshold is faint. */
function hasSeries(canvas: HTMLCanvasElement): boolean {
  const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
  for (let at = 0; at < pixels.length; at += 4) {
    const [red = 0, green = 0, blue = 0, alpha = 0] = [
      pixels[at],
      pixels[at + 1],
      pixels[at + 2],
      pixels[at + 3],
    ];
    if (alpha > 100 && Math.max(red, green, blue) - Math.min(red, green, blue) > 50) return true;
  }
  return false;
}

function statFaults(body: Element): string[] {
  return /\d/.test(body.textContent) ? [] : ["draws no figure"];
}

function graphFaults(body: Element): string[] {
  const canvas = body.querySelector("canvas");
  return canvas && hasSeries(canvas) ? [] : ["draws no series"];
}

function tableFaults(body: Element, { fieldConfig }: Panel): string[] {
  const cells = all(body, "[role=gridcell]").map(({ textContent }) => textContent);
  const headings = all(body, "[role=columnheader]");
  const raw = headings.filter(({ textContent }) => /^(Time$|Value\b|[a-z])/.test(textContent));
  const cut = all(body, "[role=columnheader], [role=gridcell]").filter(hasClippedText);
  return [
    ...(cells.some((text) => /\d/.test(text)) ? [] : ["draws no figure"]),
    ...(cells.includes(fieldConfig.defaults.noValue ?? "") ? ["a cell has the text for an empty table"] : []),
    ...(all(body, "[role=grid]").some(isCutOff) ? ["its columns are wider than the panel"] : []),
    ...raw.map(({ textContent }) => `the field ${textContent} has no heading`),
    ...cut.map(({ textContent }) => `the text ${textContent} is cut off`),
  ];
}

export function inspect(element: Element, panel: Panel): string[] {
  const body = element.querySelector('[data-testid$="panel content"]');
  const error = element.querySelector("[role=alert]");
  if (error || !body) return [`cannot be drawn: ${error?.textContent}`];
  const faults = { stat: statFaults, timeseries: graphFaults, table: tableFaults }[panel.type](body, panel);
  return all(element, "h2").some(isCutOff) ? [...faults, "its title is cut off"] : faults;
}
