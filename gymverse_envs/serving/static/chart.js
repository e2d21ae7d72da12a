// A line chart with marks. Its places are percentages, so it fits any width and its text keeps its size.

import { addReadout } from "./chart_readout.js";
import { keyed, make, shape } from "./dom.js";
import { horizontal, vertical } from "./scales.js";
import { STAGES } from "./wording.js";

const COLOURS = 8;
const MOST_DOTS = 40;
const SIGNS = {
  before: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  start: "M0-6 6 5H-6z",
  "warm-start": "M-5-5h10v10h-10z",
  rl: "M0-7 7 0 0 7-7 0z",
};

export const colourClass = (number) => `colour-${number % COLOURS}`;

/**
 * A series has a `name`, a `colour`, `points` as [x, y] with null for a gap, and `marks` as { x, y, stage, interval }.
 * Returns null if there is nothing to draw.
 */
export function drawChart({ title, along, unit, series, onPick }) {
  const shown = series
    .map(({ marks = [], ...one }) => ({ ...one, marks: marks.filter((mark) => isKnown(mark.y)) }))
    .map((one) => ({ ...one, isSmoothed: one.points.length > MOST_DOTS && unit !== "level" }))
    .filter(({ points, marks }) => marks.length || points.some(([, y]) => isKnown(y)));
  if (!shown.length) return null;
  const all = shown.flatMap(({ points, marks }) => [...points, ...marks.map(({ x, y }) => [x, y])]);
  const places = [...new Set(all.map(([x]) => x))].sort((a, b) => a - b);
  const axes = { x: horizontal(places), y: vertical(all.map(([, y]) => y).filter(isKnown), unit) };
  const svg = shape("svg", { "aria-hidden": true }, ...grid(axes), ...shown.map((one) => drawSeries(one, axes)));
  const plot = keyed(`chart ${title}`, make("div", "plot", svg));
  Object.assign(plot, {
    tabIndex: 0,
    role: "group",
    ariaLabel: `${title} by ${along}. The arrow keys read its values.`,
  });
  addReadout(plot, { along, axes, places, series: shown, onPick });
  const caption = make("figcaption", "", title, make("span", "faint", ` by ${along}`));
  return make("figure", "panel", caption, plot, legend(shown));
}

const isKnown = (value) => typeof value === "number";

function grid({ x, y }) {
  const rows = y.ticks.flatMap((value) => {
    const at = `${y.place(value)}%`;
    const label = shape("text", { x: -6, y: at, dy: 4, "text-anchor": "end" }, y.label(value));
    return [shape("line", { class: "rule", x1: 0, x2: "100%", y1: at, y2: at }), label];
  });
  const label = (value) =>
    shape("text", { x: `${x.place(value)}%`, y: "100%", dy: 19, "text-anchor": "middle" }, value);
  return [...rows, ...x.ticks.map(label)];
}

function drawSeries({ colour, points, marks, isSmoothed }, axes) {
  const lines = [line(points, axes, "raw"), line(isSmoothed ? smoothed(points) : points, axes, "trend")];
  const stretched = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines);
  const dot = ([x, y]) => shape("circle", { cx: `${axes.x.place(x)}%`, cy: `${axes.y.place(y)}%`, r: 2.5 });
  const dots = points.length > MOST_DOTS ? [] : points.filter(([, y]) => isKnown(y)).map(dot);
  return shape("g", { class: colourClass(colour) }, stretched, ...dots, ...marks.flatMap((one) => drawMark(one, axes)));
}

function line(points, axes, kind) {
  const moves = points.map(([x, y], index) => {
    if (!isKnown(y)) return "";
    const at = `${axes.x.place(x).toFixed(2)} ${axes.y.place(y).toFixed(2)}`;
    return isKnown(points[index - 1]?.[1]) ? `L${at}` : `M${at}h0`;
  });
  return shape("path", { class: kind, d: moves.join("") });
}

/** A centred moving mean, over about a twentieth of the points. */
function smoothed(points) {
  const reach = Math.ceil(points.length / MOST_DOTS);
  return points.map(([x, y], index) => {
    const near = points
      .slice(Math.max(0, index - reach), index + reach + 1)
      .map((point) => point[1])
      .filter(isKnown);
    return [x, isKnown(y) ? near.reduce((a, b) => a + b) / near.length : null];
  });
}

function drawMark({ x, y, stage, interval }, axes) {
  const across = `${axes.x.place(x)}%`;
  const [y1, y2] = (interval ?? [y, y]).map((bound) => `${axes.y.place(bound)}%`);
  const sign = shape("svg", { x: across, y: `${axes.y.place(y)}%` }, signOf(stage));
  return [shape("line", { class: "interval", x1: across, x2: across, y1, y2 }), sign];
}

const signOf = (stage) => shape("path", { class: `sign ${stage}`, d: SIGNS[stage] });

function legend(series) {
  const lines = series.filter(({ name, points }) => name && points.length);
  const stages = new Set(series.flatMap(({ marks }) => marks.map((mark) => mark.stage)));
  const sign = (stage) => shape("svg", { viewBox: "-8 -8 16 16" }, signOf(stage));
  return make(
    "div",
    "legend",
    ...lines.map(({ name, colour }) => make("span", "", make("i", colourClass(colour)), name)),
    ...[...stages].map((stage) => make("span", "", sign(stage), STAGES[stage])),
    series.some((one) => one.isSmoothed) && make("span", "", "The bold line is a moving mean."),
  );
}
