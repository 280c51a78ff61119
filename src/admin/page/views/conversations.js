// The view of the conversations that were under way in a period, the dearest first.

import { narrowed, pageNumber, parameter, selection, toId } from "../address.js";
import { billed } from "../amounts.js";
import { card, element, emptyItem, figureLink, joined, link, name, note, pill, quiet } from "../dom.js";
import { count } from "../format.js";
import { pager, pending, steady, table } from "../lists.js";
import { watchHistory } from "../poll.js";
import { instant } from "../time.js";

const PAUSE_MS = 5000;
const NOTE =
  "Each has its whole cost, also from outside the period. A request belongs to a conversation if it has the header " +
  "ptc-gateway-conversation, or once a tool has been called.";

const own = (row) => toId(row.conversation, row.app);
const number = (key, heading, className, text) => ({
  key,
  heading,
  className: `number ${className}`,
  cell: (row) => figureLink(own(row), text(row)),
});
const marked = (className, times) => element("span", times > 0 ? className : "", count(times));

const COLUMNS = [
  { heading: "Conversation", className: "name", cell: names },
  number("started", "Began", "minor", (row) => instant(row.first)),
  number("requests", "Requests", "minor", (row) => count(row.requests)),
  number("failures", "Failures", "minor", (row) => marked("loss", row.failures)),
  number("misses", "Cache misses", "", (row) => marked("warn", row.cache_misses)),
  number("billed", "Billed", "", (row) => [
    billed(row),
    row.began_earlier && element("small", "warn", " + earlier turns"),
  ]),
];

function names(row) {
  const narrowing = (kind) => (value) => figureLink(narrowed({ [kind]: value }), name(value));
  const others = joined([narrowing("app")(row.app), ...row.models.map(narrowing("model"))], " · ");
  return [link(own(row), element("code", "", name(row.conversation))), " ", quiet(others)];
}

export function conversations() {
  const sort = parameter("sort");
  const page = pageNumber();
  const source = watchHistory("conversations", { ...selection(), sort, page }, PAUSE_MS);
  const keyOf = (row) => JSON.stringify([row.conversation, row.app]);
  const [rows, attributes] = steady("conversations", source.data?.conversations ?? [], keyOf);
  const sorting = ({ key }) => ({
    direction: key === (sort ?? "billed") ? "descending" : undefined,
    changes: key && { sort: key, page: null },
  });
  const cards = card(
    "conversations-card",
    "",
    [["Conversations ", pill("measured", "measured")]],
    element("div", attributes, table(rows, { columns: COLUMNS, keyOf, sorting })),
    source.data
      ? rows.length === 0 && emptyItem("No request of this period belongs to a conversation.")
      : pending(source),
    pager(
      `Page ${count(page)}`,
      ["Previous", page > 1 && narrowed({ page: page - 1 })],
      ["Next", (source.data?.has_more ?? page > 1) && narrowed({ page: page + 1 })],
    ),
    note(NOTE),
  );
  return { source, notes: source.data?.notes, cards };
}
