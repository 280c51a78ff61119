// The estimated saving over time, and the bill in each day, hour or minute.

import { toView } from "./address.js";
import { billed, IN_DOLLARS, rangeOf } from "./amounts.js";
import { card, element, emptyItem, pill, redraw } from "./dom.js";
import { counted, dollars } from "./format.js";
import { addDays, boundary, DATE_AND_TIME, dateText, day, moment } from "./time.js";

const HOUR_MS = 3_600_000;
/** Of a chart's width, for a bar that stands alone. */
const WIDEST_BAR = 0.1;

/** Where the pointer is in the saving's chart, as a share of its width. */
let pointer = null;
/** The start of the bar that the pointer or the focus is on. */
let chosenBar = null;

const css = (share) => `${100 * share}%`;

/** Round values, a few steps apart, that take in zero and all of `values`. `y` gives a value's share of the height. */
function scale(values) {
  const [least, most] = values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [0, 0],
  );
  const span = most - least || 4;
  const magnitude = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => span / size <= 5);
  const lowest = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - lowest, 1);
  const ticks = Array.from({ length: steps + 1 }, (_, index) => (lowest + index) * step);
  return { step, ticks, y: (value) => (value / step - lowest) / steps };
}

function frame({ step, ticks, y }, unit, ends, reading, attributes, ...marks) {
  const line = (tick) =>
    element("i", { class: tick === 0 ? "zero" : "grid", style: { bottom: css(y(tick)) } });
  const labels = (className, texts) =>
    element("div", className, ...texts.map((text) => element("span", "", text)));
  return element(
    "div",
    "chart",
    element("p", "reading", reading),
    labels(
      "ticks",
      ticks.map((tick) => unit.tick(tick, step)),
    ),
    element("div", { class: "plot", ...attributes }, ticks.map(line), ...marks),
    labels("ends", ends),
  );
}

const axisLabel = (time, length) =>
  length > 24 * HOUR_MS ? day(time) : moment(time, { timeStyle: length > HOUR_MS ? "short" : "medium" });

export function savingChart({ timeline, intervals }, unit) {
  const firstTraffic = Date.parse(intervals?.[0]?.since ?? timeline[0].at);
  const points = timeline
    .map((point) => ({ time: Date.parse(point.at), ...rangeOf(point, `estimated_${unit.key}`) }))
    .filter(({ time }, index) => time >= firstTraffic || index === timeline.length - 1);
  const [start, end] = [points[0].time, points.at(-1).time];
  const x = (time) => (time - start) / (end - start || 1);
  const axis = scale(points.flatMap((point) => [point.low, point.high]));

  const curve = (key) => points.map((point) => `${x(point.time)},${1 - axis.y(point[key])}`);
  const distance = (point) => Math.abs(x(point.time) - (pointer ?? 1));
  const marked = points.reduce((nearest, point) => (distance(point) <= distance(nearest) ? point : nearest));
  const when = moment(marked.time, end - start > HOUR_MS ? DATE_AND_TIME : { timeStyle: "medium" });
  const reading = pointer !== null && [unit.text(marked.central), " (", unit.span(marked), `) by ${when}`];
  const follow = ({ type, clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pointer = type === "pointerleave" ? null : (clientX - left) / width;
    redraw();
  };
  const label = "Estimated net saving and its range, added up over time";
  return frame(
    axis,
    unit,
    [start, end].map((time) => axisLabel(time, end - start)),
    reading,
    { onPointerMove: follow, onPointerLeave: follow },
    element(
      "svg",
      { role: "img", "aria-label": label, viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      element("polygon", { class: "range", points: [...curve("low"), ...curve("high").reverse()].join(" ") }),
      element("polyline", { class: "curve", points: curve("central").join(" ") }),
    ),
    element("b", {
      class: "mark",
      style: { left: css(x(marked.time)), bottom: css(axis.y(marked.central)) },
    }),
  );
}

/** Each bar leads to the costs of its own time. */
export function billChart({ intervals }, className, aside) {
  const bars = intervals.map((it) => ({ ...it, start: Date.parse(it.since), end: Date.parse(it.until) }));
  const longest = bars.reduce((most, bar) => Math.max(most, bar.end - bar.start), 0);
  const step = longest > HOUR_MS ? "by day" : longest > 60_000 ? "by hour" : "over time";
  const heading = [[`Billed ${step} `, pill("measured", "measured")], aside];
  if (bars.length === 0) return card("bill-chart", className, heading, emptyItem("Nothing in this period."));

  const [start, end] = [bars[0].start, bars.at(-1).end];
  const axis = scale(bars.map((bar) => bar.billed_usd));
  const when = ({ date, since }) => (date ? dateText(date) : boundary(since));
  const choose = (since) => () => {
    chosenBar = since;
    redraw();
  };
  const bar = (it) => {
    const times = it.date
      ? { since: it.date, until: addDays(it.date, 1) }
      : { since: it.since, until: it.until };
    const [left, width] = [it.start - start, it.end - it.start].map((length) => length / (end - start));
    const lacksSome = it.unpriced_tokens + it.unmetered_requests > 0;
    const amount = [
      (it.billed_usd > 0 || !lacksSome) && dollars(it.billed_usd),
      lacksSome && "usage of unknown cost",
    ];
    return element(
      "a",
      {
        key: it.start === start ? "first" : it.since,
        href: toView("costs", times),
        class: "column",
        "aria-label": `${when(it)}: ${amount.filter(Boolean).join(" and ")}`,
        style: { left: css(left), width: css(width) },
        onPointerEnter: choose(it.since),
        onFocus: choose(it.since),
      },
      element("b", {
        class: lacksSome ? "partial" : undefined,
        style: { height: css(axis.y(it.billed_usd)), width: css(Math.min(WIDEST_BAR / width, 0.85)) },
      }),
    );
  };
  const dearest = bars.reduce((most, it) => (it.billed_usd > most.billed_usd ? it : most));
  const chosen = bars.find(({ since }) => since === chosenBar);
  const read = chosen ?? dearest;
  const reading = [
    !chosen && "Highest: ",
    when(read),
    ", ",
    billed(read),
    ` for ${counted(read.requests, "request")}`,
  ];
  const ends = [start, longest > HOUR_MS ? end - 1 : end].map((time) =>
    axisLabel(time, longest > HOUR_MS ? Infinity : end - start),
  );
  const plot = frame(axis, IN_DOLLARS, ends, reading, { onPointerLeave: choose(null) }, bars.map(bar));
  return card("bill-chart", `tall ${className}`, heading, plot);
}
