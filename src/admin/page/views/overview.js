// The first view: what fails, what was saved and billed, and what waits.

import { filters, hasChosenPeriod, selection } from "../address.js";
import { billCard } from "../bill.js";
import { billChart } from "../chart.js";
import { containersCard } from "../containers.js";
import { card, element } from "../dom.js";
import { failuresCard } from "../findings.js";
import { sentence, sum } from "../format.js";
import { pending } from "../lists.js";
import { watchHistory, watchStatus } from "../poll.js";
import { savingCard } from "../saving.js";
import { appsCard, bySaving } from "../tables.js";
import { DATE_AND_TIME, moment } from "../time.js";

const FAILURES_SHOWN = 3;

export function overview(own) {
  const [failures, source] = [watchHistory("failures", selection()), watchStatus()];
  const isNarrowed = hasChosenPeriod() || Object.keys(filters()).length > 0;
  if (source.data)
    return { source, notes: source.data.notes, cards: cards(source.data, own, failures, isNarrowed) };
  if (!source.error || isNarrowed)
    return { source, cards: card("pending", "", ["Overview"], pending(source)) };

  const start = moment(own.data.timeline[0].at, DATE_AND_TIME);
  const notes = [
    `${sentence(source.error)}. So these are this gateway's own figures, since its start on ${start}.`,
  ];
  return { source: own, notes, cards: cards(own.data, own, failures, false) };
}

function cards(status, own, failures, isNarrowed) {
  const requests = sum(Object.values(status.requests));
  const failed =
    failures.data?.failures.length > 0 && failuresCard(failures, { limit: FAILURES_SHOWN, isBrief: true });
  // The API bills requests, so a tool has only an estimate.
  if (filters().tool) return [failed, savingCard(status, "")];
  // A request counts when it ends, but its stream may already have paused a container.
  const isWaiting = !isNarrowed && own.data.containers.deadlines.length > 0;
  const needsHelp = !isNarrowed && !isWaiting && status.messages_requests === 0;
  if (isNarrowed && requests === 0) return [failed, card("empty", "", ["No traffic in this period"])];
  return [
    needsHelp && help(requests > 0 ? "No Messages request yet" : "No traffic in the last 30 days", own.data),
    failed,
    (requests > 0 || isWaiting) && [
      savingCard(status, "wide"),
      billCard(status, "narrow"),
      status.intervals && billChart(status, "wide"),
      containersCard(own, status.containers, status.intervals ? "narrow" : ""),
      appsCard(status, bySaving(status)),
    ],
  ];
}

function help(title, { base_url: baseUrl }) {
  const code = (text) => element("code", "", text);
  return card(
    "help",
    "",
    [title],
    element("p", "", "Point your application at the gateway, and run it with its usual API key:"),
    element("pre", "", `export ANTHROPIC_BASE_URL=${baseUrl}`),
    element(
      "p",
      "",
      "This page then shows what programmatic tool calling (PTC) saves or costs, the code that waits for your tools, ",
      "and the requests that break PTC's rules. To tell applications apart, send the header ",
      code("ptc-gateway-app: NAME"),
      ".",
    ),
    element(
      "p",
      "quiet",
      "No API key at hand? In a checkout, ",
      code("cargo run --example demo -- --traffic"),
      " starts another gateway with made-up traffic.",
    ),
  );
}
