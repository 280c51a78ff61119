// The view of a period's bill: by time, team, app and model, and the part of it that cache misses cost.

import { toView } from "../address.js";
import { billed } from "../amounts.js";
import { billChart } from "../chart.js";
import { card, element, link, quiet } from "../dom.js";
import { pending } from "../lists.js";
import { watchStatus } from "../poll.js";
import { appsCard, csvLink, missesCard, modelsCard, teamsCard, toolsCard } from "../tables.js";

export function costs() {
  const source = watchStatus();
  const status = source.data;
  if (!status) return { source, cards: card("pending", "", ["Costs"], pending(source)) };
  const total = element(
    "span",
    "aside",
    element("b", { id: "billed" }, billed(status.measured)),
    quiet(`at ${status.prices}`),
    link(toView("conversations"), "Its conversations"),
    csvLink("day"),
  );
  const cards = [
    billChart(status, "", total),
    teamsCard(status),
    appsCard(status, "-billed"),
    modelsCard(status),
    missesCard(status),
    toolsCard(status),
  ];
  return { source, notes: status.notes, cards };
}
