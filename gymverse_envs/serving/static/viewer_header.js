// What the viewer shows above both tabs, and in its title.

import { byId, offer } from "./dom.js";
import { latestResult } from "./results.js";
import { queryOf } from "./viewer_address.js";
import { counted, joined, result, shortName, when } from "./wording.js";

function totalsOf(run) {
  const latest = latestResult(run);
  return joined([
    latest && `${when(latest)}: ${result(latest)}${latest.success === null ? "" : " won"}`,
    `${counted(run.episodes, "episode")} in all`,
    run.errors && counted(run.errors, "error"),
    !run.is_read && "reading…",
  ]);
}

/** `runs` are those last heard of. `hasFigures` is false while their figures are not those of the view. */
export function drawHeader(view, runs, hasFigures) {
  const isListing = view.tab === "episodes";
  const shown = isListing ? runs.filter((run) => run.name === (view.run || runs[0].name)) : runs;
  const names = shown.map((run) => run.name).join(", ");
  const envs = [...new Set(runs.flatMap((run) => run.envs))].sort();
  offer(byId("env"), new Map([["", "All environments"], ...envs.map((env) => [env, shortName(env)])]), view.env);
  byId("name").textContent = names;
  byId("totals").textContent = hasFigures && shown.length === 1 ? totalsOf(shown[0]) : "";
  for (const [id, tab] of [
    ["to-overview", ""],
    ["to-episodes", "episodes"],
  ]) {
    byId(id).href = `#${queryOf({ ...view, tab })}`;
    byId(id).ariaCurrent = isListing === Boolean(tab) ? "page" : null;
  }
  const place = isListing && (view.episode ? "Episode" : "Episodes");
  document.title = joined([names, shortName(view.env), place, "GymVerse viewer"]);
}
