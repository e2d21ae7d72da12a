// The values of a chart at the place that the pointer or the arrow keys choose.

import { make } from "./dom.js";
import { STAGES, joined, range } from "./wording.js";

/** `onPick`, if there is one, gets the place that is clicked. */
export function addReadout(plot, { along, axes, places, series, onPick }) {
  const [cursor, box] = [make("div", "cursor"), make("div", "readout")];
  box.role = "status";
  let chosen = places.length - 1;

  function show(index) {
    chosen = Math.max(0, Math.min(index, places.length - 1));
    const at = axes.x.place(places[chosen]);
    const lines = series.flatMap((one) => valuesAt(one, places[chosen], axes.y.exactly));
    box.replaceChildren(
      make("strong", "", `${along} ${places[chosen]}`),
      ...lines.map((text) => make("div", "", text)),
    );
    box.classList.toggle("leftwards", at > 50);
    plot.style.setProperty("--at", `${at}%`);
    plot.append(cursor, box);
  }

  function follow({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    const distance = (index) => Math.abs(axes.x.place(places[index]) - (100 * (clientX - left)) / width);
    show(places.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0));
  }

  function hide() {
    cursor.remove();
    box.remove();
  }

  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  plot.addEventListener("focus", () => show(chosen));
  plot.addEventListener("blur", hide);
  // A finger cannot hover, so its tap only reads the values.
  plot.addEventListener("click", (event) => event.pointerType === "touch" || onPick?.(places[chosen]));
  plot.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") onPick?.(places[chosen]);
    if (key === "ArrowLeft" || key === "ArrowRight") show(chosen + (key === "ArrowLeft" ? -1 : 1));
  });
}

function valuesAt({ name, run, points, marks }, place, written) {
  const value = (label, y) => (label ? `${label}: ` : "") + (y === null ? "not known" : written(y));
  const ofMark = ({ y, stage, interval }) =>
    value(joined([run, STAGES[stage]]), y) + (interval ? ` (${range(interval)})` : "");
  return [
    ...points.filter(([x]) => x === place).map(([, y]) => value(name, y)),
    ...marks.filter(({ x }) => x === place).map(ofMark),
  ];
}
