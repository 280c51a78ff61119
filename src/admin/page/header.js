// The top of the page: the views, the period, the search, and the names that narrow the view.

import { filters, go, narrowed, parameter, period, toId, toView, view } from "./address.js";
import { element, link, name, pill, quiet } from "./dom.js";
import { counted } from "./format.js";
import { addDays, boundary, dateText, firstOfMonth, isDate, today } from "./time.js";

const VIEWS = {
  overview: "Overview",
  costs: "Costs",
  plan: "Save more",
  problems: "Problems",
  conversations: "Conversations",
};

function periods() {
  const [day, month] = [today(), firstOfMonth(today())];
  return [
    ["Today", day, addDays(day, 1)],
    ["Yesterday", addDays(day, -1), day],
    ["24 hours", "24h", ""],
    ["7 days", "7d", ""],
    ["30 days", "30d", ""],
    ["This month", month, ""],
    ["Last month", firstOfMonth(addDays(month, -1)), month],
    ["All", "", ""],
  ].map(([label, since, until]) => ({
    label,
    changes: { since, until: until || null },
    isCurrent: since === period().since && until === period().until,
  }));
}

/** The period's first and last day. Each is empty unless that end is a date or a month. */
function days() {
  const [since, until] = Object.values(period()).map((end) => [end, `${end}-01`].find(isDate));
  return [since ?? "", until ? addDays(until, -1) : ""];
}

/** The period in words, if no link stands for it. */
function ownPeriod() {
  const text = (end) => {
    if (/^\d{4}-.*Z$/.test(end) && Date.parse(end)) return boundary(end);
    return /^\d+ ?[a-z]+$/.test(end) ? `${end} ago` : end;
  };
  const [first, last] = Object.values(period()).map((end, at) =>
    days()[at] ? dateText(days()[at]) : text(end),
  );
  return first === last ? first : [first && `from ${first}`, last && `to ${last}`].filter(Boolean).join(" ");
}

export function title() {
  const where = Object.values(filters());
  const when = periods().find(({ isCurrent }) => isCurrent)?.label ?? ownPeriod();
  const parts = view() === "conversation" ? [parameter("id"), ...where] : [VIEWS[view()], ...where, when];
  return [...parts, "ptc-gateway"].join(" · ");
}

const choice = (href, isCurrent, label) =>
  element("a", { href, "aria-current": isCurrent ? "page" : undefined }, label);

export function header(live) {
  const views = Object.entries(VIEWS).map(([name, label]) => choice(toView(name), name === view(), label));
  return [
    element(
      "header",
      "",
      element("h1", "", link("?", "ptc-gateway")),
      live && element("span", { id: "mode" }, modePill(live)),
      element("nav", { id: "views", "aria-label": "Views" }, views),
      search(),
    ),
    live && view() !== "conversation" && periodBar(live),
    filterBar(),
  ];
}

function modePill({ mode, app_modes: appModes }) {
  const exceptions = Object.keys(appModes).length;
  if (exceptions > 0) return pill("warn", `${mode}, except for ${counted(exceptions, "app")}`);
  return mode === "observe" ? pill("warn", "observe: rules only warn") : pill("quiet", mode);
}

/** `href` gives the address for the form's fields. */
function form(attributes, href, ...children) {
  const onSubmit = (event) => {
    event.preventDefault();
    go(href(Object.fromEntries(new FormData(event.target))));
  };
  return element("form", { ...attributes, onSubmit }, ...children);
}

function search() {
  const label = "Request or conversation id";
  const input = element("input", {
    name: "id",
    "aria-label": label,
    placeholder: label,
    required: true,
    pattern: ".*\\S.*",
  });
  return element(
    "search",
    "",
    form({}, ({ id }) => toId(id.trim()), input, element("button", "", "Find")),
  );
}

function periodBar({ history: { time_zone: timeZone } }) {
  const [{ since, until }, all] = [period(), periods()];
  const field = (label, name, date) =>
    element(
      "label",
      "",
      label,
      element("input", { type: "date", name, defaultValue: date, max: "9000-01-01" }),
    );
  // The address has the day after the last, as the commands do.
  const href = (dates) => {
    const [first, last] =
      dates.first && dates.last ? [dates.first, dates.last].sort() : [dates.first, dates.last];
    return narrowed(first || last ? { since: first, until: last ? addDays(last, 1) : null } : {});
  };
  return element(
    "nav",
    { id: "period", "aria-label": "Period" },
    element(
      "div",
      { id: "periods" },
      all.map(({ label, changes, isCurrent }) => choice(narrowed(changes), isCurrent, label)),
      !all.some(({ isCurrent }) => isCurrent) && choice(narrowed({}), true, ownPeriod()),
    ),
    form(
      { key: `${since} ${until}` },
      href,
      field("From ", "first", days()[0]),
      field("to ", "last", days()[1]),
      element("button", "", "Show"),
    ),
    element("span", { id: "time-zone", class: "quiet" }, `Times are in ${timeZone}`),
  );
}

function filterBar() {
  const chip = ([kind, value]) =>
    element(
      "a",
      { href: narrowed({ [kind]: null }), class: "chip", title: "Remove this filter" },
      quiet(`${kind} `),
      name(value),
      " ×",
    );
  const chips = Object.entries(filters()).map(chip);
  return chips.length > 0 && element("nav", { id: "filters", "aria-label": "Filters" }, chips);
}
