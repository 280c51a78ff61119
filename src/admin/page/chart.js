// The estimated saving over time.

import { rangeOf } from "./amounts.js";
import { byId, fill, shape } from "./dom.js";
import { DATE_AND_TIME, moment } from "./format.js";

/** Below this width, two dates with their times do not fit side by side. */
const NARROW = 440;

let shown = null;
let pointerX = null;

/** Round values, a few steps apart, that take in zero and all of `values`. */
function scale(values) {
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
  const span = most - least || 4;
  const magnitude = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => span / size <= 5);
  const lowest = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - lowest, 1);
  return { step, ticks: Array.from({ length: steps + 1 }, (_, index) => (lowest + index) * step) };
}

/** `timeZone` is undefined for the browser's own. */
export function showChart(timeline, unit, timeZone) {
  shown = [timeline, unit, timeZone];
  draw(...shown);
}

function draw(timeline, unit, timeZone) {
  const { clientWidth: width, clientHeight: height } = byId("chart");
  const points = timeline.map((point) => ({
    time: Date.parse(point.at),
    ...rangeOf(point, `estimated_${unit.key}`),
  }));
  const [start, end] = [points[0].time, points.at(-1).time];
  const { step, ticks } = scale(points.flatMap((point) => [point.low, point.high]));
  const labels = ticks.map((tick) => unit.tick(tick, step));

  const left = 10 + 7 * Math.max(...labels.map((label) => label.length));
  const [right, top, bottom] = [width - 5, 20, height - 22];
  const x = (time) => left + ((right - left) * (time - start)) / (end - start || 1);
  const y = (value) => bottom - ((bottom - top) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const text = (at, level, anchor, label) => shape("text", { x: at, y: level, "text-anchor": anchor }, label);
  const isLong = end - start >= 86_400_000;
  const timeStyle = { ...(isLong ? DATE_AND_TIME : { timeStyle: "medium" }), timeZone };
  const axisStyle = isLong && width < NARROW ? { month: "short", day: "numeric", timeZone } : timeStyle;

  const curve = (key) => points.map((point) => `${x(point.time)},${y(point[key])}`);
  const distance = (point) => Math.abs(x(point.time) - (pointerX ?? right));
  const marked = points.reduce((nearest, point) => (distance(point) <= distance(nearest) ? point : nearest));
  const svg = shape(
    "svg",
    { role: "img", "aria-label": "Estimated net saving and its range, added up over time" },
    ...ticks.flatMap((tick, index) => [
      shape("line", { class: tick === 0 ? "zero" : "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      text(left - 8, y(tick) + 4, "end", labels[index]),
    ]),
    text(left, height - 4, "start", moment(start, axisStyle)),
    text(right, height - 4, "end", moment(end, axisStyle)),
    shape("polygon", { class: "range", points: [...curve("low"), ...curve("high").reverse()].join(" ") }),
    shape("polyline", { class: "curve", points: curve("central").join(" ") }),
    shape("circle", { cx: x(marked.time), cy: y(marked.central), r: 3.5 }),
  );
  if (pointerX !== null) {
    const reading = `${unit.text(marked.central)} (${unit.span(marked)}) `;
    const when = shape(
      "tspan",
      width < NARROW ? { x: right, dy: 13 } : {},
      `by ${moment(marked.time, timeStyle)}`,
    );
    svg.append(shape("text", { id: "reading", x: right, y: 11, "text-anchor": "end" }, reading, when));
  }
  fill("chart", svg);
}

function redraw(x) {
  pointerX = x;
  if (shown !== null) draw(...shown);
}

const chart = byId("chart");
chart.addEventListener("pointermove", (event) => redraw(event.clientX - chart.getBoundingClientRect().left));
chart.addEventListener("pointerleave", () => redraw(null));
addEventListener("resize", () => redraw(null));
