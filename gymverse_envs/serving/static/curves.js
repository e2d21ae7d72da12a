// Which charts there are of some runs. Each run keeps its colour in all of them.

import { drawChart } from "./chart.js";
import { go } from "./viewer_address.js";

export const openRollout = (rollout) =>
  go({ tab: "episodes", rollout: String(rollout), stage: "", outcome: "", search: "", from: "", episode: "" });

function byRollout(runs, title, figure, unit, { isMarked = false } = {}) {
  const series = runs.map((run, colour) => {
    const name = runs.length > 1 ? run.name : "";
    const evaluations = isMarked ? run.evaluations.filter((one) => one.rollout !== null) : [];
    const mark = (one) => ({
      x: one.rollout,
      y: one[figure],
      stage: one.stage,
      interval: unit === "share" ? one.interval : null,
    });
    const points = run.rollouts.map((one) => [one.rollout, one[figure]]);
    return { run: name, name: name || (isMarked ? "Training" : ""), colour, points, marks: evaluations.map(mark) };
  });
  return drawChart({ title, along: "rollout", unit, series, onPick: openRollout });
}

function byLevel(runs, title, figure, unit) {
  const series = runs.map(({ name, levels }, colour) => {
    return { name: runs.length > 1 ? name : "", colour, points: levels.map((one) => [one.level, one[figure]]) };
  });
  return drawChart({ title, along: "level", unit, series });
}

/** One chart for all heads, or one for each head where the colours stand for runs. */
function headLosses(runs) {
  const chart = (title, series) => drawChart({ title, along: "rollout", series, onPick: openRollout });
  if (runs.length === 1) {
    const series = Object.entries(runs[0].losses).map(([name, points], colour) => ({ name, colour, points }));
    return [chart("Loss of the dynamics heads", series)];
  }
  const heads = new Set(runs.flatMap((run) => Object.keys(run.losses)));
  const seriesOf = (head) => runs.map(({ name, losses }, colour) => ({ name, colour, points: losses[head] ?? [] }));
  return [...heads].map((head) => chart(head, seriesOf(head)));
}

/** The first says best whether the runs have learnt. */
export function curvesOf(runs) {
  return [
    byRollout(runs, "Success", "success", "share", { isMarked: true }),
    byRollout(runs, "Reward", "reward", "number", { isMarked: true }),
    byLevel(runs, "Success", "success", "share"),
    byLevel(runs, "Reward", "reward", "number"),
    byRollout(runs, "Level", "level", "level"),
    byRollout(runs, "Turns", "turns", "number"),
    byLevel(runs, "Turns", "turns", "number"),
    ...headLosses(runs),
  ].filter(Boolean);
}
