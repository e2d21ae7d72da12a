import { make, rounded, shortName } from "./common.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [440, 150, 40, 12, 8, 20];
const COLOURS = ["#4f5bd5", "#e07b1a", "#1a9a6c", "#d1435b", "#8f5bd5", "#1d9bc2", "#9a7b2f", "#c255a8"];
const MOST_DOTS = 40;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A step of 1, 2 or 5 times a power of ten that cuts the span into at most `parts`. */
function stepFor(span, parts) {
  const power = 10 ** Math.floor(Math.log10(span / parts));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step * parts >= span);
}

/** With more series than colours, they are all faint, unless `focus` names one. */
export function drawChart({ title, along, series }, focus) {
  const focused = series.filter((one) => one.name === focus);
  const shown = focused.length ? focused : series;
  const points = shown.flatMap((one) => one.points);
  const extreme = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  const [first, last] = [extreme(Math.min, 0), extreme(Math.max, 0)];
  const isShare = title === "Success";
  const rise = isShare ? 0.25 : Math.max(title === "Level" ? 1 : 0, stepFor(extreme(Math.max, 1) || 1, 4));
  const top = isShare ? 1 : Math.ceil((extreme(Math.max, 1) || 1) / rise) * rise;
  const x = (value) => LEFT + (WIDTH - LEFT - RIGHT) * (last > first ? (value - first) / (last - first) : 0.5);
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * value) / top;

  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title} by ${along}` });
  for (let value = 0; value < top + rise / 2; value += rise) {
    const label = isShare ? `${100 * value}%` : rounded(value);
    svg.append(shape("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }));
    svg.append(shape("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, label));
  }
  const run = Math.max(1, stepFor(last - first || 1, 10));
  for (let value = Math.ceil(first / run) * run; value <= last; value += run) {
    svg.append(shape("text", { x: x(value), y: HEIGHT - 4, "text-anchor": "middle" }, String(value)));
  }
  const isCrowded = shown.length > COLOURS.length;
  const legend = make("div", "legend", isCrowded ? `${shown.length} environments; choose one below to see it alone.` : "");
  for (const one of shown) {
    const colour = COLOURS[series.length > COLOURS.length ? (isCrowded ? 0 : shown.indexOf(one)) : series.indexOf(one)];
    const group = shape("g", { stroke: colour, fill: colour, opacity: isCrowded ? 0.3 : 1 }, shape("title", {}, one.name));
    group.append(shape("polyline", { points: one.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }));
    if (one.points.length <= MOST_DOTS) group.append(...one.points.map(([a, b]) => shape("circle", { cx: x(a), cy: y(b), r: 2 })));
    svg.append(group);
    const dot = make("i");
    dot.style.background = colour;
    if (!isCrowded) legend.append(make("span", "", dot, shortName(one.name)));
  }
  return make("figure", "panel", make("figcaption", "", title, make("span", "faint", ` by ${along}`)), svg, legend);
}
