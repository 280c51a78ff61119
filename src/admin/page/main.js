// Draws the view that the address names, and draws it again whenever something has changed.

import { view } from "./address.js";
import { element, link, name } from "./dom.js";
import { counted } from "./format.js";
import { header, title } from "./header.js";
import { unwatchAll, watch } from "./poll.js";
import { render } from "./preact.js";
import { moment, setTimeZone, withLocalTimes } from "./time.js";
import { conversation } from "./views/conversation.js";
import { conversations } from "./views/conversations.js";
import { costs } from "./views/costs.js";
import { overview } from "./views/overview.js";
import { plan } from "./views/plan.js";
import { problems } from "./views/problems.js";

/** Each takes the answer with this process's status. It gives its `cards`, its `notes`, and the answer that is its `source`. */
const VIEWS = { overview, costs, plan, problems, conversations, conversation };
const REFRESH_MS = 2000;
const TIMEOUT_MS = 10_000;
const TICK_MS = 500;

function draw() {
  unwatchAll();
  const own = watch("status.json", { advice: "none" }, REFRESH_MS, TIMEOUT_MS);
  if (own.data) setTimeZone(own.data.history.time_zone);
  const shown = own.data && VIEWS[view()](own);
  document.title = title();
  const page = [
    header(own.data),
    own.error !== undefined && offline(own),
    element(
      "main",
      { tabIndex: -1 },
      element("div", { role: "status" }, shown && notices(own, shown)),
      element("div", { id: "cards", key: view() }, shown?.cards),
    ),
    shown && footer(own.data, shown.source),
  ];
  render(page, document.getElementById("page"));
}

function offline({ at }) {
  const age = at ? ` These figures are from ${moment(at, { timeStyle: "medium" })}.` : "";
  return element("p", { id: "offline", role: "alert" }, `The gateway does not answer.${age} Still trying.`);
}

function notices({ data: { history, settings }, error: ownError }, { source, notes = [] }) {
  const notice = (className, ...text) => element("p", `notice ${className}`, ...text);
  const [queued, dropped] = [history.queued_records, history.dropped_records].map((some) =>
    counted(some, "record"),
  );
  // Without data, the view shows the error in its place. If the gateway itself is away, the alert says so.
  const isStale = source.data !== undefined && source.error !== undefined && ownError === undefined;
  return [
    settings.rejected !== null &&
      notice(
        "loss",
        "The settings file has a mistake, so the earlier settings still apply: ",
        name(settings.rejected, "lines"),
      ),
    !history.is_up &&
      notice("warn", `The history cannot be written. Waiting: ${queued}. The gateway's log has the cause.`),
    history.dropped_records > 0 &&
      notice("warn", `This gateway has dropped ${dropped}, which the history lacks.`),
    isStale &&
      notice(
        "loss",
        `These figures are from ${moment(source.at, { timeStyle: "medium" })}: `,
        source.error ?? "the history did not answer.",
      ),
    notes.map((note) => notice("quiet", withLocalTimes(note))),
  ];
}

function footer({ version }, source) {
  return element(
    "footer",
    "note",
    "From the history, which replicas may share. Also as ",
    link(source.url, "JSON"),
    " and ",
    link("metrics", "Prometheus metrics"),
    `. Version ${version}.`,
  );
}

addEventListener("redraw", draw);
// Only these change without an answer.
setInterval(() => document.querySelector(".countdown, .held") && draw(), TICK_MS);
draw();
